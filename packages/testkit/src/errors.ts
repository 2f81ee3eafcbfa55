import * as Data from "effect/Data"

/** A JSON-RPC error: the client's answer to a step, or the agent's answer when a scenario fails with it. */
export class RpcError extends Data.TaggedError("RpcError")<{
  readonly code: number
  readonly message: string
  readonly data?: unknown
}> {}

/** The client did not do what was expected of it. The message ends with the conversation so far. */
export class ExpectationFailed extends Data.TaggedError("ExpectationFailed")<{ readonly message: string }> {}

/** A scenario file or a recording cannot be read or written. The message names the place and the cause. */
export class FileError extends Data.TaggedError("FileError")<{ readonly message: string; readonly cause?: unknown }> {}
