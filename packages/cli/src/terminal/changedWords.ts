// @effect-diagnostics experimentalApiUsage:off
import * as TextDiff from "effect/TextDiff"

export type Range = readonly [start: number, end: number]

const maxLength = 1000

const wordsOf = (line: string) => line.match(/[\p{L}\p{N}\p{M}_]+|\s+|[^]/gu) ?? []

/** Where two versions of a line differ. Nowhere, if they have so little in common that marks would be noise. */
export const changedWords = (before: string, after: string): readonly [Array<Range>, Array<Range>] => {
  if (before.length > maxLength || after.length > maxLength) return [[], []]
  const sides = { Delete: { at: 0, ranges: [] as Array<Range> }, Insert: { at: 0, ranges: [] as Array<Range> } }
  let shared = 0
  for (const { _tag, items } of TextDiff.diff(wordsOf(before), wordsOf(after), { maxEdits: 24 })) {
    const text = items.join("")
    if (_tag === "Equal") shared += text.trim().length
    else sides[_tag].ranges.push([sides[_tag].at, sides[_tag].at + text.length])
    if (_tag !== "Insert") sides.Delete.at += text.length
    if (_tag !== "Delete") sides.Insert.at += text.length
  }
  const isAlike = shared * 2 >= Math.min(before.trim().length, after.trim().length) && shared > 0
  return isAlike ? [sides.Delete.ranges, sides.Insert.ranges] : [[], []]
}
