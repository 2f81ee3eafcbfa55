/** Finds the files that only seem deleted: they were moved into an ignored folder, from which nothing is applied. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import type { Delta } from "../change/delta.ts"
import * as GitIndex from "../snapshot/gitIndex.ts"
import type { Contents } from "../snapshot/model.ts"
import { decodeName } from "../snapshot/names.ts"
import { namesIn, stampOf } from "../snapshot/repository.ts"

const maxFiles = 20_000
const dependencies = /\/(node_modules|\.venv|__pycache__|\.git)$/

/** A move keeps a file's size and time, which the stage's `base` has. `places` are the ignored files and folders. */
export const movedOut = Effect.fnUntraced(function* (
  deltas: ReadonlyArray<Delta>,
  base: Contents,
  places: ReadonlyArray<string>,
) {
  const fs = yield* FileSystem.FileSystem
  const deleted = new Set(deltas.flatMap(({ name, after }) => (after ? [] : [name])))
  if (deleted.size === 0) return new Set<string>()
  const stamps = new Set<string>()
  const queue = [...places]
  for (const file of queue) {
    const info = dependencies.test(file) ? undefined : yield* Effect.orElseSucceed(fs.lstat(file), () => undefined)
    if (info?.type === "File") stamps.add(stampOf(info))
    else if (info?.type === "Directory" && queue.length < maxFiles)
      for (const name of yield* namesIn(file)) queue.push(`${file}/${name}`)
  }
  const known = [
    ...GitIndex.parse(base.index).map((entry) => [decodeName(entry.name), GitIndex.stampOf(entry)] as const),
    ...base.stamps,
  ]
  return new Set(known.flatMap(([name, stamp]) => (deleted.has(name) && stamps.has(stamp) ? [name] : [])))
})
