import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import { oneLine } from "../text.ts"
import type { Key } from "./Keyboard.ts"
import { clip } from "./layout.ts"
import { widthOf } from "./width.ts"
import { LineEditor } from "./lineEditor.ts"
import type { Frame, Panel, Screen } from "./Screen.ts"

export interface Suggestion {
  /** What it puts in place of the last `replaces` characters before the cursor. */
  readonly text: string
  readonly replaces: number
  readonly note?: string
}

export interface ChatOptions {
  readonly history: ReadonlyArray<string>
  readonly suggest: (beforeCursor: string) => ReadonlyArray<Suggestion>
  readonly footer: () => string
  readonly onKey: () => void
  readonly onEscape: () => void
}

const maxSuggestions = 6
const maxQueuedRows = 3
const maxQueued = 100

/** The line at the foot of a chat. It is there during a turn too, and what is sent then waits in a queue. */
export class ChatInput implements Panel {
  private readonly screen: Screen
  private readonly options: ChatOptions
  private history: ReadonlyArray<string>
  private editor: LineEditor
  private selected = 0
  /** The arrows are going through the history, and suggestions would take them over. */
  private browsing = false
  /** `undefined` is the end of the input. */
  private queue: Array<string | undefined> = []
  private readonly sent = Latch.makeUnsafe()
  private readonly free = Latch.makeUnsafe(true)
  private questionWaits = false

  constructor(screen: Screen, options: ChatOptions) {
    this.screen = screen
    this.options = options
    this.history = options.history
    this.editor = new LineEditor("", this.history)
  }

  /** The oldest that has been sent, which stays in the queue until `drop`. */
  readonly peek: Effect.Effect<string | undefined> = Effect.map(this.sent.await, () => this.queue[0])

  drop(): void {
    this.queue.shift()
    if (this.queue.length === 0) this.sent.closeUnsafe()
  }

  send(line: string | undefined): void {
    this.queue.push(line)
    this.sent.openUnsafe()
    if (line !== undefined) this.history = [line, ...this.history.filter((other) => other !== line)]
  }

  /** Puts what is queued back in front of the draft: it was meant for a turn that has not gone as expected. */
  takeBack(): void {
    const lines = this.queue.filter((line) => line !== undefined)
    if (lines.length === 0) return
    this.queue = []
    this.sent.closeUnsafe()
    this.reset([...lines, this.editor.text].filter(Boolean).join("\n"))
  }

  reset(text = ""): void {
    this.editor = new LineEditor(text, this.history)
    this.settle()
  }

  /** A letter of a draft must never answer a question, so one waits until the draft is gone or the user turns to it. */
  readonly makeWay: Effect.Effect<void> = Effect.suspend(() => {
    this.settle()
    this.questionWaits = !this.free.isOpen()
    this.screen.draw()
    return Effect.ensuring(
      this.free.await,
      Effect.sync(() => void (this.questionWaits = false)),
    )
  })

  press(key: Key): void {
    const suggestions = key.pasted ? [] : this.suggestions()
    const chosen = suggestions[this.selected]
    const step = key.name === "down" ? 1 : key.name === "up" ? -1 : 0
    this.options.onKey()
    if (key.name === "tab" && !key.pasted && this.questionWaits) return void this.free.openUnsafe()
    if (key.name === "escape" && !key.pasted) return this.options.onEscape()
    if (chosen && step !== 0)
      return void (this.selected = (this.selected + step + suggestions.length) % suggestions.length)
    const isPicked = key.name === "tab" || (key.name === "return" && !key.meta && this.selected > 0)
    const action = chosen && isPicked ? void this.editor.complete(chosen.replaces, chosen.text) : this.editor.press(key)
    this.selected = 0
    this.browsing = step !== 0
    if (action === "end") this.send(undefined)
    else if (action === "send" && this.queue.length < maxQueued) {
      if (this.editor.text.trim() !== "") this.send(this.editor.text)
      this.reset()
    }
    this.settle()
  }

  draw(): Frame {
    const { columns, style } = this.screen
    const queued = this.queue.filter((line) => line !== undefined)
    const waiting = [
      ...queued.slice(0, maxQueuedRows).map((line) => `  queued: ${oneLine(line)}`),
      ...(queued.length > maxQueuedRows ? [`  and ${queued.length - maxQueuedRows} more`] : []),
    ].map((row) => style.dim(clip(row, columns)))
    const suggestions = this.suggestions()
    const width = Math.max(...suggestions.map(({ text }) => widthOf(text)))
    const hints = suggestions.map(({ text, note = "" }, at) =>
      (at === this.selected ? style.cyan : style.dim)(clip(`  ${text.padEnd(width)} ${note}`, columns)),
    )
    const footer = this.questionWaits
      ? style.yellow(clip("  The agent has a question · Tab shows it, and your draft stays", columns))
      : style.dim(clip(`  ${this.options.footer()}`, columns))
    const above = [...this.screen.progress(), "", ...waiting]
    return this.editor.draw(columns, [style.cyan("› "), "  "], above, hints.length > 0 ? hints : [footer])
  }

  private suggestions(): ReadonlyArray<Suggestion> {
    if (this.questionWaits || this.browsing) return []
    return this.options.suggest(this.editor.beforeCursor).slice(0, maxSuggestions)
  }

  private settle(): void {
    if (this.editor.text === "") this.free.openUnsafe()
    else this.free.closeUnsafe()
  }
}
