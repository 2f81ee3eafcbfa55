import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type { PlatformError } from "effect/PlatformError"
import { ConnectionClosed } from "../transport/errors.ts"
import { Entry, EntryList, type Gap, isGap, type Similarity, type Tagged } from "./entryList.ts"
import type { QueueOptions } from "./options.ts"
import { inMemory, onDisk, type SegmentStore } from "./segmentStore.ts"

/**
 * A segment holds the events' sizes and, for each, one of: the event; only its text, if that is all that sets it apart
 * from the event before, as in most of a flood; `null`, for the next one that had to stay in memory.
 */
type Segment<A> = readonly [sizes: ReadonlyArray<number>, events: ReadonlyArray<A | Gap | string | null>]

/** What is known of a segment without reading it. */
interface Summary {
  /** Its length as stored. */
  readonly length: number
  /** The size of its events. */
  readonly bytes: number
  readonly events: number
  /** The events that its gaps stand for. */
  readonly missing: number
  readonly pinned: number
}

const maxPinnedEvents = 16_384
const maxPinnedBytes = 128 << 20
const encoder = new TextEncoder()
const decoder = new TextDecoder()

export const overflow = (limit: string) =>
  new ConnectionClosed({
    reason: "Overflow",
    message: `Events were not consumed in time, and passed the limit of ${limit}`,
  })

const summarise = <A extends Tagged>(entries: ReadonlyArray<Entry<A>>, length: number): Summary => {
  const summary = { length, bytes: 0, events: 0, missing: 0, pinned: 0 }
  for (const { applied, bytes, event } of entries) {
    if (isGap(event)) summary.missing += event.count
    else summary.events++
    if (applied) summary.pinned++
    summary.bytes += bytes
  }
  return summary
}

const spillFailed = (cause: PlatformError) =>
  new ConnectionClosed({ reason: "SpillFailed", message: `Cannot spill waiting events: ${cause.message}`, cause })

/** The middle of a long queue, kept in segments outside the heap. For one operation at a time. */
export class Spill<A extends Tagged> {
  /** The size of the events in it. */
  private bytes = 0
  /** The events that hold live objects, in order. */
  readonly pinned = new EntryList<A>()
  private length = 0
  private readonly segments: Array<Summary> = []
  private readonly store: SegmentStore
  private readonly limit: number
  private readonly similarity: Similarity<A> | undefined

  constructor(fs: FileSystem.FileSystem | undefined, options: QueueOptions, similarity: Similarity<A> | undefined) {
    this.similarity = similarity
    this.store = fs ? onDisk(fs, options.spillDirectory) : inMemory()
    this.limit = options.maxSpillBytes ?? (fs ? 1 << 30 : 64 << 20)
  }

  get empty(): boolean {
    return this.segments.length === 0
  }

  /** The size of the events that follow the oldest segment. */
  get bytesAfterOldest(): number {
    return this.bytes - (this.segments[0]?.bytes ?? 0)
  }

  /** Stores the entries, all or none. */
  write(entries: ReadonlyArray<Entry<A>>): Effect.Effect<void, ConnectionClosed> {
    let previous: A | undefined
    const stored = entries.map(({ applied, event }) => {
      if (applied) return null
      if (isGap(event)) return event
      const text = previous && this.similarity?.textAfter(previous, event)
      previous = event
      return text ?? event
    })
    const segment = encoder.encode(JSON.stringify([entries.map(({ bytes }) => bytes), stored] satisfies Segment<A>))
    if (this.length + segment.length > this.limit) return Effect.fail(overflow(`${this.limit} spilled bytes`))
    if (this.pinned.count > maxPinnedEvents || this.pinned.bytes > maxPinnedBytes)
      return Effect.fail(overflow(`${maxPinnedEvents} requests and responses, or ${maxPinnedBytes} bytes of them`))
    return Effect.mapBoth(this.store.write(segment), {
      onFailure: spillFailed,
      onSuccess: () => {
        for (const entry of entries) if (entry.applied) this.pinned.push(entry)
        const summary = summarise(entries, segment.length)
        this.length += summary.length
        this.bytes += summary.bytes
        this.segments.push(summary)
      },
    })
  }

  /** Moves the oldest segment to the end of the list. */
  readInto(list: EntryList<A>): Effect.Effect<void, ConnectionClosed> {
    return Effect.mapBoth(this.store.take(this.segments[0]!.length), {
      onFailure: spillFailed,
      onSuccess: (segment) => {
        const [sizes, stored]: Segment<A> = JSON.parse(decoder.decode(segment))
        let model: A | undefined
        stored.forEach((kept, index) => {
          if (kept === null) return list.push(this.pinned.shift()!)
          const bytes = sizes[index]!
          if (typeof kept !== "string" && !isGap(kept)) model = kept
          const event = typeof kept === "string" ? this.similarity!.withText(model!, kept, bytes) : kept
          list.push(new Entry<A>(event, bytes))
        })
        this.forgetOldest()
      },
    })
  }

  /** Puts a gap for the oldest segment at the end of the list. Returns how many events that drops. */
  dropInto(list: EntryList<A>): Effect.Effect<number> {
    const summary = this.giveUpOldest(list)
    return Effect.as(this.store.skip(summary.length), summary.events)
  }

  /** Puts a gap for all of it at the end of the list, and closes the files. */
  abandonInto(list: EntryList<A>, error: ConnectionClosed): Effect.Effect<void> {
    this.pinned.failWaiters(error)
    while (!this.empty) this.giveUpOldest(list)
    return this.store.clear
  }

  private giveUpOldest(list: EntryList<A>): Summary {
    const summary = this.forgetOldest()
    list.push(new Entry<A>({ _tag: "Gap", count: summary.events + summary.missing }, 0))
    for (let left = summary.pinned; left > 0; left--) this.pinned.shift()!.applied?.()
    return summary
  }

  private forgetOldest(): Summary {
    const summary = this.segments.shift()!
    this.length -= summary.length
    this.bytes -= summary.bytes
    return summary
  }
}
