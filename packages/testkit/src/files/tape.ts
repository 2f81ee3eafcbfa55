import { withinRealTime } from "@acp-effect/core/plumbing"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type { Link } from "../agent/link.ts"
import { answer, type Scene } from "../agent/stage.ts"
import { at, type Id, mapStrings, type Message, stringAt } from "../json.ts"
import { Playlist } from "./playlist.ts"

/** One line of a recording. `in` is what the agent sent. */
export interface Entry {
  readonly dir: "in" | "out"
  readonly conn?: number
  readonly msg?: Message
  readonly raw?: string
  readonly exit?: { readonly code: number; readonly stderr?: string }
}

export const isClientCall = ({ dir, msg }: Entry) => dir === "out" && msg?.method !== undefined

const isPrompt = (entry: Entry) => entry.dir === "out" && entry.msg?.method === "session/prompt"
const sessionOf = (entry: Entry | undefined) => stringAt(entry?.msg?.params, "sessionId")
const folderOf = (entry: Entry | undefined) => (entry?.dir === "out" ? stringAt(entry.msg?.params, "cwd") : undefined)

/** The params that make two calls of one method different questions. */
const telling = ["configId", "value", "modeId", "title", "cursor", "methodId", "replayFrom"]

const needs: Readonly<Record<string, string>> = {
  "fs/read_text_file": "fs.readTextFile",
  "fs/write_text_file": "fs.writeTextFile",
  "elicitation/create": "elicitation",
}

/** Plays one recorded connection in its order, moving on as the live client makes the recorded calls. */
export class Tape {
  private readonly playlist: Playlist<Entry>
  private readonly recordedCwd: string | undefined
  /** The request that each recorded response answers. */
  private readonly requestOf = new Map<Entry, Entry>()
  /** The live call that stands for a recorded one. */
  private readonly claimed = new Map<Entry, Scene>()
  /** Those of the claimed calls that the tape has not got past. */
  private readonly claimedAhead = new Set<Entry>()
  private readonly unanswered = new Set<Scene["call"]>()
  /** The ids of the live calls by those of the recorded ones. */
  private readonly callIds = new Map<unknown, Id>()
  private readonly asked = new Map<Entry, Effect.Effect<unknown, unknown>>()
  /** Live session and terminal ids by recorded ones, and the same for folders. */
  private readonly ids = new Map<string, string>()
  private readonly folders = new Map<string, string>()
  private readonly postponed = new Set<Entry>()
  private readonly working = new Set<string | undefined>()
  private readonly changed = Latch.makeUnsafe()
  /** A load that the live client did not make: its replay would pass for new output. */
  private muted: Entry | undefined
  private readonly link: Link

  constructor(link: Link, entries: ReadonlyArray<Entry>) {
    this.link = link
    const open = { in: new Map<Id, Entry>(), out: new Map<Id, Entry>() }
    for (const entry of entries) {
      const { id, method } = entry.msg ?? {}
      if (id === undefined) continue
      const request = open[entry.dir === "in" ? "out" : "in"].get(id)
      if (method !== undefined) open[entry.dir].set(id, entry)
      else if (request) this.requestOf.set(entry, request)
    }
    this.playlist = new Playlist(entries, (entry) => sessionOf(this.requestOf.get(entry) ?? entry))
    this.recordedCwd = folderOf(entries.find(folderOf))
  }

  /** Whether the client is waiting for something that only the tape can bring. */
  get owes() {
    for (const call of this.unanswered) if (call.answered) this.unanswered.delete(call)
    return this.working.size > 0 || this.unanswered.size > 0
  }

  /** Takes the live call for the next recorded one like it, if there is one. Nothing but a prompt passes a prompt. */
  claim(scene: Scene): boolean {
    const { id, method, params } = scene.call
    const live = stringAt(params, "sessionId")
    const cwd = stringAt(params, "cwd")
    const { recordedCwd } = this
    if (cwd && recordedCwd && this.folders.size === 0) this.folders.set(recordedCwd, cwd)
    for (const entry of this.playlist.ahead(live)) {
      if (!isClientCall(entry) || this.claimed.has(entry)) continue
      const recorded = sessionOf(entry)
      const alike =
        entry.msg?.method === method &&
        (this.ids.get(recorded ?? "") ?? live) === live &&
        telling.every((key) => JSON.stringify(entry.msg?.params?.[key]) === JSON.stringify(params[key]))
      if (!alike && isPrompt(entry) && method !== "session/prompt") return false
      if (!alike) continue
      if (recorded !== undefined && live !== undefined) this.ids.set(recorded, live)
      const folder = folderOf(entry)
      if (folder && cwd) this.folders.set(folder, cwd)
      this.claimed.set(entry, scene)
      this.claimedAhead.add(entry)
      if (id !== undefined) {
        this.unanswered.add(scene.call)
        this.callIds.set(entry.msg?.id, id)
      }
      this.changed.openUnsafe()
      return true
    }
    return false
  }

