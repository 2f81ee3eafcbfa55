import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Queue from "effect/Queue"
import * as Sink from "effect/Sink"
import * as Stream from "effect/Stream"
import { ConnectionClosed } from "./errors.ts"
import { splitLines } from "./lines.ts"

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
}

/** One side of a byte connection. */
export interface ByteStreams<E = never> {
  readonly input: Stream.Stream<Uint8Array, E>
  readonly output: Sink.Sink<unknown, Uint8Array, unknown, E>
}

const encoder = new TextEncoder()

/** Wraps whatever went wrong below the framing. */
export const failed = (cause: unknown): ConnectionClosed =>
  cause instanceof ConnectionClosed
    ? cause
    : new ConnectionClosed({
        reason: "TransportFailed",
        message: `The connection to the agent failed: ${cause instanceof Error ? cause.message : String(cause)}`,
        cause,
      })

/** Newline-delimited JSON over any pair of byte streams. */
export const fromBytes = <E>({ input, output }: ByteStreams<E>): Transport => ({
  incoming: ({ maxFrameBytes }) => splitLines(Stream.mapError(input, failed), maxFrameBytes),
  send: (frames) =>
    frames.pipe(
      Stream.mapArray((batch) => [encoder.encode(`${batch.join("\n")}\n`)]),
      Stream.run(output),
      Effect.mapBoth({ onFailure: failed, onSuccess: () => undefined }),
    ),
})

const pipe = Effect.map(Queue.bounded<Uint8Array, Cause.Done>(16), (queue) => ({
  input: Stream.fromQueue(queue),
  output: Sink.forEachArray((chunks: ReadonlyArray<Uint8Array>) => Queue.offerAll(queue, chunks)).pipe(
    Sink.ensuring(Queue.end(queue)),
  ),
}))

/** A connection in memory: our transport, and the agent's end of it. Like a pipe, it holds only a few writes. */
export const memory: Effect.Effect<{ readonly transport: Transport; readonly peer: ByteStreams }> = Effect.zipWith(
  pipe,
  pipe,
  (toAgent, toClient) => ({
    transport: fromBytes({ input: toClient.input, output: toAgent.output }),
    peer: { input: toAgent.input, output: toClient.output },
  }),
)
