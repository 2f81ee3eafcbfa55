/** What it takes to find a saved conversation and to continue it: one small file each, beside its transcript. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Schema from "effect/Schema"
import { join } from "node:path"
import { decodeJson, digest, readIfPresent, userFolder, writeJson } from "../config/files.ts"
import { cannot, Failure, usage } from "../Failure.ts"
import { oneLine } from "../text.ts"

const maybe = Schema.optionalKey
const Text = Schema.String

const common = {
  cwd: Text,
  agent: Schema.Struct({ name: Text, from: Text }),
  sessionId: Text,
  updatedAt: Text,
  turnCount: Schema.Int,
}

const Head = Schema.Struct({
  version: Schema.Literal(2),
  name: maybe(Text),
  title: Text,
  stage: maybe(Text),
  ...common,
})

const Turn = Schema.Struct({
  startedAt: Text,
  prompt: Text,
  // A turn without these is under way, or was killed.
  endedAt: maybe(Text),
  answer: maybe(Text),
  exitCode: maybe(Schema.Int),
})

/** Version 1 had no transcript, and held the latest turns itself. */
const First = Schema.Struct({ version: Schema.Literal(1), name: Text, turns: Schema.Array(Turn), ...common })

const Stored = Schema.Union([Head, First])
const Versioned = Schema.Struct({ version: Schema.Literals([1, 2]) })

export type Head = typeof Head.Type
export type Turn = typeof Turn.Type

/** Where a conversation is kept. */
export interface Place {
  readonly key: string
  /** What the user calls it, if not by a name. */
  readonly id: string
  readonly headFile: string
  readonly transcriptFile: string
}

export interface Saved extends Place {
  readonly head: Head
  /** Those of a version 1 file, until it is continued. */
  readonly turns?: ReadonlyArray<Turn>
}

export const sessionsFolder = Effect.map(userFolder("state"), (state) => join(state, "sessions"))

const placeIn = (folder: string, key: string): Place => ({
  key,
  id: key.slice(0, 8),
  headFile: join(folder, `${key}.json`),
  transcriptFile: join(folder, `${key}.ndjson`),
})

export const placeOf = (key: string) => Effect.map(sessionsFolder, (folder) => placeIn(folder, key))

export const newKey = (): string => crypto.randomUUID().replaceAll("-", "")

export const keyOf = (cwd: string, name: string) =>
  name.length > 100 || /\p{C}/u.test(name)
    ? Effect.fail(usage("A session's name has at most 100 characters, none of them a control character"))
    : Effect.succeed(digest(JSON.stringify([cwd, name.normalize()])).slice(0, 32))

export const titleOf = (prompt: string): string => oneLine(prompt.trimStart().split("\n", 1)[0] ?? "", 80)

export const howToForget = ({ id }: Place): string => `To start afresh, run \`acpe sessions rm ${id}\`.`

export const read = Effect.fnUntraced(
  function* (place: Place): Effect.fn.Return<Saved | undefined, Failure, FileSystem.FileSystem> {
    const { headFile } = place
    const text = yield* readIfPresent(headFile, 4)
    if (text === undefined) return undefined
    const stored = yield* Effect.catch(decodeJson(Stored, text, headFile), (problem) =>
      Effect.andThen(decodeJson(Versioned, text, headFile, "ignore"), problem),
    )
    if (stored.version === 2) return { ...place, head: stored }
    const { turns, ...rest } = stored
    return { ...place, head: { ...rest, version: 2, title: titleOf(turns[0]?.prompt ?? "") }, turns }
  },
  (reading, place) =>
    Effect.mapError(
      reading,
      ({ message }) =>
        new Failure({
          kind: "session",
          message: `A saved session is unreadable: ${message}`,
          hint: howToForget(place),
        }),
    ),
)

export const readNamed = (cwd: string, name: string) =>
  keyOf(cwd, name).pipe(Effect.flatMap(placeOf), Effect.flatMap(read))

export const write = ({ headFile }: Place, head: Head) => writeJson(headFile, head)

export const places = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const folder = yield* sessionsFolder
  const names = yield* fs.readDirectory(folder).pipe(
    Effect.catchReason("PlatformError", "NotFound", () => Effect.succeed([])),
    Effect.mapError(cannot(`read ${folder}`)),
  )
  return names.flatMap((name) => (name.endsWith(".json") ? [placeIn(folder, name.slice(0, -5))] : []))
})

/** Those of every workspace, newest first. One that cannot be read does not hide the others. */
export const list = Effect.gen(function* () {
  const [found, unreadable] = yield* Effect.partition(yield* places, read, { concurrency: 16 })
  const all = found.filter((it) => it !== undefined)
  return { all: all.sort((a, b) => b.head.updatedAt.localeCompare(a.head.updatedAt)), unreadable }
})

/** The transcript goes first, as nothing would ever find one that has no head. */
export const remove = Effect.fnUntraced(function* ({ transcriptFile, headFile }: Place) {
  const fs = yield* FileSystem.FileSystem
  for (const file of [transcriptFile, headFile])
    yield* Effect.mapError(fs.remove(file, { force: true }), cannot(`remove ${file}`))
})
