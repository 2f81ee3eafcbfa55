import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import * as Scope from "effect/Scope"
import type * as Connection from "../../connection/Connection.ts"
import { shutdown } from "../../connection/open.ts"
import type { Wait } from "../../queue/EventQueue.ts"
import { Stopwatch } from "../../queue/Stopwatch.ts"
import * as Host from "../../host/Host.ts"
import type * as Supervisor from "../../permission/Supervisor.ts"
import { ErrorCode } from "../../protocol/Protocol.ts"
import * as SessionState from "../../session/state/SessionState.ts"
import type { Workspace } from "../../session/Workspace.ts"
import type { ConnectionClosed } from "../../transport/errors.ts"
import { waitAtMost } from "../../transport/realTime.ts"
import { UnpermittedChange } from "../errors.ts"
import type * as Session from "../Session.ts"
import { Feed, type Thread } from "./Feed.ts"
import type { Hub } from "./Hub.ts"
import type { Link } from "./Link.ts"
import { permissionReaders } from "./permissionReaders.ts"
import { type Surroundings, Turns } from "./Turns.ts"

export interface Setup extends Pick<Surroundings, "link" | "login"> {
  readonly hub: Hub
  readonly id: string
  readonly options: Session.Options
  readonly workspace: Workspace
  /** Closes the session's Scope. */
  readonly dispose: Effect.Effect<void>
}

const maxAuditsAtOnce = 64

/** An open session: takes the router's events for it, and hands its requests to the supervisor and the host. */
export class LiveSession {
  readonly setup: Setup
  readonly feed: Feed
  readonly turns: Turns
  /** The options that the application has set, which are set again after a reconnect. */
  readonly settings = new Map<string, string | boolean>()
  /** Whether it has been handed to the application. */
  ready = false
  /** Whether the agent has been told that we are done with it. */
  released = false
  /** Set once it has ended. */
  error: ConnectionClosed | undefined
  private readonly agentTime: Stopwatch
  private supervised!: Supervisor.Session
  private serveHost!: Host.Serve
  private readonly decisions = new Set<Connection.PermissionRequested["decision"]>()
  private audits = 0
  private readonly awaitingAudits: Array<() => void> = []
  private starving = false
  private stopping: Fiber.Fiber<void> | undefined
  private readonly work: Scope.Closeable
  /** Starts a fiber at once, which ends with the session. */
  readonly fork: Surroundings["fork"]

  /** Registers the session with the router until the Scope closes. */
  static readonly open = Effect.fnUntraced(function* (
    setup: Setup,
    link: Link,
  ): Effect.fn.Return<LiveSession, never, Scope.Scope> {
    const { hub, id, workspace } = setup
    const { files } = hub.host
    let session: LiveSession | undefined
    yield* Effect.addFinalizer(() => session?.feed.queue.dispose(shutdown()) ?? Effect.void)
    const work = yield* Effect.flatMap(Effect.scope, Scope.fork)
    const inWork = Scope.provide(work)
    const live = (session = new LiveSession(setup, work, yield* inWork(FiberSet.makeRuntime<never, void, never>())))
    live.supervised = yield* hub.supervisor
      .session({
        sessionId: id,
        agent: link.profile?.names[0] ?? link.adapter.info.title ?? link.adapter.info.name ?? hub.agent.name,
        cwd: workspace.cwd,
        roots: workspace.additionalDirectories,
        plainOptionIds: link.profile?.plainOptionIds,
        read: files && ((path) => Effect.orElseSucceed(files.read(path), () => undefined)),
        onEvent: (event) => live.feed.emit(event),
      })
      .pipe(inWork)
    live.serveHost = yield* inWork(
      Host.serve({ ...hub.host, session: live.supervised, onEvent: (event) => live.hosted(event) }),
    )
    hub.sessions.set(id, live)
    yield* Effect.addFinalizer(() => live.shutDown)
    return live
  }, Effect.uninterruptible)

  private constructor(setup: Setup, work: Scope.Closeable, fork: Surroundings["fork"]) {
    const { hub } = setup
    this.setup = setup
    this.work = work
    this.fork = fork
    this.agentTime = new Stopwatch(hub.agentTime)
    this.feed = new Feed(hub, setup.id, setup.options, {
      onChange: (before, change, after) => this.turns.observe(before, change, after),
      onAttendance: () => this.reconsiderDemand(),
      onChild: (id, present) => {
        if (present && !hub.sessions.has(id)) hub.sessions.set(id, this)
        else if (!present && hub.sessions.get(id) === this) hub.sessions.delete(id)
      },
    })
    this.turns = new Turns({
      feed: this.feed,
      link: this.link,
      login: setup.login,
      agentTime: this.agentTime,
      idleDeadline: hub.options.deadlines?.idle,
      fork,
      afterAudits: (callback) => this.afterAudits(callback),
      audit: (call) => this.audit(call),
      onCancel: Effect.suspend(() => (this.dismissIfCancelling(), this.supervised.cancel)),
      onBusyChange: () => this.reconsiderDemand(),
    })
  }

  private readonly checkOpen = Effect.suspend(() => (this.error ? Effect.fail(this.error) : Effect.void))

  /** The current connection, for as long as the session is open. */
  readonly link: Effect.Effect<Link, ConnectionClosed> = this.checkOpen.pipe(
    Effect.flatMap(() => this.setup.link),
    Effect.tap(this.checkOpen),
  )

