import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as FileSystem from "effect/FileSystem"
import * as PlatformError from "effect/PlatformError"
import * as Scope from "effect/Scope"

/** A FIFO of byte strings, for one operation at a time. A write that fails adds nothing. */
export interface SegmentStore {
  readonly write: (segment: Uint8Array) => Effect.Effect<void, PlatformError.PlatformError>
  /** The oldest, whose length the caller knows. */
  readonly take: (length: number) => Effect.Effect<Uint8Array, PlatformError.PlatformError>
  /** Passes over it. */
  readonly skip: (length: number) => Effect.Effect<void>
  readonly clear: Effect.Effect<void>
}

export const inMemory = (): SegmentStore => {
  const segments: Array<Uint8Array> = []
  return {
    write: (segment) => Effect.sync(() => void segments.push(segment)),
    take: () => Effect.sync(() => segments.shift()!),
    skip: () => Effect.sync(() => void segments.shift()),
    clear: Effect.sync(() => void (segments.length = 0)),
  }
}

interface Part {
  readonly file: FileSystem.File
  readonly scope: Scope.Closeable
  written: number
  read: number
  /** A write failed, and may have left some of its bytes at the end. */
  torn: boolean
}

// Several files rather than one, so that disk space comes back while a backlog lasts.
const partBytes = 64 << 20

const cutShort = () => PlatformError.systemError({ _tag: "UnexpectedEof", module: "Spill", method: "read" })

const readExactly = Effect.fnUntraced(function* (part: Part, length: number) {
  const bytes = new Uint8Array(length)
  for (let at = 0; at < length;) {
    const count = yield* part.file.read(bytes.subarray(at), { position: BigInt(part.read + at) })
    if (count === 0) return yield* cutShort()
    at += count
  }
  part.read += length
  return bytes
})

/** Owner-only files, unlinked before the first byte is written: nothing is left behind, even after a crash. */
export const onDisk = (fs: FileSystem.FileSystem, directory: string | undefined): SegmentStore => {
  const parts: Array<Part> = []
  const close = (part: Part) => Scope.close(part.scope, Exit.void)

  const open = Effect.gen(function* () {
    const scope = yield* Scope.make()
    const folder = yield* fs.makeTempDirectoryScoped({ directory, prefix: "acp-spill-" })
    const file = yield* Scope.provide(fs.open(`${folder}/events`, { flag: "wx+", mode: 0o600 }), scope)
    const part: Part = { file, scope, written: 0, read: 0, torn: false }
    parts.push(part)
    return part
  }).pipe(Effect.scoped)

  const closeIfRead = (part: Part) =>
    part.read < part.written ? Effect.void : close(parts.splice(parts.indexOf(part), 1)[0]!)

  return {
    write: Effect.fnUntraced(function* (segment) {
      const last = parts.at(-1)
      const part = last && last.written < partBytes && !last.torn ? last : yield* open
      yield* Effect.onError(part.file.writeAll(segment), () => {
        part.torn = true
        return closeIfRead(part)
      })
      part.written += segment.length
    }),
    take: Effect.fnUntraced(function* (length) {
      const part = parts[0]
      if (part === undefined) return yield* cutShort()
      const segment = yield* readExactly(part, length)
      yield* closeIfRead(part)
      return segment
    }),
    skip: (length) =>
      Effect.suspend(() => {
        const part = parts[0]!
        part.read += length
        return closeIfRead(part)
      }),
    clear: Effect.suspend(() => Effect.forEach(parts.splice(0), close, { discard: true })),
  }
}
