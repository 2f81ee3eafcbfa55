import * as Schema from "effect/Schema"

/** The connection is over. Every pending and later call fails with the same value. */
export class ConnectionClosed extends Schema.TaggedError<ConnectionClosed>()("ConnectionClosed", {
  reason: Schema.Literals([
    "Shutdown",
    "Exited",
    "Ended",
    "TransportFailed",
    "NotAnAgent",
    "FrameTooLarge",
    "Overflow",
    "SpillFailed",
  ]),
  message: Schema.String,
  exitCode: Schema.optional(Schema.Finite),
  signal: Schema.optional(Schema.String),
  /** The last 8 KiB that the agent's process wrote to stderr. */
  stderr: Schema.optional(Schema.String),
  cause: Schema.optional(Schema.Defect()),
}) {}

/** The agent could not be started or reached. */
export class ConnectFailed extends Schema.TaggedError<ConnectFailed>()("ConnectFailed", {
  message: Schema.String,
  cause: Schema.optional(Schema.Defect()),
}) {}

/** Wraps whatever went wrong below the framing. */
export const failed = (cause: unknown): ConnectionClosed =>
  cause instanceof ConnectionClosed
    ? cause
    : new ConnectionClosed({
        reason: "TransportFailed",
        message: `The connection to the agent failed: ${cause instanceof Error ? cause.message : String(cause)}`,
        cause,
      })
