import type * as Arr from "effect/Array"
import * as Cause from "effect/Cause"
import * as Channel from "effect/Channel"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { constTrue, constVoid } from "effect/Function"
import type * as Pull from "effect/Pull"
import { Scheduler, type SchedulerDispatcher } from "effect/Scheduler"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { ConnectionClosed } from "../transport/errors.ts"
import { ConsumerConflict } from "./errors.ts"
import type { Stopwatch } from "./Stopwatch.ts"
import { Backlog } from "./Backlog.ts"
import { Consumer } from "./consumer.ts"
import type { Demand } from "./Demand.ts"
import { type Applied, Entry, type Gap, type Similarity, type Tagged } from "./EntryList.ts"
import { Meter, type QueueName } from "./metrics.ts"
import type { QueueOptions } from "./options.ts"
import { overflow } from "./Spill.ts"

/** The last event: nothing follows it. */
export interface Closed {
  readonly _tag: "Closed"
  readonly error: ConnectionClosed
}

/** What a full queue does in place of its policy while it has no consumer: keep all without pausing, or only the newest. */
type Unattended = "keep" | "discard"

export interface Config<A> {
  readonly name: QueueName
  readonly options: QueueOptions
  readonly demand: Demand
  /** Stands still while the producer is paused. */
  readonly agentTime: Stopwatch
  readonly similarity?: Similarity<A>
  readonly unattended?: Unattended
  /** A consumer has come or gone. */
  readonly onAttendance?: () => void
  /** The queue has ended itself, by overflow or because it cannot spill. */
  readonly onFailure?: (error: ConnectionClosed) => void
}

/** What a producer must run before it offers more, if anything. */
export type Wait = Effect.Effect<void> | undefined

type Pulled<A> = Pull.Pull<Arr.NonEmptyReadonlyArray<A>>

const isUpdate = (event: Tagged) => event._tag === "Update"

/**
 * One ordered queue with a backpressure policy, for one producer and one consumer at a time. Offering never blocks
 * and never fails; the producer then calls `relieve`, which is where the policy acts.
 */
export class EventQueue<A extends Tagged> {
  consumer: Consumer | undefined
  /** Goes back to the configured value when a consumer attaches. */
  unattended: Unattended | undefined
  /** Set once the queue has ended. */
  error: ConnectionClosed | undefined

  private readonly config: Config<A>
  private readonly backlog: Backlog<A>
  private readonly meter: Meter
  private readonly dispatcher: SchedulerDispatcher
  private wakeConsumer: (() => void) | undefined
  private wakeProducer: (() => void) | undefined
  private readonly unacknowledged: Array<Applied> = []
  private consumerMoved = true
  private scheduled = false
  private closedDelivered = false
  private disposed: ConnectionClosed | undefined

  constructor(config: Config<A>, context: Context.Context<never>) {
    this.config = config
    this.unattended = config.unattended
    this.backlog = new Backlog(
      Context.getOrUndefined(context, FileSystem.FileSystem),
      config.options,
      config.similarity,
    )
    this.meter = new Meter(config.name, context)
    this.dispatcher = Context.get(context, Scheduler).makeDispatcher()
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
    return Effect.flatMap(Effect.yieldNow, () => this.enforce() ?? Effect.void)
  }

  /** Ends the queue and frees the spill files, at once or when the consumer that is still reading them leaves. */
  dispose(reason: ConnectionClosed): Effect.Effect<void> {
    return Effect.suspend(() => {
      const error = (this.disposed = this.error ?? reason)
      this.end(error)
      this.meter.level(0, 0)
      this.backlog.failWaiters(error)
      for (const applied of this.unacknowledged.splice(0)) applied(error)
      return this.consumer ? Effect.void : this.backlog.abandonSpill(error)
    })
  }

  /** One event a pull, so that a consumer that stops early leaves the rest. */
  readonly events = this.stream((first) => first)

  /** All that waits in memory, a pull. */
  readonly batches = this.stream((first) => {
    const batch: Arr.NonEmptyArray<A | Gap | Closed> = [first]
    for (let entry = this.backlog.shift(); entry; entry = this.backlog.shift()) batch.push(this.deliver(entry))
    return batch
  })

  private push(entry: Entry<A>): void {
    if (this.error) return
    this.backlog.push(entry)
    this.changed()
  }

  private enforce(): Wait {
    const { backlog, config } = this
    backlog.promote()
    if (!backlog.over || this.error) return undefined
    const unattended = this.consumer ? undefined : this.unattended
    const policy = unattended === "discard" ? "sliding" : (config.options.policy ?? "suspend")
    if (unattended === "discard" && backlog.spill.segments > 0)
      return Effect.flatMap(backlog.abandonSpill(), () => this.enforce() ?? Effect.void)
    if (policy === "fail" && unattended === undefined)
      return void this.fail(overflow(`${backlog.maxEvents} events or ${backlog.maxBytes} bytes`))
    if (policy === "coalesce" && config.similarity) backlog.coalesce(config.similarity.merge)
    if (policy === "sliding") this.meter.count("drops", backlog.slide(unattended === "discard" ? constTrue : isUpdate))
    if (!backlog.over) return undefined
    if (policy !== "spill" && unattended === undefined && !config.demand.starving) return this.pause
    return backlog.segmentReady ? this.spill : undefined
  }

