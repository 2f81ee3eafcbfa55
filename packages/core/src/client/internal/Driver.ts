import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as FiberSet from "effect/FiberSet"
import * as Result from "effect/Result"
import * as Scope from "effect/Scope"
import type * as Connection from "../../connection/Connection.ts"
import { shutdown } from "../../connection/open.ts"
import type { PermissionDecided } from "../../permission/model.ts"
import type { Wait } from "../../queue/eventQueue.ts"
import type { CallError, LoginRequired } from "../../session/errors.ts"
import type { Change } from "../../session/state/Change.ts"
import * as SessionState from "../../session/state/SessionState.ts"
import { goesOn, type Refusal } from "../../session/turn/refusal.ts"
import { type Command, initial, type Input, type Turns } from "../../session/turn/model.ts"
import { errorOf, outcomeOf } from "../../session/turn/outcome.ts"
import { isAtAgent, isDismissing, isStopping, timers } from "../../session/turn/queries.ts"
import { step } from "../../session/turn/step.ts"
import { isBusy, matters } from "../../session/turn/work.ts"
import { prefaceFor, type Workspace } from "../../session/workspace.ts"
import type { ConnectionClosed } from "../../transport/errors.ts"
import { waitAtMost } from "../../transport/realTime.ts"
import type * as Session from "../Session.ts"
import { Absence } from "./Absence.ts"
import { authoritiesIn } from "./authorities.ts"
import { fellSilent, mayHaveCalledTools, unmasked } from "./endings.ts"
import type { Environment, Fork } from "./environment.ts"
import { type Emitted, Journal } from "./Journal.ts"
import type { Link } from "./Link.ts"
import { Meter } from "./Meter.ts"
import type { Offered } from "./offerTools.ts"
import { Overseer } from "./Overseer.ts"
import { objectionTo } from "./Prompts.ts"
import { Spending } from "./Spending.ts"
import { makeTimers, type Timers } from "./timers.ts"
import { type Conclusion, type Submission, TurnRecord } from "./TurnRecord.ts"

export interface Setup {
  readonly environment: Environment
  readonly id: string
  readonly options: Session.Options
  readonly workspace: Workspace
  readonly tools: Offered | undefined
  /** It has no earlier use. */
  readonly isNew: boolean
  readonly sandbox: { readonly renew: Effect.Effect<void>; readonly warnIfOpen: Effect.Effect<void> }
  /** Succeeds if a login was made. */
  readonly login: (error: LoginRequired) => Effect.Effect<void, CallError>
}

/** What ends with the session. */
interface Parts {
  readonly overseer: Overseer
  readonly timers: Timers
  readonly fork: Fork
  readonly spending: Spending
}

const maxUntold = 100

/**
 * The one owner of a session's state, queue and fibers. It gives what happens to the turn machine, commits the turns
 * that come back, and then runs the commands. An input that arises meanwhile waits its turn.
 */
export class Driver {
  readonly setup: Setup
  readonly journal: Journal
  /** The options that the application has set, which are set again after a reconnect. */
  readonly settings = new Map<string, string | boolean>()
  private turns: Turns = initial
  private readonly records = new Map<number, TurnRecord>()
  private submitted = 0
  /** What goes with the next prompt: the workspace's preface, and objections that no turn could send. */
  private untold: ReadonlyArray<string>
  private readonly meter: Meter
  /** The latest, until the agent goes on. */
  private refused: Refusal | undefined
  private readonly mailbox: Array<Input> = []
  /** Wakes callers, whose code must not run in the middle of a step. */
  private wakes: Array<() => void> = []
  /** The connection on which the agent has the session open. */
  private link: Link | undefined
  /** While work that outlives its connection is out of sight. */
  private absence: Absence | undefined
  private released: Effect.Effect<void, CallError> = Effect.void
  private readonly finished = Deferred.makeUnsafe<ConnectionClosed>()
  private parts!: Parts

