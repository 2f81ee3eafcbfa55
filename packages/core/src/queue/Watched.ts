import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type * as Pull from "effect/Pull"
import * as Stream from "effect/Stream"
import type { Demand } from "./Demand.ts"

/** A value that others can follow. Unlike a `SubscriptionRef` it queues nothing for a slow reader. */
export class Watched<A> {
  value: A
  private version = 0
  private ended = false
  private readonly waiting = new Set<() => void>()
  private readonly demand: Demand
  constructor(value: A, demand: Demand) {
    this.value = value
    this.demand = demand
  }

  set(value: A): void {
    if (value === this.value) return
    this.value = value
    this.version++
    if (this.waiting.size > 0) this.wake()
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
        this.waiting.add(wake)
        return Effect.sync(() => void this.waiting.delete(wake))
      }),
    )
    const next: Pull.Pull<A> = Effect.suspend(() => {
      if (seen === this.version) return this.ended ? Cause.done() : Effect.andThen(this.demand.during(changed), next)
      seen = this.version
      return Effect.succeed(this.value)
    })
    return Stream.fromEffectRepeat(next)
  })

  private wake(): void {
    for (const wake of this.waiting) wake()
    this.waiting.clear()
  }
}
