import { type Paint, type Style } from "../terminal/layout.ts"
import { widthOf } from "../terminal/width.ts"
import { inline } from "./inline.ts"
import { painted, plainOf, rowsOf, type Span } from "./spans.ts"

const narrowest = 8
const gap = 3

// The library's own splitting drops the cells past the heading's, as after a bar within code.
const cellsOf = (line: string) =>
  line
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/)
    .map((cell) => cell.trim().replaceAll("\\|", "|"))

/** Whether this line, under that one, makes the two the start of a table. */
export const isDelimiter = (line: string, heading: string): boolean =>
  line.includes("|") &&
  cellsOf(line).every((cell) => /^:?-+:?$/.test(cell)) &&
  cellsOf(line).length === cellsOf(heading).length

/** The narrow columns keep their width, and the wide ones share the rest. */
const fit = (natural: ReadonlyArray<number>, room: number) => {
  let left = room
  for (const [at, width] of natural.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (natural.length - at))
    if (width > share) return natural.map((it) => Math.min(it, share))
    left -= width
  }
  return natural
}

const pad = (cell: ReadonlyArray<Span>, width: number, delimiter: string) => {
  const spare = Math.max(width - widthOf(plainOf(cell)), 0)
  const before = !delimiter.endsWith(":") ? 0 : delimiter.startsWith(":") ? spare >> 1 : spare
  return " ".repeat(before) + painted(cell) + " ".repeat(spare - before)
}

/** A table's lines, laid out to the width. Where its columns cannot stand side by side, each row becomes a list. */
export const tableRows = (lines: ReadonlyArray<string>, columns: number, style: Style, paint: Paint): Array<string> => {
  const [titles = [], delimiters = [], ...body] = lines.map(cellsOf)
  const last = titles.length - 1
  const toSpans = (cells: ReadonlyArray<string>, its: Paint) =>
    titles.map((_, at) => inline(at < last ? (cells[at] ?? "") : cells.slice(at).join(" | "), style, its))
  const heading = toSpans(titles, (text) => paint(style.bold(text)))
  const records = body.map((cells) => toSpans(cells, paint))
  const natural = titles.map((_, at) => Math.max(...[heading, ...records].map((row) => widthOf(plainOf(row[at]!)))))
  const widths = fit(natural, columns - gap * last)

  if (records.length > 0 && widths.some((width, at) => width < Math.min(natural[at]!, narrowest)))
    return records.flatMap((cells, index) => [
      ...(index > 0 ? [""] : []),
      ...cells.flatMap((cell, at) =>
        rowsOf([...heading[at]!, { text: ": ", paint }, ...cell], columns - 2).map(
          (row, n) => (n > 0 ? "  " : "") + painted(row),
        ),
      ),
    ])

  const layOut = (cells: ReadonlyArray<ReadonlyArray<Span>>) => {
    const wrapped = cells.map((cell, at) => rowsOf(cell, widths[at]!))
    return Array.from({ length: Math.max(...wrapped.map(({ length }) => length)) }, (_, n) =>
      wrapped
        .map((rows, at) => pad(rows[n] ?? [], widths[at]!, delimiters[at]!))
        .join(style.dim(" │ "))
        .trimEnd(),
    )
  }
  const rule = style.dim(widths.map((width) => "─".repeat(Math.max(width, 0))).join("─┼─"))
  const laid = records.map(layOut)
  const anyWraps = laid.some(({ length }) => length > 1)
  return [...layOut(heading), ...laid.flatMap((rows, at) => (at === 0 || anyWraps ? [rule, ...rows] : rows))]
}