  /** Closing the Scope ends the session at once, and returns when its questions are settled and its terminals gone. */
  static readonly make = Effect.fnUntraced(function* (
    setup: Setup,
    link: Link,
  ): Effect.fn.Return<Driver, never, Scope.Scope> {
    const driver = new Driver(setup)
    const { journal } = driver
    const authorities = authoritiesIn(yield* Effect.context())
    yield* Effect.addFinalizer(() => journal.queue.dispose(shutdown()))
    const work = yield* Effect.flatMap(Effect.scope, Scope.fork)
    driver.parts = yield* Effect.gen(function* () {
      yield* Effect.addFinalizer(() => Effect.sync(() => journal.end(driver.error ?? shutdown())))
      const parts = {
        fork: yield* FiberSet.makeRuntime<never>(),
        timers: yield* makeTimers(setup.environment, (due) => driver.take({ _tag: "Expired", ...due })),
        spending: yield* Spending.make(setup.options.budget, (id, fault) =>
          driver.take({ _tag: "Overspent", id, fault }),
        ),
      }
      const overseer = yield* Overseer.make({
        ...setup,
        ...parts,
        link,
        journal,
        authorities,
        isDismissing: () => isDismissing(driver.turns) || parts.spending.isExhausted,
        onEvent: (event) => driver.emit(event),
        onFault: (fault) => driver.take({ _tag: "Faulted", fault }),
      })
      setup.tools?.gate.open({
        ...parts,
        supervised: overseer.supervised,
        authorities: () => driver.authorities,
        isStopping: () => isStopping(driver.turns) || parts.spending.isExhausted,
      })
      return { ...parts, overseer }
    }).pipe(Scope.provide(work))
    const windUp = Effect.andThen(driver.windUp(), Effect.uninterruptible(Scope.close(work, Exit.void)))
    yield* Effect.forkScoped(windUp, { startImmediately: true })
    yield* Effect.addFinalizer(() =>
      Effect.gen(function* () {
        const released = driver.close()
        yield* driver.link?.patiently(released) ?? Effect.void
        // A turn that was under way still gets its look at the disk.
        driver.end(shutdown())
        if (driver.overseer.watch.isOn()) yield* waitAtMost(Deferred.await(driver.finished), "3 seconds")
        driver.end(shutdown(), true)
      }),
    )
    return driver
  }, Effect.uninterruptible)

  private constructor(setup: Setup) {
    this.setup = setup
    this.journal = new Journal(setup.environment, setup.id, setup.options)
    this.meter = new Meter(setup.isNew)
    this.untold = setup.workspace.preface === undefined ? [] : [setup.workspace.preface]
  }

  /** Set once the session has ended. */
  get error(): ConnectionClosed | undefined {
    return "error" in this.turns.line ? this.turns.line.error : undefined
  }

  /** Set once nothing more may be sent for it. */
  get refusal(): ConnectionClosed | undefined {
    return this.turns.line._tag === "Closing" ? shutdown() : this.error
  }

  get isUp(): boolean {
    return this.turns.line._tag === "Up"
  }

  /** Whether the agent may be at work on it. */
  get isAtWork(): boolean {
    const { state } = this.journal
    return this.turns.open.some(isAtAgent) || isBusy(state) || (state.foreground.background?.length ?? 0) > 0
  }

  get overseer(): Overseer {
    return this.parts.overseer
  }

  // From the application

  submit(submission: Submission): TurnRecord {
    const record = new TurnRecord(++this.submitted, submission, this.setup.environment.demand)
    this.records.set(record.id, record)
    this.journal.followers.enter()
    this.take({ _tag: "Submitted", id: record.id, inserts: submission.inserts })
    return record
  }

  /** Cancels one turn, or all work. */
  cancel(id?: number): void {
    this.take({ _tag: "Cancelled", id })
  }

  /** The caller has left without the result. True if the work goes on, since another caller has joined it. */
  abandon({ id, faults }: TurnRecord): boolean {
    this.take({ _tag: "Abandoned", id, unseen: faults })
    return this.turns.open.some((turn) => turn.id === id && isAtAgent(turn) && turn.phase._tag !== "Cancelling")
  }

  /** Cancels the work and frees the session at the agent. Gives the wait for the agent's answer. */
  close(): Effect.Effect<void, CallError> {
    this.take({ _tag: "CloseRequested" })
    return Effect.suspend(() => this.released)
  }

