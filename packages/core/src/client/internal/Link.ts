import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Stream from "effect/Stream"
import type * as Tracer from "effect/Tracer"
import type * as Connection from "../../connection/Connection.ts"
import type { InvalidRequest } from "../../connection/errors.ts"
import { sessionIdOf } from "../../connection/frames.ts"
import { ErrorCode } from "../../protocol/Protocol.ts"
import { Awaited } from "../../queue/awaited.ts"
import type { Wait } from "../../queue/eventQueue.ts"
import { Watched } from "../../queue/watched.ts"
import type { Adapter } from "../../session/adapter/adapter.ts"
import { type CallError, classify } from "../../session/errors.ts"
import type { Reader } from "../../session/state/Change.ts"
import type { ConnectionClosed } from "../../transport/errors.ts"
import { sleepReal } from "../../transport/realTime.ts"
import type { Profile } from "../../agents/Profile.ts"
import type { Environment } from "./environment.ts"

/** Runs on the router, at the response's place among the events. */
type OnResponse<A> = (result: Result.Result<A, CallError>) => Wait

type Opening = "session/new" | "session/fork" | "session/load" | "session/resume"

interface Expected {
  readonly onResponse: OnResponse<never>
  /** The session that it keeps the agent busy with. */
  sessionId: string | undefined
  readonly awaitsLateResponse: boolean
}

/** A connection that has completed its handshake. */
export interface Handshaken {
  readonly connection: Connection.Service
  readonly adapter: Adapter
  readonly profile: Profile | undefined
  readonly reorders: boolean
}

/** For a call that gets rid of a session: one that the agent does not know is gone already. */
export const ignoreNotFound = <A>(call: Effect.Effect<A, CallError>): Effect.Effect<void, CallError> =>
  Effect.catchIf(
    Effect.asVoid(call),
    (error) => error._tag === "AgentError" && error.code === ErrorCode.resourceNotFound,
    () => Effect.void,
  )

const traced = <P>(params: P, span: Tracer.AnySpan | undefined): P => {
  if (span === undefined || !/^[\da-f]{32}$/.test(span.traceId) || !Predicate.isObject(params)) return params
  const traceparent = `00-${span.traceId}-${span.spanId}-${span.sampled ? "01" : "00"}`
  return { ...params, _meta: { traceparent, ...(Predicate.isObject(params._meta) && params._meta) } }
}

/** One connection of a client. Every response passes through the router, so it lands after the updates before it. */
export class Link implements Handshaken {
  readonly connection: Connection.Service
  readonly adapter: Adapter
  readonly profile: Profile | undefined
  readonly reorders: boolean
  /** The version's reader, with the agent's dialect. */
  readonly reader: Reader
  /** Set once the router has met `Closed`. */
  error: ConnectionClosed | undefined
  private readonly expected = new Map<unknown, Expected>()
  private readonly responses: Watched<number>
  /** How many responses had come when the agent last let a closing go unanswered. */
  private stuckAt = -1
  private readonly environment: Environment

  constructor(handshaken: Handshaken, environment: Environment) {
    this.connection = handshaken.connection
    this.adapter = handshaken.adapter
    this.profile = handshaken.profile
    this.reorders = handshaken.reorders
    const { reader } = handshaken.adapter
    const reword = handshaken.profile?.dialect?.update
    const update: Reader["update"] = (state, wire) => {
      const change = reader.update(state, wire)
      return reword?.(change) ?? change
    }
    this.reader = reword ? { ...reader, update } : reader
    this.environment = environment
    this.responses = new Watched(0, environment.demand)
  }

  /** Once this has succeeded, `onResponse` is called, with the closure if need be. Gives the way to cancel. */
  send<M extends Connection.Method>(
    method: M,
    params: Connection.ParamsOf<M>,
    onResponse: OnResponse<Connection.ResultOf<M>>,
    options?: Connection.CallOptions,
  ): Effect.Effect<Effect.Effect<void>, InvalidRequest> {
    return Effect.withFiber((fiber) => {
      if (this.error) return Effect.as(onResponse(Result.fail(this.error)) ?? Effect.void, Effect.void)
      const label = {}
      const custom = method.startsWith("_")
      const sessionId = custom ? undefined : sessionIdOf(params)
      this.expected.set(label, { onResponse, sessionId, awaitsLateResponse: options?.lateResponse === true })
      return this.connection
        .send(method, custom ? params : traced(params, fiber.cache.span), { ...options, label })
        .pipe(
          Effect.map((ticket) => ticket.cancel),
          // The router reports the closure, after all that came before it.
          Effect.catchTag("ConnectionClosed", () => Effect.succeed(Effect.void)),
          Effect.onError(() => Effect.sync(() => this.forget(label))),
        )
    })
  }

