import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import * as Stream from "effect/Stream"
import * as Protocol from "../protocol/Protocol.ts"
import { ConnectionClosed, failed } from "../transport/errors.ts"
import { waitAtMost } from "../transport/realTime.ts"
import type { Transport } from "../transport/Transport.ts"
import { Calls } from "./calls.ts"
import { similarEvents } from "./similarity.ts"
import type { Received } from "./events.ts"
import { Inbound } from "./inbound.ts"
import type { Options } from "./options.ts"
import { Outbox } from "./outbox.ts"
import { Awaited } from "../queue/awaited.ts"
import { Demand } from "../queue/demand.ts"
import { EventQueue, feed } from "../queue/eventQueue.ts"
import { bound } from "../queue/options.ts"
import { Reader } from "./reader.ts"
import { Stopwatch } from "../queue/stopwatch.ts"
import type { Wire } from "./wire.ts"

const grace = "2 seconds"

export const shutdown = () => new ConnectionClosed({ reason: "Shutdown", message: "The connection was closed" })

const notAnAgent = (junk: string | undefined, end?: ConnectionClosed) =>
  new ConnectionClosed({
    reason: "NotAnAgent",
    message: `The program does not speak ACP: it printed ${JSON.stringify(junk ?? "")}${end ? ` and ended` : ""}`,
    exitCode: end?.exitCode,
    signal: end?.signal,
    stderr: end?.stderr,
  })

/** Starts the reader and the writer, and owns the connection's life until the Scope closes. */
export const open = Effect.fnUntraced(function* (transport: Transport, options: Options) {
  const context = yield* Effect.context()
  const closed = new Awaited<ConnectionClosed>()
  const demand = new Demand()
  // The same moment, for those who need what the agent has yet to say.
  const lastWords = new Awaited<void>(demand)
  if (transport.impatient) demand.enter()
  const agentTime = new Stopwatch(yield* Clock.Clock)
  const queue = new EventQueue<Received>(
    {
      name: "connection",
      options: options.queue ?? {},
      demand,
      agentTime,
      similarity: similarEvents,
      onFailure: abort,
    },
    context,
  )
  const outbox = new Outbox(options.outbound ?? {}, demand, context, abort)
  yield* Effect.addFinalizer(() => queue.dispose(shutdown()))
  const fork = yield* FiberSet.makeRuntime<never, void, never>()

  const wire: Wire = { version: 1, codec: Protocol.codec(1), options, queue, outbox, demand, agentTime, fork }
  const calls = new Calls(wire)
  const inbound = new Inbound(wire)
  const reader = new Reader(wire, calls, inbound)

  /** No more is written, and the agent is asked to leave. What it still sends is received. */
  let leaving: Fiber.Fiber<void> | undefined
  function leave(reason: ConnectionClosed): Fiber.Fiber<void> {
    if (leaving) return leaving
    // The agent cannot exit while it is blocked in a write.
    demand.enter()
    inbound.cancelAll()
    outbox.end(reason)
    return (leaving ??= fork(
      Effect.andThen(
        Effect.yieldNow,
        Effect.suspend(() => transport.stop ?? waitAtMost(Fiber.await(writing), grace)),
      ),
    ))
  }

  function abort(error: ConnectionClosed): void {
    if (closed.done) return
    queue.end(error)
    outbox.end(error)
    leave(error)
    inbound.cancelAll()
    calls.failAll(error)
    closed.complete(Effect.succeed(error))
    lastWords.complete(Effect.void)
  }

  const receive = (line: string) => {
    if (queue.error) return undefined
    reader.receive(line)
    if (reader.hopeless) abort(notAnAgent(reader.openingJunk))
    return queue.relieve()
  }
  const ended = (end: ConnectionClosed) => {
    const { openingJunk } = reader
    const left = end.reason === "Exited" || end.reason === "Ended"
    abort(outbox.error ?? (left && openingJunk !== undefined ? notAnAgent(openingJunk, end) : end))
  }
  const reading = transport.incoming({ maxFrameBytes: bound(options.maxFrameBytes, 64 << 20) }).pipe(
    Stream.runForEachArray((lines) => feed(lines, receive)),
    Effect.catchDefect((defect) => Effect.fail(failed(defect))),
    Effect.match({
      onSuccess: () => ended(new ConnectionClosed({ reason: "Ended", message: "The agent closed the connection" })),
      onFailure: ended,
    }),
  )
  const readRest = waitAtMost(lastWords.await, grace)

  const writing: Fiber.Fiber<void> = fork(
    transport.send(outbox.frames).pipe(
      Effect.catchDefect((defect) => Effect.fail(failed(defect))),
      // A broken pipe usually means that the agent is gone. The reader has its last words and its exit status.
      Effect.catch((error) => Effect.map(readRest, () => abort(outbox.error ?? error))),
    ),
  )
  fork(reading)

  const closeAfter = (wait: Effect.Effect<void>) =>
    Effect.suspend(() => Fiber.await(leave(shutdown()))).pipe(
      Effect.andThen(wait),
      Effect.map(() => abort(outbox.error ?? shutdown())),
    )
  // A process that has been stopped has said all it will. Other peers are not waited for unless the caller asks.
  yield* Effect.addFinalizer(() => closeAfter(transport.stop ? readRest : Effect.void))
  return { wire, calls, inbound, closed: closed.await, close: closeAfter(readRest) }
})