  /** A request about this session. What its result means for the state is applied at the response's place. */
  call<M extends Connection.Method>(
    link: Link,
    method: M,
    params: Connection.ParamsOf<M>,
    changes: (result: Connection.ResultOf<M>) => ReadonlyArray<Change> = () => [],
    options?: Connection.CallOptions,
  ): Effect.Effect<Connection.ResultOf<M>, CallError> {
    const fold = (result: Connection.ResultOf<M>) => changes(result).forEach((change) => this.apply(change))
    return Effect.suspend(() => (this.refusal ? Effect.fail(this.refusal) : link.call(method, params, fold, options)))
  }

  // From the connection's life

  /** The agent has opened the session on this connection, or with none, has deleted it. */
  attach(link: Link | undefined): void {
    if (this.refusal) void link?.release(this.setup.id)
    else this.link = link
  }

  /** The session has its settings, so prompts may go out. */
  connected(link: Link): void {
    for (const [sessionId, call] of this.absence?.missed(this.journal.family) ?? [])
      this.overseer.audit(sessionId, call)
    this.absence = undefined
    this.take({ _tag: "Connected", overlap: link.adapter.promptsOverlap })
  }

  /** The connection is lost but may come back. */
  lost(error: ConnectionClosed): void {
    if (this.turns.overlap && this.submitted > 0)
      this.absence ??= new Absence(this.journal.family, this.turns.open.some(isAtAgent))
    this.journal.apply({ _tag: "ConnectionLost" })
    this.meter.restart()
    this.take({ _tag: "Lost", error })
    this.journal.emit({ _tag: "Disconnected", error })
  }

  /** With `now`, its turns wait for no check. */
  end(error: ConnectionClosed, now = false): void {
    if (this.error === undefined) this.journal.apply({ _tag: "ConnectionLost" })
    this.take({ _tag: "Ended", error, now })
  }

  // From the router

  /** A change to the session's own state that did not come as an update. */
  apply(change: Change): void {
    const before = this.journal.state
    this.journal.apply(change)
    if (matters(change)) this.take({ _tag: "Changed", change, before })
  }

  update(event: Connection.Update, link: Link): Wait {
    const { journal } = this
    const { sessionId } = event
    const before = journal.stateOf(sessionId)
    const live = journal.replay === undefined
    const change = journal.update(event, link.reader)
    this.parts.timers.touch()
    if (live) this.meter.add(link.profile?.dialect?.tokens?.(event.update))
    else this.absence?.replayed(change, sessionId === journal.id)
    if (live && change._tag === "UsageChanged" && change.cost && sessionId === journal.id)
      this.parts.spending.costIs(change.cost.amount)
    if (this.refused && goesOn(change, this.refused, journal.stateOf(sessionId))) this.refused = undefined
    if (matters(change) && sessionId === journal.id) this.take({ _tag: "Changed", change, before })
    if (change._tag !== "ToolCallChanged" || !live) return journal.queue.relieve()

    const old = SessionState.toolCall(before, change.toolCallId)
    const call = SessionState.toolCall(journal.stateOf(sessionId), change.toolCallId)
    const wait = call && this.overseer.changed(sessionId, old, call, link)
    return wait ? Effect.flatMap(wait, () => journal.queue.relieve() ?? Effect.void) : journal.queue.relieve()
  }

  /** Takes a session that nobody has announced for a child of this one. */
  adopt(sessionId: string): void {
    this.journal.apply({ _tag: "SubagentChanged", sessionId })
  }

  /** The agent has shown life. */
  touch(): void {
    this.parts.timers.touch()
  }

  // The machine

  private take(input: Input): void {
    const { mailbox, journal } = this
    if (mailbox.push(input) > 1) return
    try {
      for (const next of mailbox) {
        const { turns, commands } = step(this.turns, next, journal.state)
        this.turns = turns
        for (const command of commands) this.run(command)
      }
    } finally {
      mailbox.length = 0
    }
    this.parts.timers.run(timers(this.turns, journal.state))
    for (const wake of this.wakes.splice(0)) wake()
  }

