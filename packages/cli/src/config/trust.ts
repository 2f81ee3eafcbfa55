/** Trust is given to one file with one content, so it lapses when the file changes. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Schema from "effect/Schema"
import { join } from "node:path"
import { cannot } from "../Failure.ts"
import { decodeJson, digest, readText, userFolder, writeJson } from "./files.ts"

interface File {
  readonly path: string
  readonly text: string
}

const recordOf = ({ path }: File) =>
  Effect.map(userFolder("state"), (state) => join(state, "trust", `${digest(path)}.json`))

export const isTrusted = Effect.fnUntraced(
  function* (file: File) {
    const path = yield* recordOf(file)
    const schema = Schema.Struct({ version: Schema.Literal(1), path: Schema.String, sha256: Schema.String })
    return (yield* decodeJson(schema, yield* readText(path), path)).sha256 === digest(file.text)
  },
  Effect.orElseSucceed(() => false),
)

export const grant = (file: File) =>
  Effect.flatMap(recordOf(file), (path) => writeJson(path, { version: 1, path: file.path, sha256: digest(file.text) }))

export const revoke = Effect.fnUntraced(function* (file: File) {
  const fs = yield* FileSystem.FileSystem
  const path = yield* recordOf(file)
  yield* Effect.mapError(fs.remove(path, { force: true }), cannot(`remove ${path}`))
})
