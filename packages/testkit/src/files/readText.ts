import { limitBytes } from "@acp-effect/core/plumbing"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import type { PlatformError } from "effect/PlatformError"
import * as Stream from "effect/Stream"
import { FileError } from "../errors.ts"

export const tooLarge = (name: string, mebibytes: number) =>
  new FileError({ message: `${name} is over the limit of ${mebibytes} MiB` })

export const fileError = (action: string, path: string) => (cause: PlatformError) => {
  const { _tag, cause: system } = cause.reason
  const why = _tag === "NotFound" ? "no such file or folder" : (system instanceof Error ? system : cause).message
  return new FileError({ message: `Cannot ${action} ${path}: ${why}`, cause })
}

/** A file's text in pieces. */
export const streamText = (path: string, mebibytes: number): Stream.Stream<string, FileError, FileSystem.FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    if ((yield* fs.stat(path)).size > mebibytes << 20) return yield* tooLarge(path, mebibytes)
    return limitBytes(fs.stream(path), mebibytes << 20, () => tooLarge(path, mebibytes))
  }).pipe(
    Stream.unwrap,
    Stream.decodeText(),
    Stream.mapError((error) => (error._tag === "PlatformError" ? fileError("read", path)(error) : error)),
  )

export const readText = (path: string, mebibytes: number) => Stream.mkString(streamText(path, mebibytes))
