import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Failure } from "./Failure.ts"
import { Stdio } from "./Stdio.ts"

/** The reasons from outside to end early: signals, the deadline, and a reader that has left. The first one counts. */
export class Stopper {
  reason: Failure | undefined
  /** What the command is waiting for, for the deadline's message. */
  phase = "start-up"
  /** May take a SIGINT for itself, by returning true. */
  interceptInterrupt: () => boolean = () => false
  private readonly requested = Deferred.makeUnsafe<never, Failure>()
  private readonly repeated = Deferred.makeUnsafe<void>()
  private readonly parts: Array<Stopper> = []

  /** One part of a command stops with the whole, and also alone. */
  part(): Stopper {
    const part = new Stopper()
    this.parts.push(part)
    if (this.reason) part.request(this.reason)
    return part
  }

  request(reason: Failure): void {
    Deferred.doneUnsafe(this.requested, Effect.fail((this.reason ??= reason)))
    for (const part of this.parts) part.request(reason)
  }

  /** The user will not wait for the agent to confirm a cancel. */
  insist(): void {
    Deferred.doneUnsafe(this.repeated, Effect.void)
    for (const part of this.parts) part.insist()
  }

  readonly insisted: Effect.Effect<void> = Deferred.await(this.repeated)

  /** Starts the deadline. */
  after(limit: Duration.Duration | undefined): Effect.Effect<void> {
    if (limit === undefined) return Effect.void
    const expire = () => {
      const message = `Timed out after ${Duration.format(limit)}, during ${this.phase}`
      this.request(new Failure({ kind: "timeout", message }))
    }
    return Effect.asVoid(Effect.forkDetach(Effect.map(Effect.sleep(limit), expire)))
  }

  /** Interrupts the work, and fails with the reason, once there is one. */
  guard<A, E, R>(work: Effect.Effect<A, E, R>): Effect.Effect<A, E | Failure, R> {
    return Effect.raceFirst(Deferred.await(this.requested), work)
  }

  /** Waits for output, but only a little longer once there is a reason to stop. False if it gave up. */
  briefly(wait: Effect.Effect<unknown>): Effect.Effect<boolean> {
    const patience = Effect.andThen(Effect.ignore(Deferred.await(this.requested)), Effect.sleep("1 second"))
    return Effect.raceFirst(Effect.as(wait, true), Effect.as(patience, false))
  }
}

const signals = [
  ["SIGINT", "interrupted", "Interrupted"],
  ["SIGTERM", "terminated", "Terminated"],
  ["SIGQUIT", "quit", "Quit"],
  ["SIGHUP", "hangup", "The terminal has gone"],
] as const

export class Stop extends Context.Service<Stop, Stopper>()("acpe/Stop") {
  /** Takes the process's signals. */
  static readonly layer = Layer.effect(
    Stop,
    Effect.gen(function* () {
      const { stdout } = yield* Stdio
      const stop = new Stopper()
      stdout.onFailure = (failure) => stop.request(failure)
      for (const [signal, kind, message] of signals) {
        const handle = () => {
          if (signal === "SIGINT" && stop.interceptInterrupt()) return
          if (stop.reason) stop.insist()
          stop.request(new Failure({ kind, message }))
        }
        process.on(signal, handle)
        yield* Effect.addFinalizer(() => Effect.sync(() => process.off(signal, handle)))
      }
      return stop
    }),
  )
}
