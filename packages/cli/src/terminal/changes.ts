/** A change set as rows. */
import type { ChangeSet } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { exact } from "../text.ts"
import { explained } from "../verdicts/failures.ts"
import { fileLine, nameOf, omissionLines } from "../verdicts/wording.ts"
import { diffRows, sizeOfDiff } from "./diff.ts"
import { expandTabs, split, type Style } from "./layout.ts"

const maxListed = 200
const maxShownMebibytes = 4

/** Protected files are all listed, and set apart. */
export const listRows = (changes: ChangeSet.ChangeSet, style: Style, columns: number): ReadonlyArray<string> => {
  const rows = (lines: ReadonlyArray<string>) => lines.flatMap((line) => split(expandTabs(line), columns))
  const ordinary = changes.files.filter((file) => !file.protected)
  const guarded = changes.files.filter((file) => file.protected)
  const more = ordinary.length > maxListed ? [`and ${ordinary.length - maxListed} more`] : []
  return [
    rows([...ordinary.slice(0, maxListed).map(fileLine), ...more]),
    guarded.length === 0
      ? []
      : rows(["Protected: these can grant rights or run by themselves", ...guarded.map(fileLine)]).map(style.yellow),
    rows(omissionLines(changes)).map(style.dim),
  ]
    .filter((part) => part.length > 0)
    .flatMap((part, at) => (at === 0 ? part : ["", ...part]))
}

const titleOf = (first: string, headers: ReadonlyArray<string>) => {
  const renames = headers.flatMap((line) => /^rename (?:from|to) (.*)/s.exec(line)?.[1] ?? [])
  const both = first.slice("diff --git ".length)
  return renames.length > 0 ? renames.join(" → ") : both.slice(0, both.length >> 1).replace(/^("?)a\//, "$1")
}

const sectionRows = (section: string, style: Style, columns: number) => {
  const start = section.includes("\n@@ ") ? section.indexOf("\n@@ ") + 1 : section.length
  const [first = "", ...headers] = section.slice(0, start).trimEnd().split("\n")
  const notes = headers.filter((line) => !/^(index|---|\+\+\+|rename|similarity) /.test(line))
  const rows = (line: string) => split(expandTabs(exact(line)), columns)
  return [
    ...rows(titleOf(first, headers) + (start === section.length ? "" : `  ${sizeOfDiff(section.slice(start))}`)).map(
      style.bold,
    ),
    ...notes
      .flatMap((line) => rows(line.replace(/^Binary .*/s, "binary").replace(/(?<= file) mode 100644$/, "")))
      .map(style.dim),
    ...(start === section.length ? [] : diffRows(section.slice(start), "", style, columns)),
  ]
}

/** The diff of all files, or of one. Gives its rows for any width. */
export const diffOf = Effect.fnUntraced(function* (changes: ChangeSet.ChangeSet, only?: ChangeSet.ChangedFile) {
  const patch = yield* explained(changes.patch({ paths: only && [only.path], binary: false }))
  const text = new TextDecoder().decode(patch.subarray(0, maxShownMebibytes * 2 ** 20))
  const gaps = [
    ...(only ? [only] : changes.files).flatMap((file) => (file.large ? [`${nameOf(file)} is too large to show`] : [])),
    ...(patch.length > maxShownMebibytes * 2 ** 20
      ? [`The diff goes on past ${maxShownMebibytes} MiB; \`acpe diff --patch FILE\` writes all of it`]
      : []),
  ]
  // A line of content starts with a mark, so it cannot pass for the start of another file.
  const sections = text.split(/(?<=\n)(?=diff --git )/).filter((section) => section !== "")
  return (style: Style, columns: number): ReadonlyArray<string> => [
    ...sections.flatMap((section, at) => [...(at === 0 ? [] : [""]), ...sectionRows(section, style, columns)]),
    ...gaps.flatMap((line) => split(expandTabs(line), columns)).map(style.yellow),
  ]
})
