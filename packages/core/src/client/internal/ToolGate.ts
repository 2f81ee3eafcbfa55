import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import { type Gate, serverName } from "../../host/tools/model.ts"
import type { Authority } from "../../permission/authority.ts"
import type { Session } from "../../permission/supervisedSession.ts"
import { under } from "./authorities.ts"
import type { Timers } from "./timers.ts"

interface Keeper {
  readonly supervised: Session
  readonly timers: Timers
  /** Whether work that is being cancelled may be what calls. */
  readonly isStopping: () => boolean
  /** The supervisors around the turns that are under way. */
  readonly authorities: () => ReadonlyArray<Authority>
}

interface Call {
  /** The gates of the sessions whose turns its handler waits for, once for each wait. */
  readonly awaits: Array<ToolGate>
}

/** The call whose handler is running here. */
const CurrentCall = Context.Reference<Call | undefined>("@acp-effect/core/CurrentToolCall", {
  defaultValue: () => undefined,
})

const stopped = "The turn was cancelled"

/** Every call to the application's tools passes here, where its name and arguments are true. */
export class ToolGate {
  private keeper: Keeper | undefined
  private readonly running = new Set<Call>()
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

  /**
   * Notes that the fiber waits for a turn of this session, and gives the way to say that it no longer does. `undefined` if
   * the session waits for the fiber, be it through the tools of other sessions.
   */
  await(fiber: Fiber.Fiber<unknown, unknown>): (() => void) | undefined {
    const call = fiber.getRef(CurrentCall)
    if (call === undefined) return () => {}
    const gates = new Set<ToolGate>([this])
    for (const { running } of gates) {
      if (running.has(call)) return undefined
      for (const { awaits } of running) for (const gate of awaits) gates.add(gate)
    }
    call.awaits.push(this)
    return () => void call.awaits.splice(call.awaits.indexOf(this), 1)
  }

  readonly pass: Gate = ({ name, ...about }, handler) =>
    Effect.suspend(() => {
      const { keeper, stop } = this
      if (keeper === undefined || keeper.isStopping()) return Effect.fail(keeper ? stopped : "The session is not open")
      const call = Effect.gen({ self: this }, function* () {
        const asking = Effect.succeed({ _tag: "Tool", tool: `${serverName}/${name}`, ...about } as const)
        const { verdict } = yield* keeper.supervised.authorize(asking)
        if (verdict !== "allow") return yield* Effect.fail(`Permission to call ${name} was refused`)
        const running: Call = { awaits: [] }
        this.running.add(running)
        return yield* Effect.ensuring(
          under(keeper.authorities())(Effect.provideService(handler, CurrentCall, running)),
          Effect.sync(() => this.running.delete(running)),
        )
      })
      return keeper.timers.holding(Effect.raceFirst(Deferred.await(stop), call))
    })
}
