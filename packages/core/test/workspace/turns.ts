import { Client, History, Stage, Supervisor } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, type Scope } from "effect"
import type { Place } from "./place.ts"

/** Runs as the user of a place, on the real disk and in real time. */
export const inPlace = <A, E>(place: Place, effect: Effect.Effect<A, E, NodeServices.NodeServices | Scope.Scope>) =>
  Effect.runPromise(Effect.provide(place.asUser(Effect.scoped(effect)), NodeServices.layer))

/** A witnessed turn in which the agent does something to the disk, under a command that is allowed. */
export const turn = (place: Place, work: string | (() => void)) => {
  const during = Effect.sync(typeof work === "string" ? () => void place.sh(work) : work)
  return Effect.gen(function* () {
    const session = yield* (yield* Client.make({ witness: true })).newSession({ cwd: place.cwd })
    yield* session.ask("Go")
    return session.id
  }).pipe(
    Effect.scoped,
    Effect.provide([Supervisor.layer({ mode: "allow-all" }), SimAgent.layer(Sim.run("./work", { during }))]),
  )
}

export const historyOf = (place: Place) => History.make({ cwd: place.cwd })

export const lastTurns = (place: Place, selection?: History.Selection) =>
  Effect.flatMap(historyOf(place), (history) => history.turns(selection))

export const lastUndo = (place: Place) => Effect.flatMap(historyOf(place), (history) => history.lastUndo())

/** A stage at a path of its own, where a test can write as an agent would. */
export const openCopy = (place: Place, name = "test") => Stage.make({ cwd: place.cwd, name, sandbox: "off" })
