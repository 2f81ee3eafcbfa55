import * as Context from "effect/Context"
import type * as Fiber from "effect/Fiber"

/** The consumers that a fiber runs inside of. Fibers that it forks inherit the list. */
const Enclosing = Context.Reference<ReadonlyArray<Consumer>>("@acp-effect/core/Enclosing", { defaultValue: () => [] })

/** One run of a queue's stream. Knows its fiber, so that waiting for it from within can be told from waiting outside. */
export class Consumer {
  /** Grows with each pull. */
  pulls = 0
  active = true
  /** Whether it has an event in hand, as opposed to waiting for one. */
  applying = false
  private fiber: Fiber.Fiber<unknown, unknown> | undefined

  pulledBy(fiber: Fiber.Fiber<unknown, unknown>): void {
    this.pulls++
    this.applying = false
    if (fiber === this.fiber) return
    this.fiber = fiber
    const others = fiber.getRef(Enclosing).filter((other) => other.active && other !== this)
    fiber.setContext(Context.add(fiber.context, Enclosing, [...others, this]))
  }

  relationOf(fiber: Fiber.Fiber<unknown, unknown>): "self" | "forked" | "outside" {
    return fiber === this.fiber ? "self" : fiber.getRef(Enclosing).includes(this) ? "forked" : "outside"
  }
}
