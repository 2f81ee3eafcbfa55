import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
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
  /** The position of the newest row with each key. */
  readonly positions: HashMap.HashMap<string, number>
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
  positions: HashMap.empty(),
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
  // Most tables are empty most of the time, and hashing the key is the main cost of a look-up.
  if (self.count === 0) return undefined
  const position = HashMap.get(self.positions, key)
  return Option.isSome(position) ? Slots.get(self.rows, position.value) : undefined
}

/** Rows from a position on, oldest first. */
export const rows = <A>(self: Table<A>, from = 0): Array<Row<A>> => Slots.values(self.rows, from)

export const values = <A>(self: Table<A>): Array<A> => rows(self).map((row) => row.value)

const without = <A>(self: Table<A>, row: Row<A>, first: number, evicted: number): Table<A> => {
  const isNewest = Option.getOrUndefined(HashMap.get(self.positions, row.key)) === row.position
  return {
    bound: self.bound,
    rows: Slots.set(self.rows, row.position, undefined),
    count: self.count - 1,
    positions: isNewest ? HashMap.remove(self.positions, row.key) : self.positions,
    first: self.count === 1 ? self.next : first,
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
  const table: Table<A> = {
    ...self,
    rows: Slots.set(self.rows, row.position, row),
    count: added ? self.count + 1 : self.count,
    positions: added ? HashMap.set(self.positions, row.key, row.position) : self.positions,
    next: added ? row.position + 1 : self.next,
    size: self.size + row.size - (old?.size ?? 0),
  }
  return trim(table, self.bound, onEvict)
}

export const set = <A>(self: Table<A>, key: string, value: A, size: number, onEvict?: OnEvict<A>): Table<A> =>
  write(self, { key, position: find(self, key)?.position ?? self.next, value, size }, onEvict)
