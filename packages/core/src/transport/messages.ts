import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import { constVoid } from "effect/Function"
import type * as Pull from "effect/Pull"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { type ConnectionClosed, failed } from "./errors.ts"
import { frameTooLarge } from "./lines.ts"
import { waitAtMost } from "./realTime.ts"
import type { Transport } from "./contract.ts"

/** A pair of web streams of JSON-RPC messages: what the official SDK calls a `Stream`. */
export interface MessageStream<Message> {
  readonly readable: ReadableStream<Message>
  readonly writable: WritableStream<Message>
}

/** Told when our reader waits for a message and when it has one, so that a source can be paused in between. */
export type OnWanted = (wanted: boolean) => void

export const overMessages = Effect.fnUntraced(function* <Message>(
  stream: MessageStream<Message>,
  onWanted?: OnWanted,
  /** Gives what the transport itself has to write on receiving a message. */
  react?: (message: Message) => Message | undefined,
): Effect.fn.Return<Transport, never, Scope.Scope> {
  const reader = stream.readable.getReader()
  const writer = stream.writable.getWriter()
  yield* Effect.addFinalizer(() => {
    onWanted?.(true)
    return waitAtMost(
      Effect.promise(() => Promise.allSettled([writer.abort(), reader.cancel()])),
      "1 second",
    )
  })
  const next = async () => {
    onWanted?.(true)
    const { done, value } = await reader.read()
    onWanted?.(false)
    if (done) return undefined
    const reaction = react?.(value)
    // A failure shows on the reading side too.
    if (reaction !== undefined) writer.write(reaction).catch(constVoid)
    return JSON.stringify(value)
  }
  const attempt = <A>(run: () => Promise<A>) => Effect.tryPromise({ try: run, catch: failed })
  return {
    incoming: ({ maxFrameBytes }) =>
      Stream.fromEffectRepeat(
        Effect.flatMap(attempt(next), (frame): Pull.Pull<string, ConnectionClosed> =>
          frame === undefined
            ? Cause.done()
            : frame.length > maxFrameBytes
              ? Effect.fail(frameTooLarge(maxFrameBytes))
              : Effect.succeed(frame),
        ),
      ),
    send: (frames) =>
      Stream.runForEach(frames, (frame) => attempt(() => writer.write(JSON.parse(frame)))).pipe(
        Effect.andThen(attempt(() => writer.close())),
      ),
  }
})

/** Any stream of the official SDK. The Scope closes it. */
export const fromMessages = <Message>(stream: MessageStream<Message>): Effect.Effect<Transport, never, Scope.Scope> =>
  overMessages(stream)

/** An agent of the official SDK in this process: `Transport.inProcess((stream) => app.connect(stream))`. */
export const inProcess = <Message>(
  connect: (stream: MessageStream<Message>) => unknown,
): Effect.Effect<Transport, never, Scope.Scope> =>
  Effect.suspend(() => {
    const toAgent = new TransformStream<Message, Message>()
    const toClient = new TransformStream<Message, Message>()
    connect({ readable: toAgent.readable, writable: toClient.writable })
    return overMessages({ readable: toClient.readable, writable: toAgent.writable })
  })
