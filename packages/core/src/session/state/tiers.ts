import * as Table from "./table.ts"

/** Rows kept whole, and behind them what must outlast their eviction. A key is in one of the two. */
export interface Tiers<A> {
  readonly whole: Table.Table<A>
  readonly rest: Table.Table<A>
}

/** What is left of an evicted row, if anything. */
export type Reduce<A> = (row: Table.Row<A>) => Pick<Table.Row<A>, "value" | "size"> | undefined

export const make = <A>(whole: Table.Bound, rest: Table.Bound): Tiers<A> => ({
  whole: Table.make(whole),
  rest: Table.make(rest),
})

export const size = <A>(self: Tiers<A>): number => self.whole.size + self.rest.size

export const find = <A>(self: Tiers<A>, key: string): Table.Row<A> | undefined =>
  Table.find(self.whole, key) ?? Table.find(self.rest, key)

export const values = <A>(self: Tiers<A>): Array<A> => [...Table.values(self.rest), ...Table.values(self.whole)]

export const remove = <A>(self: Tiers<A>, key: string): Tiers<A> => {
  const whole = Table.remove(self.whole, key)
  const rest = Table.remove(self.rest, key)
  return whole === self.whole && rest === self.rest ? self : { whole, rest }
}

/** Puts what is left of a row behind the whole ones. `onLoss` hears of those that it pushes out for good. */
export const demote = <A>(
  self: Tiers<A>,
  row: Table.Row<A>,
  reduce: Reduce<A>,
  onLoss?: Table.OnEvict<A>,
): Tiers<A> => {
  const left = reduce(row)
  return left ? { whole: self.whole, rest: Table.set(self.rest, row.key, left.value, left.size, onLoss) } : self
}

export const set = <A>(
  self: Tiers<A>,
  key: string,
  value: A,
  size: number,
  reduce: Reduce<A>,
  onLoss?: Table.OnEvict<A>,
): Tiers<A> => {
  const evicted: Array<Table.Row<A>> = []
  const whole = Table.set(self.whole, key, value, size, (row) => evicted.push(row))
  let tiers = { whole, rest: Table.remove(self.rest, key) }
  for (const row of evicted) tiers = demote(tiers, row, reduce, onLoss)
  return tiers
}

/** With no row left whole. */
export const condense = <A>(self: Tiers<A>, reduce: Reduce<A>, onLoss?: Table.OnEvict<A>): Tiers<A> =>
  Table.rows(self.whole).reduce((tiers, row) => demote(tiers, row, reduce, onLoss), {
    whole: Table.clear(self.whole),
    rest: self.rest,
  })
