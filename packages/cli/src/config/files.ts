/** Reading the files that users write, and writing those that we keep. */
import { limitBytes, parseConfig, replaceFile, userFolder as findFolder } from "@acp-effect/core/plumbing"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { dirname, extname } from "node:path"
import { cannot, usage } from "../Failure.ts"
import { problemIn } from "./problems.ts"

export const userFolder = (kind: "config" | "state") =>
  Effect.mapError(findFolder(kind), cannot(`find your ${kind} folder`))

/** `run.log` with the tag `2` is `run.2.log`. */
export const besides = (file: string, tag: string): string =>
  `${file.slice(0, file.length - extname(file).length)}.${tag}${extname(file)}`

export const digest = (text: string): string => process.getBuiltinModule("node:crypto").hash("sha256", text)

export const limited = <E>(bytes: Stream.Stream<Uint8Array, E>, name: string, mebibytes: number) =>
  limitBytes(bytes, mebibytes << 20, () => usage(`${name} is over the limit of ${mebibytes} MiB`))

export const readText = Effect.fnUntraced(function* (path: string, mebibytes = 1) {
  const fs = yield* FileSystem.FileSystem
  const bytes = limited(Stream.mapError(fs.stream(path), cannot(`read ${path}`)), path, mebibytes)
  return yield* Stream.mkString(Stream.decodeText(bytes))
})

/** For a file that nobody named, which must not be a pipe or a device that keeps us waiting. */
export const readIfPresent = Effect.fnUntraced(function* (path: string, mebibytes?: number) {
  const fs = yield* FileSystem.FileSystem
  const found = yield* fs.stat(path).pipe(
    Effect.catchReason("PlatformError", "NotFound", () => Effect.undefined),
    Effect.mapError(cannot(`read ${path}`)),
  )
  if (found === undefined) return undefined
  return found.type === "File" ? yield* readText(path, mebibytes) : yield* usage(`${path} is not a regular file`)
})

/** JSON, with comments and trailing commas if you like. By default an unknown key is an error. */
export const decodeJson = <A>(
  schema: Schema.Decoder<A>,
  text: string,
  path: string,
  onExcessProperty: "error" | "ignore" = "error",
) =>
  Effect.fromResult(parseConfig(text)).pipe(
    Effect.mapError((problem) => usage(`${path} ${problem}`)),
    Effect.flatMap((json) =>
      Effect.mapError(Schema.decodeUnknownEffect(schema)(json, { onExcessProperty }), (error) =>
        problemIn(path, text, error),
      ),
    ),
  )

/** Owner-only, and whole or not at all, whenever the process dies. */
export const writeJson = Effect.fnUntraced(
  function* (path: string, value: unknown) {
    const fs = yield* FileSystem.FileSystem
    const write = Effect.fnUntraced(function* (draft: string) {
      const file = yield* fs.open(draft, { flag: "w", mode: 0o600 })
      yield* file.writeAll(new TextEncoder().encode(`${JSON.stringify(value, undefined, 2)}\n`))
      yield* file.sync
    }, Effect.scoped)
    yield* fs.makeDirectory(dirname(path), { recursive: true, mode: 0o700 })
    yield* replaceFile(fs, path, write, `${path}.${process.pid}.tmp`)
  },
  (write, path) => Effect.uninterruptible(Effect.mapError(write, cannot(`write ${path}`))),
)
