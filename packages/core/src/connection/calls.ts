import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Protocol from "../protocol/Protocol.ts"
import type { ConnectionClosed } from "../transport/errors.ts"
import {
  AgentError,
  cannotSend,
  invalidAnswer,
  type InvalidRequest,
  type InvalidResponse,
  type ResponseError,
  TimedOut,
} from "./errors.ts"
import type { Response } from "./events.ts"
import type { Frame } from "./frames.ts"
import type { CallOptions } from "./options.ts"
import { Awaited } from "../queue/awaited.ts"
import type { Applied } from "../queue/entryList.ts"
import { diagnose, encodeFrame, excerpt, type Wire } from "./wire.ts"

/** A request of ours. */
export interface Call {
  readonly id: number
  readonly method: string
  readonly label: unknown
  readonly result: Awaited<unknown, ResponseError | ConnectionClosed>
  /** Set if the response is to be an event. */
  readonly applied: Applied | undefined
  readonly lateResponse: boolean
  /** The deadline, as a length and as a moment in the agent's time. */
  readonly allowed: number
  due: number
}

// These wait for a model or for a person.
const openEnded = new Set(["session/prompt", "authenticate", "auth/login"])

const problemWith = (wire: Wire, kind: Protocol.Kind, method: string, params: unknown): string | undefined => {
  if (method.startsWith("_"))
    return params === undefined || Predicate.isObjectOrArray(params) ? undefined : "params must be an object"
  if (method === "initialize" && Predicate.isObject(params) && params.protocolVersion === 2) {
    // An offer of version 2 may carry version 1's fields as well, for an agent that knows no other.
    const { clientCapabilities, clientInfo, ...offer } = params
    return (
      Protocol.codec(2).checkParams(kind, method, offer) ??
      Protocol.codec(1).checkParams(kind, method, { protocolVersion: 1, clientCapabilities, clientInfo })
    )
  }
  const codec = method === "initialize" ? Protocol.codec(1) : wire.codec
  return codec.has(kind, method)
    ? codec.checkParams(kind, method, params)
    : `version ${wire.version} has no such method`
}

/** The frame for a request or a notification, if it is valid for the negotiated version. */
export const encodeOutgoing = (
  wire: Wire,
  message: { readonly id?: number; readonly method: string; readonly params: unknown },
  unchecked = false,
): Effect.Effect<string, InvalidRequest> => {
  const { id, method, params } = message
  const problem = unchecked
    ? undefined
    : problemWith(wire, id === undefined ? "agentNotification" : "agentRequest", method, params)
  if (problem !== undefined) return Effect.fail(cannotSend(method, problem))
  try {
    return Effect.succeed(encodeFrame(message))
  } catch {
    return Effect.fail(cannotSend(method, "its params are not JSON"))
  }
}

const agentError = (method: string, error: unknown) => {
  const { code, message, data } = Predicate.isObject(error)
    ? error
    : { code: undefined, message: error, data: undefined }
  return new AgentError({
    method,
    code: typeof code === "number" && Number.isFinite(code) ? code : Protocol.ErrorCode.internalError,
    message: typeof message === "string" ? message : "The agent gave no reason",
    data,
  })
}

const suspicionMillis = 5000

/** Our requests that have no response yet. */
export class Calls {
  /** The call that an error without an id may have meant, until the agent shows that it is at work. */
  suspected: Call | undefined
  private nextId = 0
  /** The latest request, and its place among all that we have written. */
  private latest = { id: -1, taken: -1 }
  private alarm: { readonly due: number; readonly fiber: Fiber.Fiber<void> } | undefined
  private readonly pending = new Map<number, Call>()
  private readonly wire: Wire
  constructor(wire: Wire) {
    this.wire = wire
  }

  /** Registers the call, then writes it: no reply is fast enough to come first. */
  start(
    method: string,
    params: unknown,
    options: CallOptions | undefined,
    applied: Applied | undefined,
    started?: (call: Call) => void,
  ): Effect.Effect<Call, InvalidRequest | ConnectionClosed> {
    return Effect.suspend(() => {
      const id = this.nextId++
      const call: Call = {
        id,
        method,
        label: options?.label,
        result: new Awaited(this.wire.demand),
        applied,
        lateResponse: options?.lateResponse === true,
        allowed: this.deadlineFor(method, options?.deadline),
        due: Infinity,
      }
      const register = () => {
        this.pending.set(id, call)
        this.latest = { id, taken: this.wire.outbox.taken + 1 }
        this.wakeAt((call.due = this.wire.agentTime.now() + call.allowed))
        started?.(call)
      }
      const encoded = encodeOutgoing(this.wire, { id, method, params }, options?.unchecked)
      return Effect.as(
        Effect.flatMapEager(encoded, (frame) => this.wire.outbox.send(frame, register)),
        call,
      )
    })
  }

  isPending(call: Call): boolean {
    return this.pending.has(call.id)
  }

