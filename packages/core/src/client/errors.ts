import * as Schema from "effect/Schema"
import type { RequestError } from "../connection/errors.ts"
import type { Unsupported } from "../session/errors.ts"
import type { ConnectFailed } from "../transport/errors.ts"

/** The agent wants a login first. `client.info.authMethods` lists the ways. */
export class LoginRequired extends Schema.TaggedError<LoginRequired>()("LoginRequired", {
  method: Schema.String,
  message: Schema.String,
  data: Schema.optional(Schema.Unknown),
}) {}

/** The agent could not be made to ask before it acts, so it was not given any work. */
export class ProfileFailed extends Schema.TaggedError<ProfileFailed>()("ProfileFailed", {
  message: Schema.String,
  cause: Schema.optional(Schema.Defect()),
}) {}

/** The agent would not continue the session. No new one was started in its place. */
export class ResumeFailed extends Schema.TaggedError<ResumeFailed>()("ResumeFailed", {
  sessionId: Schema.String,
  message: Schema.String,
  /** Part of the history had been replayed. */
  truncated: Schema.Boolean,
  cause: Schema.Defect(),
}) {}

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

/** How connecting can fail. */
export type ConnectError = RequestError | ConnectFailed | Unsupported | ProfileFailed

/** How opening a session can fail. */
export type OpenError = CallError | Unsupported | ProfileFailed

/** How a turn can fail. */
export type TurnError = CallError | UnpermittedChange
