import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Result from "effect/Result"
import { AgentError, TimedOut } from "../../connection/errors.ts"
import type { Stopwatch } from "../../connection/Stopwatch.ts"
import type * as Protocol from "../../protocol/Protocol.ts"
import { ErrorCode } from "../../protocol/Protocol.ts"
import type { TurnTracker } from "../../session/adapter/Adapter.ts"
import type { Block } from "../../session/Prompt.ts"
import type { Change } from "../../session/state/Change.ts"
import * as SessionState from "../../session/state/SessionState.ts"
import type { ConnectionClosed } from "../../transport/errors.ts"
import { type CallError, type LoginRequired, PromptCancelled, type TurnError } from "../errors.ts"
import type * as Session from "../Session.ts"
import type { Feed } from "./Feed.ts"
import { type Link, orLoginRequired } from "./Link.ts"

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
  /** Runs the callback once the edits reported so far have been checked. */
  readonly afterAudits: (callback: () => void) => void
  readonly onCancel: Effect.Effect<void>
  readonly onBusyChange: () => void
}

export interface Turn {
  readonly id: number
  readonly accepted: Deferred.Deferred<{ readonly messageId: string | undefined }, TurnError | PromptCancelled>
  readonly settled: Deferred.Deferred<Session.Settled, TurnError>
  readonly written: Set<string>
  /** Set from when the prompt is sent. */
  sent?: { readonly tracker: TurnTracker; readonly link: Link }
  cancelled: boolean
  /** Takes the place of whatever outcome follows. */
  failure?: TurnError
  readonly timers: Partial<Record<"idle" | "cancel" | "doubt", Fiber.Fiber<void> | undefined>>
}

const method = "session/prompt"
// How long an agent has to confirm a cancel, or to say more when it has left the outcome open.
const graceMillis = 5000
const maxSends = 3

/** The turns of one session, from submission until each has ended exactly once. */
export class Turns {
  readonly open = new Set<Turn>()
  private count = 0
  private lastActivity = 0
  /** Completes when the next prompt may be sent. */
  private previous: Effect.Effect<void> = Effect.void
  /** Version 1: a cancelled prompt has no response yet, so the agent's permission requests belong to cancelled work. */
  cancelling = false
  private readonly session: Surroundings
  constructor(session: Surroundings) {
    this.session = session
  }

  /** Registers a turn. The effect drives it, and ends with it. */
  submit(prompt: ReadonlyArray<Block>, options: Session.PromptOptions): readonly [Turn, Effect.Effect<void>] {
    const id = ++this.count
    const turn: Turn = {
      id,
      accepted: Deferred.makeUnsafe(),
      settled: Deferred.makeUnsafe(),
      written: new Set(),
      cancelled: false,
      timers: {},
    }
    const mayFollow = Deferred.makeUnsafe<void>()
    const { previous } = this
    this.previous = Deferred.await(mayFollow)
    this.open.add(turn)
    this.session.onBusyChange()
    const drive = previous.pipe(
      Effect.andThen(this.send(turn, prompt, options, mayFollow)),
      Effect.catch((error) => Effect.sync(() => this.conclude(turn, Result.fail(error)))),
      Effect.ensuring(Deferred.succeed(mayFollow, undefined)),
      Effect.andThen(Deferred.await(turn.settled)),
      Effect.flatMap(({ stopReason }) => Effect.annotateCurrentSpan("acp.stop_reason", stopReason)),
      Effect.withSpan(
        "acp turn",
        { attributes: { "acp.session.id": this.session.feed.root.id } },
        { captureStackTrace: false },
      ),
      Effect.ignore,
    )
    return [turn, drive]
  }

  /** The agent has shown life. */
  touch(): void {
    if (this.session.idleDeadline !== undefined) this.lastActivity = this.session.agentTime.now()
  }

  observe(before: SessionState.SessionState, change: Change, after: SessionState.SessionState): void {
    for (const { sent } of this.open) sent?.tracker.observe(before, change, after)
  }

