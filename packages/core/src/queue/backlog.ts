import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as FileSystem from "effect/FileSystem"
import { constTrue } from "effect/Function"
import * as Semaphore from "effect/Semaphore"
import type { ConnectionClosed } from "../transport/errors.ts"
import { type Entry, EntryList, type Merge, type Similarity, type Tagged } from "./entryList.ts"
import { bound, type QueueOptions } from "./options.ts"
import { Spill } from "./spill.ts"

/**
 * The events that wait, oldest first: `held` in memory within the bounds, then whatever is spilled, then the `excess`
 * that has arrived since and that the policy has yet to deal with.
 */
export class Backlog<A extends Tagged> {
  readonly maxEvents: number
  readonly maxBytes: number
  private readonly spill: Spill<A>
  private readonly spillLock = Semaphore.makeUnsafe(1)
  private readonly held = new EntryList<A>()
  private excess = new EntryList<A>()
  private writing = false

  constructor(fs: FileSystem.FileSystem | undefined, options: QueueOptions, similarity: Similarity<A> | undefined) {
    const unbounded = options.policy === "unbounded"
    this.maxEvents = unbounded ? Infinity : bound(options.maxEvents, 256)
    this.maxBytes = unbounded ? Infinity : bound(options.maxBytes, 8 << 20)
    this.spill = new Spill(fs, options, similarity)
  }

  get count(): number {
    return this.held.count + this.excess.count
  }

  get bytes(): number {
    return this.held.bytes + this.excess.bytes
  }

  /** Whether anything waits beyond the bounds. */
  get over(): boolean {
    return this.excess.count > 0 || this.spilling
  }

  get spilling(): boolean {
    return this.writing || !this.spill.empty
  }

  /** Where the oldest entry is, if there is one. One in memory is brought within the bounds, where no spill can take it. */
  locateOldest(): "memory" | "spill" | undefined {
    if (this.held.first === undefined) this.promote()
    return this.held.first ? "memory" : this.spilling ? "spill" : undefined
  }

  /** Whether the excess is large enough to be worth a write. */
  get segmentReady(): boolean {
    const { count, bytes } = this.excess
    return !this.writing && (count >= Math.min(this.maxEvents, 1024) || bytes >= Math.min(this.maxBytes, 256 << 10))
  }

  push(entry: Entry<A>): void {
    if (this.excess.first === undefined && this.hasRoom) this.held.push(entry)
    else this.excess.push(entry)
  }

  /** The oldest entries, newest first, as far as they are within the bounds. */
  take(count: number): Array<Entry<A>> {
    const batch: Array<Entry<A>> = []
    while (batch.length < count && this.held.first) batch.push(this.held.shift()!)
    return batch.reverse()
  }

  /** Puts an entry that was taken back at the front. */
  unshift(entry: Entry<A>): void {
    this.held.unshift(entry)
  }

  /** Moves as much of the excess into the bounds as fits. */
  promote(): void {
    while (this.excess.first && this.hasRoom) this.held.push(this.excess.shift()!)
  }

  /** Drops the oldest events that may be dropped until there is no excess. Returns how many. */
  slide(mayDrop: (event: A) => boolean): number {
    let dropped = 0
    while (
      this.excess.count > 0 &&
      ((!this.spilling && this.held.dropOldest(mayDrop)) || this.excess.dropOldest(mayDrop))
    ) {
      dropped++
      this.promote()
    }
    return dropped
  }

  coalesce(merge: Merge<A>): void {
    if (this.spilling) return
    this.held.compact(merge)
    this.promote()
    while (this.excess.first && this.held.bytes < this.maxBytes && this.held.absorb(this.excess.first, merge))
      this.excess.shift()
  }

  /** Spills the excess and returns how many events that was. On failure they stay in memory, in their place. */
  readonly spillExcess: Effect.Effect<number, ConnectionClosed> = this.withSpill(() => {
    if (!this.segmentReady) return Effect.succeed(0)
    const entries: Array<Entry<A>> = []
    while (this.excess.first) entries.push(this.excess.shift()!)
    this.writing = true
    return Effect.onExit(Effect.as(this.spill.write(entries), entries.length), (exit) => {
      this.writing = false
      if (Exit.isFailure(exit)) for (const entry of entries.toReversed()) this.excess.unshift(entry)
      return Effect.void
    })
  })

  /** Brings the oldest spilled segment back, if it is next. */
  readonly unspill: Effect.Effect<void, ConnectionClosed> = this.withSpill(() =>
    this.locateOldest() === "spill" ? this.spill.readInto(this.held) : Effect.void,
  )

  /** Whether that many bytes would still wait beyond the bounds after `dropOldest`. */
  exceeds(bytes: number): boolean {
    return !this.spill.empty && this.spill.bytesAfterOldest + this.excess.bytes >= bytes
  }

  /** Drops all up to the end of the oldest segment or, with none, as many events as the excess has. Returns how many. */
  dropOldest(wanted: () => boolean): Effect.Effect<number> {
    return this.withSpill(() => {
      if (!wanted()) return Effect.succeed(0)
      if (this.spill.empty) return Effect.succeed(this.slide(constTrue))
      const { count } = this.held
      while (this.held.dropOldest(constTrue));
      return Effect.map(this.spill.dropInto(this.held), (spilled) => count + spilled)
    })
  }

  /** Gives up what is spilled, leaving a gap in its place. */
  abandonSpill(error: ConnectionClosed): Effect.Effect<void> {
    return this.withSpill(() => this.spill.abandonInto(this.held, error))
  }

  failWaiters(error: ConnectionClosed): void {
    for (const list of [this.held, this.spill.pinned, this.excess]) list.failWaiters(error)
  }

  private withSpill<B, E>(operation: () => Effect.Effect<B, E>): Effect.Effect<B, E> {
    return this.spillLock.withPermit(Effect.uninterruptible(Effect.suspend(operation)))
  }

  private get hasRoom(): boolean {
    return this.held.count < this.maxEvents && this.held.bytes < this.maxBytes && !this.spilling
  }
}