  receive(frame: Frame, bytes: number): void {
    // Some agents echo a numeric id as a string.
    const id = typeof frame.id === "string" && /^\d+$/.test(frame.id) ? Number(frame.id) : frame.id
    const call = typeof id === "number" ? this.pending.get(id) : undefined
    if (call === undefined) {
      if (id === null) this.suspect(frame.error)
      const error = Predicate.isNotNullish(frame.error) ? `: ${agentError("", frame.error).message}` : ""
      return diagnose(
        this.wire,
        "stray-response",
        excerpt(`Nobody waits for response ${JSON.stringify(frame.id)}${error}`),
      )
    }
    const failed = Predicate.isNotNullish(frame.error)
    this.settle(
      call,
      failed ? Result.fail(agentError(call.method, frame.error)) : this.decode(call.method, frame.result),
      bytes,
    )
  }

  /** The agent has asked a person something on behalf of this request, so its time is no longer the agent's. */
  liftDeadline(id: unknown): void {
    const call = typeof id === "number" ? this.pending.get(id) : undefined
    if (call) call.due = Infinity
  }

  failAll(error: ConnectionClosed): void {
    for (const call of this.pending.values()) {
      this.forget(call)
      call.result.complete(Effect.fail(error))
      call.applied?.(error)
    }
  }

  forget(call: Call): void {
    this.pending.delete(call.id)
  }

  withdraw(call: Call): void {
    this.wire.outbox.sendNow(encodeFrame({ method: "$/cancel_request", params: { requestId: call.id } }))
  }

  /** An agent that could not read a request cannot name it. If it then falls silent, it meant the only one there is. */
  private suspect(error: unknown): void {
    const { wire } = this
    const call = this.pending.get(this.latest.id)
    const code = Predicate.isObject(error) ? error.code : undefined
    const unread = code === Protocol.ErrorCode.parseError || code === Protocol.ErrorCode.invalidRequest
    if (!unread || call === undefined || this.pending.size > 1 || this.latest.taken !== wire.outbox.taken) return
    const isFirst = this.suspected !== call
    this.suspected = call
    if (!isFirst) return
    const due = wire.agentTime.now() + suspicionMillis
    const conclude = () => {
      if (this.suspected === call && this.isPending(call))
        this.settle(call, Result.fail(agentError(call.method, error)), 0)
    }
    wire.fork(
      Effect.map(
        wire.agentTime.until(() => due),
        conclude,
      ),
    )
  }

  private decode(method: string, raw: unknown): Result.Result<unknown, InvalidResponse> {
    const { wire } = this
    const invalid = (problem: string) => Result.fail(invalidAnswer(method, problem))
    if (method === "initialize") {
      const version = Predicate.isObject(raw) ? raw.protocolVersion : undefined
      if (version !== 1 && version !== 2)
        return invalid(`protocol version ${excerpt(`${JSON.stringify(version)}`)} is not supported`)
      wire.version = version
      wire.codec = Protocol.codec(version)
    }
    if (!wire.codec.has("agentRequest", method)) return Result.succeed(raw)
    const decoded = wire.codec.decodeResult(method, raw)
    if (!decoded.ok) return invalid(decoded.problem)
    if (decoded.repaired) diagnose(wire, "repaired", `${method}: ${decoded.repaired}`)
    return Result.succeed(decoded.value)
  }

  private settle(call: Call, result: Result.Result<unknown, ResponseError>, bytes: number): void {
    const { id, method, label, applied } = call
    this.forget(call)
    // The result was decoded by this method's schema.
    if (applied) this.wire.queue.offerLive({ _tag: "Response", id, method, label, result } as Response, bytes, applied)
    call.result.complete(Effect.fromResult(result))
  }

  private deadlineFor(method: string, override: Duration.Input | undefined): number {
    const { deadlines } = this.wire.options
    const usual = method === "initialize" ? (deadlines?.handshake ?? 60_000) : (deadlines?.control ?? 120_000)
    return Duration.toMillis(override ?? (openEnded.has(method) ? Infinity : usual))
  }

  /** One timer serves all calls, so that a quick one costs none. */
  private wakeAt(due: number): void {
    if (due >= (this.alarm?.due ?? Infinity)) return
    this.alarm?.fiber.interruptUnsafe()
    const ring = Effect.sync(() => {
      this.alarm = undefined
      for (const call of this.pending.values()) if (call.due <= due) this.expire(call)
      for (const call of this.pending.values()) this.wakeAt(call.due)
    })
    const wait = Effect.andThen(
      Effect.yieldNow,
      this.wire.agentTime.until(() => due),
    )
    this.alarm = { due, fiber: this.wire.fork(Effect.andThen(wait, ring)) }
  }

  private expire(call: Call): void {
    const { method, allowed } = call
    const deadline = method === "initialize" ? "handshake" : "control"
    const message = `The agent did not answer ${method} within ${Duration.format(Duration.millis(allowed))}`
    if (deadline === "control") this.withdraw(call)
    this.settle(call, Result.fail(new TimedOut({ deadline, method, message })), 0)
    if (call.lateResponse) this.pending.set(call.id, { ...call, due: Infinity })
  }
}
