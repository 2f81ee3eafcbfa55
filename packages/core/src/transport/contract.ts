import type * as Effect from "effect/Effect"
import type * as Stream from "effect/Stream"
import type { ConnectionClosed } from "./errors.ts"

/** Carries frames, each the text of one JSON-RPC message, to and from one peer. */
export interface Transport {
  /** The peer's frames in order, read only as they are pulled. Run once. */
  readonly incoming: (limits: { readonly maxFrameBytes: number }) => Stream.Stream<string, ConnectionClosed>
  /** Writes the frames, and closes our side when they end. Run once. */
  readonly send: (frames: Stream.Stream<string>) => Effect.Effect<void, ConnectionClosed>
  /** Waits briefly for the peer to leave, then makes it leave. Only a transport that owns its peer has this. */
  readonly stop?: Effect.Effect<void> | undefined
  /** Set where a response can overtake updates that were sent before it, as over HTTP. */
  readonly reorders?: boolean | undefined
  /** Set where the peer may drop a client that stops reading. A full queue then spills instead of pausing. */
  readonly impatient?: boolean | undefined
}
