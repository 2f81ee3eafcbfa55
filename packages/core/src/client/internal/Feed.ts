import * as Result from "effect/Result"
import { similarity } from "../../connection/similarity.ts"
import type * as Connection from "../../connection/Connection.ts"
import { EventQueue } from "../../queue/EventQueue.ts"
import type { Change, Reader } from "../../session/state/Change.ts"
import * as SessionState from "../../session/state/SessionState.ts"
import type { ConnectionClosed } from "../../transport/errors.ts"
import type * as Session from "../Session.ts"
import type { Hub } from "./Hub.ts"
import { Watched } from "../../queue/Watched.ts"

export type Emitted = Exclude<Session.Event, Connection.Gap | Connection.Closed>

/** The state of a session or of one of its children. */
export interface Thread {
  readonly id: string
  readonly state: Watched<SessionState.SessionState>
  readonly parent: Thread | undefined
}

export interface Listener {
  /** A change to the session's own state, not a child's. */
  readonly onChange: (before: SessionState.SessionState, change: Change, after: SessionState.SessionState) => void
  readonly onChild: (id: string, present: boolean) => void
  readonly onAttendance: () => void
}

const maxChildren = 256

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

/** Folds a session's changes into its state and puts each in its queue, in one step so that the two agree. */
export class Feed {
  readonly root: Thread
  readonly children = new Map<string, Thread>()
  readonly queue: EventQueue<Emitted>
  /** Whether the updates that arrive now are history. */
  replaying = false
  updates = 0
  private readonly newThread: (id: string, parent: Thread | undefined) => Thread
  private readonly listener: Listener

  constructor(hub: Hub, id: string, options: Session.Options, listener: Listener) {
    const { demand, agentTime } = hub
    this.listener = listener
    this.newThread = (id, parent) => ({ id, parent, state: new Watched(SessionState.make(options.retain), demand) })
    this.root = this.newThread(id, undefined)
    this.queue = new EventQueue(
      {
        name: "session",
        options: options.queue ?? hub.options.queue ?? {},
        demand,
        agentTime,
        similarity: similar,
        keepUnread: 32 << 20,
        onAttendance: listener.onAttendance,
      },
      hub.context,
    )
  }

  get state(): SessionState.SessionState {
    return this.root.state.value
  }

  thread(id: string): Thread {
    return this.children.size === 0 ? this.root : (this.children.get(id) ?? this.root)
  }

  update(thread: Thread, { sessionId, update, bytes }: Connection.Update, reader: Reader): Change {
    const change = reader.update(thread.state.value, update)
    this.updates++
    this.queue.offer({ _tag: "Update", sessionId, update, change, replayed: this.replaying }, bytes)
    this.fold(thread, change)
    return change
  }

  /** A change that did not come as an update. */
  apply(change: Change, thread = this.root): void {
    this.emit({ _tag: "Changed", sessionId: thread.id, change })
    this.fold(thread, change)
  }

  emit(event: Emitted): void {
    if (event._tag === "TurnEnded") this.queue.offerLive(event, Result.getOrUndefined(event.result)?.text.length ?? 0)
    else if (event._tag === "Disconnected") this.queue.offerLive(event, 0)
    else this.queue.offer(event, JSON.stringify(event).length)
  }

  end(error: ConnectionClosed): void {
    this.queue.end(error)
    for (const { state } of [this.root, ...this.children.values()]) state.end()
  }

  private fold(thread: Thread, change: Change): void {
    const before = thread.state.value
    const after = SessionState.apply(before, change)
    thread.state.set(after)
    if (change._tag === "SubagentChanged") this.adopt(change.sessionId, thread)
    if (thread !== this.root) return
    if (change._tag === "ReplayCompleted") this.replaying = false
    else if (change._tag === "ReplayStarted") for (const id of this.children.keys()) this.disown(id)
    else if (change._tag === "Resumed" || change._tag === "ConnectionLost")
      for (const child of this.children.values()) this.apply(change, child)
    this.listener.onChange(before, change, after)
  }

  private adopt(id: string, parent: Thread): void {
    if (id === this.root.id || this.children.has(id)) return
    if (this.children.size >= maxChildren) this.disown(this.children.keys().next().value!)
    this.children.set(id, this.newThread(id, parent))
    this.listener.onChild(id, true)
  }

  private disown(id: string): void {
    this.children.get(id)?.state.end()
    this.children.delete(id)
    this.listener.onChild(id, false)
  }
}
