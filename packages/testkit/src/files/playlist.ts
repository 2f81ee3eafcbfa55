/** One session's entries, and how many of them have been given out. */
interface Lane<A> {
  readonly entries: Array<A>
  played: number
}

/** A recording's entries in the order of play, in which one session's part can be moved to the end at no cost. */
export class Playlist<A> {
  /** The entry that is being played. */
  current: A | undefined
  private readonly recorded: Array<{ readonly entry: A; readonly lane: Lane<A> }> = []
  private position = 0
  private left: number
  private playing: Lane<A> | undefined
  private readonly lanes = new Map<string | undefined, Lane<A>>()
  /** These come after all the rest, one by one. */
  private readonly postponed = new Set<Lane<A>>()

  constructor(entries: ReadonlyArray<A>, sessionOf: (entry: A) => string | undefined) {
    this.left = entries.length
    for (const entry of entries) {
      const session = sessionOf(entry)
      const lane = this.lanes.get(session) ?? { entries: [], played: 0 }
      this.lanes.set(session, lane)
      lane.entries.push(entry)
      this.recorded.push({ entry, lane })
    }
  }

  next(): A | undefined {
    const lane = (this.playing = this.nextLane())
    if (lane) this.left--
    return (this.current = lane?.entries[lane.played++])
  }

  /** Moves the current entry and the rest of its session's behind those of the others, if any of those are left. */
  postpone(): void {
    const lane = this.playing
    if (!lane || lane.entries.length - lane.played === this.left) return
    lane.played--
    this.left++
    this.postponed.delete(lane)
    this.postponed.add(lane)
    this.current = this.playing = undefined
  }

  /** The current entry and all after it. If the session's part has been postponed, that is given first. */
  *ahead(session: string | undefined): Generator<A> {
    if (this.current !== undefined) yield this.current
    const own = this.lanes.get(session)
    if (own && this.postponed.has(own)) yield* this.restOf(own)
    for (let at = this.position, each; (each = this.recorded[at]); at++)
      if (!this.postponed.has(each.lane)) yield each.entry
    for (const lane of this.postponed) if (lane !== own) yield* this.restOf(lane)
  }

  private *restOf({ entries, played }: Lane<A>): Generator<A> {
    for (let at = played, entry; (entry = entries[at]) !== undefined; at++) yield entry
  }

  private nextLane(): Lane<A> | undefined {
    for (let each; (each = this.recorded[this.position]);) {
      this.position++
      if (!this.postponed.has(each.lane)) return each.lane
    }
    for (const lane of this.postponed) {
      if (lane.played < lane.entries.length) return lane
      this.postponed.delete(lane)
    }
    return undefined
  }
}
