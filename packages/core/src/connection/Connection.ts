import type * as Arr from "effect/Array"
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import type * as Scope from "effect/Scope"
import type * as Stream from "effect/Stream"
import type * as Protocol from "../protocol/Protocol.ts"
import type { ConnectFailed, ConnectionClosed } from "../transport/errors.ts"
import * as Transport from "../transport/Transport.ts"
import { type Call, encodeOutgoing } from "./calls.ts"
import { AwaitedInsideConsumer, type InvalidRequest, type RequestError, type ResponseError } from "./errors.ts"
import type { Event, ExtensionMethod, Method, ParamsOf, ResultOf } from "./events.ts"
import { open } from "./open.ts"
import type { CallOptions, Options } from "./options.ts"
import type { ConsumerConflict } from "../queue/errors.ts"
import { sessionIdOf } from "./frames.ts"
import { encodeFrame } from "./wire.ts"

export type {
  Diagnostic,
  Event,
  ExtensionMethod,
  Method,
  Notification,
  ParamsOf,
  PermissionOutcome,
  PermissionRequested,
  Request,
  Response,
  ResultOf,
  Update,
} from "./events.ts"
export type { CallOptions, Deadlines, Options } from "./options.ts"
export type { OutboundOptions } from "./outbox.ts"
export type { Gap } from "../queue/entryList.ts"
export type { Closed } from "../queue/eventQueue.ts"
export { queueMetrics as metrics } from "../queue/metrics.ts"
export type { BackpressurePolicy, QueueOptions } from "../queue/options.ts"

/** A request that was sent, whose response will be an event. */
export interface Ticket<A> {
  /** The `id` of that event. */
  readonly id: number
  /** The result, once the consumer has applied the response and so all before it. */
  readonly applied: Effect.Effect<A, ResponseError | ConnectionClosed | AwaitedInsideConsumer>
  /** The result as soon as it arrives. Safe inside the consumer. */
  readonly result: Effect.Effect<A, ResponseError | ConnectionClosed>
  /** Asks the agent to give the request up. It still gets its response. */
  readonly cancel: Effect.Effect<void>
}

type Named<M> = (params: ParamsOf<M>) => Effect.Effect<ResultOf<M>, RequestError>

/** One JSON-RPC connection to an agent. Any fiber may use it at any time while its Scope is open. */
export interface Service {
  /** Completes when the response arrives. Interrupting it tells the agent. */
  readonly request: <M extends Method>(
    method: M,
    params: ParamsOf<M>,
    options?: CallOptions,
  ) => Effect.Effect<ResultOf<M>, RequestError>
  /** Sends a request whose response takes its place among the events. */
  readonly send: <M extends Method>(
    method: M,
    params: ParamsOf<M>,
    options?: CallOptions,
  ) => Effect.Effect<Ticket<ResultOf<M>>, InvalidRequest | ConnectionClosed>
  readonly notify: <M extends Protocol.AgentNotification | ExtensionMethod>(
    method: M,
    params: ParamsOf<M>,
  ) => Effect.Effect<void, InvalidRequest | ConnectionClosed>
  readonly initialize: Named<"initialize">
  readonly newSession: Named<"session/new">
  readonly prompt: Named<"session/prompt">
  /** Everything since the first byte, in wire order, ending with `Closed`. One consumer at a time. */
  readonly events: Stream.Stream<Event, ConsumerConflict>
  /** The same events, in groups of all that are waiting. */
  readonly batches: Stream.Stream<Arr.NonEmptyReadonlyArray<Event>, ConsumerConflict>
  /** The version that `initialize` selected; 1 before that. */
  readonly version: Effect.Effect<Protocol.Version>
  /** Closes as the Scope would, but first receives all that the agent says while it leaves. */
  readonly close: Effect.Effect<void>
  /** Completes with the reason once the connection has ended. */
  readonly closed: Effect.Effect<ConnectionClosed>
}

/** The connection as a service. */
export class Connection extends Context.Service<Connection, Service>()("@acp-effect/core/Connection") {}

