// @effect-diagnostics experimentalApiUsage:off
import * as TextDiff from "effect/TextDiff"

/** The unified diff of one file, as permission requests show it. `before` is `undefined` for a new file. */
export const unifiedDiff = (path: string, before: string | undefined, after: string): string => {
  // Past this much work the diff is still right, only longer than it need be.
  const maxEdits = Math.max(8, Math.floor(2e8 / ((before?.length ?? 0) + after.length + 1)))
  const name = /\p{Cc}/u.test(path) ? JSON.stringify(path) : path
  const files = { fromFile: before === undefined ? "/dev/null" : name, toFile: name }
  return TextDiff.unified(TextDiff.lines(before ?? "", after, { maxEdits }), files)
}
