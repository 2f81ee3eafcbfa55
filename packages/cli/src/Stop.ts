import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { Failure } from "./Failure.ts"
import { stdout } from "./stdio.ts"

/** The reasons from outside to end early: signals, the deadline, and a reader that has left. The first one counts. */
export class Stop {
  reason: Failure | undefined
  /** What the command is waiting for, for the deadline's message. */
  phase = "start-up"
  /** May take a SIGINT for itself, by returning true. */
  interceptInterrupt: () => boolean = () => false
  private readonly requested = Deferred.makeUnsafe<never, Failure>()
  private readonly repeated = Deferred.makeUnsafe<void>()
  private readonly parts: Array<Stop> = []

  /** One part of a command stops with the whole, and also alone. */
  constructor(whole?: Stop) {
    if (whole) {
      whole.parts.push(this)
      if (whole.reason) this.request(whole.reason)
      return
    }
    const signalled = (kind: Failure["kind"], message: string) => {
      if (this.reason) this.insist()
      this.request(new Failure({ kind, message }))
    }
    process.on("SIGINT", () => this.interceptInterrupt() || signalled("interrupted", "Interrupted"))
    process.on("SIGTERM", () => signalled("terminated", "Terminated"))
    process.on("SIGQUIT", () => signalled("quit", "Quit"))
    process.on("SIGHUP", () => signalled("hangup", "The terminal has gone"))
    stdout.onFailure = (failure) => this.request(failure)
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
