import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"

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
  readonly rows: HashMap.HashMap<number, Row<A>>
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
  rows: HashMap.empty(),
  positions: HashMap.empty(),
  first: next,
  next,
  size: 0,
  evicted: 0,
})

export const count = <A>(self: Table<A>): number => HashMap.size(self.rows)

/** With every row evicted. */
export const clear = <A>(self: Table<A>): Table<A> => ({
  ...make<A>(self.bound, self.next),
  evicted: self.evicted + count(self),
})

export const at = <A>(self: Table<A>, position: number): Row<A> | undefined =>
  Option.getOrUndefined(HashMap.get(self.rows, position))

export const find = <A>(self: Table<A>, key: string): Row<A> | undefined => {
  const position = HashMap.get(self.positions, key)
  return Option.isSome(position) ? at(self, position.value) : undefined
}

/** Rows from a position on, oldest first. */
export const rows = <A>(self: Table<A>, from = 0): Array<Row<A>> => {
  const start = Math.max(from, self.first)
  // Removals leave gaps, which must not make listing slower.
  if (self.next - start > count(self)) {
    return HashMap.toValues(self.rows)
      .filter((row) => row.position >= start)
      .sort((a, b) => a.position - b.position)
  }
  const found: Array<Row<A>> = []
  for (let position = start; position < self.next; position++) {
    const row = at(self, position)
    if (row) found.push(row)
  }
  return found
}

export const values = <A>(self: Table<A>): Array<A> => rows(self).map((row) => row.value)

const without = <A>(self: Table<A>, row: Row<A>): Table<A> => {
  const left = HashMap.remove(self.rows, row.position)
  return {
    ...self,
    rows: left,
    positions: find(self, row.key) === row ? HashMap.remove(self.positions, row.key) : self.positions,
    first: HashMap.isEmpty(left) ? self.next : self.first,
    size: self.size - row.size,
  }
}

export const remove = <A>(self: Table<A>, key: string): Table<A> => {
  const row = find(self, key)
  return row ? without(self, row) : self
}

/** Evicts the oldest rows until the rest are within a bound. */
export const trim = <A>(self: Table<A>, bound: Bound, onEvict?: OnEvict<A>): Table<A> => {
  let table = self
  while (table.first < table.next && (count(table) > bound.count || table.size > bound.size)) {
    let first = table.first
    let oldest = at(table, first)
    while (!oldest) oldest = at(table, ++first)
    onEvict?.(oldest)
    table = without({ ...table, first: first + 1, evicted: table.evicted + 1 }, oldest)
  }
  return table
}

/** Replaces the row at `row.position`, or adds it when that is `next` or later. A row that was evicted stays out. */
export const write = <A>(self: Table<A>, row: Row<A>, onEvict?: OnEvict<A>): Table<A> => {
  const added = row.position >= self.next
  const old = added ? undefined : at(self, row.position)
  if (!added && !old) return self
  const table: Table<A> = {
    ...self,
    rows: HashMap.set(self.rows, row.position, row),
    positions: added ? HashMap.set(self.positions, row.key, row.position) : self.positions,
    next: added ? row.position + 1 : self.next,
    size: self.size + row.size - (old?.size ?? 0),
  }
  return trim(table, self.bound, onEvict)
}

export const set = <A>(self: Table<A>, key: string, value: A, size: number, onEvict?: OnEvict<A>): Table<A> =>
  write(self, { key, position: find(self, key)?.position ?? self.next, value, size }, onEvict)
