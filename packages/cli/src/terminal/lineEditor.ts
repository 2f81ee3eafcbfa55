import type * as Effect from "effect/Effect"
import { createInterface } from "node:readline"
import { PassThrough } from "node:stream"
import { harmless, shorten } from "../text.ts"
import type { Key } from "./Keyboard.ts"
import { expandTabs, split, wrap } from "./layout.ts"
import { widthOf } from "./width.ts"
import type { Frame, Screen } from "./Screen.ts"

/** Two columns before the first row, and before each later one. */
type Lead = readonly [first: string, later: string]

// Readline edits one line, so this stands for a line break until the text leaves it.
const lineBreak = "\u2424"

const encode = (text: string) => text.replace(/\r?\n/g, lineBreak)

const rowsOf = (text: string, columns: number) =>
  text.split(lineBreak).flatMap((line) => split(expandTabs(harmless(line)), columns))

/** Readline does the editing and the history, and draws into nothing: the screen shows its line with the rest. */
export class LineEditor {
  private readonly readline
  private previous: Key | undefined

  /** The history has the newest first. */
  constructor(initial = "", history: ReadonlyArray<string> = []) {
    const options = { terminal: true, history: history.map(encode), historySize: history.length + 1 }
    this.readline = createInterface({ input: new PassThrough(), ...options })
    this.readline.write(encode(initial))
  }

  get text(): string {
    return this.readline.line.replaceAll(lineBreak, "\n")
  }

  get beforeCursor(): string {
    return this.text.slice(0, this.readline.cursor)
  }

  /** Replaces the last `count` characters before the cursor. */
  complete(count: number, text: string): void {
    const target = this.readline.cursor - count
    while (this.readline.cursor > target) this.readline.write(null, { name: "backspace" })
    this.readline.write(encode(text))
  }

  /** Edits, unless the key sends the text or ends the input. A paste and Alt-Enter break the line. */
  press(key: Key): "send" | "end" | undefined {
    const { name, text = "", ctrl, meta, pasted } = key
    const isBreak = name === "return" || name === "enter"
    const secondHalf = name === "enter" && this.previous?.name === "return"
    this.previous = key
    if (isBreak && (pasted || meta)) this.readline.write(secondHalf ? "" : lineBreak)
    else if (pasted) this.readline.write(text, {})
    else if (isBreak) return "send"
    else if (ctrl && name === "d" && this.readline.line === "") return "end"
    else if (name !== "tab" && name !== "escape" && !(ctrl && name === "l")) this.readline.write(text, key)
    return undefined
  }

  draw(columns: number, lead: Lead, above: ReadonlyArray<string>, below: ReadonlyArray<string>): Frame {
    const { line, cursor } = this.readline
    const rows = rowsOf(line, columns - 2).map((row, at) => lead[at === 0 ? 0 : 1] + row)
    const before = rowsOf(line.slice(0, cursor), columns - 2)
    return {
      rows: [...above, ...rows, ...below],
      cursor: { row: above.length + before.length - 1, column: 2 + widthOf(before.at(-1) ?? "") },
    }
  }
}

/** What the user has entered, as it stays on the screen. */
export const promptRows = ({ columns, style }: Screen, text: string): ReadonlyArray<string> =>
  expandTabs(harmless(shorten(text, 4000)))
    .split("\n")
    .flatMap((line) => wrap(line, columns - 2))
    .map((row, at) => (at === 0 ? style.cyan("› ") : "  ") + style.bold(row))

export interface LineOptions {
  readonly lead: Lead
  readonly above?: () => ReadonlyArray<string>
  readonly below: () => ReadonlyArray<string>
  readonly initial?: string | undefined
}

/** Reads one text. Escape, and Ctrl-D on nothing, give `undefined`. */
export const readLine = (screen: Screen, options: LineOptions): Effect.Effect<string | undefined> =>
  screen.open((done) => {
    const editor = new LineEditor(options.initial)
    return {
      draw: () => editor.draw(screen.columns, options.lead, options.above?.() ?? [], options.below()),
      press: (key) => {
        const action = key.name === "escape" && !key.pasted ? "end" : editor.press(key)
        if (action) done(action === "send" ? editor.text : undefined)
      },
    }
  })
