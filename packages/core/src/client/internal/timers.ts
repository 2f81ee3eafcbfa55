import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as FiberMap from "effect/FiberMap"
import type * as Scope from "effect/Scope"
import { Stopwatch } from "../../queue/stopwatch.ts"
import type { Timer } from "../../session/turn/model.ts"
import type { Environment } from "./environment.ts"

// How long an agent has to confirm a cancel, or to say more when it has left the outcome open.
const graceMillis = 5000
// How long a prompt waits behind a cancelled one that has no answer.
const stuckMillis = 30_000

interface Due {
  readonly id: number
  readonly timer: Timer
}

/** The clocks of one session's turns. */
export interface Timers {
  /** Starts the timers that are new in the list, and stops those that have left it. */
  readonly run: (wanted: ReadonlyArray<Due>) => void
  /** The agent has shown life. */
  readonly touch: () => void
  /** The agent's time stands still while the effect runs, as the agent is waiting for us. */
  readonly holding: <A, E>(effect: Effect.Effect<A, E>) => Effect.Effect<A, E>
}

export const makeTimers = Effect.fnUntraced(function* (
  environment: Environment,
  expired: (due: Due) => void,
): Effect.fn.Return<Timers, never, Scope.Scope> {
  const running = yield* FiberMap.make<string>()
  const start = yield* FiberMap.runtime(running)()
  const agentTime = new Stopwatch(environment.agentTime)
  const deadline = environment.options.deadlines?.idle
  const idleMillis = deadline === undefined ? undefined : Duration.toMillis(deadline)
  let lastActivity = 0

  const wait = (timer: Timer) => {
    const since = agentTime.now()
    switch (timer) {
      case "silence":
        return agentTime.until(() => Math.max(since, lastActivity) + (idleMillis ?? Infinity))
      case "doubt":
        return agentTime.until(() => since + graceMillis)
      // A cancel must end the turn even if the agent keeps a request of its own open, which holds the agent's time.
      case "grace":
        return Effect.sleep(graceMillis)
      case "stuck":
        return Effect.sleep(idleMillis ?? stuckMillis)
    }
  }
  const touch = () => {
    if (idleMillis !== undefined) lastActivity = agentTime.now()
  }

  return {
    touch,
    holding: (effect) =>
      Effect.suspend(() => {
        touch()
        return Effect.ensuring(effect, Effect.sync(agentTime.hold()))
      }),
    run: (wanted) => {
      if (running.state._tag === "Closed") return
      const limited = wanted.filter(({ timer }) => timer !== "silence" || idleMillis !== undefined)
      const byKey = new Map(limited.map((due) => [`${due.id} ${due.timer}`, due]))
      for (const [key] of running) if (!byKey.delete(key)) environment.fork(FiberMap.remove(running, key))
      for (const [key, due] of byKey)
        start(
          key,
          Effect.map(wait(due.timer), () => expired(due)),
        )
    },
  }
})