  private fail(error: ConnectionClosed): void {
    this.end(error)
    this.config.onFailure?.(error)
  }

  private readonly pause: Effect.Effect<void> = Effect.callback<void>((resume) => {
    const { agentTime, demand } = this.config
    // Somebody may have begun to starve, or made room, since the decision to pause.
    if (demand.starving || !this.backlog.over || this.error) return resume(Effect.void)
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
  }).pipe(Effect.flatMap(() => this.enforce() ?? Effect.void))

  private readonly spill = Effect.suspend(() => this.backlog.spillExcess).pipe(
    Effect.match({ onSuccess: (count) => this.meter.count("spills", count), onFailure: (error) => this.fail(error) }),
    Effect.ensuring(Effect.sync(() => this.changed())),
  )

  /** Wakes the consumer and reports metrics once a tick, not once an event, and never on the producer's stack. */
  private changed(): void {
    if (this.scheduled) return
    this.scheduled = true
    if (this.wakeConsumer) this.consumerMoved = true
    this.dispatcher.scheduleTask(this.settle, 0)
  }

  private readonly settle = () => {
    this.wakeConsumer?.()
    this.scheduled = false
    if (!this.disposed) this.meter.level(this.backlog.count, this.backlog.bytes)
    // The consumer may have gone back to waiting before more arrived.
    if (this.wakeConsumer && this.ready) this.changed()
  }

  private get ready(): boolean {
    const { backlog } = this
    return backlog.spill.segments > 0 || (!backlog.spilling && (backlog.count > 0 || this.error !== undefined))
  }

  private deliver(entry: Entry<A>): A | Gap {
    if (entry.applied) this.unacknowledged.push(entry.applied)
    if (this.wakeProducer && !this.backlog.over) this.wakeProducer()
    return entry.event
  }

  private acknowledge(): void {
    for (const applied of this.unacknowledged.splice(0)) applied()
  }

  private readonly arrival = Effect.callback<void>((resume) => {
    if (this.ready) return resume(Effect.void)
    const stop = () => {
      if (this.wakeConsumer === undefined) return
      this.wakeConsumer = undefined
      this.config.demand.leave()
    }
    this.wakeConsumer = () => {
      stop()
      resume(Effect.void)
    }
    this.config.demand.enter()
    return Effect.sync(stop)
  })

  private readonly unspill = Effect.suspend(() => this.backlog.unspill).pipe(
    Effect.catch((error) => Effect.map(this.backlog.abandonSpill(error), () => this.fail(error))),
  )

  private stream<B>(emit: (first: A | Gap | Closed) => B): Stream.Stream<B, ConsumerConflict> {
    const pullFor = (consumer: Consumer): Pulled<B> => {
      const pull: Pulled<B> = Effect.withFiber((fiber): Pulled<B> => {
        consumer.pulledBy(fiber)
        if (this.unacknowledged.length > 0) this.acknowledge()
        // Yield now rather than between the take and its use, where an interruption would lose the event.
        if (fiber.currentOpCount > Math.max(fiber.cache.maxOpsBeforeYield - 64, 64)) return yieldThenPull
        const entry = this.backlog.shift()
        if (entry) {
          this.consumerMoved = consumer.applying = true
          this.changed()
          return Effect.succeed([emit(this.deliver(entry))])
        }
        if (this.backlog.spill.segments > 0) return Effect.andThen(this.unspill, pull)
        if (this.backlog.spilling || this.error === undefined) return Effect.andThen(this.arrival, pull)
        if (this.closedDelivered) return Cause.done()
        this.closedDelivered = true
        return Effect.succeed([emit({ _tag: "Closed", error: this.error })])
      })
      const yieldThenPull = Effect.andThen(Effect.yieldNow, pull)
      return pull
    }
    const detach = (consumer: Consumer) =>
      Effect.suspend(() => {
        consumer.active = false
        this.consumer = undefined
        this.acknowledge()
        this.config.onAttendance?.()
        this.wakeProducer?.()
        return this.disposed ? this.backlog.abandonSpill(this.disposed) : Effect.void
      })
    const attach = (scope: Scope.Scope) =>
      Effect.suspend(() => {
        if (this.consumer) return Effect.fail(new ConsumerConflict())
        const consumer = (this.consumer = new Consumer())
        this.unattended = this.config.unattended
        this.config.onAttendance?.()
        return Effect.as(Scope.addFinalizer(scope, detach(consumer)), pullFor(consumer))
      })
    return Stream.fromChannel(Channel.fromTransform((_, scope) => Effect.uninterruptible(attach(scope))))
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
