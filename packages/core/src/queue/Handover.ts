import type * as Arr from "effect/Array"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type * as Pull from "effect/Pull"
import * as Queue from "effect/Queue"
import type { Demand } from "./Demand.ts"
import { Consumer, Waiter } from "./waiting.ts"

/** The queue's side of a hand-over. */
export interface Source<A, B> {
  readonly demand: Demand
  /** Whether the consumer's wait for an event may hold up the consumer of another queue, unknown to the demand. */
  readonly aside: boolean
  /** The consumer is back. Says whether the next item is ready or yet to come, or gives what brings it into memory. */
  readonly request: () => "ready" | "empty" | Effect.Effect<void>
  /** The item has reached the consumer. Gives what it is to see. */
  readonly receive: (item: A) => B
}

/**
 * The Effect Queue between a backlog and one consumer. It has no capacity, so an item enters it only as the consumer
 * takes it, and one that leaves takes nothing along.
 *
 * The consumer waits on it for every item, even one that is ready. A fiber that has just been resumed runs on into its
 * handler, whereas one that kept running could be made to yield on the way, and lose the item to an interruption.
 */
export class Handover<A, B> {
  readonly consumer: Consumer
  readonly pull: Pull.Pull<Arr.NonEmptyReadonlyArray<B>>
  /** Whether the consumer has asked for an item that it has yet to get. */
  wanted = false
  private starving = false
  private ended = false
  private readonly waiter: Waiter | undefined
  private readonly queue: Queue.Queue<A, Cause.Done>
  private readonly demand: Demand

  static make<A, B>(source: Source<A, B>): Effect.Effect<Handover<A, B>> {
    return Effect.map(Queue.bounded<A, Cause.Done>(0), (queue) => new Handover(queue, source))
  }

  private constructor(queue: Queue.Queue<A, Cause.Done>, source: Source<A, B>) {
    this.queue = queue
    this.demand = source.demand
    this.consumer = new Consumer(source.demand)
    this.waiter = source.aside ? new Waiter() : undefined
    const take = Effect.map(Queue.take(queue), (item): Arr.NonEmptyReadonlyArray<B> => {
      this.consumer.take()
      return [source.receive(item)]
    })
    const next: typeof this.pull = Effect.withFiber((fiber): typeof this.pull => {
      if (this.ended) return Cause.done()
      this.consumer.fiber = fiber
      const state = source.request()
      if (typeof state !== "string") return Effect.andThen(state, next)
      this.wanted = true
      if (state === "empty") {
        this.consumer.rest()
        this.starving = true
        this.demand.enter()
        this.waiter?.enter(fiber)
      }
      return take
    })
    this.pull = Effect.onExitPrimitive(next, () => void this.stopWanting(), true)
  }

  /** Runs the consumer with the item, until it next waits. False if it is not waiting for one. */
  offer(item: A): boolean {
    return Queue.offerUnsafe(this.queue, item)
  }

  /** Later pulls find the stream ended. */
  end(): void {
    this.ended = true
    this.stopWanting()
    this.consumer.rest()
    Queue.endUnsafe(this.queue)
  }

  private stopWanting(): void {
    this.wanted = false
    if (!this.starving) return
    this.starving = false
    this.demand.leave()
    this.waiter?.leave()
  }
}