  /** Ends the turns whose outcome is now known. */
  review(): void {
    for (const turn of this.open) {
      if (turn.sent === undefined) continue
      const { accepted, outcome, doubtful } = turn.sent.tracker
      if (accepted) Deferred.doneUnsafe(turn.accepted, Effect.succeed(accepted))
      if (outcome) this.conclude(turn, Result.succeed(outcome))
      else if (doubtful) this.endAfterGrace(turn, "doubt")
      else if (turn.timers.doubt) turn.timers.doubt = void turn.timers.doubt.interruptUnsafe()
    }
  }

  /** Cancels one turn, or all work. Turns that have been sent can only be cancelled together. */
  cancel(only?: Turn): Effect.Effect<void> {
    return Effect.suspend(() => {
      if (only && (!this.open.has(only) || only.cancelled)) return Effect.void
      const withdrawn = only && only.sent === undefined
      for (const turn of withdrawn ? [only] : this.open) {
        if (turn.sent) this.endAfterGrace(turn, "cancel")
        else if (only && only !== turn) continue
        turn.cancelled = true
        if (turn.sent === undefined) this.conclude(turn, Result.succeed({}))
        else this.cancelling = !turn.sent.link.adapter.promptsOverlap
      }
      if (withdrawn) return Effect.void
      this.session.feed.apply({ _tag: "CancelRequested" })
      const tell = Effect.flatMap(this.session.link, ({ connection }) =>
        connection.notify("session/cancel", { sessionId: this.session.feed.root.id }),
      )
      // The notification may have to wait for room or for a connection, and a cancel must not.
      this.session.fork(Effect.ignore(tell))
      return this.session.onCancel
    })
  }

  /** Cancels the work under way, and makes its turns fail. */
  abort(failure: TurnError): Effect.Effect<void> {
    return Effect.suspend(() => {
      for (const turn of this.open) turn.failure ??= failure
      for (const turn of this.concluding) turn.failure ??= failure
      return this.open.size > 0 || this.session.feed.state.foreground.status !== "idle" ? this.cancel() : Effect.void
    })
  }

  /** The connection is lost but may come back. */
  disconnect(error: ConnectionClosed): void {
    for (const turn of this.open)
      if (turn.sent && (turn.sent.tracker.resumed === undefined || turn.cancelled))
        this.conclude(turn, Result.fail(error))
  }

  resume(): void {
    this.touch()
    for (const { sent } of this.open) sent?.tracker.resumed?.(this.session.feed.state)
    this.review()
  }

  failAll(error: ConnectionClosed): void {
    for (const turn of this.open) this.conclude(turn, Result.fail(error))
  }

  private readonly send = Effect.fnUntraced(
    { self: this },
    function* (
      this: Turns,
      turn: Turn,
      prompt: ReadonlyArray<Block>,
      options: Session.PromptOptions,
      mayFollow: Deferred.Deferred<void>,
    ) {
      const { feed } = this.session
      let triedLogin = false
      for (let sends = 1; ; sends++) {
        const link = yield* this.session.link
        if (!this.open.has(turn)) return
        const { tracker } = turn.sent ?? this.start(turn, link, prompt)
        const position = SessionState.position(feed.state)
        const mayResend = (error: CallError) => {
          if (turn.cancelled || sends >= maxSends) return false
          if (error._tag === "ConnectionClosed") return tracker.params.idempotencyKey !== undefined
          // An agent that has begun the work would do it twice.
          return error._tag === "LoginRequired" && !triedLogin && SessionState.position(feed.state) === position
        }
        const answered = Deferred.makeUnsafe<CallError | undefined>()
        const onResponse = (result: Result.Result<Protocol.Result<typeof method>, CallError>) => {
          const resend = Result.isFailure(result) && mayResend(result.failure) ? result.failure : undefined
          this.cancelling = false
          this.touch()
          if (Result.isSuccess(result)) tracker.respond(result.success)
          else if (resend === undefined) this.conclude(turn, Result.fail(result.failure))
          this.review()
          return void Deferred.doneUnsafe(answered, Effect.succeed(resend))
        }
        // A turn is cancelled through its session, not through its request.
        yield* Effect.asVoid(
          link.send(method, { sessionId: feed.root.id, ...tracker.params, _meta: options.meta }, onResponse),
        )
        this.review()
        if (link.adapter.promptsOverlap) yield* Deferred.succeed(mayFollow, undefined)

        const error = yield* Deferred.await(answered)
        if (error === undefined) return
        if (error._tag !== "LoginRequired") continue
        triedLogin = true
        yield* Effect.acquireUseRelease(
          Effect.sync(() => this.session.agentTime.hold()),
          () => this.session.login(error),
          (release) => Effect.sync(release),
        )
        if (turn.cancelled) this.conclude(turn, Result.succeed({}))
      }
    },
  )

