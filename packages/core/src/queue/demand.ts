import * as Effect from "effect/Effect"

/** Counts who is starving: waiting for traffic that is not yet read. A producer may pause only while nobody is. */
export class Demand {
  private count = 0
  /** The one producer that is paused, if any. */
  onStarving: (() => void) | undefined

  get starving(): boolean {
    return this.count > 0
  }

  enter(): void {
    this.count++
    this.onStarving?.()
  }

  leave(): void {
    this.count--
  }

  /** The caller starves for as long as the effect runs. */
  during<A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> {
    return Effect.uninterruptibleMask((restore) => {
      this.enter()
      return Effect.onExitPrimitive(restore(effect), () => void this.leave())
    })
  }
}
