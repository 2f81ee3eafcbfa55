import type * as Effect from "effect/Effect"
import { createInterface, type Interface } from "node:readline"
import { PassThrough } from "node:stream"
import { harmless, shorten } from "../text.ts"
import type { Key } from "./Keyboard.ts"
import { clip, expandTabs, split, widthOf, wrap } from "./layout.ts"
import type { Screen } from "./Screen.ts"

export interface Suggestion {
  /** What Tab completes the line to. */
  readonly text: string
  readonly note: string
}

export interface LineOptions {
  /** Two columns before the first row, and before each later one. */
  readonly lead: readonly [first: string, later: string]
  readonly above?: () => ReadonlyArray<string>
  readonly below?: () => ReadonlyArray<string>
  readonly initial?: string | undefined
  /** Newest first. */
  readonly history?: ReadonlyArray<string>
  readonly suggest?: (line: string) => ReadonlyArray<Suggestion>
  /** For the main prompt: it takes what was typed ahead, and Escape does not leave it. */
  readonly main?: { readonly onKey: () => void; readonly onOpen: (clear: () => void) => void }
}

// Readline edits one line, so this stands for a line break until the text leaves it.
const lineBreak = "\u2424"
const maxSuggestions = 8

const encode = (text: string) => text.replace(/\r?\n/g, lineBreak)

const rowsOf = (text: string, columns: number) =>
  text.split(lineBreak).flatMap((line) => split(expandTabs(harmless(line)), columns))

/** Readline does the editing and the history, and draws into nothing: the screen shows its line with the rest. */
const makeEditor = (history: ReadonlyArray<string>) =>
  createInterface({
    input: new PassThrough(),
    terminal: true,
    history: history.map(encode),
    historySize: history.length + 1,
  })

const clear = (editor: Interface) => {
  editor.write(null, { ctrl: true, name: "e" })
  editor.write(null, { ctrl: true, name: "u" })
}

/** What the user has entered, as it stays on the screen. */
export const promptRows = ({ columns, style }: Screen, text: string): ReadonlyArray<string> =>
  expandTabs(harmless(shorten(text, 4000)))
    .split("\n")
    .flatMap((line) => wrap(line, columns - 2))
    .map((row, at) => (at === 0 ? style.cyan("› ") : "  ") + style.bold(row))

/** Reads a text, of several lines if it is pasted or broken with Alt-Enter. Ctrl-D on nothing gives `undefined`. */
export const readLine = (screen: Screen, options: LineOptions): Effect.Effect<string | undefined> =>
  screen.open((done) => {
    const { lead, main, suggest = () => [] } = options
    const editor = makeEditor(options.history ?? [])
    let open = true
    let previous: Key | undefined
    const finish = (text: string | undefined) => {
      open = false
      done(text?.replaceAll(lineBreak, "\n"))
    }
    editor.write(encode(options.initial ?? ""))

    const press = (key: Key) => {
      const { name, text = "", ctrl, meta, pasted } = key
      const isBreak = name === "return" || name === "enter"
      const secondHalf = name === "enter" && previous?.name === "return"
      previous = key
      main?.onKey()
      if (isBreak && (pasted || meta)) editor.write(secondHalf ? "" : lineBreak)
      else if (pasted) editor.write(text, {})
      else if (isBreak) finish(editor.line)
      else if (name === "escape" ? !main : ctrl && name === "d" && editor.line === "") finish(undefined)
      else if (name === "tab") {
        const [first] = suggest(editor.line)
        if (first === undefined) return
        clear(editor)
        editor.write(first.text)
      } else if (!(ctrl && name === "l")) editor.write(text, key)
    }

    const draw = () => {
      const { columns, style } = screen
      const above = options.above?.() ?? []
      const rows = rowsOf(editor.line, columns - 2).map((row, at) => lead[at === 0 ? 0 : 1] + row)
      const before = rowsOf(editor.line.slice(0, editor.cursor), columns - 2)
      const cursor = { row: above.length + before.length - 1, column: 2 + widthOf(before.at(-1) ?? "") }
      const hints = suggest(editor.line).slice(0, maxSuggestions)
      const width = Math.max(...hints.map(({ text }) => text.length))
      const below = hints.map(({ text, note }) => style.dim(clip(`  ${text.padEnd(width)} ${note}`, columns)))
      return { rows: [...above, ...rows, ...(below.length > 0 ? below : (options.below?.() ?? []))], cursor }
    }

    const opened = () => {
      if (main === undefined) return
      main.onOpen(() => clear(editor))
      for (let key; open && (key = screen.typedAhead.shift());) press(key)
      screen.draw()
    }
    return { draw, press, opened }
  })
