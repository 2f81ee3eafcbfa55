import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import type * as Tracer from "effect/Tracer"
import type * as Connection from "../../connection/Connection.ts"
import type { AgentError, InvalidRequest } from "../../connection/errors.ts"
import type { Demand } from "../../queue/Demand.ts"
import type { Wait } from "../../queue/EventQueue.ts"
import { ErrorCode } from "../../protocol/Protocol.ts"
import type { Adapter } from "../../session/adapter/Adapter.ts"
import type { ConnectionClosed } from "../../transport/errors.ts"
import { type CallError, LoginRequired } from "../errors.ts"
import type { Profile } from "../../agents/Profile.ts"

/** Runs on the router, at the response's place among the events. */
type OnResponse<A> = (result: Result.Result<A, CallError>) => Wait

/** A connection that has completed its handshake. */
export interface Handshaken {
  readonly connection: Connection.Service
  readonly adapter: Adapter
  readonly profile: Profile | undefined
  readonly reorders: boolean
}

export const orLoginRequired = (error: AgentError): AgentError | LoginRequired =>
  // Gemini passes on the HTTP status of a key that was refused.
  error.code === ErrorCode.authenticationRequired || error.code === 401
    ? new LoginRequired({ method: error.method, message: error.message, data: error.data })
    : error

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
  /** Set once the router has met `Closed`. */
  error: ConnectionClosed | undefined
  private readonly expected = new Map<unknown, OnResponse<never>>()
  private readonly demand: Demand

  constructor(handshaken: Handshaken, demand: Demand) {
    this.connection = handshaken.connection
    this.adapter = handshaken.adapter
    this.profile = handshaken.profile
    this.reorders = handshaken.reorders
    this.demand = demand
  }

  /** Once this has succeeded, `onResponse` is called exactly once, with the closure if need be. Gives the way to cancel. */
  send<M extends Connection.Method>(
    method: M,
    params: Connection.ParamsOf<M>,
    onResponse: OnResponse<Connection.ResultOf<M>>,
    options?: Connection.CallOptions,
  ): Effect.Effect<Effect.Effect<void>, InvalidRequest> {
    return Effect.withFiber((fiber) => {
      if (this.error) return Effect.as(onResponse(Result.fail(this.error)) ?? Effect.void, Effect.void)
      const label = {}
      this.expected.set(label, onResponse)
      const sent = method.startsWith("_") ? params : traced(params, fiber.cache.span)
      return this.connection.send(method, sent, { ...options, label }).pipe(
        Effect.map((ticket) => ticket.cancel),
        // The router reports the closure, after all that came before it.
        Effect.catchTag("ConnectionClosed", () => Effect.succeed(Effect.void)),
        Effect.onError(() => Effect.sync(() => this.expected.delete(label))),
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
      const done = Deferred.makeUnsafe<Connection.ResultOf<M>, CallError>()
      const onResponse: OnResponse<Connection.ResultOf<M>> = (result) => {
        const wait = Result.isSuccess(result) ? fold?.(result.success) : undefined
        const finish = () => void Deferred.doneUnsafe(done, Effect.fromResult(result))
        return wait ? Effect.map(wait, finish) : finish()
      }
      return Effect.flatMap(this.send(method, params, onResponse, options), (cancel) =>
        Effect.onInterrupt(Deferred.await(done), () => cancel),
      )
    }).pipe(
      (call) => this.demand.during(call),
      Effect.withSpan(
        `acp ${method}`,
        { kind: "client", attributes: { "rpc.method": method } },
        { captureStackTrace: false },
      ),
    )
  }

  respond({ label, result }: Connection.Response): Wait {
    const onResponse = this.expected.get(label)
    this.expected.delete(label)
    if (Result.isFailure(result))
      return onResponse?.(
        Result.fail(result.failure._tag === "AgentError" ? orLoginRequired(result.failure) : result.failure),
      )
    // The label ties this result to the method that the handler was typed by.
    return onResponse?.(Result.succeed(result.success as never))
  }

  failExpected(error: ConnectionClosed): void {
    const handlers = [...this.expected.values()]
    this.expected.clear()
    // None of them asks for a wait on a failure.
    for (const onResponse of handlers) void onResponse(Result.fail(error))
  }
}
