import * as Schema from "effect/Schema"
import type { ConnectionClosed } from "../transport/errors.ts"

/** The agent answered a request with an error. */
export class AgentError extends Schema.TaggedError<AgentError>()("AgentError", {
  method: Schema.String,
  code: Schema.Finite,
  message: Schema.String,
  data: Schema.optional(Schema.Unknown),
  /** Set by the client where the cause is a rate limit, which passes, or a spent quota. */
  limit: Schema.optional(Schema.Literals(["rate", "quota"])),
}) {}

/** What we were asked to send is not valid for the negotiated version. Nothing was sent. */
export class InvalidRequest extends Schema.TaggedError<InvalidRequest>()("InvalidRequest", {
  method: Schema.String,
  message: Schema.String,
}) {}

/** The agent's answer does not have the shape that its method promises. */
export class InvalidResponse extends Schema.TaggedError<InvalidResponse>()("InvalidResponse", {
  method: Schema.String,
  message: Schema.String,
}) {}

export const cannotSend = (method: string, problem: string) =>
  new InvalidRequest({ method, message: `Cannot send ${method}: ${problem}` })

export const invalidAnswer = (method: string, problem: string) =>
  new InvalidResponse({ method, message: `The agent's answer to ${method} is not valid: ${problem}` })

/** The agent missed a deadline. */
export class TimedOut extends Schema.TaggedError<TimedOut>()("TimedOut", {
  deadline: Schema.Literals(["handshake", "control", "idle"]),
  method: Schema.String,
  message: Schema.String,
}) {}

/** The consumer waited for its own progress. */
export class AwaitedInsideConsumer extends Schema.TaggedError<AwaitedInsideConsumer>()("AwaitedInsideConsumer", {}) {
  override readonly message = "ticket.applied cannot complete while the consumer awaits it; use ticket.result there"
}

/** How a request that was sent can be answered badly. */
export type ResponseError = AgentError | InvalidResponse | TimedOut

/** Every way in which a request can fail. */
export type RequestError = ResponseError | InvalidRequest | ConnectionClosed
