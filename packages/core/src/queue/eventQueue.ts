import type * as Arr from "effect/Array"
import * as Channel from "effect/Channel"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as FileSystem from "effect/FileSystem"
import { constTrue, constVoid } from "effect/Function"
import type * as Pull from "effect/Pull"
import { Scheduler, type SchedulerDispatcher } from "effect/Scheduler"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { ConnectionClosed } from "../transport/errors.ts"
import { ConsumerConflict } from "./errors.ts"
import type { Stopwatch } from "./stopwatch.ts"
import { Backlog } from "./backlog.ts"
import type { Demand } from "./demand.ts"
import { type Applied, Entry, type Gap, type Similarity, type Tagged } from "./entryList.ts"
import { Handover } from "./handover.ts"
import { Meter, type QueueName } from "./metrics.ts"
import type { QueueOptions } from "./options.ts"
import { overflow } from "./spill.ts"
import { Consumer } from "./waiting.ts"

/** The last event: nothing follows it. */
export interface Closed {
  readonly _tag: "Closed"
  readonly error: ConnectionClosed
}

export interface Config<A> {
  readonly name: QueueName
  readonly options: QueueOptions
  readonly demand: Demand
  /** Stands still while the producer is paused. */
  readonly agentTime: Stopwatch
  readonly similarity?: Similarity<A>
  /**
   * What a queue does while it has no consumer. With a number it never pauses or fails: it keeps that many bytes beyond
   * its bounds, and drops the oldest events past that. With `all`, the default, its policy acts as for a slow consumer.
   */
  readonly keepUnread?: number | "all" | undefined
  /** A consumer has come or gone. */
  readonly onAttendance?: () => void
  /** The queue has ended itself, by overflow or because it cannot spill. */
  readonly onFailure?: (error: ConnectionClosed) => void
}

/** What a producer must run before it offers more, if anything. */
export type Wait = Effect.Effect<void> | undefined

type Subscription<A> = Effect.Effect<Pull.Pull<Arr.NonEmptyReadonlyArray<A>>, ConsumerConflict, Scope.Scope>

const streamOf = <A>(subscription: Subscription<A>): Stream.Stream<A, ConsumerConflict> =>
  Stream.fromChannel(Channel.fromTransform((_, scope) => Scope.provide(subscription, scope)))

const isUpdate = (event: Tagged) => event._tag === "Update"

/** After this many hand-overs, other fibers get a turn. */
const handoversPerTick = 1024

/**
 * One ordered queue with a backpressure policy, for one producer and one consumer at a time. Offering never blocks
 * and never fails; the producer then calls `relieve`, which is where the policy acts.
 */
export class EventQueue<A extends Tagged> {
  /** Set once the queue has ended. */
  error: ConnectionClosed | undefined

  private readonly config: Config<A>
  private readonly backlog: Backlog<A>
  private readonly meter: Meter
  private readonly dispatcher: SchedulerDispatcher
  private handover: Handover<Entry<A>, unknown> | undefined
  private wakeProducer: (() => void) | undefined
  private readonly unacknowledged: Array<Applied> = []
  private consumerExpected = true
  /** Whether the consumer has yet to catch up with what was kept for it. */
  private inherited = false
  private consumerMoved = true
  private scheduled = false
  private pumping = false
  private handoversLeft = handoversPerTick
  private disposed: ConnectionClosed | undefined

  constructor(config: Config<A>, context: Context.Context<never>) {
    this.config = config
    this.backlog = new Backlog(
      Context.getOrUndefined(context, FileSystem.FileSystem),
      config.options,
      config.similarity,
    )
    this.meter = new Meter(config.name, context)
    this.dispatcher = Context.get(context, Scheduler).makeDispatcher()
  }

  get attended(): boolean {
    return this.handover !== undefined
  }

  isConsumer(fiber: Fiber.Fiber<unknown, unknown>): boolean {
    return this.handover?.consumer.fiber === fiber
  }

  /** Until a consumer attaches, keeps nothing beyond the bounds, unless it is to keep `all`. */
  expectNoConsumer(): void {
    if (this.attended) return
    this.consumerExpected = false
    this.wakeProducer?.()
  }

  /** Adds an event that survives JSON. */
  offer(event: A, bytes: number): void {
    this.push(new Entry(event, bytes))
  }

  /** Adds an event that holds live objects. `applied` is called when the consumer is done with it. */
  offerLive(event: A, bytes: number, applied: Applied = constVoid): void {
    if (this.error) applied(this.error)
    else this.push(new Entry(event, bytes, applied))
  }