  update(event: Connection.Update, link: Link): Wait {
    const { feed, turns } = this
    const thread = feed.thread(event.sessionId)
    const before = thread.state.value
    const replayed = feed.replaying
    const change = feed.update(thread, event, link.adapter.reader)
    const wait =
      change._tag === "ToolCallChanged" && !replayed ? this.auditIfNews(thread, before, change.toolCallId) : undefined
    turns.touch()
    if (change._tag !== "MessageChunk" || change.role === "user") turns.review()
    return wait ? Effect.flatMap(wait, () => feed.queue.relieve() ?? Effect.void) : feed.queue.relieve()
  }

  permission({ sessionId, params, decision }: Connection.PermissionRequested, link: Link): Wait {
    const { feed } = this
    const { info, reader } = link.adapter
    const thread = feed.thread(sessionId)
    const read = permissionReaders[info.protocolVersion]
    const named = read.toolCall(params)
    if (named) feed.apply(reader.toolCall(thread.state.value, named), thread)
    const input = read.input(params, named && SessionState.toolCall(thread.state.value, named.toolCallId))
    this.decisions.add(decision)
    this.dismissIfCancelling()
    const deciding = this.attend(this.supervised.decide(input, decision))
    // A request that is settled from outside is reported a moment later, and that must precede the end of its turn.
    this.fork(
      Effect.map(Effect.exit(Deferred.await(decision)), () => {
        this.decisions.delete(decision)
        this.delayEnd(deciding)
      }),
    )
    return feed.queue.relieve()
  }

  serve({ method, params }: Connection.Request) {
    const starts = method === "fs/write_text_file" || method === "terminal/create"
    return starts && this.turns.cancelling
      ? Effect.fail({ code: ErrorCode.requestCancelled, message: "The turn was cancelled" })
      : this.serveHost(method, params)
  }

  /** Works on a request of the agent's. The agent's time stands still meanwhile, as it is waiting for us. */
  attend(work: Effect.Effect<unknown>): Fiber.Fiber<void> {
    this.turns.touch()
    const release = this.agentTime.hold()
    const fiber = this.fork(Effect.asVoid(work))
    fiber.addObserver(release)
    return fiber
  }

  /** The connection is lost but may come back. */
  disconnect(error: ConnectionClosed): void {
    this.feed.apply({ _tag: "ConnectionLost" })
    this.turns.disconnect(error)
    this.feed.emit({ _tag: "Disconnected", error })
  }

  end(error: ConnectionClosed): void {
    if (this.error) return
    this.error = error
    const { sessions } = this.setup.hub
    for (const id of [this.setup.id, ...this.feed.children.keys()]) if (sessions.get(id) === this) sessions.delete(id)
    this.feed.apply({ _tag: "ConnectionLost" })
    this.turns.failAll(error)
    this.afterAudits(() => {
      this.feed.end(error)
      this.stopping = this.setup.hub.fork(
        Effect.uninterruptible(Effect.andThen(Effect.yieldNow, Scope.close(this.work, Exit.void))),
      )
    })
  }

  /** Ends the session, and waits until its questions are settled and its terminals are gone. */
  private readonly shutDown = Effect.suspend(() => {
    this.end(shutdown())
    return Effect.andThen(
      Scope.close(this.work, Exit.void),
      Effect.suspend(() => (this.stopping ? Effect.asVoid(Fiber.await(this.stopping)) : Effect.void)),
    )
  })

  private hosted(event: Host.Event): void {
    if (event._tag === "FileWritten") this.turns.wrote(event.path)
    this.feed.emit(event)
  }

  /** A turn that nobody consumes waits for traffic as much as one that somebody does. */
  private reconsiderDemand(): void {
    const starving = this.turns.open.size > 0 && !this.feed.queue.attended
    if (starving === this.starving) return
    this.starving = starving
    if (starving) this.setup.hub.demand.enter()
    else this.setup.hub.demand.leave()
  }

  /** No turn ends, nor the session, until the fiber has. */
  delayEnd(fiber: Fiber.Fiber<void>): void {
    this.audits++
    fiber.addObserver(() => {
      if (--this.audits === 0) for (const callback of this.awaitingAudits.splice(0)) callback()
    })
  }

  private afterAudits(callback: () => void): void {
    if (this.audits === 0) callback()
    else this.awaitingAudits.push(callback)
  }

  /** Checks a tool call that has just completed, or that names something new after it has. */
  private auditIfNews(thread: Thread, before: SessionState.SessionState, id: string): Wait {
    const call = SessionState.toolCall(thread.state.value, id)
    if (call?.status !== "completed") return undefined
    const old = SessionState.toolCall(before, id)
    const facts = ["status", "position", "kind", "locations", "content", "rawInput"] as const
    const fiber = facts.every((fact) => old?.[fact] === call[fact]) ? undefined : this.audit(call)
    // A rule may be any Effect, so the router is slowed by a flood of audits but never waits on one for long.
    return fiber && this.audits > maxAuditsAtOnce ? waitAtMost(Fiber.await(fiber), 100) : undefined
  }

  private audit(call: SessionState.ToolCall): Fiber.Fiber<void> | undefined {
    if (this.setup.hub.supervisor.allowsEverything) return undefined
    const fiber = this.fork(
      Effect.flatMap(this.supervised.audit(call), (violation) => {
        if (violation === undefined) return Effect.void
        this.feed.emit({ _tag: "ChangedWithoutPermission", ...violation })
        return this.turns.abort(new UnpermittedChange(violation))
      }),
    )
    this.delayEnd(fiber)
    return fiber
  }

  /** Where a cancel takes the turn's questions with it, that holds for those of its children too. */
  private dismissIfCancelling(): void {
    if (!this.turns.cancelling) return
    for (const decision of this.decisions) Deferred.doneUnsafe(decision, Effect.succeed({ outcome: "cancelled" }))
  }
}
