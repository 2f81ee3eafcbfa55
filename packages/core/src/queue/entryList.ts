import type { ConnectionClosed } from "../transport/errors.ts"

/** Stands where `count` events were dropped. */
export interface Gap {
  readonly _tag: "Gap"
  readonly count: number
}

export interface Tagged {
  readonly _tag: string
}

/** Called when the consumer is done with an event, or with an error when it never will be. */
export type Applied = (error?: ConnectionClosed) => void

// A class, as V8 would take a literal for long-lived the first time that a queue fills, and allocate it old ever after.
export class Entry<A> {
  event: A | Gap
  bytes: number
  /** Set on an event that holds live objects and so cannot be spilled. */
  applied: Applied | undefined
  next: Entry<A> | undefined
  constructor(event: A | Gap, bytes: number, applied?: Applied) {
    this.event = event
    this.bytes = bytes
    this.applied = applied
  }
}

interface Sized<A> {
  readonly event: A
  readonly bytes: number
}

/** Joins two adjacent events into one that means the same, if there is one. */
export type Merge<A> = (first: Sized<A>, second: Sized<A>) => Sized<A> | undefined

/** What lets a queue hold a run of similar events in less room. */
export interface Similarity<A> {
  readonly merge: Merge<A>
  /** The text of the second event, if that is all that sets it apart from the first. */
  readonly textAfter: (first: A, second: A) => string | undefined
  readonly withText: (model: A, text: string, bytes: number) => A
}

export const isGap = (event: Tagged): event is Gap => event._tag === "Gap"

/** A FIFO list that knows its size. Gaps take no room, and adjacent ones are joined. */
export class EntryList<A extends Tagged> {
  first: Entry<A> | undefined
  count = 0
  bytes = 0
  private last: Entry<A> | undefined
  /** Nothing before this entry can be merged. */
  private compacted: Entry<A> | undefined

  push(entry: Entry<A>): void {
    const { last } = this
    if (!isGap(entry.event)) this.remember(entry)
    else if (last && isGap(last.event)) {
      last.event = { _tag: "Gap", count: last.event.count + entry.event.count }
      return
    }
    entry.next = undefined
    if (last) last.next = entry
    else this.first = entry
    this.last = entry
  }

  shift(): Entry<A> | undefined {
    const entry = this.first
    if (entry === undefined) return undefined
    this.first = entry.next
    // A promoted entry that still pointed at its successors would keep them all out of the young generation.
    entry.next = undefined
    if (this.first === undefined) this.last = undefined
    if (this.compacted === entry) this.compacted = undefined
    if (!isGap(entry.event)) this.forget(entry)
    return entry
  }

  /** Undoes `shift`. */
  unshift(entry: Entry<A>): void {
    if (!isGap(entry.event)) this.remember(entry)
    entry.next = this.first
    this.first = entry
    this.last ??= entry
  }

  /** Puts a gap in the place of the oldest event that may be dropped. False if there is none. */
  dropOldest(mayDrop: (event: A) => boolean): boolean {
    let previous: Entry<A> | undefined
    for (let entry = this.first; entry; previous = entry, entry = entry.next) {
      if (isGap(entry.event) || !mayDrop(entry.event)) continue
      this.forget(entry)
      entry.applied?.()
      if (previous && isGap(previous.event)) {
        previous.event = { _tag: "Gap", count: previous.event.count + 1 }
        this.unlinkAfter(previous, entry)
      } else {
        entry.event = { _tag: "Gap", count: 1 }
        entry.applied = undefined
      }
      return true
    }
    return false
  }

  failWaiters(error: ConnectionClosed | undefined): void {
    for (let entry = this.first; entry; entry = entry.next) entry.applied?.(error)
  }

  /** Merges all adjacent events that can be merged. */
  compact(merge: Merge<A>): void {
    let entry = this.compacted ?? this.first
    while (entry?.next) {
      const { next } = entry
      if (!this.mergeInto(entry, next, merge)) entry = next
      else {
        this.forget(next)
        this.unlinkAfter(entry, next)
      }
    }
    this.compacted = entry
  }

  /** Merges an entry of another list into our last one. */
  absorb(entry: Entry<A>, merge: Merge<A>): boolean {
    return this.last !== undefined && this.mergeInto(this.last, entry, merge)
  }

  private mergeInto(target: Entry<A>, source: Entry<A>, merge: Merge<A>): boolean {
    if (isGap(target.event) || isGap(source.event)) return false
    const merged = merge({ event: target.event, bytes: target.bytes }, { event: source.event, bytes: source.bytes })
    if (merged === undefined) return false
    this.bytes += merged.bytes - target.bytes
    target.event = merged.event
    target.bytes = merged.bytes
    return true
  }

  private remember(entry: Entry<A>): void {
    this.count++
    this.bytes += entry.bytes
  }

  private forget(entry: Entry<A>): void {
    this.count--
    this.bytes -= entry.bytes
  }

  private unlinkAfter(previous: Entry<A>, entry: Entry<A>): void {
    previous.next = entry.next
    if (this.last === entry) this.last = previous
    if (this.compacted === entry) this.compacted = previous
  }
}
