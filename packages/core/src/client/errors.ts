import * as Schema from "effect/Schema"
import type { RequestError } from "../connection/errors.ts"
import type { CallError, Unsupported } from "../session/errors.ts"
import type { ConnectFailed } from "../transport/errors.ts"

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

/** How connecting can fail. */
export type ConnectError = RequestError | ConnectFailed | Unsupported | ProfileFailed

/** How opening a session can fail. */
export type OpenError = CallError | Unsupported | ProfileFailed
