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

/** A pipe has no size to ask for, so the bytes are counted too, and none is decoded until all are known to fit. */
export const readText = Effect.fnUntraced(
  function* (path: string, mebibytes: number) {
    const fs = yield* FileSystem.FileSystem
    let left = mebibytes << 20
    if ((yield* fs.stat(path)).size > left) return yield* tooLarge(path, mebibytes)
    const bytes = yield* fs.stream(path).pipe(
      Stream.tap(({ length }) => ((left -= length) < 0 ? Effect.fail(tooLarge(path, mebibytes)) : Effect.void)),
      Stream.mkUint8Array,
    )
    return new TextDecoder().decode(bytes)
  },
  (effect, path) => Effect.catchTag(effect, "PlatformError", fileError("read", path)),
)
