import * as Effect from "effect/Effect"
import * as Ref from "effect/Ref"
import type { Failure } from "../Failure.ts"
import { Stop } from "../Stop.ts"
import { View } from "../views/View.ts"

const maxBackoffSeconds = 60
const maxAskedSeconds = 300

const askedFor = ({ message }: Failure) =>
  Number(/(?:retry[- _]?(?:after|delay|in)|try again in)\W{0,4}(\d+(?:\.\d+)?)(?![\d.]|\s*m)/i.exec(message)?.[1] ?? 0)

/** The tries that a run has left, for starting and for prompting together. */
export const makeRetries = Effect.fnUntraced(function* (allowed: number) {
  const [view, stop] = [yield* View, yield* Stop]
  const used = yield* Ref.make(0)

  /** Waits, if the failure is worth another try and one is left. */
  const backOff = Effect.fnUntraced(function* (failure: Failure) {
    if (!failure.passing || (yield* Ref.get(used)) >= allowed) return false
    const count = yield* Ref.updateAndGet(used, (it) => it + 1)
    // Jobs that failed together must not come back together.
    const backoff = Math.min(2 ** count, maxBackoffSeconds) * (0.5 + Math.random() / 2)
    const seconds = Math.max(backoff, Math.min(askedFor(failure), maxAskedSeconds))
    view.warn(`${failure.message}. Trying again in ${seconds.toFixed(1)} s (${count} of ${allowed})`)
    const { phase } = stop
    stop.phase = "the wait before another try"
    yield* Effect.sleep(seconds * 1000)
    stop.phase = phase
    return true
  })

  return { backOff, around: <A, R>(work: Effect.Effect<A, Failure, R>) => Effect.retry(work, { while: backOff }) }
})
