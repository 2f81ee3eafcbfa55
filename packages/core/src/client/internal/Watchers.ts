import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { Demand } from "../../queue/demand.ts"
import type { Similarity } from "../../queue/entryList.ts"
import { EventQueue } from "../../queue/eventQueue.ts"
import { watching } from "../../queue/waiting.ts"
import { shutdown } from "../../connection/open.ts"
import type { Family } from "../../session/state/Family.ts"
import type { ConnectionClosed } from "../../transport/errors.ts"
import { now } from "../../workspace/snapshot/store.ts"
import type * as Session from "../Session.ts"
import type { Environment } from "./environment.ts"

export type Emitted = Exclude<Session.Event, { readonly _tag: "Gap" | "Closed" }>

type Numbered = Emitted & { readonly number: number }

interface Kept {
  readonly event: Numbered
  readonly bytes: number
  readonly isLive: boolean
}

const recent = { events: 4096, bytes: 4 << 20 }
const maxSpillBytes = 64 << 20

/** A merged event has the number of its last part. Runs of text cannot be packed, as each piece has its own. */
const numbered = ({ merge }: Similarity<Emitted>): Similarity<Numbered> => ({
  textAfter: () => undefined,
  withText: (model) => model,
  merge: (first, second) => {
    const merged = merge(first, second)
    return merged && { bytes: merged.bytes, event: { ...merged.event, number: second.event.number } }
  },
})

/** The watchers of one session, each with a queue that never pauses, and the latest events for one that comes back. */
export class Watchers {
  private number: number
  /** Two halves, of which the older is dropped when the newer is full. */
  private kept: [older: Array<Kept>, newer: Array<Kept>] = [[], []]
  private newerBytes = 0
  private readonly takers = new Map<EventQueue<Numbered>, (kept: Kept) => void>()
  private error: ConnectionClosed | undefined
  private readonly environment: Environment
  private readonly similarity: Similarity<Numbered>
  private readonly family: () => Family

  constructor(environment: Environment, similarity: Similarity<Emitted>, family: () => Family, isNew: boolean) {
    // Past every number of an earlier opening of the session, so that none of those is taken for one of ours.
    this.number = isNew ? 0 : now() * 1000
    this.environment = environment
    this.similarity = numbered(similarity)
    this.family = family
  }

  offer(event: Emitted, bytes: number, isLive: boolean): void {
    const kept = { event: { number: ++this.number, ...event }, bytes, isLive }
    for (const take of this.takers.values()) take(kept)
    this.newerBytes += bytes
    if (this.kept[1].push(kept) < recent.events && this.newerBytes < recent.bytes) return
    this.kept = [this.kept[1], []]
    this.newerBytes = 0
  }

  end(error: ConnectionClosed): void {
    this.error ??= error
    for (const queue of this.takers.keys()) queue.end(error)
  }

  watch({ after, ...options }: Session.WatchOptions): Stream.Stream<Session.Sighting> {
    return Effect.gen({ self: this }, function* () {
      const { queue, take } = this.makeQueue(options)
      yield* Effect.addFinalizer(() => (this.takers.delete(queue), queue.dispose(shutdown())))
      const pull = yield* Effect.orDie(queue.subscribe)
      // From here to the end there is no pause, so no event falls between the start and what follows.
      const missed = after === undefined ? undefined : this.since(after)
      this.takers.set(queue, take)
      if (this.error) queue.end(this.error)
      const start: ReadonlyArray<Session.Sighting> = missed ?? [
        { _tag: "Snapshot", number: this.number, family: this.family() },
      ]
      return Stream.concat(Stream.fromIterable(start), watching(Stream.fromPull(Effect.succeed(pull))))
    }).pipe(Stream.unwrap)
  }

  private since(after: number): ReadonlyArray<Numbered> | undefined {
    const missed = this.kept.flat().flatMap(({ event }) => (event.number > after ? [event] : []))
    return after + missed.length === this.number ? missed : undefined
  }

  private makeQueue(options: Session.WatchOptions) {
    const { agentTime, context, fork } = this.environment
    const demand = new Demand()
    // With somebody always starving, a full queue spills where it would have paused.
    demand.enter()
    const config = { options: { policy: "coalesce", maxSpillBytes, ...options } as const, similarity: this.similarity }
    const queue = new EventQueue<Numbered>({ ...config, name: "watcher", demand, agentTime }, context)
    let relieving = false
    const relieve = (): Effect.Effect<void> => {
      const wait = queue.relieve()
      relieving = wait !== undefined
      return wait ? Effect.flatMap(wait, relieve) : Effect.void
    }
    const take = ({ event, bytes, isLive }: Kept) => {
      if (isLive) queue.offerLive(event, bytes)
      else queue.offer(event, bytes)
      const wait = relieving ? undefined : relieve()
      if (wait && relieving) fork(wait)
    }
    return { queue, take }
  }
}
