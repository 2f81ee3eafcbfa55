import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import * as Protocol from "../protocol/Protocol.ts"
import type { PermissionOutcome, PermissionRequested } from "./events.ts"
import { sessionIdOf } from "./frames.ts"
import { diagnose, encodeFrame, excerpt, type Wire } from "./wire.ts"

interface Open {
  readonly id: Protocol.RequestId
  /** Set on a question for a person. */
  readonly sessionId: string | undefined
  readonly bytes: number
  readonly cancel: () => void
}

const maxOpen = 4096
const maxOpenBytes = 256 << 20
const askPermission = "session/request_permission"
const cancelled: PermissionOutcome = { outcome: "cancelled" }
const { ErrorCode } = Protocol

/** The agent's requests that have no answer yet. Each gets exactly one, and none of them holds up the reader. */
export class Inbound {
  private readonly open = new Set<Open>()
  private bytes = 0
  private readonly wire: Wire
  constructor(wire: Wire) {
    this.wire = wire
  }

  receive(id: Protocol.RequestId, method: string, raw: unknown, bytes: number): void {
    const { codec, options, version } = this.wire
    if (method !== askPermission && !options.serves?.(method, version))
      return this.refuse(id, method, ErrorCode.methodNotFound, "Method not found")
    if (this.open.size >= maxOpen || this.bytes > maxOpenBytes)
      return this.refuse(id, method, ErrorCode.internalError, "Too many requests are waiting for an answer")
    if (!codec.has("clientRequest", method)) return this.serve(id, method, raw, bytes)
    const decoded = codec.decodeParams("clientRequest", method, raw)
    if (!decoded.ok) return this.refuse(id, method, ErrorCode.invalidParams, `Invalid params: ${decoded.problem}`)
    if (decoded.repaired) diagnose(this.wire, "repaired", `${method}: ${decoded.repaired}`)
    // Decoded by this method's schema just above.
    if (method === askPermission) this.ask(id, decoded.value as PermissionRequested["params"], bytes)
    else this.serve(id, method, decoded.value, bytes)
  }

  refuse(id: Protocol.RequestId | null, method: string, code: number, message: string): void {
    diagnose(this.wire, "refused", `${excerpt(method)}: ${message}`)
    this.wire.outbox.sendNow(encodeFrame({ id, error: { code, message } }))
  }

  withdraw(id: unknown): void {
    for (const request of this.open) if (request.id === id) request.cancel()
  }

  cancelQuestions(sessionId: string): void {
    for (const request of this.open) if (request.sessionId === sessionId) request.cancel()
  }

  cancelAll(): void {
    for (const request of this.open) request.cancel()
  }

  private ask(id: Protocol.RequestId, params: PermissionRequested["params"], bytes: number): void {
    const { sessionId, options } = params
    const decision = Deferred.makeUnsafe<PermissionOutcome>()
    const answer = Effect.map(Effect.exit(Deferred.await(decision)), (exit) => {
      const chosen = Exit.isSuccess(exit) && exit.value.outcome === "selected" ? exit.value.optionId : undefined
      const offered = options.some(({ optionId }) => optionId === chosen)
      if (chosen !== undefined && !offered)
        diagnose(this.wire, "invalid", `The option ${excerpt(chosen)} was not offered`)
      const outcome = offered ? { outcome: "selected", optionId: chosen } : cancelled
      this.wire.outbox.sendNow(encodeFrame({ id, result: { outcome } }))
    })
    this.track({ id, sessionId, bytes, cancel: () => Deferred.doneUnsafe(decision, Effect.succeed(cancelled)) }, answer)
    this.wire.queue.offerLive({ _tag: "PermissionRequested", id, sessionId, params, decision }, bytes)
  }

  private serve(id: Protocol.RequestId, method: string, params: unknown, bytes: number): void {
    const reply = Deferred.makeUnsafe<unknown, Protocol.RpcError>()
    const dismissed =
      method === "elicitation/create"
        ? Effect.succeed({ action: "cancel" })
        : Effect.fail({ code: ErrorCode.requestCancelled, message: "Request cancelled" })
    const answer = Effect.flatMap(Effect.exit(Deferred.await(reply)), (exit) =>
      Effect.ignore(this.wire.outbox.send(this.encodeReply(id, method, exit))),
    )
    const sessionId = method === "elicitation/create" ? sessionIdOf(params) : undefined
    this.track({ id, sessionId, bytes, cancel: () => Deferred.doneUnsafe(reply, dismissed) }, answer)
    this.wire.queue.offerLive({ _tag: "Request", id, method, params, reply }, bytes)
  }

  private encodeReply(id: Protocol.RequestId, method: string, exit: Exit.Exit<unknown, Protocol.RpcError>): string {
    const { codec } = this.wire
    const internal = (problem: string) => {
      diagnose(this.wire, "invalid", `Our answer to ${excerpt(method)} was not sent: ${problem}`)
      return encodeFrame({ id, error: { code: ErrorCode.internalError, message: "Internal error" } })
    }
    const encode = (body: object) =>
      Result.getOrElse(
        Result.try(() => encodeFrame({ id, ...body })),
        () => internal("it is not JSON"),
      )
    if (Exit.isFailure(exit))
      return Option.match(Exit.findErrorOption(exit), {
        onNone: () => internal("its handler died"),
        onSome: ({ code, message, data }) => encode({ error: { code, message, data } }),
      })
    const problem = codec.has("clientRequest", method) ? codec.checkResult(method, exit.value) : undefined
    return problem === undefined ? encode({ result: exit.value ?? null }) : internal(problem)
  }

  private track(request: Open, answer: Effect.Effect<void>): void {
    this.open.add(request)
    this.bytes += request.bytes
    this.wire.fork(
      Effect.map(answer, () => {
        this.open.delete(request)
        this.bytes -= request.bytes
      }),
    )
    // Nothing is decided or done for a request that can no longer be answered.
    if (this.wire.outbox.error) request.cancel()
  }
}
