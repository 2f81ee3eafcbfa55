import * as Schema from "effect/Schema"
import type { AgentError, RequestError, TimedOut } from "../connection/errors.ts"
import { ErrorCode } from "../protocol/Protocol.ts"

/** The agent did not advertise what was asked for. Nothing was sent. */
export class Unsupported extends Schema.TaggedError<Unsupported>()("Unsupported", {
  feature: Schema.String,
  /** What the agent has instead, where there is a choice. */
  offered: Schema.optional(Schema.Array(Schema.String)),
}) {
  override get message(): string {
    const { feature, offered } = this
    const instead = offered === undefined ? "" : `; it offers ${offered.length > 0 ? offered.join(", ") : "none"}`
    return `The agent does not support ${feature}${instead}`
  }
}

/** The agent wants a login first. `client.info.authMethods` lists the ways. */
export class LoginRequired extends Schema.TaggedError<LoginRequired>()("LoginRequired", {
  method: Schema.String,
  message: Schema.String,
  data: Schema.optional(Schema.Unknown),
}) {}

export const orLoginRequired = (error: AgentError): AgentError | LoginRequired =>
  // Some agents pass on the HTTP status of a key that was refused.
  error.code === ErrorCode.authenticationRequired || error.code === 401
    ? new LoginRequired({ method: error.method, message: error.message, data: error.data })
    : error

/** The agent changed files without a permission that the policy requires, or ran a command that a rule denies. The turn was cancelled. */
export class UnpermittedChange extends Schema.TaggedError<UnpermittedChange>()("UnpermittedChange", {
  toolCallId: Schema.String,
  title: Schema.String,
  /** Empty for a command, and if the tool call named no file. */
  paths: Schema.Array(Schema.String),
  command: Schema.optional(Schema.String),
}) {
  override get message(): string {
    if (this.command !== undefined) return `The agent ran \`${this.command}\` without permission; a rule denies it`
    return `The agent changed ${this.paths.length > 0 ? this.paths.join(", ") : `files (${this.title})`} without permission`
  }
}

/** The prompt was cancelled before the agent had accepted it. */
export class PromptCancelled extends Schema.TaggedError<PromptCancelled>()("PromptCancelled", {}) {
  override readonly message = "The prompt was cancelled before the agent accepted it"
}

/** How any call through the client can fail. */
export type CallError = RequestError | LoginRequired

/** How a turn can fail. */
export type TurnError = CallError | UnpermittedChange

/** What a check has found: a deed without permission, or that a rule never said whether it was one. */
export type Fault = UnpermittedChange | TimedOut
