/** Saved sessions: one file each, holding the agent's id for the conversation and a short log of it. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Schema from "effect/Schema"
import { join } from "node:path"
import { decodeJson, digest, readIfPresent, userFolder, writeJson } from "../config/files.ts"
import { cannot, Failure, usage } from "../Failure.ts"
import { shorten } from "../text.ts"
import { lock } from "./lock.ts"

const maybe = Schema.optionalKey
const Text = Schema.String

const Turn = Schema.Struct({
  startedAt: Text,
  prompt: Text,
  // A turn without these is under way, or was killed.
  endedAt: maybe(Text),
  answer: maybe(Text),
  exitCode: maybe(Schema.Int),
})

const Saved = Schema.Struct({
  version: Schema.Literal(1),
  name: Text,
  cwd: Text,
  agent: Schema.Struct({ name: Text, from: Text }),
  sessionId: Text,
  updatedAt: Text,
  turnCount: Schema.Int,
  turns: Schema.Array(Turn),
})

export type Saved = typeof Saved.Type

const maxTurns = 50
const maxTextLength = 4000

const sessionsFolder = Effect.map(userFolder("state"), (state) => join(state, "sessions"))

const pathOf = Effect.fnUntraced(function* (cwd: string, name: string) {
  if (name.length > 100 || /\p{C}/u.test(name))
    return yield* usage("A session's name has at most 100 characters, none of them a control character")
  return join(yield* sessionsFolder, `${digest(JSON.stringify([cwd, name.normalize()])).slice(0, 32)}.json`)
})

export const startAfresh = (name: string) => `To start afresh, run \`acpe sessions rm\` on ${JSON.stringify(name)}.`

const readFile = (path: string, hint?: string) =>
  readIfPresent(path, 4).pipe(
    Effect.flatMap((text) => (text === undefined ? Effect.undefined : decodeJson(Saved, text, path))),
    Effect.mapError(
      ({ message }) => new Failure({ kind: "session", message: `A saved session is unreadable: ${message}`, hint }),
    ),
  )

const removeFile = (path: string) =>
  FileSystem.FileSystem.use((fs) => Effect.mapError(fs.remove(path, { force: true }), cannot(`remove ${path}`)))

const missing = (cwd: string, name: string) =>
  new Failure({ kind: "session", message: `No session named ${JSON.stringify(name)} is saved for ${cwd}` })

export const read = Effect.fnUntraced(function* (cwd: string, name: string) {
  return (yield* readFile(yield* pathOf(cwd, name), startAfresh(name))) ?? (yield* missing(cwd, name))
})

/** Those of every workspace, newest first. One that cannot be read does not hide the others. */
export const list = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const folder = yield* sessionsFolder
  const names = yield* fs.readDirectory(folder).pipe(
    Effect.catchReason("PlatformError", "NotFound", () => Effect.succeed([])),
    Effect.mapError(cannot(`read ${folder}`)),
  )
  const files = names.filter((name) => name.endsWith(".json"))
  const read = yield* Effect.forEach(files, (name) => Effect.result(readFile(join(folder, name))), { concurrency: 8 })
  return {
    sessions: read
      .flatMap((result) => (result._tag === "Success" && result.success ? [result.success] : []))
      .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt)),
    unreadable: read.flatMap((result) => (result._tag === "Failure" ? [result.failure] : [])),
  }
})

export const remove = Effect.fnUntraced(function* (cwd: string, name: string) {
  const fs = yield* FileSystem.FileSystem
  const path = yield* pathOf(cwd, name)
  if (!(yield* Effect.mapError(fs.exists(path), cannot(`read ${path}`)))) return yield* missing(cwd, name)
  yield* lock(path, name)
  yield* removeFile(path)
}, Effect.scoped)

/** Takes the name for this process until the Scope closes. */
export const claim = Effect.fnUntraced(function* (cwd: string, name: string) {
  const path = yield* pathOf(cwd, name)
  yield* lock(path, name)
  const earlier = yield* readFile(path, startAfresh(name))
  let saved = earlier
  const save = (next: Saved) => writeJson(path, (saved = next))
  return {
    name,
    earlier,
    hint: startAfresh(name),
    /** Call it before the prompt is sent, so that no conversation goes unrecorded. */
    turnStarted: (about: Pick<Saved, "agent" | "sessionId">, prompt: string) => {
      const startedAt = new Date().toISOString()
      const turns = [...(saved?.turns ?? []), { startedAt, prompt: shorten(prompt, maxTextLength) }].slice(-maxTurns)
      const turnCount = (saved?.turnCount ?? 0) + 1
      return save({ version: 1, name, cwd, ...about, updatedAt: startedAt, turnCount, turns })
    },
    turnEnded: (answer: string, exitCode: number) => {
      const turn = saved?.turns.at(-1)
      if (!saved || !turn) return Effect.void
      const endedAt = new Date().toISOString()
      const turns = saved.turns.with(-1, { ...turn, endedAt, answer: shorten(answer, maxTextLength), exitCode })
      return save({ ...saved, updatedAt: endedAt, turns })
    },
    /** The agent never took the prompt. If it was the first, there is no conversation to continue. */
    turnRefused: () => {
      if (saved && saved.turnCount > 1)
        return save({ ...saved, turnCount: saved.turnCount - 1, turns: saved.turns.slice(0, -1) })
      saved = undefined
      return removeFile(path)
    },
  }
})

export type Claim = Effect.Success<ReturnType<typeof claim>>