/** Connects over any transport. */
export const make = Effect.fnUntraced(function* (
  transport: Transport.Transport,
  options: Options = {},
): Effect.fn.Return<Service, never, Scope.Scope> {
  const { wire, calls, inbound, close, closed } = yield* Effect.uninterruptible(open(transport, options))
  const { outbox, queue } = wire

  // In version 2 the agent withdraws its questions itself, and spares those of background work.
  const afterCancel = (sessionId: string | undefined) => {
    if (wire.version === 1 && sessionId !== undefined) inbound.cancelQuestions(sessionId)
  }

  // Each result is decoded by its method's schema before it completes the call.
  const resultOf = <M>(call: Call) => call.result.await as Effect.Effect<ResultOf<M>, ResponseError | ConnectionClosed>

  const request: Service["request"] = <M extends Method>(method: M, params: unknown, options?: CallOptions) =>
    Effect.suspend(() => {
      let sent: Call | undefined
      const giveUp = () => {
        if (sent === undefined || !calls.isPending(sent)) return
        calls.forget(sent)
        if (method !== "session/prompt") return calls.withdraw(sent)
        const sessionId = sessionIdOf(params)
        outbox.sendNow(encodeFrame({ method: "session/cancel", params: { sessionId } }))
        afterCancel(sessionId)
      }
      const started = calls.start(method, params, options, undefined, (call) => (sent = call))
      return Effect.onExitPrimitive(Effect.flatMap(started, resultOf<M>), () => void giveUp())
    })

  const send: Service["send"] = <M extends Method>(method: M, params: unknown, options?: CallOptions) =>
    Effect.suspend(() => {
      // This waits for the consumer, not for traffic, so it is no reason to read on.
      const done = Deferred.makeUnsafe<void, ConnectionClosed>()
      const onApplied = (error?: ConnectionClosed) =>
        Deferred.doneUnsafe(done, error ? Effect.fail(error) : Effect.void)
      return Effect.map(calls.start(method, params, options, onApplied), (call): Ticket<ResultOf<M>> => {
        const applied = Effect.andThen(Deferred.await(done), resultOf<M>(call))
        return {
          id: call.id,
          applied: Effect.withFiber((fiber): Ticket<ResultOf<M>>["applied"] =>
            queue.isConsumer(fiber) && !Deferred.isDoneUnsafe(done)
              ? Effect.fail(new AwaitedInsideConsumer())
              : applied,
          ),
          result: resultOf<M>(call),
          cancel: Effect.sync(() => void (calls.isPending(call) && calls.withdraw(call))),
        }
      })
    })

  const notify: Service["notify"] = (method, params) =>
    Effect.suspend(() => encodeOutgoing(wire, { method, params })).pipe(
      Effect.flatMap((frame) => outbox.send(frame)),
      Effect.map(() => (method === "session/cancel" ? afterCancel(sessionIdOf(params)) : undefined)),
    )

  return {
    request,
    send,
    notify,
    initialize: (params) => request("initialize", params),
    newSession: (params) => request("session/new", params),
    prompt: (params) => request("session/prompt", params),
    events: queue.events,
    batches: queue.batches,
    version: Effect.sync(() => wire.version),
    close,
    closed,
  }
})

/**
 * Starts an agent and connects over its stdio. The Scope owns the process tree.
 *
 * ```ts
 * const connection = yield* Connection.spawn({ command: "my-agent" })
 * yield* connection.initialize({ protocolVersion: 1 })
 * yield* Stream.runForEach(connection.events, Effect.log)
 * ```
 */
export const spawn = (
  command: Transport.Command,
  options?: Options,
): Effect.Effect<Service, ConnectFailed, Scope.Scope | ChildProcessSpawner> =>
  Effect.flatMap(Transport.spawn(command), (transport) => make(transport, options))

/** A connection over the transport that the effect opens, such as `Transport.spawn(command)`. */
export const layer = <E, R>(
  transport: Effect.Effect<Transport.Transport, E, R>,
  options?: Options,
): Layer.Layer<Connection, E, Exclude<R, Scope.Scope>> =>
  Layer.effect(
    Connection,
    Effect.flatMap(transport, (opened) => make(opened, options)),
  )
