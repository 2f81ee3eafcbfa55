import * as Effect from "effect/Effect"
import type { Output } from "../Stdio.ts"
import { type Key, Keyboard } from "./Keyboard.ts"
import { type Style, styleFor } from "./layout.ts"
import { widthOf } from "./width.ts"

/** Rows that each fit the screen's width, and where the cursor stands in them, if it shows. */
export interface Frame {
  readonly rows: ReadonlyArray<string>
  readonly cursor?: { readonly row: number; readonly column: number }
}

/** Something that takes keys. The newest one open has the keyboard and the live rows. */
export interface Panel {
  readonly draw: () => Frame
  readonly press: (key: Key) => void
  readonly close?: () => void
}

// From the second column: tmux takes erasing from the very first cell for a cleared screen, and keeps it as history.
const eraseDown = "\x1b[2K\x1b[2G\x1b[J\r"

/** A terminal as lines that stay, above a few live rows that are drawn anew after each change. */
export class Screen {
  readonly style: Style
  readonly animated: boolean
  /** The live rows while no panel is open. */
  progress: () => ReadonlyArray<string> = () => []
  private readonly output: Output
  private readonly panels: Array<Panel> = []
  private keyboard: Keyboard | undefined
  private lines = ""
  private drawn: Frame = { rows: [] }

  constructor(output: Output) {
    this.output = output
    this.style = styleFor(output)
    this.animated = output.isTerminal && process.env.TERM !== "dumb"
    if (!this.animated) return
    output.stream.on("resize", () => this.draw())
    process.on("exit", () => this.restore())
  }

  /** One less than the terminal has, since writing in the last column behaves differently from one to the next. */
  get columns(): number {
    return this.animated ? Math.max((this.output.stream.columns || 80) - 1, 10) : Infinity
  }

  /** How many live rows fit. */
  get rows(): number {
    return Math.max((this.output.stream.rows || 24) - 1, 2)
  }

  /** Adds lines that stay. They appear at the next `draw`. */
  print(lines: ReadonlyArray<string>): void {
    for (const line of lines) this.lines += `${line}\n`
  }

  draw(): void {
    if (!this.animated) return this.output.write(this.takeLines())
    const { rows, cursor } = this.panels.at(-1)?.draw() ?? { rows: this.progress() }
    const first = Math.min(Math.max(rows.length - this.rows, 0), cursor?.row ?? Infinity)
    this.replace({
      rows: rows.slice(first, first + this.rows),
      ...(cursor && { cursor: { ...cursor, row: cursor.row - first } }),
    })
  }

  /** Lets another output write to the same terminal, above the live rows. */
  makeRoom(write: () => void): void {
    if (this.animated) this.replace({ rows: [] })
    write()
    this.draw()
  }

  /** Keeps typing from echoing into the live rows until the Scope closes. */
  readonly holdKeyboard = Effect.acquireRelease(
    Effect.sync(() => {
      const write = (codes: string) => this.output.write(codes)
      this.keyboard ??= new Keyboard(write, (key) => this.pressed(key))
      this.keyboard.hold()
    }),
    () => Effect.sync(() => this.keyboard?.release()),
  )

  /** Shows a panel until it calls `done`, or until this is interrupted. Either way its rows go. */
  open<A>(make: (done: (answer: A) => void) => Panel): Effect.Effect<A> {
    const showing = Effect.callback<A>((resume) => {
      const close = () => {
        panel.close?.()
        if (this.panels.includes(panel)) this.panels.splice(this.panels.indexOf(panel), 1)
        this.draw()
      }
      const panel = make((answer) => {
        close()
        resume(Effect.succeed(answer))
      })
      this.panels.push(panel)
      this.draw()
      return Effect.sync(close)
    })
    return Effect.scoped(Effect.andThen(this.holdKeyboard, showing))
  }

  /** Shows a panel until the Scope closes, under any that open later. */
  keep(panel: Panel) {
    return Effect.forkScoped(
      this.open(() => panel),
      { startImmediately: true },
    )
  }

  private pressed(key: Key): void {
    const panel = this.panels.at(-1)
    // A raw terminal no longer turns these two into signals.
    if (key.ctrl && key.name === "c") process.emit("SIGINT", "SIGINT")
    else if (key.ctrl && key.name === "z") {
      this.restore()
      process.kill(0, "SIGTSTP")
      this.keyboard?.setRaw(true)
    } else panel?.press(key)
    if (key.pasted) this.drawSoon ??= setImmediate(() => ((this.drawSoon = undefined), this.draw()))
    else this.draw()
  }

  private drawSoon: NodeJS.Immediate | undefined

  private restore(): void {
    this.replace({ rows: [] })
    if (this.keyboard?.held) this.keyboard.setRaw(false)
  }

  private takeLines(): string {
    const { lines } = this
    this.lines = ""
    return lines
  }

  private replace(next: Frame): void {
    const { rows, cursor } = this.drawn
    if (this.lines === "" && JSON.stringify(next) === JSON.stringify(this.drawn)) return
    // A window that has been narrowed has wrapped the old rows.
    const columns = this.columns + 1
    const height = (row: string) => Math.max(Math.ceil(widthOf(row) / columns), 1)
    const above = rows.slice(0, cursor?.row ?? -1).reduce((sum, row) => sum + height(row), 0)
    const erase = rows.length === 0 ? "" : `\r${up(above + Math.floor((cursor?.column ?? 0) / columns))}${eraseDown}`
    const place = next.cursor
      ? `${up(next.rows.length - 1 - next.cursor.row)}\x1b[${next.cursor.column + 1}G\x1b[?25h`
      : next.rows.length > 0
        ? "\r"
        : "\x1b[?25h"
    this.output.write(`\x1b[?25l${erase}${this.takeLines()}${next.rows.join("\n")}${place}`)
    this.drawn = next
  }
}

const up = (rows: number) => (rows > 0 ? `\x1b[${rows}A` : "")