  private run(command: Command): void {
    const { environment, id: sessionId } = this.setup
    const { fork, overseer } = this.parts
    switch (command._tag) {
      case "MarkCancelled":
        return this.journal.apply({ _tag: "CancelRequested" })
      case "Cancel":
        // It may have to wait for room, and must go out even if the session ends meanwhile.
        return void (this.link && environment.fork(this.link.connection.notify("session/cancel", { sessionId })))
      case "Withdraw":
        this.interruptTools()
        // Where a cancel takes the turn's questions with it, that holds for those of its children too.
        return void fork(this.turns.overlap ? overseer.supervised.cancel : overseer.supervised.dismiss("Cancelled"))
      case "Audit":
        return command.calls.forEach((call) => overseer.audit(sessionId, call))
      case "Release":
        return void (this.released = this.link?.release(sessionId) ?? Effect.void)
      case "Finish":
        return void this.wakes.push(() => Deferred.doneUnsafe(this.finished, Effect.succeed(command.error)))
      default:
        return this.runForTurn(this.records.get(command.id)!, command)
    }
  }

  private runForTurn(record: TurnRecord, command: Extract<Command, { readonly id: number }>): void {
    const { id } = command
    const { journal, setup } = this
    const { fork, timers, overseer, spending } = this.parts
    const {
      watch,
      supervised: { isNote },
    } = overseer
    const idle = setup.environment.options.deadlines?.idle
    switch (command._tag) {
      case "Prepare":
        if (!spending.admits(id, record.submission.budget)) return
        return this.takeAfter(
          // A session cannot be resumed before it has had a prompt.
          Effect.all([
            setup.tools?.ready ?? Effect.void,
            id > 1 ? setup.sandbox.renew : Effect.void,
            watch.prepare(id),
          ]),
          () => ({ _tag: "Prepared", id }),
        )
      case "Start":
        spending.start(id, record.submission.budget, journal.state.usage.cost?.amount)
        return journal.emit({ _tag: "TurnStarted", turnId: id, position: SessionState.position(journal.state) })
      case "Continue":
        return record.continue(isNote)
      case "Send":
        return this.link && this.send(this.link, record, command.repeat)
      case "Accept":
        return void this.wakes.push(() => record.accepted.complete(Effect.succeed({ messageId: command.messageId })))
      case "Login":
        return void fork(
          Effect.match(timers.holding(Effect.withParentSpan(setup.login(command.error), record.submission.span)), {
            onSuccess: () => this.take({ _tag: "LoginEnded", id, error: undefined }),
            onFailure: (error) => this.take({ _tag: "LoginEnded", id, error }),
          }),
        )
      case "Conclude":
        return this.conclude(record, command)
      case "Compare":
        return this.takeAfter(
          Effect.tap(overseer.compare(id, record.claimed(isNote), command.hurried), setup.sandbox.warnIfOpen),
          (faults = []) => ({ _tag: "Compared", id, faults }),
        )
      case "End": {
        const fault = errorOf(command.faults)
        const outcome = fault ? Result.fail(fault) : outcomeOf(command.ending, idle)
        const event = record.end(outcome, command.faults, watch.end(id, record.claimed(isNote)))
        this.records.delete(id)
        this.reseat()
        this.keepUntold(record.prompts.objections)
        spending.end(id)
        journal.followers.leave()
        journal.emit(event)
        return void this.wakes.push(() => record.release(event))
      }
    }
  }

  private conclude(record: TurnRecord, { id, ending, from }: Extract<Command, { readonly _tag: "Conclude" }>): void {
    const { journal } = this
    const { overseer, spending } = this.parts
    const outcome = outcomeOf(ending, this.setup.environment.options.deadlines?.idle)
    if (Result.isSuccess(outcome) || outcome.failure._tag !== "ConnectionClosed")
      journal.mark({ _tag: "TurnEnded", ...Result.getOrElse(outcome, () => ({ stopReason: "error" })) }, id)
    if (!this.turns.open.some(isAtAgent)) this.interruptTools()

    const said = ending._tag === "Stopped" ? ending.outcome : { stopReason: "error" }
    const conclusion = this.conclusion(said, from)
    const review = record.conclude(conclusion, said.stopReason)
    spending.stopped(id, conclusion.usage?.totalTokens, said.stopReason === "end_turn")
    this.takeAfter(Effect.andThen(overseer.settled, review), (more = false) => ({
      _tag: "Checked",
      id,
      more: more && spending.admits(id),
    }))
  }

  /** A turn waits for this work, so even a defect in it gives an input. */
  private takeAfter<A>(work: Effect.Effect<A>, input: (result: A | undefined) => Input): void {
    const logged = Effect.catchCause(work, (cause) =>
      Effect.as(Effect.logError("A step of a turn failed", cause), undefined),
    )
    this.parts.fork(Effect.map(logged, (result) => this.take(input(result))))
  }

