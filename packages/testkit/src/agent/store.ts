import { replaceFile } from "@acp-effect/core/plumbing"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Semaphore from "effect/Semaphore"
import { FileError } from "../errors.ts"
import { type Fields, textBlock } from "../json.ts"
import type { Script } from "../script.ts"

/** One update as each version spells it, so that a session saved in one replays in the other. */
export interface Spelled {
  readonly v1?: Fields | undefined
  readonly v2?: Fields | undefined
}

export interface Session {
  readonly sessionId: string
  cwd: string
  title?: string | undefined
  config: Record<string, string | boolean>
  prompts: number
  lastId: number
  /** What each idempotency key was used for. */
  readonly keys: Array<{ readonly key: string; readonly prompt: string; readonly messageId: string }>
  /** `child` names the subagent that an update belongs to. */
  readonly history: Array<Spelled & { readonly child?: string | undefined }>
}

export const chunk = (kind: string, messageId: string, content: unknown): Spelled => {
  const update = { sessionUpdate: `${kind}_chunk`, messageId, content }
  return { v1: update, v2: update }
}

export const fileSystem = Effect.flatMap(
  Effect.serviceOption(FileSystem.FileSystem),
  Option.match({
    onNone: () => Effect.die(new Error("The simulated agent needs a FileSystem service to reach files")),
    onSome: Effect.succeed,
  }),
)

const stateSchema = () => {
  const update = Schema.optional(Schema.Record(Schema.String, Schema.Unknown))
  const list = <S extends Schema.Top>(item: S) => Schema.mutable(Schema.Array(item))
  const session = Schema.Struct({
    sessionId: Schema.String,
    cwd: Schema.String,
    title: Schema.optional(Schema.String),
    config: Schema.Record(Schema.String, Schema.Union([Schema.String, Schema.Boolean])),
    prompts: Schema.Int,
    lastId: Schema.Int,
    keys: list(Schema.Struct({ key: Schema.String, prompt: Schema.String, messageId: Schema.String })),
    history: list(Schema.Struct({ v1: update, v2: update, child: Schema.optional(Schema.String) })),
  })
  return Schema.fromJsonString(
    Schema.Struct({
      version: Schema.Literal(1),
      opened: Schema.Int,
      loggedIn: Schema.Boolean,
      sessions: list(session),
    }),
  )
}

/** All that outlives a connection. */
export class Store {
  readonly sessions = new Map<string, Session>()
  loggedIn = false
  private opened = 0
  private readonly script: Script
  constructor(script: Script) {
    this.script = script
    for (const { sessionId, cwd = "/", title, history = [] } of script.sessions ?? []) {
      const session = Object.assign(this.add(this.blank(sessionId, cwd)), { title })
      for (const entry of history) {
        const [kind, text] = "user" in entry ? ["user_message", entry.user] : ["agent_message", entry.agent]
        if ("user" in entry) session.prompts++
        session.history.push(chunk(kind, `message-${++session.lastId}`, textBlock(text)))
      }
    }
  }

  nextId(): string {
    const id = `session-${++this.opened}`
    return this.sessions.has(id) ? this.nextId() : id
  }

  blank(sessionId: string, cwd: string): Session {
    const { modes = [], configOptions = [] } = this.script
    const config = Object.fromEntries([
      ...modes.slice(0, 1).map((mode) => ["mode", mode] as const),
      ...configOptions.map(({ id, value }) => [id, value] as const),
    ])
    return { sessionId, cwd, config, prompts: 0, lastId: 0, keys: [], history: [] }
  }

  add(session: Session): Session {
    this.sessions.set(session.sessionId, session)
    return session
  }

  readonly load = Effect.gen({ self: this }, function* () {
    const { stateFile } = this.script
    if (stateFile === undefined) return
    const fs = yield* fileSystem
    if (!(yield* fs.exists(stateFile))) return
    const state = yield* Effect.flatMap(fs.readFileString(stateFile), Schema.decodeEffect(stateSchema()))
    this.opened = state.opened
    this.loggedIn = state.loggedIn
    this.sessions.clear()
    for (const session of state.sessions) this.add(session)
  }).pipe(Effect.mapError((cause) => new FileError({ message: `${this.script.stateFile}: ${cause.message}`, cause })))

  private readonly saving = Semaphore.makeUnsafe(1)

  readonly save = Effect.suspend(() => {
    const { stateFile } = this.script
    if (stateFile === undefined) return Effect.void
    const write = Effect.flatMap(fileSystem, (fs) => {
      const state = { version: 1, opened: this.opened, loggedIn: this.loggedIn, sessions: [...this.sessions.values()] }
      return replaceFile(fs, stateFile, (draft) => fs.writeFileString(draft, JSON.stringify(state), { mode: 0o600 }))
    })
    return this.saving.withPermit(write).pipe(Effect.orDie)
  })
}
