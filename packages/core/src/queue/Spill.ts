import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type { PlatformError } from "effect/PlatformError"
import { ConnectionClosed } from "../transport/errors.ts"
import { Entry, EntryList, type Gap, isGap, type Similarity, type Tagged } from "./EntryList.ts"
import type { QueueOptions } from "./options.ts"
import { inMemory, onDisk, type SegmentStore } from "./segmentStore.ts"

/**
 * A segment holds the events' sizes and, for each, one of: the event; only its text, if that is all that sets it apart
 * from the event before, as in most of a flood; `null`, for the next one that had to stay in memory.
 */
type Segment<A> = readonly [sizes: ReadonlyArray<number>, events: ReadonlyArray<A | Gap | string | null>]

const maxPinnedEvents = 16_384
const maxPinnedBytes = 128 << 20
const encoder = new TextEncoder()
const decoder = new TextDecoder()

export const overflow = (limit: string) =>
  new ConnectionClosed({
    reason: "Overflow",
    message: `Events were not consumed in time, and passed the limit of ${limit}`,
  })

const spillFailed = (cause: PlatformError) =>
  new ConnectionClosed({ reason: "SpillFailed", message: `Cannot spill waiting events: ${cause.message}`, cause })

/** The middle of a long queue, kept in segments outside the heap. */
export class Spill<A extends Tagged> {
  /** Segments that can be read. */
  segments = 0
  /** The events in them. */
  events = 0
  private bytes = 0
  /** The events that hold live objects, in order. */
  pinned = new EntryList<A>()
  private readonly store: SegmentStore
  private readonly limit: number
  private readonly similarity: Similarity<A> | undefined

  constructor(fs: FileSystem.FileSystem | undefined, options: QueueOptions, similarity: Similarity<A> | undefined) {
    this.similarity = similarity
    this.store = fs ? onDisk(fs, options.spillDirectory) : inMemory()
    this.limit = options.maxSpillBytes ?? (fs ? 1 << 30 : 64 << 20)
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
    if (this.bytes + segment.length > this.limit) return Effect.fail(overflow(`${this.limit} spilled bytes`))
    if (this.pinned.count > maxPinnedEvents || this.pinned.bytes > maxPinnedBytes)
      return Effect.fail(overflow(`${maxPinnedEvents} requests and responses, or ${maxPinnedBytes} bytes of them`))
    return Effect.mapBoth(this.store.write(segment), {
      onFailure: spillFailed,
      onSuccess: () => {
        for (const entry of entries) if (entry.applied) this.pinned.push(entry)
        this.bytes += segment.length
        this.events += entries.length
        this.segments++
      },
    })
  }

  /** Moves the oldest segment to the end of the list. */
  readInto(list: EntryList<A>): Effect.Effect<void, ConnectionClosed> {
    return Effect.mapBoth(this.store.take, {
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
        this.bytes -= segment.length
        this.events -= stored.length
        this.segments--
      },
    })
  }

  /** Forgets what is stored and closes the files. */
  readonly clear = Effect.suspend(() => {
    this.segments = this.events = this.bytes = 0
    this.pinned = new EntryList()
    return this.store.clear
  })
}
