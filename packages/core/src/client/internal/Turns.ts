import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Result from "effect/Result"
import { TimedOut } from "../../connection/errors.ts"
import type { Stopwatch } from "../../queue/Stopwatch.ts"
import type { TurnTracker } from "../../session/adapter/Adapter.ts"
import type { Block } from "../../session/Prompt.ts"
import type { Change } from "../../session/state/Change.ts"
import * as SessionState from "../../session/state/SessionState.ts"
import type { ConnectionClosed } from "../../transport/errors.ts"
import { type CallError, type LoginRequired, PromptCancelled, type TurnError } from "../errors.ts"
import type * as Session from "../Session.ts"
import type { Feed } from "./Feed.ts"
import type { Link } from "./Link.ts"
import { completedCalls, type Ending, judge, makeTurn, summarise, surplus, type Turn } from "./turnRecord.ts"

/** What turns need of their session. */
export interface Surroundings {
  readonly feed: Feed
  /** Waits while the client reconnects. */
  readonly link: Effect.Effect<Link, ConnectionClosed>
  /** Succeeds if a login was made. */
  readonly login: (error: LoginRequired) => Effect.Effect<void, CallError>
  /** Stands still while the agent waits for us. */
  readonly agentTime: Stopwatch
  readonly idleDeadline: Duration.Input | undefined
  readonly fork: (effect: Effect.Effect<void>) => Fiber.Fiber<void>
  readonly audit: (call: SessionState.ToolCall) => void
  /** Runs the callback once the edits reported so far have been checked. */
  readonly afterAudits: (callback: () => void) => void
  readonly onCancel: Effect.Effect<void>
  readonly onBusyChange: () => void
}

const method = "session/prompt"
// How long an agent has to confirm a cancel, or to say more when it has left the outcome open.
const graceMillis = 5000
// How long a prompt waits behind a cancelled one that has no answer.
const stuckMillis = 30_000
const maxSends = 3

/** The turns of one session, from submission until each has ended exactly once. */
export class Turns {
  readonly open = new Set<Turn>()
  /** Those whose outcome is known, but whose edits are still being checked. */
  private readonly concluding = new Set<Turn>()
  private count = 0
  private lastActivity = 0
  /** Completes when the latest prompt has been sent or given up, so that prompts go out in order. */
  private previous: Effect.Effect<void> = Effect.void
  /** Where prompts cannot overlap, the one that has no answer yet. It can outlast its turn. */
  private exclusive: { readonly turn: Turn; readonly over: Deferred.Deferred<void> } | undefined
  private readonly session: Surroundings
  constructor(session: Surroundings) {
    this.session = session
  }

  /** Whatever the agent asks for now belongs to cancelled work. */
  get cancelling(): boolean {
    return this.exclusive?.turn.cancelled === true
  }

  /** Registers a turn. The effect drives it, and ends with it. */
  submit(prompt: ReadonlyArray<Block>, options: Session.PromptOptions): readonly [Turn, Effect.Effect<void>] {
    const turn = makeTurn(++this.count)
    const sent = Deferred.makeUnsafe<void>()
    const { previous } = this
    this.previous = Deferred.await(sent)
    this.open.add(turn)
    this.session.onBusyChange()
    const release = Effect.suspend(() => {
      const held = this.exclusive?.turn === turn ? this.exclusive : undefined
      if (held) this.exclusive = undefined
      return Effect.forEach(held ? [held.over, sent] : [sent], (done) => Deferred.succeed(done, undefined))
    })
    const attributes = { "acp.session.id": this.session.feed.root.id }
    const drive = previous.pipe(
      Effect.andThen(this.awaitClearance),
      Effect.andThen(this.send(turn, prompt, options, sent)),
      Effect.catch((error) => Effect.sync(() => this.conclude(turn, Result.fail(error)))),
      Effect.ensuring(release),
      Effect.andThen(Deferred.await(turn.settled)),
      Effect.flatMap(({ stopReason }) => Effect.annotateCurrentSpan("acp.stop_reason", stopReason)),
      Effect.withSpan("acp turn", { attributes }, { captureStackTrace: false }),
      Effect.ignore,
    )
    return [turn, drive]
  }

  /** The agent has shown life. */
  touch(): void {
    if (this.session.idleDeadline !== undefined) this.lastActivity = this.session.agentTime.now()
  }

  wrote(path: string): void {
    for (const turn of [...this.open, ...this.concluding]) if (turn.tracker) turn.written.add(path)
  }

  observe(before: SessionState.SessionState, change: Change, after: SessionState.SessionState): void {
    for (const { tracker } of this.open) tracker?.observe(before, change, after)
  }

