import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import { type Gate, serverName } from "../../host/tools/model.ts"
import type { Session } from "../../permission/supervisedSession.ts"
import type { Timers } from "./timers.ts"

interface Keeper {
  readonly supervised: Session
  readonly timers: Timers
  /** Whether work that is being cancelled may be what calls. */
  readonly isStopping: () => boolean
}

/** The call whose handler is running here. */
const CurrentCall = Context.Reference<object>("@acp-effect/core/CurrentToolCall", { defaultValue: () => ({}) })

const stopped = "The turn was cancelled"

/** Every call to the application's tools passes here, where its name and arguments are true. */
export class ToolGate {
  private keeper: Keeper | undefined
  private readonly running = new Set<object>()
  private stop = Deferred.makeUnsafe<never, string>()

  /** The server is up before there is a session, and until then lets nothing through. */
  open(keeper: Keeper): void {
    this.keeper = keeper
  }

  /** Interrupts the calls that are under way. */
  interrupt(): void {
    const { stop } = this
    this.stop = Deferred.makeUnsafe()
    Deferred.doneUnsafe(stop, Effect.fail(stopped))
  }

  waitsFor(fiber: Fiber.Fiber<unknown, unknown>): boolean {
    return this.running.has(fiber.getRef(CurrentCall))
  }

  readonly pass: Gate = ({ name, ...about }, handler) =>
    Effect.suspend(() => {
      const { keeper, stop } = this
      if (keeper === undefined || keeper.isStopping()) return Effect.fail(keeper ? stopped : "The session is not open")
      const call = Effect.gen({ self: this }, function* () {
        const asking = Effect.succeed({ _tag: "Tool", tool: `${serverName}/${name}`, ...about } as const)
        const { verdict } = yield* keeper.supervised.authorize(asking)
        if (verdict !== "allow") return yield* Effect.fail(`Permission to call ${name} was refused`)
        this.running.add(about)
        return yield* Effect.ensuring(
          Effect.provideService(handler, CurrentCall, about),
          Effect.sync(() => this.running.delete(about)),
        )
      })
      return keeper.timers.holding(Effect.raceFirst(Deferred.await(stop), call))
    })
}
