import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import type { PlatformError } from "effect/PlatformError"
import * as Semaphore from "effect/Semaphore"
import { setTime } from "../change/disk.ts"
import { NoSnapshot } from "../snapshot/model.ts"

const maxGibibytes = 8

/** Copies files, links and folders, with their rights and times. What is gone, closed or special is passed over. */
export const makeCopier = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const few = Semaphore.makeUnsafe(32)
  let left = maxGibibytes * 2 ** 30

  /** Gives the names in a folder. */
  const copyOne = Effect.fnUntraced(
    function* (from: string, to: string) {
      const { type, size, mode, mtime } = yield* fs.lstat(from)
      if (type === "SymbolicLink") yield* fs.symlink(yield* fs.readLink(from), to)
      if (type === "Directory")
        return yield* Effect.andThen(
          fs.makeDirectory(to, { recursive: true, mode: mode | 0o700 }),
          fs.readDirectory(from),
        )
      if (type !== "File") return []
      if ((left -= ByteSize.toNumberUnsafe(size)) < 0)
        return yield* new NoSnapshot({ reason: `Its ignored and large files pass ${maxGibibytes} GiB at ${from}.` })
      yield* fs.copyFile(from, to)
      if (Option.isSome(mtime))
        yield* Effect.provideService(setTime(to, mtime.value.getTime()), FileSystem.FileSystem, fs)
      return []
    },
    Effect.catchIf(
      ({ reason }) => typeof reason !== "string" && (reason._tag === "NotFound" || reason._tag === "PermissionDenied"),
      () => Effect.succeed([]),
    ),
  )

  const copy = (from: string, to: string): Effect.Effect<void, PlatformError | NoSnapshot> =>
    Effect.flatMap(few.withPermit(Effect.uninterruptible(copyOne(from, to))), (names) =>
      Effect.forEach(names, (name) => copy(`${from}/${name}`, `${to}/${name}`), { concurrency: 8, discard: true }),
    )
  return (from: string, to: string) =>
    Effect.andThen(fs.makeDirectory(to.slice(0, to.lastIndexOf("/")), { recursive: true }), copy(from, to))
})

export type Copy = Effect.Success<typeof makeCopier>
