import { expandTabs, type Paint } from "../terminal/layout.ts"
import type { Screen } from "../terminal/Screen.ts"
import { harmless } from "../text.ts"
import { Code } from "./Code.ts"
import { lineRows, rule } from "./line.ts"
import { painted, rowsOf, unpainted } from "./spans.ts"
import { isDelimiter, tableRows } from "./table.ts"

const maxLineLength = 4096
const maxTableRows = 200

type Block =
  | { readonly _tag: "Text" }
  | { readonly _tag: "Code"; readonly fence: string; readonly code: Code }
  /** With one line, it may yet turn out to be text. */
  | { readonly _tag: "Table"; readonly lines: Array<string> }

const text: Block = { _tag: "Text" }

const fenceOf = (line: string) => /^\s*(`{3,}(?!.*`)|~{3,})\s*([\w+#.-]*)/.exec(line)?.slice(1)

/**
 * One message in Markdown, as it streams. A line is printed once it is whole, and a table once it has ended; until then
 * they are live. Code is not wrapped, so that it can be copied.
 */
export class Prose {
  private line = ""
  private block: Block = text
  private started = false
  private blanks = 0
  private readonly screen: Screen
  private readonly paint: Paint

  constructor(screen: Screen, paint: Paint = unpainted) {
    this.screen = screen
    this.paint = paint
  }

  add(more: string): void {
    const lines = (this.line + harmless(more)).split("\n")
    this.line = lines.pop() ?? ""
    for (const line of lines) this.take(this.cutDown(line))
    this.line = this.cutDown(this.line)
  }

  /** The rows that are not printed yet. */
  live(): ReadonlyArray<string> {
    const { block, screen } = this
    const line = expandTabs(this.line)
    const rows =
      block._tag === "Table"
        ? this.tableRows(block.lines.length > 1 && line.includes("|") ? [...block.lines, line] : block.lines)
        : line.trim() === ""
          ? []
          : block._tag === "Code"
            ? rowsOf(block.code.preview(line), screen.columns, true).map(painted)
            : this.lineRows(line)
    return this.afterBlanks(rows)
  }

  end(): void {
    if (this.line.trim() !== "") this.take(this.line)
    this.line = ""
    this.endTable()
  }

  /** Takes the start of a line that is too long to hold, and gives the rest. */
  private cutDown(line: string): string {
    let rest = line
    while (rest.length > maxLineLength) {
      const end =
        rest.lastIndexOf(" ", maxLineLength) + 1 || maxLineLength - Number(!rest.slice(0, maxLineLength).isWellFormed())
      this.take(rest.slice(0, end))
      rest = rest.slice(end)
    }
    return rest
  }

  private take(source: string): void {
    const { block, screen } = this
    const line = expandTabs(source)
    if (block._tag === "Code") return this.takeCode(source, block)
    if (block._tag === "Table") {
      const { lines } = block
      if (lines.length === 1 ? isDelimiter(line, lines[0]!) : line.includes("|")) {
        if (lines.length >= maxTableRows) this.print(this.tableRows([...lines.slice(0, 2), ...lines.splice(2)]))
        return void lines.push(line)
      }
      this.endTable()
    }
    const [fence, language = ""] = fenceOf(line) ?? []
    if (fence !== undefined) {
      this.block = { _tag: "Code", fence, code: new Code(language, screen.style) }
      this.print([rule(screen.columns, screen.style, language)])
    } else if (line.includes("|")) this.block = { _tag: "Table", lines: [line] }
    else if (line.trim() !== "") this.print(this.lineRows(line))
    else if (this.started) this.blanks++
  }

  private takeCode(line: string, { fence, code }: Extract<Block, { _tag: "Code" }>): void {
    const closes = line.trim().startsWith(fence) && /^(.)\1*$/.test(line.trim())
    if (closes) this.block = text
    this.print([closes ? rule(this.screen.columns, this.screen.style) : this.paint(painted(code.next(line)))])
  }

  private endTable(): void {
    if (this.block._tag !== "Table") return
    this.print(this.tableRows(this.block.lines))
    this.block = text
  }

  private lineRows(line: string): Array<string> {
    return lineRows(line, this.screen.columns, this.screen.style, this.paint)
  }

  private tableRows(lines: ReadonlyArray<string>): Array<string> {
    return lines.length === 1
      ? this.lineRows(lines[0]!)
      : tableRows(lines, this.screen.columns, this.screen.style, this.paint)
  }

  // Blank lines wait for something to follow them, so that a message neither starts nor ends with one.
  private afterBlanks(rows: ReadonlyArray<string>): ReadonlyArray<string> {
    return rows.length === 0 ? rows : [...Array<string>(Math.min(this.blanks, 2)).fill(""), ...rows]
  }

  private print(rows: ReadonlyArray<string>): void {
    this.screen.print(this.afterBlanks(rows))
    this.started = true
    this.blanks = 0
  }
}
