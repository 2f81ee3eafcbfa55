import { exact } from "../text.ts"
import { nearby } from "../views/wording.ts"
import { expandTabs, split, type Style } from "./layout.ts"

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

/** A unified diff as coloured rows. Long lines are continued, never cut, and nothing in them is invisible. */
export const diffRows = (diff: string, cwd: string, style: Style, columns: number): ReadonlyArray<string> => {
  const lines = parse(diff, cwd)
  const content = lines.filter((line) => "number" in line)
  const digits = String(content.reduce((most, { number }) => Math.max(most, number), 0)).length
  // Line endings and tabs are marked only where they could be what changes.
  const allCrlf = content.every(({ text }) => text.endsWith("\r"))
  const mixedIndent = ["\t", "  "].every((indent) => content.some(({ text }) => text.startsWith(indent)))
  return lines.flatMap((line) => {
    if (!("number" in line))
      return split(expandTabs(exact(line.text)), columns).map(line.kind === "file" ? style.bold : style.dim)
    const paint = line.kind === "+" ? style.green : line.kind === "-" ? style.red : (text: string) => text
    const text = exact(allCrlf ? line.text.slice(0, -1) : line.text).replaceAll("\t", mixedIndent ? "⇥   " : "    ")
    return split(text, Math.max(columns - digits - 3, 1)).map(
      (row, at) =>
        `${style.dim((at === 0 ? String(line.number) : "↪").padStart(digits))} ${paint(`${line.kind} ${row}`)}`,
    )
  })
}
