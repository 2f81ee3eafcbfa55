// @effect-diagnostics experimentalApiUsage:off
/** The three-way merge of a text file. Unlike git's, it keeps two edits to lines that are merely next to each other. */
import * as TextDiff from "effect/TextDiff"
import { concat } from "../snapshot/names.ts"

/** The lines of the base from `start` up to `end` give way to `lines`. */
interface Hunk {
  readonly start: number
  end: number
  lines: ReadonlyArray<string>
}

/** Past this a changed region is not searched further, and counts as replaced whole. */
const maxEdits = 4000

// One character for each byte, so that any encoding comes through as it was.
const linesOf = (bytes: Uint8Array) => {
  let text = ""
  for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192))
  return text.match(/[^\n]*\n|[^\n]+/g) ?? []
}

const hunksOf = (base: ReadonlyArray<string>, next: ReadonlyArray<string>) => {
  const hunks: Array<Hunk> = []
  let at = 0
  for (const { _tag, items } of TextDiff.diff(base, next, { maxEdits })) {
    if (_tag !== "Equal" && hunks.at(-1)?.end !== at) hunks.push({ start: at, end: at, lines: [] })
    if (_tag !== "Insert") at += items.length
    const hunk = hunks.at(-1)
    if (hunk && _tag === "Delete") hunk.end = at
    if (hunk && _tag === "Insert") hunk.lines = hunk.lines.concat(items)
  }
  return hunks
}

const inOrder = (a: Hunk, b: Hunk) => a.start - b.start || a.end - b.end

const isSame = (a: Hunk, b: Hunk) => a.start === b.start && a.end === b.end && a.lines.join("") === b.lines.join("")

/** For `b` at or after `a`. Neighbours that add the same line may be one edit, which must not come out twice. */
const collide = (a: Hunk, b: Hunk) => {
  if (b.start !== a.end) return b.start < a.end
  const added = new Set(a.lines)
  return a.start === b.end || b.lines.some((line) => line.trim() !== "" && added.has(line))
}

export const isText = (bytes: Uint8Array): boolean => !bytes.includes(0)

const play = (old: ReadonlyArray<string>, hunks: ReadonlyArray<Hunk>): Uint8Array | number => {
  const parts: Array<ReadonlyArray<string>> = []
  let last: Hunk | undefined
  for (const hunk of hunks.toSorted(inOrder)) {
    if (last && isSame(last, hunk)) continue
    // Nothing can follow a last line that has lost its end.
    if (last && (collide(last, hunk) || last.lines.at(-1)?.endsWith("\n") === false)) return hunk.start + 1
    parts.push(old.slice(last?.end ?? 0, hunk.start), hunk.lines)
    last = hunk
  }
  parts.push(old.slice(last?.end ?? 0))
  return concat(parts.map((lines) => Uint8Array.from(lines.join(""), (char) => char.charCodeAt(0))))
}

/** Both edits of the base, or the number of the first line that both have changed. */
export const merge = (base: Uint8Array, ours: Uint8Array, theirs: Uint8Array): Uint8Array | number => {
  const old = linesOf(base)
  return play(
    old,
    [ours, theirs].flatMap((side) => hunksOf(old, linesOf(side))),
  )
}

/** Their edit, with as much of ours as stays clear of it. */
export const mergeOver = (base: Uint8Array, ours: Uint8Array, theirs: Uint8Array): Uint8Array => {
  const old = linesOf(base)
  const winning = hunksOf(old, linesOf(theirs))
  const isClear = (hunk: Hunk) => !winning.some((it) => (inOrder(hunk, it) < 0 ? collide(hunk, it) : collide(it, hunk)))
  const merged = play(old, [...hunksOf(old, linesOf(ours)).filter(isClear), ...winning])
  return typeof merged === "number" ? theirs : merged
}
