/**
 * Some waits, such as for a question or for the closure, are no reason to read on unless a consumer is held up by one.
 * Fibers do not show who waits for whom, so this tells it from when the wait began, and errs towards reading on.
 *
 * The state is the module's, because what is waited for may be shared among clients.
 */
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Stream from "effect/Stream"
import type { Demand } from "./demand.ts"

type AnyFiber = Fiber.Fiber<unknown, unknown>

/** Counts the events that consumers have taken. It only says what came first. */
let moment = 0
let latestBeginning = 0
const blocked = new Set<Waiter>()
const busy = new Set<Consumer>()

/** One wait, or all those of one run of a stream. */
export class Waiter {
  fiber: AnyFiber | undefined
  began = 0

  enter(fiber: AnyFiber): void {
    // A pull that is given a fiber of its own, as under a timeout, is a new wait.
    if (fiber !== this.fiber) this.began = latestBeginning = moment
    this.fiber = fiber
    blocked.add(this)
    for (const consumer of busy) consumer.consider(this)
  }

  leave(): void {
    if (blocked.delete(this)) for (const consumer of busy) consumer.release(this)
  }

  during<A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> {
    return Effect.onExitPrimitive(
      Effect.withFiber((fiber) => (this.enter(fiber), effect)),
      () => void this.leave(),
    )
  }
}

/** What a queue's consumer may be held up by. It starves on the queue's demand for each such wait. */
export class Consumer {
  /** The fiber that pulled last. */
  fiber: AnyFiber | undefined
  /** The moment of its first event. */
  private first = Infinity
  /** Waits that began from this moment on may be its own. */
  private since = Infinity
  private readonly waits = new Set<Waiter>()
  private readonly demand: Demand
  constructor(demand: Demand) {
    this.demand = demand
  }

  /** A fiber that a full queue has paused is one of ours, and is held up by that alone. */
  static excuse(fiber: AnyFiber): void {
    for (const consumer of busy) if (consumer.fiber === fiber) consumer.rest()
  }

  /** It has a new event in hand, so nothing that began earlier was holding it up. */
  take(): void {
    if (this.since === Infinity) busy.add(this)
    this.since = ++moment
    if (this.first === Infinity) this.first = moment
    this.releaseAll()
  }

  /** It has no event in hand, and none is ready. */
  rest(): void {
    busy.delete(this)
    this.since = Infinity
    this.releaseAll()
  }

  consider(waiter: Waiter): void {
    if (this.waits.has(waiter) || (waiter.began < this.since && waiter.fiber !== this.fiber)) return
    this.waits.add(waiter)
    this.demand.enter()
  }

  release(waiter: Waiter): void {
    if (this.waits.delete(waiter)) this.demand.leave()
  }

  /**
   * A wait can hold the consumer up some events after it began: behind `Stream.merge` or `Stream.buffer`, or when a
   * fork is joined later. It looks like any watcher, so it counts only once the consumer has stood still for a while.
   */
  unlessStuck(pause: Effect.Effect<void>): Effect.Effect<void> {
    return latestBeginning < this.first ? pause : Effect.raceFirst(pause, Effect.forever(this.checkProgress))
  }

  private readonly checkProgress = Effect.suspend(() => {
    const { since } = this
    return Effect.map(Effect.sleep("1 second"), () => {
      if (this.since !== since || !busy.has(this)) return
      this.since = this.first
      for (const waiter of blocked) this.consider(waiter)
    })
  })

  private releaseAll(): void {
    if (this.waits.size > 0) for (const waiter of this.waits) this.release(waiter)
  }
}

/** Waiting in the effect starves on the demand. With none, it starves only the consumers that it may be holding up. */
export const waiting = <A, E, R>(effect: Effect.Effect<A, E, R>, demand?: Demand): Effect.Effect<A, E, R> =>
  (demand ?? new Waiter()).during(effect)

/** As `waiting`, for the pulls of each run of the stream. */
export const watching = <A, E, R>(stream: Stream.Stream<A, E, R>, demand?: Demand): Stream.Stream<A, E, R> =>
  Stream.transformPull(stream, (pull) => Effect.sync(() => waiting(pull, demand)))
