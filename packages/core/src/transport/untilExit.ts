import type * as Arr from "effect/Array"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type * as Pull from "effect/Pull"
import * as Stream from "effect/Stream"
import { sleepReal } from "./realTime.ts"

/**
 * A process's output, ended by its exit even if a grandchild keeps the pipe open. What the process wrote must survive
 * that, so only time spent waiting for more counts, in ticks between which a busy event loop still gets to read.
 */
export const untilExit = <E>(output: Stream.Stream<Uint8Array, E>, exited: Effect.Effect<unknown>) =>
  Stream.transformPull(
    output,
    Effect.fnUntraced(function* (read, scope) {
      type Read = Pull.Pull<Arr.NonEmptyReadonlyArray<Uint8Array>, E>
      const wanted = Latch.makeUnsafe()
      let waiting: ((result: Read) => void) | undefined
      let end: Read | undefined
      let ticksLeft = 20
      // After the exit, more than a pipe holds can only be a grandchild's.
      let bytesLeft = Infinity

      const deliver = (result: Read) => {
        const resume = waiting
        waiting = undefined
        wanted.closeUnsafe()
        resume?.(result)
      }
      const finish = (result: Read) => Effect.sync(() => deliver((end ??= result)))

      // One fiber does all the reading, since racing each read against the exit would slow every round trip.
      const pump = Effect.map(Effect.andThen(wanted.await, read), (chunks) => {
        for (const chunk of chunks) bytesLeft -= chunk.length
        deliver(Effect.succeed(chunks))
      })
      const watch = Effect.gen(function* () {
        yield* exited
        bytesLeft = 4 << 20
        while (ticksLeft > 0 && bytesLeft > 0) {
          yield* sleepReal(15)
          if (waiting) ticksLeft--
        }
        yield* finish(Cause.done())
      })
      yield* Effect.forkIn(
        Effect.catchCause(Effect.forever(pump, { disableYield: true }), (cause) => finish(Effect.failCause(cause))),
        scope,
      )
      yield* Effect.forkIn(watch, scope)

      const pull: Read = Effect.callback((resume) => {
        if (end) return resume(end)
        waiting = resume
        wanted.openUnsafe()
      })
      return yield* Effect.succeed(pull)
    }),
  )