  /** A request whose result, if any, is first given to `fold` on the router. */
  call<M extends Connection.Method>(
    method: M,
    params: Connection.ParamsOf<M>,
    fold?: (result: Connection.ResultOf<M>) => Wait | void,
    options?: Connection.CallOptions,
  ): Effect.Effect<Connection.ResultOf<M>, CallError> {
    return Effect.suspend(() => {
      const done = new Awaited<Connection.ResultOf<M>, CallError>(this.environment.demand)
      const onResponse: OnResponse<Connection.ResultOf<M>> = (result) => {
        const wait = Result.isSuccess(result) ? fold?.(result.success) : undefined
        const finish = () => void done.complete(Effect.fromResult(result))
        return wait ? Effect.map(wait, finish) : finish()
      }
      return Effect.flatMap(this.send(method, params, onResponse, options), (cancel) =>
        Effect.onInterrupt(done.await, () => cancel),
      )
    }).pipe(
      Effect.withSpan(
        `acp ${method}`,
        { kind: "client", attributes: { "rpc.method": method } },
        { captureStackTrace: false },
      ),
    )
  }

  /** As `call`, but `fold` also gets a result that comes after the deadline, since that session has to be closed. */
  open<M extends Opening>(
    method: M,
    params: Connection.ParamsOf<M>,
    fold: (result: Connection.ResultOf<M>) => Wait | void,
  ): Effect.Effect<Connection.ResultOf<M>, CallError> {
    return this.call(method, params, fold, { lateResponse: true })
  }

  /** Frees a session at the agent, where that is possible. It is sent at once, whether or not the result is awaited. */
  release(sessionId: string): Effect.Effect<void, CallError> {
    if (this.error || !this.adapter.info.capabilities.close) return Effect.void
    const released = new Awaited<void, CallError>()
    const disown = () => {
      for (const other of this.expected.values()) if (other.sessionId === sessionId) other.sessionId = undefined
      this.announce()
    }
    const closing = ignoreNotFound(this.call("session/close", { sessionId }, disown))
    this.environment.fork(Effect.onExit(closing, (exit) => Effect.sync(() => released.complete(exit))))
    return released.await
  }

  /** Waits two seconds at most, and not at all for an agent that has let such a wait run out and not answered since. */
  patiently<E>(effect: Effect.Effect<void, E>): Effect.Effect<void> {
    const giveUp = Effect.map(
      this.environment.agent.quiet ?? sleepReal("2 seconds"),
      () => void (this.stuckAt = this.responses.value),
    )
    return Effect.suspend(() =>
      this.stuckAt === this.responses.value ? Effect.void : Effect.raceFirst(Effect.ignore(effect), giveUp),
    )
  }

  /** Whether the agent has yet to answer a request about this session. */
  isBusyWith(sessionId: string): boolean {
    return [...this.expected.values()].some((expected) => expected.sessionId === sessionId)
  }

  /** Completes once it is not. */
  doneWith(sessionId: string): Effect.Effect<void> {
    return Stream.runDrain(Stream.takeWhile(this.responses.changes, () => this.isBusyWith(sessionId)))
  }

  respond({ label, result }: Connection.Response): Wait {
    const expected = this.expected.get(label)
    if (expected === undefined) return undefined
    const timedOut = Result.isFailure(result) && result.failure._tag === "TimedOut"
    if (!timedOut || !expected.awaitsLateResponse) this.forget(label)
    if (Result.isFailure(result))
      return expected.onResponse(
        Result.fail(result.failure._tag === "AgentError" ? classify(result.failure) : result.failure),
      )
    // The label ties this result to the method that the handler was typed by.
    return expected.onResponse(Result.succeed(result.success as never))
  }

  failExpected(error: ConnectionClosed): void {
    const failed = [...this.expected.values()]
    this.expected.clear()
    this.responses.end()
    // None of them asks for a wait on a failure.
    for (const { onResponse } of failed) void onResponse(Result.fail(error))
  }

  private forget(label: unknown): void {
    this.expected.delete(label)
    this.announce()
  }

  private announce(): void {
    this.responses.set(this.responses.value + 1)
  }
}
