import type * as Arr from "effect/Array"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type * as Pull from "effect/Pull"
import * as Queue from "effect/Queue"
import type { Demand } from "./demand.ts"
import { Consumer, Waiter } from "./waiting.ts"

/** The queue's side of a hand-over. */
export interface Source<A, B> {
  readonly demand: Demand
  /** Whether the consumer's wait for an event may hold up the consumer of another queue, unknown to the demand. */
  readonly aside: boolean
  /** The consumer is back, so it is done with what it had. */
  readonly acknowledge: () => void
  /** Says whether the next item is ready or yet to come, or gives what brings it into memory. */
  readonly request: () => "ready" | "empty" | Effect.Effect<void>
  /** Takes what the consumer is to see from the end of a batch. An empty batch stands for the closure. */
  readonly receive: (batch: Array<A>) => B
  /** Puts an item back at the front. */
  readonly restore: (item: A) => void
}

const maxBatch = 256
// Far more steps than it takes a fiber to get from a pull, through the operators of a stream, into a handler.
const stepsToHandler = 1024

/**
 * The Effect Queue between a backlog and one consumer. It has no capacity, so a batch enters it only as the consumer
 * takes it. What the consumer has not reached when it next waits goes back, so one that leaves takes nothing along.
 */
export class Handover<A, B> {
  readonly consumer: Consumer
  readonly pull: Pull.Pull<Arr.NonEmptyReadonlyArray<B>>
  /** Whether the consumer has asked for a batch that it has yet to get. */
  wanted = false
  /** How many items to offer next: about as many as the consumer gets through without waiting. */
  appetite = 1
  /** The rest of the batch, newest first. */
  private inHand: Array<A> = []
  private starving = false
  private ended = false
  private readonly waiter: Waiter | undefined
  private readonly queue: Queue.Queue<Array<A>, Cause.Done>
  private readonly source: Source<A, B>

  static make<A, B>(source: Source<A, B>): Effect.Effect<Handover<A, B>> {
    return Effect.map(Queue.bounded<Array<A>, Cause.Done>(0), (queue) => new Handover(queue, source))
  }

  private constructor(queue: Queue.Queue<Array<A>, Cause.Done>, source: Source<A, B>) {
    this.queue = queue
    this.source = source
    this.consumer = new Consumer(source.demand)
    this.waiter = source.aside ? new Waiter() : undefined
    const receive = (batch: Array<A>): Arr.NonEmptyReadonlyArray<B> => {
      this.consumer.take()
      return [source.receive((this.inHand = batch))]
    }
    const take = Effect.map(Queue.take(queue), receive)
    const next: typeof this.pull = Effect.withFiber((fiber): typeof this.pull => {
      const state = source.request()
      if (typeof state !== "string") return Effect.andThen(state, next)
      this.wanted = true
      if (state === "empty") {
        this.consumer.rest()
        this.starving = true
        source.demand.enter()
        this.waiter?.enter(fiber)
      }
      return take
    })
    const wait = Effect.onExitPrimitive(next, () => void this.stopWanting(), true)
    this.pull = Effect.withFiber((fiber): typeof this.pull => {
      if (this.ended) return Cause.done()
      this.consumer.fiber = fiber
      source.acknowledge()
      // A fiber that is made to yield on the way to its handler could be interrupted there, and lose the item. One
      // that has waited starts afresh.
      if (this.inHand.length > 0 && fiber.currentOpCount + stepsToHandler < fiber.cache.maxOpsBeforeYield)
        return Effect.succeed(receive(this.inHand))
      this.takeBack()
      return wait
    })
  }

  /** Runs the consumer with a batch, newest first, until it next waits. False if it is not waiting for one. */
  offer(batch: Array<A>): boolean {
    const { length } = batch
    this.appetite = Math.min(Math.max(this.appetite, 2 * length), maxBatch)
    const taken = Queue.offerUnsafe(this.queue, batch)
    if (!taken) this.inHand = batch
    this.takeBack()
    return taken
  }

  /** Returns to the backlog what the consumer has not reached. */
  takeBack(): void {
    if (this.inHand.length === 0) return
    this.appetite = Math.max(1, (this.appetite >> 1) - 1)
    for (const item of this.inHand.splice(0)) this.source.restore(item)
  }

  /** Later pulls find the stream ended. */
  end(): void {
    this.ended = true
    this.takeBack()
    this.stopWanting()
    this.consumer.rest()
    Queue.endUnsafe(this.queue)
  }

  private stopWanting(): void {
    this.wanted = false
    if (!this.starving) return
    this.starving = false
    this.source.demand.leave()
    this.waiter?.leave()
  }
}
