import { exact } from "../text.ts"
import { nearby } from "../views/wording.ts"
import { changedWords, type Range } from "./changedWords.ts"
import { expandTabs, type Paint, split, type Style } from "./layout.ts"

type Line =
  | { readonly kind: "file" | "note"; readonly text: string }
  | { readonly kind: "+" | "-" | " "; readonly text: string; readonly number: number }

/** Headers are told from content by the hunks' own counts, and whatever is not understood is shown as it is. */
const parse = (diff: string, cwd: string): ReadonlyArray<Line> => {
  const source = diff.replace(/\n$/, "").split("\n")
  const lines: Array<Line> = []
  let [oldAt, oldLeft, newAt, newLeft] = [0, 0, 0, 0]
  for (let at = 0; at < source.length; at++) {
    const line = source[at] ?? ""
    const [kind = " ", text, next = ""] = [line[0], line.slice(1), source[at + 1]]
    const hunk = /^@@ -(\d{1,9})(?:,(\d+))? \+(\d{1,9})(?:,(\d+))? @@/.exec(line)
    if (kind === "-" && oldLeft > 0) lines.push({ kind, text, number: (oldLeft--, oldAt++) })
    else if (kind === "+" && newLeft > 0) lines.push({ kind, text, number: (newLeft--, newAt++) })
    else if (kind === " " && oldLeft > 0) lines.push({ kind, text, number: (oldLeft--, newLeft--, oldAt++, newAt++) })
    else if (hunk) {
      ;[oldAt = 0, oldLeft = 0, newAt = 0, newLeft = 0] = hunk.slice(1).map((count) => Number(count ?? 1))
      if (lines.length > 0 && lines.at(-1)?.kind !== "file") lines.push({ kind: "note", text: "⋮" })
    } else if (line.startsWith("--- ") && next.startsWith("+++ ")) {
      const [from = "", to = ""] = [line, next].map((header) => nearby(header.slice(4), cwd))
      const name = from === "/dev/null" ? `${to} (new)` : to === "/dev/null" ? `${from} (deleted)` : to
      lines.push({ kind: "file", text: from === to || name !== to ? name : `${from} → ${to}` })
      at++
    } else if (!/^(diff --git |index [\da-f]|new file mode 100644$)/.test(line))
      lines.push({ kind: "note", text: line })
  }
  return lines
}

const countsOf = (lines: ReadonlyArray<Line>) => {
  const count = (mark: string) => lines.filter(({ kind }) => kind === mark).length
  return `+${count("+")} -${count("-")}`
}

/** How many lines a diff adds and removes, as in `+3 -1`. */
export const sizeOfDiff = (diff: string): string => countsOf(parse(diff, ""))

const maxPairs = 2000

/** The words that differ, for each removed line and the added one that stands in its place. */
const marksIn = (lines: ReadonlyArray<Line>) => {
  const marks = new Map<number, ReadonlyArray<Range>>()
  const kinds = lines.map(({ kind }) => (kind.length === 1 ? kind : " ")).join("")
  for (const { index, 1: removed = "", 2: added = "" } of kinds.matchAll(/(?<!-)(-+)(\++)/g))
    for (let n = 0; n < Math.min(removed.length, added.length) && marks.size < 2 * maxPairs; n++) {
      const [from, to] = [index + n, index + removed.length + n]
      const [before, after] = changedWords(lines[from]!.text, lines[to]!.text)
      marks.set(from, before).set(to, after)
    }
  return marks
}

/** Paints the parts of a row, which starts at `offset` in its line, that lie within the ranges. */
const highlight = (row: string, offset: number, ranges: ReadonlyArray<Range>, paint: Paint) =>
  ranges.reduceRight((text, range) => {
    const [start, end] = range.map((at) => Math.min(Math.max(at - offset, 0), row.length))
    return text.slice(0, start) + paint(text.slice(start, end)) + text.slice(end)
  }, row)

/** A unified diff as coloured rows. Long lines are continued, never cut, and nothing in them is invisible. */
export const diffRows = (diff: string, cwd: string, style: Style, columns: number): ReadonlyArray<string> => {
  const lines = parse(diff, cwd)
  const content = lines.filter((line) => "number" in line)
  const digits = String(content.reduce((most, { number }) => Math.max(most, number), 0)).length
  // Line endings and tabs are marked only where they could be what changes.
  const allCrlf = content.every(({ text }) => text.endsWith("\r"))
  const mixedIndent = ["\t", "  "].every((indent) => content.some(({ text }) => text.startsWith(indent)))
  const visible = (text: string) =>
    exact(allCrlf ? text.slice(0, -1) : text).replaceAll("\t", mixedIndent ? "⇥   " : "    ")
  const shown = lines.map((line) => ({
    ...line,
    text: "number" in line ? visible(line.text) : expandTabs(exact(line.text)),
  }))
  const marks = marksIn(shown)
  const files = shown.flatMap(({ kind }, at) => (kind === "file" ? [at] : []))
  return shown.flatMap((line, index) => {
    if (line.kind === "file")
      return split(`${line.text}  ${countsOf(shown.slice(index, files[files.indexOf(index) + 1]))}`, columns).map(
        style.bold,
      )
    if (!("number" in line)) return split(line.text, columns).map(style.dim)
    const paint = line.kind === "+" ? style.green : line.kind === "-" ? style.red : (text: string) => text
    let offset = 0
    return split(line.text, Math.max(columns - digits - 3, 1)).map((row, at) => {
      const marked = highlight(row, offset, marks.get(index) ?? [], style.inverse)
      offset += row.length
      return `${style.dim((at === 0 ? String(line.number) : "↪").padStart(digits))} ${paint(`${line.kind} ${marked}`)}`
    })
  })
}
