import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import type { PlatformError } from "effect/PlatformError"
import * as Stream from "effect/Stream"
import { FileError } from "../errors.ts"

export const tooLarge = (name: string, mebibytes: number) =>
  new FileError({ message: `${name} is over the limit of ${mebibytes} MiB` })

export const fileError = (action: string, path: string) => (cause: PlatformError) => {
  const why = cause.reason._tag === "NotFound" ? "no such file or folder" : cause.message
  return new FileError({ message: `Cannot ${action} ${path}: ${why}`, cause })
}

/** Counts as it reads, since a pipe has no size to ask for. */
export const readText = Effect.fnUntraced(function* (path: string, mebibytes: number) {
  const fs = yield* FileSystem.FileSystem
  let left = mebibytes << 20
  return yield* fs.stream(path).pipe(
    Stream.mapError(fileError("read", path)),
    Stream.tap((bytes) => ((left -= bytes.length) < 0 ? Effect.fail(tooLarge(path, mebibytes)) : Effect.void)),
    Stream.decodeText(),
    Stream.mkString,
  )
})
