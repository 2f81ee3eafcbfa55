import * as Clock from "effect/Clock"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"

/** Waits by the wall clock even under a `TestClock`: a process or a socket does not live in test time. */
export const sleepReal = (duration: Duration.Input): Effect.Effect<void> =>
  Effect.suspend(() => Effect.provideService(Effect.sleep(duration), Clock.Clock, Clock.Clock.defaultValue()))

/** Gives up after `limit`, with `undefined`. */
export const withinRealTime = <A, E, R>(effect: Effect.Effect<A, E, R>, limit: Duration.Input) =>
  Effect.raceFirst(effect, Effect.as(sleepReal(limit), undefined))

/** Waits for the effect to end in any way, but no longer than `duration`. */
export const waitAtMost = <A, E>(effect: Effect.Effect<A, E>, duration: Duration.Input): Effect.Effect<void> =>
  withinRealTime(Effect.ignore(effect), duration)
