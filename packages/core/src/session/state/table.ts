import { Positions } from "./positions.ts"
import * as Slots from "./slots.ts"

export interface Row<A> {
  readonly key: string
  readonly position: number
  readonly value: A
  readonly size: number
}

export type OnEvict<A> = (row: Row<A>) => void

export interface Bound {
  readonly count: number
  readonly size: number
}

/** An immutable keyed collection in order of first sight, which drops its oldest rows to keep within a bound. */
export interface Table<A> {
  readonly bound: Bound
  readonly rows: Slots.Slots<Row<A>>
  readonly count: number
  /** Absent while it has no rows. */
  readonly positions: Positions | undefined
  /** No row is older than this. */
  readonly first: number
  readonly next: number
  readonly size: number
  readonly evicted: number
}

export const make = <A>(bound: Bound, next = 0): Table<A> => ({
  bound,
  rows: Slots.empty,
  count: 0,
  positions: undefined,
  first: next,
  next,
  size: 0,
  evicted: 0,
})

/** With every row evicted. */
export const clear = <A>(self: Table<A>): Table<A> => ({
  ...make<A>(self.bound, self.next),
  evicted: self.evicted + self.count,
})

export const find = <A>(self: Table<A>, key: string): Row<A> | undefined => {
  const position = self.positions?.before(self.next, key)
  return position === undefined || position < self.first ? undefined : Slots.get(self.rows, position)
}

/** Rows from a position on, oldest first. */
export const rows = <A>(self: Table<A>, from = 0): Array<Row<A>> => Slots.values(self.rows, from)

export const values = <A>(self: Table<A>): Array<A> => rows(self).map((row) => row.value)

const without = <A>(self: Table<A>, row: Row<A>, first: number, evicted: number): Table<A> => {
  const isLast = self.count === 1
  return {
    bound: self.bound,
    rows: isLast ? Slots.empty : Slots.set(self.rows, row.position, undefined),
    count: self.count - 1,
    positions: isLast ? undefined : self.positions,
    first: isLast ? self.next : first,
    next: self.next,
    size: self.size - row.size,
    evicted,
  }
}

export const remove = <A>(self: Table<A>, key: string): Table<A> => {
  const row = find(self, key)
  return row ? without(self, row, self.first, self.evicted) : self
}

/** Evicts the oldest rows until the rest are within a bound. */
export const trim = <A>(self: Table<A>, bound: Bound, onEvict?: OnEvict<A>): Table<A> => {
  let table = self
  while (table.count > bound.count || table.size > bound.size) {
    const oldest = Slots.get(table.rows, table.first) ?? Slots.values(table.rows, table.first, 1)[0]
    if (!oldest) break
    onEvict?.(oldest)
    table = without(table, oldest, oldest.position + 1, table.evicted + 1)
  }
  return table
}

/** Replaces the row at `row.position`, or adds it when that is `next` or later. A row that was evicted stays out. */
export const write = <A>(self: Table<A>, row: Row<A>, onEvict?: OnEvict<A>): Table<A> => {
  const added = row.position >= self.next
  const old = added ? undefined : Slots.get(self.rows, row.position)
  if (!added && !old) return self
  let { positions } = self
  // A reducer that is run twice on one state, as React does, finds its own addition there.
  const isKnown = added && row.position === self.next && positions?.has(row.key, row.position)
  if (added && !isKnown) {
    if (!positions?.continues(self.next, self.count)) positions = new Positions(rows(self))
    positions.add(row.key, row.position)
  }
  const table: Table<A> = {
    bound: self.bound,
    rows: Slots.set(self.rows, row.position, row),
    count: added ? self.count + 1 : self.count,
    positions,
    first: self.first,
    next: added ? row.position + 1 : self.next,
    size: self.size + row.size - (old?.size ?? 0),
    evicted: self.evicted,
  }
  return trim(table, self.bound, onEvict)
}

export const set = <A>(self: Table<A>, key: string, value: A, size: number, onEvict?: OnEvict<A>): Table<A> =>
  write(self, { key, position: find(self, key)?.position ?? self.next, value, size }, onEvict)