  /** `Closed` follows what has been offered so far. */
  end(error: ConnectionClosed): void {
    this.error ??= error
    this.changed()
    this.wakeProducer?.()
  }

  relieve(): Wait {
    if (!this.backlog.over) return undefined
    if (!this.consumerMoved) return this.enforce()
    // A consumer that merely has not had its turn is not slow.
    this.consumerMoved = false
    return Effect.flatMap(Effect.yieldNow, this.enforceAgain)
  }

  /** Ends the queue and frees the spill files, at once or when the consumer that is still reading them leaves. */
  dispose(reason: ConnectionClosed): Effect.Effect<void> {
    return Effect.suspend(() => {
      const error = (this.disposed = this.error ?? reason)
      this.end(error)
      this.handover?.takeBack()
      this.meter.level(0, 0)
      this.backlog.failWaiters(error)
      for (const applied of this.unacknowledged.splice(0)) applied(error)
      return this.attended ? Effect.void : this.backlog.abandonSpill(error)
    })
  }

  /** Becomes the consumer until the Scope closes. One event a pull, so that a consumer that stops early leaves the rest. */
  readonly subscribe: Subscription<A | Gap | Closed> = this.attach((batch) => this.deliver(batch.pop()))

  readonly events = streamOf(this.subscribe)

  /** All that waits in memory, a pull. */
  readonly batches = streamOf(
    this.attach((batch) => {
      const events: Arr.NonEmptyArray<A | Gap | Closed> = [this.deliver(batch.pop())]
      for (let rest = batch; rest.length > 0 || this.backlog.locateOldest() === "memory";) {
        if (rest.length === 0) rest = this.backlog.take(Infinity)
        events.push(this.deliver(rest.pop()))
      }
      return events
    }),
  )

  private push(entry: Entry<A>): void {
    if (this.error) return
    // The consumer's own handler may be what offers, and the bounds are for all that waits.
    this.handover?.takeBack()
    this.backlog.push(entry)
    this.changed()
  }

  /** The bytes to keep beyond the bounds, while that and not the policy applies. */
  private get keeping(): number | undefined {
    const { keepUnread } = this.config
    if (this.attended || typeof keepUnread !== "number") return undefined
    return this.consumerExpected ? keepUnread : 0
  }

  private enforce(): Wait {
    const { backlog, config, keeping } = this
    this.handover?.takeBack()
    backlog.promote()
    if (!backlog.over || this.error) return undefined
    if (keeping !== undefined) return this.retain(keeping)
    const policy = config.options.policy ?? "suspend"
    if (policy === "fail" && !this.inherited)
      return void this.fail(overflow(`${backlog.maxEvents} events or ${backlog.maxBytes} bytes`))
    if (policy === "coalesce" && config.similarity) backlog.coalesce(config.similarity.merge)
    if (policy === "sliding") this.meter.count("drops", backlog.slide(isUpdate))
    if (!backlog.over) return undefined
    if (policy !== "spill" && !config.demand.starving) return this.pause
    return backlog.segmentReady ? this.spill : undefined
  }

  private readonly enforceAgain = () => this.enforce() ?? Effect.void

  private retain(bytes: number): Wait {
    const { backlog } = this
    if (backlog.exceeds(bytes)) return this.dropOldest(() => backlog.exceeds(bytes))
    if (bytes > 0) return backlog.segmentReady ? this.spill : undefined
    if (!backlog.spilling) this.meter.count("drops", backlog.slide(constTrue))
    return undefined
  }

  private dropOldest(needed: () => boolean): Effect.Effect<void> {
    return this.backlog
      .dropOldest(() => !this.attended && needed())
      .pipe(
        Effect.flatMap((count) => {
          this.meter.count("drops", count)
          return this.enforceAgain()
        }),
      )
  }

  private fail(error: ConnectionClosed): void {
    this.end(error)
    this.config.onFailure?.(error)
  }

  private readonly pause: Effect.Effect<void> = Effect.withFiber((fiber) => {
    Consumer.excuse(fiber)
    return Effect.flatMap(this.handover?.consumer.unlessStuck(this.room) ?? this.room, this.enforceAgain)
  })

  private readonly room = Effect.callback<void>((resume) => {
    const { agentTime, demand } = this.config
    // Somebody may have begun to starve, or made room, since the decision to pause.
    if (demand.starving || !this.backlog.over || this.error || this.keeping !== undefined) return resume(Effect.void)
    const release = agentTime.hold()
    const stop = () => {
      this.wakeProducer = demand.onStarving = undefined
      release()
    }
    this.wakeProducer = demand.onStarving = () => {
      stop()
      this.dispatcher.scheduleTask(() => resume(Effect.void), 0)
    }
    this.meter.count("pauses", 1)
    return Effect.sync(stop)
  })

