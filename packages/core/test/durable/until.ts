import * as Durable from "@acp-effect/core/Durable"
import { Effect, Schedule } from "effect"

/** Other processes write the list, so there is nothing to wait on but the list itself. */
export const until = (id: string, ...states: ReadonlyArray<Durable.State>) =>
  Durable.Runs.use((runs) => runs.get(id)).pipe(
    Effect.repeat({
      until: ({ state }) => [...states, "done", "failed", "cancelled"].includes(state),
      schedule: Schedule.spaced("25 millis"),
    }),
    Effect.filterOrElse(
      ({ state }) => states.includes(state),
      ({ state, error = "" }) => Effect.die(`The run is ${state}, not ${states.join(" or ")}. ${error}`),
    ),
  )
