import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type * as Pull from "effect/Pull"
import * as Stream from "effect/Stream"
import type { Demand } from "./demand.ts"
import { watching } from "./waiting.ts"

/**
 * A value that others can follow. Unlike a `SubscriptionRef` it queues nothing for a slow reader. See `waiting` for the
 * demand.
 */
export class Watched<A> {
  value: A
  private version = 0
  private ended = false
  private readonly wakers = new Set<() => void>()
  private readonly demand: Demand | undefined
  constructor(value: A, demand?: Demand) {
    this.value = value
    this.demand = demand
  }

  set(value: A): void {
    if (value === this.value) return
    this.value = value
    this.version++
    if (this.wakers.size > 0) this.wake()
  }

  end(): void {
    this.ended = true
    this.wake()
  }

  readonly changes: Stream.Stream<A> = Stream.suspend(() => {
    let seen = -1
    const changed = Effect.withFiber((fiber) =>
      Effect.callback<void>((resume) => {
        if (seen !== this.version || this.ended) return resume(Effect.void)
        const wake = () => fiber.currentDispatcher.scheduleTask(() => resume(Effect.void), 0)
        this.wakers.add(wake)
        return Effect.sync(() => void this.wakers.delete(wake))
      }),
    )
    const next: Pull.Pull<A> = Effect.suspend(() => {
      if (seen === this.version) return this.ended ? Cause.done() : Effect.andThen(changed, next)
      seen = this.version
      return Effect.succeed(this.value)
    })
    return watching(Stream.fromEffectRepeat(next), this.demand)
  })

  private wake(): void {
    for (const wake of this.wakers) wake()
    this.wakers.clear()
  }
}