  /** Ends the turns whose outcome is now known. */
  review(): void {
    for (const turn of this.open) {
      if (turn.tracker === undefined || this.session.feed.replaying) continue
      const { accepted, outcome, doubtful } = turn.tracker
      if (accepted) this.accept(turn, accepted)
      if (outcome) this.conclude(turn, Result.succeed(outcome))
      else if (doubtful) this.endAfterGrace(turn, "doubt")
      else if (turn.timers.doubt) turn.timers.doubt = void turn.timers.doubt.interruptUnsafe()
    }
  }

  /** Cancels one turn, or all work. Turns that have been sent can only be cancelled together. */
  cancel(only?: Turn): Effect.Effect<void> {
    return Effect.suspend(() => {
      if (only && (!this.open.has(only) || only.cancelled)) return Effect.void
      const withdrawn = only && only.tracker === undefined
      for (const turn of withdrawn ? [only] : [...this.open].filter((turn) => turn.tracker || !only)) {
        turn.cancelled = true
        if (turn.tracker) this.endAfterGrace(turn, "cancel")
        else this.conclude(turn, Result.succeed({}))
      }
      if (withdrawn) return Effect.void
      const { feed, fork, link, onCancel } = this.session
      feed.apply({ _tag: "CancelRequested" })
      // The notification may have to wait for room or for a connection, and a cancel must not.
      fork(
        Effect.ignore(
          Effect.flatMap(link, ({ connection }) => connection.notify("session/cancel", { sessionId: feed.root.id })),
        ),
      )
      return onCancel
    })
  }

  /** Cancels the work under way, and makes its turns fail. */
  abort(failure: TurnError): Effect.Effect<void> {
    return Effect.suspend(() => {
      for (const turn of [...this.open, ...this.concluding]) turn.failure ??= failure
      return this.open.size > 0 || this.session.feed.state.foreground.status !== "idle" ? this.cancel() : Effect.void
    })
  }

  /** The connection is lost but may come back. */
  disconnect(error: ConnectionClosed): void {
    for (const turn of this.open) {
      if (turn.tracker === undefined) continue
      // The agent has refused its prompt, so it can start afresh.
      if (turn.loggingIn) turn.tracker = undefined
      else if (turn.tracker.resumed === undefined || turn.cancelled) this.conclude(turn, Result.fail(error))
      else turn.beforeLoss ??= completedCalls(turn, this.session.feed.state)
    }
  }

  resume(): void {
    this.touch()
    for (const { tracker } of this.open) tracker?.resumed?.(this.session.feed.state)
    this.review()
  }

  failAll(error: ConnectionClosed): void {
    for (const turn of this.open) this.conclude(turn, Result.fail(error))
  }

  /** A new prompt is kept apart from one that has no answer in v1, and from cancelled work that is still ending. */
  private readonly awaitClearance = Effect.gen({ self: this }, function* () {
    for (const turn of this.open) if (turn.cancelled) yield* Effect.exit(Deferred.await(turn.settled))
    if (this.exclusive === undefined) return
    const { turn, over } = this.exclusive
    const message = "The agent has still not answered the prompt that was cancelled before this one"
    const stuck = Effect.exit(Deferred.await(turn.settled)).pipe(
      Effect.andThen(Effect.sleep(this.session.idleDeadline ?? stuckMillis)),
      Effect.andThen(Effect.fail(new TimedOut({ deadline: "idle", method, message }))),
    )
    yield* Effect.raceFirst(Deferred.await(over), stuck)
  })

  private send(
    turn: Turn,
    prompt: ReadonlyArray<Block>,
    options: Session.PromptOptions,
    sent: Deferred.Deferred<void>,
  ) {
    return Effect.gen({ self: this }, function* () {
      const { agentTime, feed, login } = this.session
      let triedLogin = false
      for (let sends = 1; ; sends++) {
        const link = yield* this.session.link
        if (!this.open.has(turn)) return
        const tracker = turn.tracker ?? this.start(turn, link, prompt)
        const position = SessionState.position(feed.state)
        const mayResend = (error: CallError) => {
          if (turn.cancelled || sends >= maxSends) return false
          if (error._tag === "ConnectionClosed") return tracker.params.idempotencyKey !== undefined
          // An agent that has begun the work would do it twice.
          return error._tag === "LoginRequired" && !triedLogin && SessionState.position(feed.state) === position
        }
        const answered = Deferred.makeUnsafe<CallError | undefined>()
        const request = link.send(
          method,
          { sessionId: feed.root.id, ...tracker.params, _meta: options.meta },
          (result) => {
            const resend = Result.isFailure(result) && mayResend(result.failure) ? result.failure : undefined
            this.touch()
            if (Result.isSuccess(result)) tracker.respond(result.success)
            else if (resend === undefined) this.conclude(turn, Result.fail(result.failure))
            this.review()
            return void Deferred.doneUnsafe(answered, Effect.succeed(resend))
          },
        )
        // A turn is cancelled through its session, not through its request.
        yield* Effect.asVoid(request)
        this.review()
        yield* Deferred.succeed(sent, undefined)

        const error = yield* Deferred.await(answered)
        if (error === undefined) return
        if (error._tag !== "LoginRequired") continue
        triedLogin = turn.loggingIn = true
        const release = agentTime.hold()
        yield* Effect.ensuring(login(error), Effect.sync(release))
        turn.loggingIn = false
        if (turn.cancelled) this.conclude(turn, Result.succeed({}))
      }
    })
  }