  private send(link: Link, record: TurnRecord, repeat: boolean): void {
    const { id, submission, prompts } = record
    const { adapter } = link
    const { untold } = this
    const own = record.params(adapter, this.journal.family)
    const isNewWork = !repeat && !this.turns.open.some((turn) => turn.id !== id && isAtAgent(turn))
    this.reseat(isNewWork)
    const preface = prefaceFor(untold, prompts.current)
    const params = preface ? { ...own, prompt: [...own.prompt, preface] } : own
    if (!repeat) {
      this.refused = undefined
      if (isNewWork) this.meter.start(this.journal.state.usage)
      for (const change of adapter.opening(prompts.current)) this.journal.mark(change, id)
    }
    const from = SessionState.position(this.journal.state)
    const answered = (result: Result.Result<Connection.ResultOf<"session/prompt">, CallError>) => {
      // The closure reaches the machine by itself, as `Lost` or `Ended`.
      if (Result.isFailure(result) && result.failure._tag === "ConnectionClosed") return undefined
      this.touch()
      if (preface && Result.isSuccess(result)) this.untold = this.untold.filter((it) => !untold.includes(it))
      const answer = Result.isSuccess(result)
        ? unmasked(link.profile?.dialect, adapter.answer(result.success), this.journal.state, from)
        : ({ _tag: "Refused", error: result.failure } as const)
      return void this.take({ _tag: "Answered", id, answer })
    }
    this.touch()
    this.parts.fork(
      Effect.match(Effect.withParentSpan(link.send("session/prompt", params, answered), submission.span), {
        onSuccess: () => this.take({ _tag: "Written", id }),
        onFailure: (error) => answered(Result.fail(error)),
      }),
    )
  }

  private conclusion({ usage, stopReason }: SessionState.Outcome, from: number): Conclusion {
    const { state, family } = this.journal
    const dialect = this.link?.profile?.dialect
    return {
      family,
      position: from,
      usage: this.meter.tokens(usage, dialect?.counts, () => mayHaveCalledTools(state, from)),
      cost: this.meter.cost(state.usage),
      cutShort: this.refused !== undefined && stopReason === "end_turn" && fellSilent(dialect, state, from),
    }
  }

  private reseat(isNewWork = false): void {
    this.overseer.seat(this.authorities, isNewWork)
  }

  /** Those around the turns that have started. */
  private get authorities() {
    return [...this.records.values()].flatMap(({ authorities }) => authorities)
  }

  /** Their callers are woken only after the step. */
  private interruptTools(): void {
    const { tools } = this.setup
    if (tools) this.wakes.push(() => tools.gate.interrupt())
  }

  private keepUntold(objections: ReadonlyArray<string>): void {
    this.untold = [...this.untold, ...objections].slice(0, maxUntold)
  }

  private decided({ request, verdict, reason }: PermissionDecided): void {
    if (verdict === "reject" && request.toolCallId !== undefined)
      this.refused = { toolCallId: request.toolCallId, position: SessionState.position(this.journal.state) }
    if (reason === undefined) return
    const objection = objectionTo(request, reason)
    const turn = this.turns.open.find((it) => isAtAgent(it) || it.phase._tag === "Checking")
    if (turn === undefined) return this.keepUntold([objection])
    const { objections } = this.records.get(turn.id)!.prompts
    objections.push(objection)
    // The agent gets its answer first.
    this.parts.fork(
      Effect.map(Effect.yieldNow, () => objections.length > 0 && this.take({ _tag: "Objected", id: turn.id })),
    )
  }

  private emit(event: Emitted): void {
    if (event._tag === "PermissionDecided") this.decided(event)
    for (const record of this.records.values()) record.observe(event)
    this.journal.emit(event)
  }

  /** Once the last turn has ended, gives what is still being checked a moment to be reported. */
  private windUp(): Effect.Effect<void> {
    const { overseer } = this.parts
    return Effect.gen({ self: this }, function* () {
      const error = yield* Deferred.await(this.finished)
      yield* overseer.supervised.dismiss("Cancelled")
      yield* waitAtMost(overseer.settled, "2 seconds")
      this.journal.end(error)
    })
  }
}
