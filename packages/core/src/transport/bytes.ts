import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Queue from "effect/Queue"
import * as Sink from "effect/Sink"
import * as Stream from "effect/Stream"
import { failed } from "./errors.ts"
import { splitLines } from "./lines.ts"
import type { Transport } from "./contract.ts"

/** One side of a byte connection. */
export interface ByteStreams<E = never> {
  readonly input: Stream.Stream<Uint8Array, E>
  readonly output: Sink.Sink<unknown, Uint8Array, unknown, E>
}

const encoder = new TextEncoder()
const slabBytes = 16 << 10
let slab = new Uint8Array(0)

/** Small frames share a buffer, because making one for each costs more than all the rest of writing it. */
const encode = (text: string): Uint8Array => {
  const most = text.length * 3
  if (most > slabBytes) return encoder.encode(text)
  if (most > slab.length) slab = new Uint8Array(slabBytes)
  const bytes = slab.subarray(0, encoder.encodeInto(text, slab).written)
  slab = slab.subarray(bytes.length)
  return bytes
}

/** Newline-delimited JSON over any pair of byte streams. */
export const fromBytes = <E>({ input, output }: ByteStreams<E>): Transport => ({
  incoming: ({ maxFrameBytes }) => splitLines(Stream.mapError(input, failed), maxFrameBytes),
  send: (frames) =>
    frames.pipe(
      Stream.mapArray((batch) => [encode(`${batch.join("\n")}\n`)]),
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
