import * as Stream from "effect/Stream"
import type * as Connection from "../../connection/Connection.ts"
import { similarity } from "../../connection/similarity.ts"
import { EventQueue } from "../../queue/eventQueue.ts"
import { watching } from "../../queue/waiting.ts"
import { Watched } from "../../queue/watched.ts"
import type { Change, Reader } from "../../session/state/Change.ts"
import * as Family from "../../session/state/Family.ts"
import type { SessionState } from "../../session/state/SessionState.ts"
import { weigh } from "../../session/state/values.ts"
import type { ConnectionClosed } from "../../transport/errors.ts"
import type * as Session from "../Session.ts"
import type { Environment } from "./environment.ts"
import { Unattended } from "./Unattended.ts"
import { type Emitted, Watchers } from "./Watchers.ts"

export type { Emitted }

/** How far a replay has come. */
export interface Replay {
  /** Messages and tool calls so far, in pieces. */
  readonly pieces: number
  readonly last: "user" | "agent" | "other" | undefined
}

const defaultKeepUnread = 32 << 20

const alike = (first: Change, second: Change) =>
  first._tag === "MessageChunk" && second._tag === "MessageChunk"
    ? first.messageId === second.messageId && !first.fresh && !second.fresh
    : first._tag === second._tag && first._tag !== "PromptEchoed" && first._tag !== "Unknown"

const similar = similarity<Emitted, Session.Update>({
  isUpdate: (event) => event._tag === "Update",
  same: (first, second) =>
    first.sessionId === second.sessionId && first.replayed === second.replayed && alike(first.change, second.change),
  rebuild: ({ sessionId, change, replayed }, update, text) => ({
    _tag: "Update",
    sessionId,
    update,
    change: change._tag === "MessageChunk" ? { ...change, content: { type: "text", text } } : change,
    replayed,
  }),
})

const extend = (replay: Replay, change: Change): Replay => {
  const pieces = replay.pieces + 1
  if (change._tag === "MessageChunk" || change._tag === "MessageUpserted")
    return { pieces, last: change.role === "user" || change.role === "agent" ? change.role : "other" }
  return change._tag === "ToolCallChanged" ? { pieces, last: "other" } : replay
}

/** Folds a session's changes into its state and puts each in its queue, in one step so that the two agree. */
export class Journal {
  readonly id: string
  readonly queue: EventQueue<Emitted>
  readonly followers: Unattended
  /** Set while the updates that arrive are history. */
  replay: Replay | undefined
  private readonly watched: Watched<Family.Family>
  private readonly environment: Environment
  /** From the first of them on. */
  private watchers: Watchers | undefined
  private error: ConnectionClosed | undefined

  constructor(environment: Environment, id: string, options: Session.Options) {
    const { demand, agentTime, context } = environment
    this.id = id
    this.environment = environment
    this.followers = new Unattended(demand)
    this.watched = new Watched(Family.make(id, options.retain), this.followers)
    this.queue = new EventQueue(
      {
        name: "session",
        options: options.queue ?? environment.options.queue ?? {},
        demand,
        agentTime,
        similarity: similar,
        keepUnread: options.keepUnread ?? environment.options.keepUnread ?? defaultKeepUnread,
        onAttendance: () => this.followers.setAttended(this.queue.attended),
      },
      context,
    )
  }

  get family(): Family.Family {
    return this.watched.value
  }

  get state(): SessionState {
    return Family.root(this.watched.value)
  }

  stateOf(sessionId: string): SessionState {
    return Family.stateOf(this.watched.value, sessionId)
  }

  /** The states of the session or of a child, for as long as it is known. */
  changesOf(sessionId: string): Stream.Stream<SessionState> {
    return watching(this.watched.changes).pipe(
      Stream.takeWhile((family) => Family.has(family, sessionId)),
      Stream.map((family) => Family.stateOf(family, sessionId)),
      Stream.changesWith(Object.is),
    )
  }

  watch(options: Session.WatchOptions, isNew: boolean): Stream.Stream<Session.Sighting> {
    return Stream.suspend(() => {
      const watchers = (this.watchers ??= new Watchers(this.environment, similar, () => this.family, isNew))
      if (this.error) watchers.end(this.error)
      return watchers.watch(options)
    })
  }

  update({ sessionId, update, bytes }: Connection.Update, reader: Reader): Change {
    const change = reader.update(this.stateOf(sessionId), update)
    this.offer({ _tag: "Update", sessionId, update, change, replayed: this.replay !== undefined }, bytes)
    if (this.replay) this.replay = extend(this.replay, change)
    this.fold(sessionId, change)
    return change
  }

  /** A change that did not come as an update. */
  apply(change: Change, sessionId = this.id): void {
    this.emit({ _tag: "Changed", sessionId, change })
    this.fold(sessionId, change)
  }

  /** One that marks where the agent's work for a turn starts or ends. */
  mark(change: Change, turnId: number): void {
    this.emit({ _tag: "Changed", sessionId: this.id, change, turnId })
    this.fold(this.id, change)
  }

  emit(event: Emitted): void {
    if (event._tag === "TurnEnded") this.offer(event, event.report.text.length, true)
    else if (event._tag === "Disconnected") this.offer(event, 0, true)
    else this.offer(event, weigh(event))
  }

  end(error: ConnectionClosed): void {
    this.queue.end(error)
    this.watched.end()
    this.error ??= error
    this.watchers?.end(error)
  }

  /** A live event holds objects that would not survive a spill. */
  private offer(event: Emitted, bytes: number, isLive = false): void {
    if (isLive) this.queue.offerLive(event, bytes)
    else this.queue.offer(event, bytes)
    this.watchers?.offer(event, bytes, isLive)
  }

  private fold(sessionId: string, change: Change): void {
    this.watched.set(Family.apply(this.family, sessionId, change))
    if (change._tag === "MessageChunk" || sessionId !== this.id) return
    if (change._tag === "ReplayStarted") this.replay = { pieces: 0, last: undefined }
    else if (change._tag === "ReplayCompleted") this.replay = undefined
    else if (change._tag === "Resumed" || change._tag === "ConnectionLost") {
      this.replay = undefined
      for (const child of Family.children(this.family)) this.apply(change, child)
    }
  }
}