  private readonly spill: Effect.Effect<void> = Effect.suspend(() => {
    const mayDrop = this.keeping !== undefined
    return Effect.matchEffect(this.backlog.spillExcess, {
      onSuccess: (count) => Effect.sync(() => (this.meter.count("spills", count), this.changed())),
      onFailure: (error) => (mayDrop ? this.dropOldest(constTrue) : Effect.sync(() => this.fail(error))),
    })
  })

  /** Serves the consumer and reports metrics once a tick, not once an event, and never on the producer's stack. */
  private changed(): void {
    if (this.scheduled) return
    this.scheduled = true
    if (this.handover?.wanted) this.consumerMoved = true
    this.dispatcher.scheduleTask(this.settle, 0)
  }

  private readonly settle = () => {
    this.handoversLeft = handoversPerTick
    this.pump()
    this.scheduled = false
    if (!this.disposed) this.meter.level(this.backlog.count, this.backlog.bytes)
    if (this.handover?.wanted && this.ready) this.changed()
  }

  /** Whether the next entry, or else the closure, can be handed over now. */
  private get ready(): boolean {
    const oldest = this.backlog.locateOldest()
    return oldest === "memory" || (oldest === undefined && this.error !== undefined)
  }

  /** Hands batches over for as long as the consumer comes straight back. */
  private readonly pump = () => {
    this.pumping = true
    while (this.handover?.wanted && this.ready && this.handoversLeft > 0)
      if (!this.handover.offer(this.backlog.take(this.handover.appetite))) break
    this.pumping = false
  }

  private readonly request = () => {
    if (!this.ready) return this.backlog.spilling ? this.unspill : "empty"
    this.changed()
    // A consumer that awaits a promise for each event would otherwise get one event a tick.
    if (!this.pumping) queueMicrotask(this.pump)
    return "ready"
  }

  private deliver(entry: Entry<A> | undefined): A | Gap | Closed {
    if (entry === undefined) {
      this.handover?.end()
      return { _tag: "Closed", error: this.error! }
    }
    if (entry.applied) this.unacknowledged.push(entry.applied)
    if (!this.backlog.over) {
      this.inherited = false
      this.wakeProducer?.()
    }
    return entry.event
  }

  private readonly acknowledge = () => {
    if (this.unacknowledged.length > 0) for (const applied of this.unacknowledged.splice(0)) applied()
  }

  private readonly unspill = Effect.suspend(() => this.backlog.unspill).pipe(
    Effect.catch((error) => Effect.map(this.backlog.abandonSpill(error), () => this.fail(error))),
    Effect.uninterruptible,
  )

  private attach<B>(emit: (batch: Array<Entry<A>>) => B): Subscription<B> {
    const receive = (batch: Array<Entry<A>>) => {
      this.consumerMoved = true
      this.handoversLeft--
      this.changed()
      return emit(batch)
    }
    const restore = (entry: Entry<A>) => this.backlog.unshift(entry)
    const acquire = Effect.suspend(() => {
      const { acknowledge, request } = this
      const { demand, options, onAttendance } = this.config
      // A queue that never pauses may have a demand that no producer heeds.
      const source = { demand, aside: options.policy === "spill", acknowledge, request, receive, restore }
      return Effect.flatMap(Handover.make(source), (handover) => {
        if (this.attended) return Effect.fail(new ConsumerConflict())
        this.inherited = this.keeping !== undefined && this.backlog.over
        this.handover = handover
        this.consumerExpected = true
        onAttendance?.()
        return Effect.succeed(handover)
      })
    })
    const release = (handover: { end(): void }) => {
      this.handover = undefined
      handover.end()
      this.acknowledge()
      this.config.onAttendance?.()
      this.wakeProducer?.()
      return this.disposed ? this.backlog.abandonSpill(this.disposed) : Effect.void
    }
    return Effect.map(Effect.acquireRelease(acquire, release), ({ pull }) => pull)
  }
}

/** Handles the items in one synchronous pass, leaving it only when a queue asks for a wait. */
export const feed = <A>(items: ReadonlyArray<A>, handle: (item: A) => Wait): Effect.Effect<void> => {
  let index = 0
  const loop = (): Effect.Effect<void> => {
    while (index < items.length) {
      const wait = handle(items[index++]!)
      if (wait) return Effect.flatMap(wait, loop)
    }
    return Effect.void
  }
  return Effect.suspend(loop)
}