  private start(turn: Turn, { adapter }: Link, prompt: ReadonlyArray<Block>): TurnTracker {
    const { feed, idleDeadline } = this.session
    const tracker = (turn.tracker = adapter.track(prompt, feed.state))
    if (!adapter.promptsOverlap) this.exclusive ??= { turn, over: Deferred.makeUnsafe() }
    this.touch()
    if (!turn.started) {
      turn.started = true
      feed.emit({ _tag: "TurnStarted", turnId: turn.id })
      if (idleDeadline !== undefined) this.watchIdleness(turn, Duration.fromInputUnsafe(idleDeadline))
    }
    for (const change of tracker.opening) feed.apply(change)
    return tracker
  }

  private accept(turn: Turn, accepted: NonNullable<TurnTracker["accepted"]>): void {
    const { audit, feed } = this.session
    const seen = turn.tracker?.disconnected ? undefined : turn.beforeLoss
    if (seen) {
      // What the agent did while we were away came as history, but is this turn's work.
      turn.beforeLoss = undefined
      for (const call of surplus(completedCalls(turn, feed.state), seen)) audit(call)
    }
    Deferred.doneUnsafe(turn.accepted, Effect.succeed(accepted))
  }

  private watchIdleness(turn: Turn, limit: Duration.Duration): void {
    const { agentTime, fork } = this.session
    const expire = Effect.suspend(() => {
      const message = `The agent was silent for ${Duration.format(limit)} during ${method}`
      const failure = (turn.failure ??= new TimedOut({ deadline: "idle", method, message }))
      turn.timers.idle = undefined
      return Effect.map(this.cancel(turn), () => this.conclude(turn, Result.fail(failure)))
    })
    const silence = agentTime.until(() => this.lastActivity + Duration.toMillis(limit))
    turn.timers.idle = fork(Effect.andThen(silence, expire))
  }

  private endAfterGrace(turn: Turn, timer: "cancel" | "doubt"): void {
    if (turn.timers[timer]) return
    const { agentTime, fork } = this.session
    const due = agentTime.now() + graceMillis
    // A cancel must end the turn even if the agent keeps a request of its own open, which holds the agent's time.
    const wait = timer === "cancel" ? Effect.sleep(graceMillis) : agentTime.until(() => due)
    turn.timers[timer] = fork(
      Effect.map(wait, () => {
        turn.timers[timer] = undefined
        this.conclude(turn, Result.succeed({}))
      }),
    )
  }

  private conclude(turn: Turn, ending: Ending): void {
    if (!this.open.delete(turn)) return
    const { feed, afterAudits, onBusyChange } = this.session
    for (const timer of Object.values(turn.timers)) timer?.interruptUnsafe()
    const outcome = judge(turn, ending)
    if (turn.tracker && (Result.isSuccess(outcome) || outcome.failure._tag !== "ConnectionClosed"))
      feed.apply({ _tag: "TurnEnded", ...Result.getOrElse(outcome, () => ({ stopReason: "error" })) })
    const { state } = feed
    this.concluding.add(turn)
    afterAudits(() => {
      this.concluding.delete(turn)
      const result = turn.failure
        ? Result.fail(turn.failure)
        : Result.map(outcome, (ended) => summarise(turn, ended, state))
      feed.emit({ _tag: "TurnEnded", turnId: turn.id, result })
      onBusyChange()
      Deferred.doneUnsafe(turn.accepted, Effect.fail(Result.isFailure(result) ? result.failure : new PromptCancelled()))
      Deferred.doneUnsafe(turn.settled, Effect.fromResult(result))
    })
  }
}
