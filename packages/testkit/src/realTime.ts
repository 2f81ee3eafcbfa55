import * as Clock from "effect/Clock"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"

/** Gives up by the wall clock, which a `TestClock` cannot stop. Yields `undefined` then. */
export const withinRealTime = <A, E, R>(effect: Effect.Effect<A, E, R>, limit: Duration.Input) =>
  Effect.raceFirst(
    effect,
    Effect.sleep(limit).pipe(Effect.provideService(Clock.Clock, Clock.Clock.defaultValue()), Effect.as(undefined)),
  )
