import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import * as Iterable from "effect/Iterable"
import type * as Scope from "effect/Scope"
import { notesOf } from "../../agents/home.ts"
import type { Reading } from "../../agents/model.ts"
import { mcpCall } from "../../agents/toolNames.ts"
import type * as Connection from "../../connection/Connection.ts"
import { TimedOut } from "../../connection/errors.ts"
import * as Host from "../../host/Host.ts"
import type { Violation } from "../../permission/audit.ts"
import { type Authority, withoutReviewer } from "../../permission/authority.ts"
import type { Deed } from "../../permission/deeds.ts"
import { permissionReaders } from "../../permission/inputs.ts"
import type { PermissionEvent } from "../../permission/model.ts"
import { type Supervised, superviseSession } from "../../permission/supervisedSession.ts"
import { ErrorCode, type RpcError } from "../../protocol/Protocol.ts"
import type { Wait } from "../../queue/eventQueue.ts"
import { type Fault, UnpermittedChange } from "../../session/errors.ts"
import { isFinal } from "../../session/state/callFacts.ts"
import { findOption } from "../../session/state/options.ts"
import { toolCall, type ToolCall } from "../../session/state/SessionState.ts"
import type { Workspace } from "../../session/workspace.ts"
import { waitAtMost } from "../../transport/realTime.ts"
import { listFiles } from "../../workspace/listing.ts"
import { together } from "./authorities.ts"
import type { Environment, Fork } from "./environment.ts"
import type { Emitted, Journal } from "./Journal.ts"
import type { Link } from "./Link.ts"
import type { Offered } from "./offerTools.ts"
import { decideWithFolders, reportHeldBack } from "./ownSandbox.ts"
import type { Spending } from "./Spending.ts"
import type { Timers } from "./timers.ts"
import { type Claimed, keyOf, makeWatch, type Watch } from "./watch.ts"
import { programsIn } from "./witnesses.ts"

interface Setup {
  readonly environment: Environment
  readonly id: string
  readonly workspace: Workspace
  readonly tools: Offered | undefined
  readonly link: Link
  /** Those of the session. */
  readonly authorities: ReadonlyArray<Authority>
  readonly journal: Journal
  readonly timers: Timers
  readonly spending: Spending
  readonly fork: Fork
  /** Whether the turn has been cancelled or the budget is spent, so that nothing more may start. */
  readonly isDismissing: () => boolean
  readonly onEvent: (event: Emitted) => void
  readonly onFault: (fault: Fault) => void
}

const longestAudit = Duration.seconds(30)
const maxChecksAtOnce = 64
const maxEndedTurns = 64
const watchedFacts = ["status", "position", "kind", "locations", "rawInput"] as const
const auditedFacts = [...watchedFacts, "content"] as const

/** Puts what the agent asks for in one session before its supervisors, and checks what it reports against their word. */
export class Overseer {
  supervised!: Supervised
  watch!: Watch
  private ofTurns: ReadonlyArray<Authority> = []
  private ofEndedTurns: ReadonlyArray<Authority> = []
  private host!: Host.Serve
  private readonly setup: Setup
  private readonly servers: ReadonlyArray<string>
  /** A turn ends only after those that had begun when the agent was done. */
  private readonly checks: FiberSet.FiberSet
  /** The latest news of unfinished calls. An agent sends several reports of one at once, and only the last counts. */
  private readonly news = new Map<string, readonly [sessionId: string, call: ToolCall]>()

  static readonly make = Effect.fnUntraced(function* (setup: Setup): Effect.fn.Return<Overseer, never, Scope.Scope> {
    const { environment, id, workspace, link } = setup
    const { files, terminals } = environment.host
    const { profile, adapter } = link
    const onDisk = environment.agent.platform && programsIn(environment.agent.platform)
    const self = new Overseer(setup, yield* FiberSet.make())
    const supervised = (self.supervised = yield* superviseSession(
      {
        sessionId: id,
        agent: profile?.names[0] ?? adapter.info.title ?? adapter.info.name ?? environment.agent.name,
        cwd: workspace.cwd,
        roots: workspace.additionalDirectories,
        plainOptionIds: profile?.plainOptionIds,
        interpret: self.interpret,
        notes: profile && notesOf(profile, environment.agent.process?.env ?? {}),
        read: files && ((path) => Effect.orElseSucceed(files.read(path), () => undefined)),
        listFiles: onDisk && ((folder, which) => Effect.provideContext(listFiles(folder, which), onDisk)),
        hostless: !files && !terminals,
        onEvent: self.report,
      },
      together(environment, setup.authorities),
    ).pipe(environment.onPlatform))
    const missingIsEmpty = profile?.dialect?.readsMissingFiles
    self.host = yield* Host.serve({ ...environment.host, session: supervised, missingIsEmpty, onEvent: self.served })
    self.watch = yield* makeWatch({ ...setup, supervised, inTime: self.inTime })
    return self
  })

