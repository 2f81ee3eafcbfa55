import * as Schema from "effect/Schema"
import type { ProfileFailed } from "../agents/errors.ts"
import type { RequestError } from "../connection/errors.ts"
import type { CallError, Unsupported } from "../session/errors.ts"
import type { ConnectFailed } from "../transport/errors.ts"
import type { SandboxUnavailable } from "../workspace/Sandbox.ts"

/** The agent would not continue the session. No new one was started in its place. */
export class ResumeFailed extends Schema.TaggedError<ResumeFailed>()("ResumeFailed", {
  sessionId: Schema.String,
  message: Schema.String,
  /** Part of the history had been replayed. */
  truncated: Schema.Boolean,
  cause: Schema.Defect(),
}) {}

/** How connecting can fail. */
export type ConnectError = RequestError | ConnectFailed | Unsupported | ProfileFailed | SandboxUnavailable

/** How opening a session can fail. */
export type OpenError = CallError | Unsupported | ProfileFailed | SandboxUnavailable
