import * as Predicate from "effect/Predicate"
import type * as Types from "effect/Types"
import * as Protocol from "../protocol/Protocol.ts"
import type { Calls } from "./calls.ts"
import type { Update } from "./events.ts"
import { type Frame, maxDepth, parseFrame, pruneDeep, salvageFrames } from "./frames.ts"
import type { Inbound } from "./inbound.ts"
import { diagnose, excerpt, type Wire } from "./wire.ts"

const maxOpeningJunk = 10_000

const isRequestId = (id: unknown) => typeof id === "string" || typeof id === "number"

/** Turns each line into an event, a settled call or an answer. Synchronous, and calls no user code. */
export class Reader {
  /** The first line that was no frame, for as long as no frame has come. */
  openingJunk: string | undefined
  private junkLines = 0
  private spoke = false
  private readonly wire: Wire
  private readonly calls: Calls
  private readonly inbound: Inbound
  constructor(wire: Wire, calls: Calls, inbound: Inbound) {
    this.wire = wire
    this.calls = calls
    this.inbound = inbound
  }

  /** Whether so much has come without one frame that none will. */
  get hopeless(): boolean {
    return this.junkLines > maxOpeningJunk
  }

  receive(line: string): void {
    const clean = parseFrame(line)
    if (clean) return this.frame(clean, line)
    const salvaged = salvageFrames(line)
    if (salvaged.length === 0) this.junk(line)
    for (const frame of salvaged) this.frame(frame, line)
  }

  private frame(frame: Frame, line: string): void {
    if (!this.spoke) {
      this.spoke = true
      this.openingJunk = undefined
    }
    const { id, method, params } = frame
    if (method !== undefined) this.calls.suspected = undefined
    const tooDeep = line.length > 2 * maxDepth && pruneDeep(frame)
    if (tooDeep) diagnose(this.wire, "too-deep", `A value nested more than ${maxDepth} deep was dropped`)

    if (typeof method !== "string") this.notACall(frame, line.length)
    else if (id === undefined || id === null) {
      if (method === "session/update") this.update(params, line.length)
      else this.notification(method, params, line.length)
    } else if (!isRequestId(id)) this.inbound.refuse(null, method, Protocol.ErrorCode.invalidRequest, "Invalid id")
    // A request is never judged or served on a part of what it says.
    else if (tooDeep) this.inbound.refuse(id, method, Protocol.ErrorCode.invalidParams, "Nested too deeply")
    else {
      if (method === "elicitation/create" && Predicate.isObject(params)) this.calls.liftDeadline(params.requestId)
      this.inbound.receive(id, method, params, line.length)
    }
  }

  private notACall(frame: Frame, bytes: number): void {
    if (frame.method === undefined) this.calls.receive(frame, bytes)
    else
      this.inbound.refuse(
        isRequestId(frame.id) ? frame.id : null,
        "A request",
        Protocol.ErrorCode.invalidRequest,
        "Invalid method",
      )
  }

  private update(params: unknown, bytes: number): void {
    const decoded = this.wire.codec.decodeUpdate(params)
    if (!this.accepts("session/update", decoded)) return
    // No literal, which V8 would take for long-lived the first time that a queue fills, and allocate old ever after.
    const event = {} as Types.Mutable<Update>
    event._tag = "Update"
    event.sessionId = decoded.value.sessionId
    event.update = decoded.value.update
    event.bytes = bytes
    this.wire.queue.offer(event, bytes)
  }

  private notification(method: string, params: unknown, bytes: number): void {
    const { codec, queue } = this.wire
    if (method === "$/cancel_request") {
      if (Predicate.isObject(params)) this.inbound.withdraw(params.requestId)
    } else if (codec.has("clientNotification", method)) {
      const decoded = codec.decodeParams("clientNotification", method, params)
      if (this.accepts(method, decoded))
        queue.offer({ _tag: "Notification", method, params: decoded.value, bytes }, bytes)
    } else queue.offer({ _tag: "Notification", method, params, bytes }, bytes)
  }

  private accepts<A>(method: string, decoded: Protocol.Decoded<A>): decoded is Protocol.Decoded<A> & { ok: true } {
    if (!decoded.ok) diagnose(this.wire, "invalid", `${method}: ${decoded.problem}`)
    else if (decoded.repaired) diagnose(this.wire, "repaired", `${method}: ${decoded.repaired}`)
    return decoded.ok
  }

  private junk(line: string): void {
    if (!this.spoke) this.junkLines++
    const text = excerpt(line.trim())
    if (text === "") return
    if (!this.spoke) this.openingJunk ??= text
    if (/^\[\s*\{\s*"jsonrpc"/.test(text))
      this.inbound.refuse(null, "A batch", Protocol.ErrorCode.invalidRequest, "Batches are not supported")
    else diagnose(this.wire, "not-a-frame", text)
  }
}