  private constructor(setup: Setup, checks: FiberSet.FiberSet) {
    this.setup = setup
    this.checks = checks
    this.servers = setup.workspace.mcpServers.map(({ name }) => name)
  }

  /** Whether nothing depends on the agent asking, or on what it does. */
  get allowsEverything(): boolean {
    return this.supervised.panel().policy.allowsEverything
  }

  /**
   * The supervisors around the turns that are under way have a say too. One whose turn has ended can still refuse what
   * that has left running, until there is new work. Its reviewer may be gone, and is not asked.
   */
  seat(ofTurns: ReadonlyArray<Authority>, isNewWork: boolean): void {
    const { environment, authorities } = this.setup
    const present = together(environment, [...authorities, ...ofTurns])
    const left = this.ofTurns.filter((it) => !present.includes(it)).map(withoutReviewer)
    this.ofEndedTurns = isNewWork ? [] : [...this.ofEndedTurns, ...left].slice(-maxEndedTurns)
    this.ofTurns = [...new Set(ofTurns)]
    this.supervised.seat([...present, ...this.ofEndedTurns], isNewWork)
  }

  // What the agent asks for

  permission({ sessionId, params, decision }: Connection.PermissionRequested, link: Link): Wait {
    const { environment, journal, spending, isDismissing } = this.setup
    const { info, reader } = link.adapter
    const read = permissionReaders[info.protocolVersion]
    const named = read.toolCall(params)
    const current = () => named && toolCall(journal.stateOf(sessionId), named.toolCallId)
    const earlier = current()
    if (named) journal.apply(reader.toolCall(journal.stateOf(sessionId), named), sessionId)
    const call = current()
    const isNew = call?.position !== earlier?.position
    if (call && this.news.delete(keyOf(sessionId, call))) this.watch.asked(sessionId, call)
    if (call && isNew) spending.add("toolCalls", 1)
    const input = read.input(params, call, call && this.interpret(call, isNew ? undefined : earlier))
    if (isDismissing()) Deferred.doneUnsafe(decision, Effect.succeed({ outcome: "cancelled" }))
    return this.attend(
      this.isInOwnSandbox(link)
        ? decideWithFolders(environment, this.supervised, input, decision)
        : this.supervised.decide(input, decision),
    )
  }

  /** The answer to a call to the files or the terminals. */
  serve({ method, params }: Connection.Request): Effect.Effect<unknown, RpcError> {
    const starts = method === "fs/write_text_file" || method === "terminal/create"
    return starts && this.setup.isDismissing()
      ? Effect.fail({ code: ErrorCode.requestCancelled, message: "The turn was cancelled" })
      : this.host(method, params)
  }

  /** Works on a request of the agent's. Not every agent waits for its write, so the turn does. */
  attend(work: Effect.Effect<unknown>, isWrite = false): Wait {
    const { timers, fork, journal } = this.setup
    if (isWrite) this.check(timers.holding(work))
    else fork(timers.holding(work))
    return journal.queue.relieve()
  }

  // What it reports

  /** A call is checked whenever it names something new. Until it completes, only the witness cares. */
  changed(sessionId: string, old: ToolCall | undefined, call: ToolCall, link: Link): Wait {
    if (call.position !== old?.position) this.setup.spending.add("toolCalls", 1)
    if (call.status === "failed" && old?.status !== "failed" && this.isInOwnSandbox(link))
      this.check(Effect.ignore(this.inTime(call.title, reportHeldBack(this.supervised, call, this.interpret(call)))))
    const facts = call.status === "completed" ? auditedFacts : this.watch.isOn() ? watchedFacts : []
    if (facts.every((fact) => old?.[fact] === call[fact])) return undefined
    if (!isFinal(call) && this.news.size < maxChecksAtOnce) {
      if (this.news.size === 0) queueMicrotask(this.checkNews)
      return void this.news.set(keyOf(sessionId, call), [sessionId, call])
    }
    const audit = this.audit(sessionId, call)
    // A flood of audits slows the router, but a rule is any Effect, so it never waits on one for long.
    return audit && Iterable.size(this.checks) > maxChecksAtOnce ? waitAtMost(Fiber.await(audit), 100) : undefined
  }

