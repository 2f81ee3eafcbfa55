import { expandTabs, type Paint, split, type Style, wrap } from "../terminal/layout.ts"
import type { Screen } from "../terminal/Screen.ts"
import { harmless } from "../text.ts"

const maxHeld = 4096

const marked = (row: string, { bold, cyan }: Style) =>
  row.replace(/`[^`]+`|\*\*[^*]+\*\*/g, (span) => (span.startsWith("`") ? cyan : bold)(span))

/**
 * One message as it streams. Each row is printed once it is full, and the row being written stays live. Markdown keeps
 * its marks and gains a little emphasis; code is not wrapped, so that it can be copied.
 */
export class Prose {
  private held = ""
  /** Of the line being written, once a row of it has been printed. */
  private continued: { readonly hang: number; readonly paint: Paint } | undefined
  private fenced = false
  private started = false
  private blanks = 0
  private readonly screen: Screen
  private readonly quiet: Paint | undefined

  constructor(screen: Screen, quiet?: Paint) {
    this.screen = screen
    this.quiet = quiet
  }

  add(text: string): void {
    const [first, ...lines] = harmless(text).split("\n")
    this.held += first
    for (const line of lines) {
      this.endLine()
      this.held = line
    }
    if (this.fenced || !this.screen.animated) {
      if (this.held.length > maxHeld * (this.screen.animated ? 1 : 256)) this.endLine()
    } else {
      const { rows, line } = this.layOut()
      this.held = rows.pop() ?? ""
      if (rows.length > 0) this.continued = line
      this.print(rows.map(line.paint))
    }
  }

  /** The rows that are not printed yet. */
  live(): ReadonlyArray<string> {
    if (this.held === "") return []
    const rows = split(expandTabs(this.held), this.screen.columns).map(this.layOut().line.paint)
    return [...Array<string>(Math.min(this.blanks, 2)).fill(""), ...rows]
  }

  end(): void {
    if (this.held.trim() !== "") this.endLine()
  }

  private layOut() {
    const { style, columns } = this.screen
    const plain: Paint = /^#{1,6} /.test(this.held) ? style.bold : (row) => marked(row, style)
    const code: Paint | undefined = isFence(this.held) ? style.dim : this.fenced ? (row) => row : undefined
    const line = this.continued ?? {
      hang: /^ *([-*+] |\d+[.)] )?/.exec(expandTabs(this.held))?.[0].length ?? 0,
      paint: this.quiet ?? code ?? plain,
    }
    const whole = this.fenced || !this.screen.animated
    return { line, rows: whole ? [this.held] : wrap(expandTabs(this.held), columns, line.hang) }
  }

  private endLine(): void {
    const { rows, line } = this.layOut()
    if (this.held.trim() !== "") this.print(rows.map(line.paint))
    else if (this.started && !this.continued) this.blanks++
    if (!this.continued && isFence(this.held)) this.fenced = !this.fenced
    this.held = ""
    this.continued = undefined
  }

  // Blank lines wait for something to follow them, so that a message neither starts nor ends with one.
  private print(rows: ReadonlyArray<string>): void {
    if (rows.length === 0) return
    this.screen.print([...Array<string>(Math.min(this.blanks, 2)).fill(""), ...rows])
    this.started = true
    this.blanks = 0
  }
}

const isFence = (line: string) => /^\s*(```+|~~~+)[^`]*$/.test(line)
