/** Trust is given to one file or folder with one content, so it lapses when that changes. */
import { Profile } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { join } from "node:path"
import { cannot, usage } from "../Failure.ts"
import { decodeJson, digest, readText, userFolder, writeJson } from "./files.ts"
import { twinsOf } from "./worktrees.ts"

export interface Content {
  readonly path: string
  readonly text: string
}

const recordOf = (path: string) =>
  Effect.map(userFolder("state"), (state) => join(state, "trust", `${digest(path)}.json`))

/** The digests that are trusted at this path, here or in another worktree. */
const trustedAt = Effect.fnUntraced(function* (path: string) {
  const schema = Schema.Struct({ version: Schema.Literal(1), path: Schema.String, sha256: Schema.String })
  const read = Effect.fnUntraced(function* (place: string) {
    const record = yield* recordOf(place)
    return (yield* decodeJson(schema, yield* readText(record), record)).sha256
  })
  const [digests] = yield* Effect.partition([path, ...(yield* twinsOf(path))], read)
  return digests
})

export const isTrusted = ({ path, text }: Content) => Effect.map(trustedAt(path), (all) => all.includes(digest(text)))

const digestOfFile = Effect.fnUntraced(function* (path: string) {
  const fs = yield* FileSystem.FileSystem
  const hash = process.getBuiltinModule("node:crypto").createHash("sha256")
  const hashing = Stream.runForEach(fs.stream(path), (bytes) => Effect.sync(() => hash.update(bytes)))
  yield* Effect.mapError(hashing, cannot(`read ${path}`))
  return hash.digest("hex")
})

/** What one of a checkout's settings for an agent says. */
export const contentOf = Effect.fnUntraced(function* ({ path, name }: Profile.Setting) {
  const fs = yield* FileSystem.FileSystem
  const { type } = yield* Effect.mapError(fs.stat(path), cannot(`read ${path}`))
  if (type === "File") return { path, text: Profile.essence(name, yield* readText(path, 4)) }
  if (type !== "Directory") return yield* usage(`${path} is not a regular file`)
  const names = yield* Effect.mapError(Profile.filesBelow(path), ({ message }) => usage(message))
  const digests = yield* Effect.forEach(names, (file) => digestOfFile(join(path, file)), { concurrency: 8 })
  return { path, text: JSON.stringify([names, digests]) }
})

export const isSettingTrusted = Effect.fnUntraced(
  function* (setting: Profile.Setting) {
    const digests = yield* trustedAt(setting.path)
    return digests.length > 0 && digests.includes(digest((yield* contentOf(setting)).text))
  },
  Effect.orElseSucceed(() => false),
)

export const grant = ({ path, text }: Content) =>
  Effect.flatMap(recordOf(path), (record) => writeJson(record, { version: 1, path, sha256: digest(text) }))

/** In every worktree, since each would vouch for the others. */
export const revoke = Effect.fnUntraced(function* (path: string) {
  const fs = yield* FileSystem.FileSystem
  for (const place of [path, ...(yield* twinsOf(path))]) {
    const record = yield* recordOf(place)
    yield* Effect.mapError(fs.remove(record, { force: true }), cannot(`remove ${record}`))
  }
})