  private start(turn: Turn, link: Link, prompt: ReadonlyArray<Block>): NonNullable<Turn["sent"]> {
    const { agentTime, feed, fork, idleDeadline } = this.session
    const sent = (turn.sent = { tracker: link.adapter.track(prompt, feed.state), link })
    feed.emit({ _tag: "TurnStarted", turnId: turn.id })
    for (const change of sent.tracker.opening) feed.apply(change)
    if (idleDeadline === undefined) return sent
    this.touch()
    const limit = Duration.fromInputUnsafe(idleDeadline)
    const expire = Effect.suspend(() => {
      turn.timers.idle = undefined
      const failure = new TimedOut({
        deadline: "idle",
        method,
        message: `The agent was silent for ${Duration.format(limit)} during ${method}`,
      })
      turn.failure ??= failure
      return Effect.map(this.cancel(turn), () => this.conclude(turn, Result.fail(failure)))
    })
    turn.timers.idle = fork(
      Effect.andThen(
        agentTime.until(() => this.lastActivity + Duration.toMillis(limit)),
        expire,
      ),
    )
    return sent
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

  /** Those whose outcome is known, but whose edits are still being checked. */
  private readonly concluding = new Set<Turn>()

  private conclude(turn: Turn, ending: Result.Result<SessionState.Outcome, TurnError>): void {
    if (!this.open.delete(turn)) return
    const { feed, afterAudits, onBusyChange } = this.session
    for (const timer of Object.values(turn.timers)) timer?.interruptUnsafe()
    const outcome = Result.flatMap(
      Result.orElse(ending, (error) =>
        turn.cancelled && error._tag === "AgentError" ? Result.succeed<SessionState.Outcome>({}) : Result.fail(error),
      ),
      (ended) => judge(turn, ended),
    )
    const from = turn.sent?.tracker.from ?? SessionState.position(feed.state)
    if (turn.sent && (Result.isSuccess(outcome) || outcome.failure._tag !== "ConnectionClosed"))
      feed.apply({ _tag: "TurnEnded", ...Result.getOrElse(outcome, () => ({ stopReason: "error" })) })
    const { state } = feed
    const settled = Result.map(outcome, ({ stopReason, usage }): Session.Settled => ({
      stopReason: stopReason ?? "unknown",
      ...SessionState.textSince(state, from),
      usage,
      changedFiles: [...new Set([...SessionState.changedFilesSince(state, from), ...turn.written])],
      background: state.foreground.background,
    }))
    this.concluding.add(turn)
    afterAudits(() => {
      this.concluding.delete(turn)
      const result = turn.failure ? Result.fail(turn.failure) : settled
      feed.emit({ _tag: "TurnEnded", turnId: turn.id, result })
      onBusyChange()
      Deferred.doneUnsafe(turn.accepted, Effect.fail(Result.isFailure(result) ? result.failure : new PromptCancelled()))
      Deferred.doneUnsafe(turn.settled, Effect.fromResult(result))
    })
  }
}

/** What we did counts beside what the agent says, and a failure is an error in either version. */
const judge = (
  turn: Turn,
  { stopReason, usage, error }: SessionState.Outcome,
): Result.Result<SessionState.Outcome, TurnError> => {
  if (turn.cancelled) return Result.succeed({ stopReason: "cancelled", usage })
  if (stopReason !== "error") return Result.succeed({ stopReason, usage })
  const reason = error ?? { code: ErrorCode.internalError, message: "The agent's work ended with an error" }
  return Result.fail(
    orLoginRequired(new AgentError({ method, code: reason.code, message: reason.message, data: reason.data })),
  )
}
