/**
 * Where the keys of a table are. It is only ever added to, so the versions of a table can share one: each sees what was
 * added before its own end. That makes it several times quicker than a `HashMap`. A version that goes another
 * way than one before it has to build its own.
 */
export class Positions {
  // Truly private, so that a table compares and freezes as the plain value that it is.
  readonly #newest = new Map<string, number>()
  /** For a key that was added again, where it had been. */
  #earlier: Map<number, number> | undefined
  #end = 0

  constructor(rows: ReadonlyArray<{ readonly key: string; readonly position: number }>) {
    for (const { key, position } of rows) this.add(key, position)
  }

  /** Whether a version of the table may go on with it: no other has, and it is not mostly keys that are gone. */
  continues(end: number, count: number): boolean {
    return this.#end <= end && this.#newest.size + (this.#earlier?.size ?? 0) <= 2 * count + 32
  }

  add(key: string, position: number): void {
    const earlier = this.#newest.get(key)
    if (earlier !== undefined) (this.#earlier ??= new Map()).set(position, earlier)
    this.#newest.set(key, position)
    this.#end = position + 1
  }

  has(key: string, position: number): boolean {
    return position < this.#end && this.before(position + 1, key) === position
  }

  /** Where the key was last added before a position. Its row may be gone. */
  before(end: number, key: string): number | undefined {
    let position = this.#newest.get(key)
    while (position !== undefined && position >= end) position = this.#earlier?.get(position)
    return position
  }
}
