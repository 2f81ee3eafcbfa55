import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type { PlatformError } from "effect/PlatformError"
import * as Stream from "effect/Stream"

/** Runs `read` only for a regular file within the limit. Opening a pipe or a device could wait for ever. */
export const readWithin = <A, E>(
  { type, size }: FileSystem.File.Info,
  maxBytes: number,
  read: Effect.Effect<A, E>,
): Effect.Effect<A | undefined, E> =>
  type === "File" && ByteSize.toNumberUnsafe(size) <= maxBytes ? read : Effect.undefined

/** Fails once more than so many bytes have come. It counts as it reads, since a pipe has no size to ask for. */
export const limitBytes = <E, R, E2>(bytes: Stream.Stream<Uint8Array, E, R>, maxBytes: number, tooLarge: () => E2) =>
  Stream.suspend(() => {
    let left = maxBytes
    return Stream.tap(bytes, ({ length }) => ((left -= length) < 0 ? Effect.fail(tooLarge()) : Effect.void))
  })

/** Replaces a file whole or not at all, whenever the process dies. `write` makes the draft, in the same folder. */
export const replaceFile = (
  fs: FileSystem.FileSystem,
  file: string,
  write: (draft: string) => Effect.Effect<void, PlatformError>,
  draft = `${file}.new`,
): Effect.Effect<void, PlatformError> =>
  Effect.onError(Effect.andThen(write(draft), fs.rename(draft, file)), () => Effect.ignore(fs.remove(draft)))
