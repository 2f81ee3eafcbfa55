/** The files that a v1 agent reads and writes through the client. Providing this service advertises both. */
import * as ByteSize from "effect/ByteSize"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Path from "effect/Path"
import type { PlatformError } from "effect/PlatformError"
import * as Random from "effect/Random"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { follow } from "../permission/paths.ts"
import { replaceFile } from "../transport/files.ts"
import { sliceLines, type Window } from "./lines.ts"
import { windowReader } from "./windowReader.ts"

export type { Window }

/** A file could not be read or written. The agent is told the message. */
export class FileError extends Schema.TaggedError<FileError>()("FileError", {
  reason: Schema.Literals(["NotFound", "NotAFile", "NotText", "TooLarge", "Failed"]),
  message: Schema.String,
}) {}

/** Reads a whole file. */
export interface Read {
  (path: string): Effect.Effect<string, FileError>
  /** A quicker way to some of its lines, with their endings. It is kept here so that replacing `read` replaces both. */
  readonly lines?: ((path: string, window: Window) => Effect.Effect<string, FileError>) | undefined
}

/** Text files. Paths arrive absolute and with links followed; nothing read reaches the agent unless allowed. */
export interface Service {
  readonly read: Read
  /** Creates the file, and its folders, if need be. */
  readonly write: (path: string, content: string) => Effect.Effect<void, FileError>
}

/** Where the agent's file calls go. Use `layer` for the disk, or provide your own. */
export class Files extends Context.Service<Files, Service>()("@acp-effect/core/Files") {}

/** An editor's open documents, which take the place of the disk. */
export interface Buffers {
  /** The text as the user sees it, or `undefined` if the file is not open. */
  readonly read: (path: string) => Effect.Effect<string | undefined, FileError>
  /** True if the editor took the text; false sends it to the disk. */
  readonly write: (path: string, content: string) => Effect.Effect<boolean, FileError>
}

/** Options for files on disk. */
export interface Options {
  /** The largest file to read or write. Default 16 MiB. */
  readonly maxBytes?: number | undefined
  readonly buffers?: Buffers | undefined
}

const byteOrderMark = "\uFEFF"

const fromPlatform =
  (verb: string, path: string) =>
  ({ reason }: PlatformError) => {
    // The rest of the system's message names a call, and perhaps a temporary file.
    const said = reason.cause instanceof Error ? /^\w+: [^,]+/.exec(reason.cause.message)?.[0] : undefined
    const message = `Cannot ${verb} ${path}: ${said ?? reason.description ?? reason._tag}`
    return Effect.fail(new FileError({ reason: reason._tag === "NotFound" ? "NotFound" : "Failed", message }))
  }

/** UTF-8 files on disk. A byte order mark is hidden from the agent and kept; line endings pass as they are. */
export const make = Effect.fnUntraced(function* ({ maxBytes = 16 * 1024 * 1024, buffers }: Options = {}) {
  const fs = yield* FileSystem.FileSystem
  const paths = yield* Path.Path

  const tooLarge = (path: string) =>
    new FileError({ reason: "TooLarge", message: `${path} is larger than the limit of ${maxBytes} bytes` })

  // Opening a FIFO or a device could wait for ever, so the type is checked first.
  const statFile = (path: string) =>
    Effect.filterOrFail(
      fs.stat(path),
      ({ type }) => type === "File",
      () => new FileError({ reason: "NotAFile", message: `${path} is not a regular file` }),
    )

  const statReadable = (path: string) =>
    Effect.filterOrFail(
      statFile(path),
      ({ size }) => ByteSize.toNumberUnsafe(size) <= maxBytes,
      () => tooLarge(path),
    )

  const decode = (path: string, bytes: Uint8Array, atStart: boolean) =>
    Effect.try({
      // Replacing bad bytes would corrupt the file once the agent writes it back.
      try: () => new TextDecoder("utf-8", { fatal: true, ignoreBOM: !atStart }).decode(bytes),
      catch: () => new FileError({ reason: "NotText", message: `${path} is not UTF-8 text` }),
    })

  const readWindow = windowReader(fs, decode)

  const read = Effect.fn("Files.read")(
    function* (path: string, window?: Window) {
      const open = buffers && (yield* buffers.read(path))
      if (open !== undefined) return window ? sliceLines(open, window) : open
      const info = yield* statReadable(path)
      return yield* window ? readWindow(path, info, window) : decode(path, yield* fs.readFile(path), true)
    },
    (effect, path) => Effect.catchTag(effect, "PlatformError", fromPlatform("read", path)),
  )

  const startsWithMark = (path: string) =>
    Effect.map(
      Stream.runHead(fs.stream(path, { bytesToRead: 3 })),
      Option.exists((head) => head.join() === "239,187,191"),
    )

  const write = Effect.fnUntraced(function* (named: string, content: string) {
    // Renaming onto a link would replace the link, so the file that it leads to is what gets replaced.
    const path = yield* follow({ fs, path: paths }, named)
    if (path === undefined)
      return yield* new FileError({ reason: "Failed", message: `Cannot tell where ${named} leads` })
    const old = yield* statFile(path).pipe(Effect.catchReason("PlatformError", "NotFound", () => Effect.undefined))
    // A rename needs no right to the file itself, and would override one that is read-only.
    if (old !== undefined) yield* fs.access(path, { writable: true })
    const marked = old !== undefined && !content.startsWith(byteOrderMark) && (yield* startsWithMark(path))
    const bytes = new TextEncoder().encode(marked ? byteOrderMark + content : content)
    if (bytes.length > maxBytes) return yield* tooLarge(path)

    const folder = paths.dirname(path)
    const temporary = paths.join(folder, `.acpe-${Math.abs(yield* Random.nextInt).toString(36)}.tmp`)
    yield* fs.makeDirectory(folder, { recursive: true })
    const fill = Effect.gen(function* () {
      const file = yield* fs.open(temporary, { flag: "wx", mode: old === undefined ? 0o666 : 0o600 })
      if (bytes.length > 0) yield* file.writeAll(bytes)
      yield* file.sync
      if (old === undefined) return
      // Only root may give a file away.
      yield* Effect.ignore(
        fs.chown(
          temporary,
          Option.getOrElse(old.uid, () => -1),
          Option.getOrElse(old.gid, () => -1),
        ),
      )
      yield* fs.chmod(temporary, old.mode & 0o7777)
    })
    yield* replaceFile(fs, path, () => Effect.scoped(fill), temporary)
  })

  return Files.of({
    read: Object.assign((path: string) => read(path), { lines: read }),
    write: Effect.fn("Files.write")(function* (path, content) {
      if (content.length > maxBytes) return yield* tooLarge(path)
      if (buffers && (yield* buffers.write(path, content))) return
      yield* Effect.catchTag(write(path, content), "PlatformError", fromPlatform("write", path))
    }),
  })
})

/** Serves the disk, with another size limit or an editor's buffers in front of it. */
export const layerWith = (options: Options): Layer.Layer<Files, never, FileSystem.FileSystem | Path.Path> =>
  Layer.effect(Files, make(options))

/**
 * Serves the disk. Writes are atomic and keep the file's mode.
 *
 * ```ts
 * const ClientLive = Layer.provide(Client.layer(), Files.layer)
 * ```
 */
export const layer: Layer.Layer<Files, never, FileSystem.FileSystem | Path.Path> = layerWith({})
