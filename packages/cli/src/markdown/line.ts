import { type Paint, type Style } from "../terminal/layout.ts"
import { widthOf } from "../terminal/width.ts"
import { inline } from "./inline.ts"
import { painted, rowsOf } from "./spans.ts"

export const rule = (columns: number, style: Style, label = ""): string =>
  style.dim((label && `── ${label} `).padEnd(Math.min(columns, 40), "─").slice(0, columns))

/** A heading, a rule, or a line of a paragraph, a list or a quotation. */
export const lineRows = (line: string, columns: number, style: Style, paint: Paint): Array<string> => {
  if (/^ {0,3}([-*_])( *\1){2,} *$/.test(line)) return [rule(columns, style)]
  const [, quotes = "", indent = "", marker = "", rest = ""] =
    /^((?: {0,3}> ?)*)( *)((?:[-*+]|\d{1,9}[.)]) +)?(.*)$/s.exec(line) ?? []
  const [, hashes, title] = /^(#{1,6}) +(.*)$/s.exec(rest) ?? []
  const hasColours = style.bold("x") !== "x"
  const strong: Paint = (text) => paint(style.bold((hashes ?? "").length < 3 ? style.underline(text) : text))
  const spans = title === undefined ? inline(rest, style, paint) : inline(hasColours ? title : rest, style, strong)

  const rail = "│ ".repeat(quotes.split(">").length - 1)
  const bullet = marker.replace(/^[-*+] +/, indent.length < 2 ? "• " : "◦ ")
  const margin = widthOf(rail + indent + bullet)
  // A margin that leaves no room is part of the text.
  if (margin > columns / 2) return rowsOf([{ text: line, paint }], columns).map(painted)
  return rowsOf(spans, columns - margin).map(
    (row, at) => style.dim(rail) + indent + (at === 0 ? paint(bullet) : " ".repeat(bullet.length)) + painted(row),
  )
}