  /** Withdraws what a v2 agent would on a cancel that the recording lacks. */
  withdraw(sessionId: unknown) {
    const open = [...this.link.outstanding].filter(([, [request]]) => request?.params.sessionId === sessionId)
    return Effect.forEach(this.link.version === 2 ? open : [], ([requestId]) =>
      this.link.send({ method: "$/cancel_request", params: { requestId } }),
    )
  }

  private translate(message: Message): Message {
    const folders = [...this.folders].filter(([recorded, live]) => recorded !== live && recorded.length > 1)
    const move = (text: string, [recorded, live]: readonly [string, string]) =>
      text.replaceAll(recorded, (match, start: number) => {
        const inName =
          /[\w.-]/.test(text.charAt(start - 1)) ||
          /^(?:[\w-]|\.\w)/.test(text.substring(start + match.length, start + match.length + 2))
        return inName ? match : live
      })
    return mapStrings(message, (text) => this.ids.get(text) ?? folders.reduce(move, text))
  }

  /** Waits for the client to make a recorded call, unless it has gone on to a later one or is itself left waiting. */
  private awaitCall = Effect.fnUntraced({ self: this }, function* (entry: Entry) {
    while (this.claimedAhead.size === 0) {
      this.changed.closeUnsafe()
      if (!this.owes) yield* this.changed.await
      else if (!(yield* withinRealTime(Effect.as(this.changed.await, true), "1 second"))) break
    }
    if (this.claimed.has(entry)) return
    if (/^session\/(?:load|resume)$/.test(entry.msg?.method ?? "")) this.muted = entry
    if (!isPrompt(entry) || this.postponed.has(entry)) return
    this.postponed.add(entry)
    // Another session's turn comes first; this session's part can still be played afterwards.
    this.playlist.postpone()
  })

  private playResponse(entry: Entry, message: Message) {
    const request = this.requestOf.get(entry)
    if (!request) return this.link.send(message)
    if (request === this.muted) this.muted = undefined
    if (entry.dir === "out")
      return Effect.map(
        Effect.orElseSucceed(this.asked.get(request) ?? Effect.void, () => undefined),
        (result) => {
          const [recorded, live] = [stringAt(message.result, "terminalId"), stringAt(result, "terminalId")]
          if (recorded !== undefined && live !== undefined) this.ids.set(recorded, live)
        },
      )
    const scene = this.claimed.get(request)
    if (!scene) return Effect.void
    const opened = stringAt(message.result, "sessionId")
    if (opened !== undefined) this.ids.set(opened, opened)
    const { error, result } = this.translate(message)
    return answer(scene, error ? { error } : { result })
  }

  private playCall(entry: Entry, message: Message) {
    const { id, method = "", params = {} } = this.translate(message)
    if (this.muted && sessionOf(entry) === sessionOf(this.muted)) return Effect.void
    if (at(params, "update.sessionUpdate") === "state_update")
      this.working[at(params, "update.state") === "idle" ? "delete" : "add"](sessionOf(entry))
    if (id === undefined) return this.link.send({ method, params })
    const capability = method.startsWith("terminal/") ? "terminal" : needs[method]
    if (capability && !this.link.clientHas(capability)) return Effect.void
    const requestId = this.callIds.get(params.requestId)
    const scoped = requestId === undefined ? params : { ...params, requestId }
    return Effect.map(this.link.ask(id, method, scoped), (wait) => void this.asked.set(entry, wait))
  }

  private playEntry(entry: Entry): Effect.Effect<void> {
    const { dir, msg, raw = "", exit } = entry
    if (isClientCall(entry)) return this.awaitCall(entry)
    if (dir === "out" && !this.requestOf.has(entry)) return Effect.void
    if (msg) return msg.method === undefined ? this.playResponse(entry, msg) : this.playCall(entry, msg)
    return exit ? this.link.exit(exit.code, exit.stderr) : this.link.write(raw)
  }

  play(): Effect.Effect<void> {
    return Effect.suspend(() => {
      if (this.playlist.current) this.claimedAhead.delete(this.playlist.current)
      const entry = this.playlist.next()
      return entry ? Effect.flatMap(this.playEntry(entry), () => this.play()) : Effect.void
    })
  }
}
