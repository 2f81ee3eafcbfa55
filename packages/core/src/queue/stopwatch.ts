import type * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"

/** Time that stands still while anybody holds it, so that the agent is never blamed for our waiting. */
export class Stopwatch {
  private holders = 0
  private heldSince = 0
  private heldTotal = 0
  private readonly source: () => number
  constructor(source: Clock.Clock | Stopwatch) {
    this.source =
      source instanceof Stopwatch ? () => source.now() : () => Number(source.monotonicTimeNanosUnsafe()) / 1e6
  }

  /** In milliseconds, from an arbitrary start. */
  now(): number {
    return (this.holders > 0 ? this.heldSince : this.source()) - this.heldTotal
  }

  /** Returns the release, which is harmless to call twice. */
  hold(): () => void {
    if (this.holders++ === 0) this.heldSince = this.source()
    let released = false
    return () => {
      if (released) return
      released = true
      if (--this.holders === 0) this.heldTotal += this.source() - this.heldSince
    }
  }

  /** Completes when `now` reaches the moment, which may move. */
  until(moment: () => number): Effect.Effect<void> {
    let previous: number | undefined
    const check: Effect.Effect<void> = Effect.suspend(() => {
      const now = this.now()
      const remaining = moment() - now
      if (remaining < 0.5) return Effect.void
      const standing = now === previous
      previous = now
      return Effect.andThen(Effect.sleep(standing ? Math.max(remaining, 100) : remaining), check)
    })
    return check
  }
}
