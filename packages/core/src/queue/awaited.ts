import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type { Demand } from "./demand.ts"
import { waiting } from "./waiting.ts"

/** A result that comes once, and that application code can wait for without a deadlock. See `waiting` for the demand. */
export class Awaited<A, E = never> {
  readonly await: Effect.Effect<A, E>
  private readonly deferred = Deferred.makeUnsafe<A, E>()
  constructor(demand?: Demand) {
    const result = Deferred.await(this.deferred)
    this.await = Effect.suspend(() => (this.done ? result : waiting(result, demand)))
  }

  get done(): boolean {
    return Deferred.isDoneUnsafe(this.deferred)
  }

  /** False if it was complete already. Those who wait go on before this returns. */
  complete(result: Effect.Effect<A, E>): boolean {
    return Deferred.doneUnsafe(this.deferred, result)
  }
}