  audit(sessionId: string, call: ToolCall): Fiber.Fiber<unknown> | undefined {
    const { watch } = this
    const { onFault } = this.setup
    this.news.delete(keyOf(sessionId, call))
    if (this.allowsEverything && !watch.isOn()) return undefined
    const check = watch.check(sessionId, call, this.supervised.examine(call))
    const onSuccess = (violation: Violation | undefined) => violation && onFault(this.raise(violation))
    return check && this.check(Effect.match(check, { onFailure: onFault, onSuccess }))
  }

  /** Completes once the checks that have begun are over, and the requests that are settled have been reported. */
  readonly settled = Effect.suspend(() => {
    this.checkNews()
    return Effect.andThen(Fiber.awaitAll([...this.checks]), this.supervised.reported)
  })

  /** What the disk shows of a turn, beyond what the checks have found. */
  compare(turn: number, claimed: Claimed, hurried: boolean): Effect.Effect<ReadonlyArray<Fault>> {
    return Effect.map(this.watch.compare(turn, claimed, hurried), (all) => all.map((it) => this.raise(it)))
  }

  /** What the agent's profile reads in a tool call. */
  private readonly interpret = (call: ToolCall, earlier?: ToolCall): Reading | undefined => {
    const { link, tools } = this.setup
    const dialect = link.profile?.dialect
    const reading = dialect?.call ? dialect.call(call, this.servers, earlier) : mcpCall(call.name, this.servers)
    const tool = tools?.nameOf(reading?.tool)
    if (tool === undefined) return reading
    return { kind: "other", tool, purpose: "application", locations: [], rawInput: undefined }
  }

  private readonly report = (event: PermissionEvent, deed: Effect.Effect<Deed | undefined> = Effect.undefined) => {
    const noting = event._tag === "PermissionDecided" ? this.watch.decided(event, deed) : undefined
    if (noting) this.check(noting)
    this.setup.onEvent(event)
  }

  private readonly served = (event: Host.Event) => {
    if (event._tag === "FileWritten") this.watch.written(event.path, true)
    else if (event._tag === "HostFailed" && event.action === "write")
      this.check(Effect.map(this.supervised.resolve(event.subject), (file) => file && this.watch.written(file, false)))
    this.setup.onEvent(event)
  }

  /** A rule is any Effect, so a check of what the agent did can run out of time, and that is no pass. */
  private readonly inTime = <A>(deed: string | undefined, check: Effect.Effect<A>): Effect.Effect<A, TimedOut> => {
    const idle = Duration.fromInputUnsafe(this.setup.environment.options.deadlines?.idle ?? Infinity)
    const duration = Duration.min(Duration.min(this.supervised.panel().hastiest.deadline, idle), longestAudit)
    const orElse = () => {
      const message = `The policy did not say within ${Duration.format(duration)} whether it allows what the agent did: ${deed}`
      return Effect.fail(new TimedOut({ deadline: "idle", method: "session/prompt", message }))
    }
    return Effect.timeoutOrElse(check, { duration, orElse })
  }

  private readonly checkNews = () => {
    for (const [sessionId, call] of this.news.values()) this.audit(sessionId, call)
  }

  private check(work: Effect.Effect<unknown>): Fiber.Fiber<unknown> {
    const fiber = this.setup.fork(work)
    FiberSet.addUnsafe(this.checks, fiber)
    return fiber
  }

  private isInOwnSandbox({ profile }: Link): boolean {
    return profile?.ask?.ownSandbox === true && findOption(this.setup.journal.state, "mode")?.value === profile.ask.mode
  }

  private raise(violation: Violation): UnpermittedChange {
    this.setup.onEvent({ _tag: "ChangedWithoutPermission", ...violation })
    return new UnpermittedChange(violation)
  }
}
