/** Finds the files that only seem new: a turn moved them in from where snapshots do not look, so there is no other copy. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as GitIndex from "../snapshot/gitIndex.ts"
import type { Picture } from "../snapshot/model.ts"
import { type Delta, essenceOf, fileOf } from "./delta.ts"
import { foldersOf } from "./disk.ts"

/** `pictures` are from before the turn. Also gives what they had left out and is now `gone`, such as an ignored folder. */
export const markMovedIn = Effect.fnUntraced(function* (
  deltas: ReadonlyArray<Delta>,
  pictures: ReadonlyArray<Picture>,
  startedAt: number,
) {
  const fs = yield* FileSystem.FileSystem
  const infoOf = (file: string) => Effect.orElseSucceed(fs.lstat(file), () => undefined)
  const unseen = pictures.flatMap(({ root, contents }) =>
    Array.from(contents.leftOut, (name) => fileOf({ root, name })),
  )
  const gone = yield* Effect.filter(unseen, (file) => Effect.isFailure(fs.lstat(file)), { concurrency: 32 })
  // A file system that keeps no time of birth gives 0.
  const isOld = (time: Option.Option<Date>) => Option.exists(time, (it) => it.getTime() > 0 && it.getTime() < startedAt)
  const restorable = new Set(deltas.map(({ before }) => essenceOf(before)))
  const contentsOf = (root: string) => pictures.find((it) => it.root === root)?.contents
  let inodes: ReadonlySet<number> | undefined

  const wasMovedIn = Effect.fnUntraced(function* (delta: Delta) {
    const info = delta.before || restorable.has(essenceOf(delta.after)) ? undefined : yield* infoOf(fileOf(delta))
    if (info === undefined) return false
    if (isOld(info.birthtime) || (gone.length > 0 && isOld(info.mtime))) {
      // A file that was renamed and then edited comes back from the snapshot.
      inodes ??= new Set(pictures.flatMap(({ contents }) => GitIndex.parse(contents.index).map(GitIndex.inodeOf)))
      return !Option.exists(info.ino, (it) => inodes!.has(Number(BigInt.asUintN(32, it))))
    }
    // An edit can make a file anew, but the folder that it came in is still the old one.
    const known = gone.length > 0 ? contentsOf(delta.root)?.folders : undefined
    const top = known && foldersOf(delta).find((it) => !known.has(it.slice(delta.root.length + 1)))
    return top !== undefined && isOld((yield* infoOf(top))?.birthtime ?? Option.none())
  })
  const mark = (delta: Delta) =>
    Effect.map(wasMovedIn(delta), (is): Delta => (is ? { ...delta, movedIn: true } : delta))
  return { deltas: yield* Effect.forEach(deltas, mark, { concurrency: 32 }), gone }
})
