/** A family as plain JSON, and back. Only the tables and the limits that are infinite need any change. */
import * as Record from "effect/Record"
import type { Family } from "./Family.ts"
import type { SessionState } from "./state.ts"
import * as Table from "./table.ts"

type Convert = (table: never, value?: (row: never) => unknown) => unknown

/** JSON has made `null` of infinity. */
const withInfinity = <A extends object>(numbers: A) =>
  Record.map(numbers as Record<string, number | null>, (it) => it ?? Infinity) as A

interface Rows extends Pick<Table.Table<unknown>, "bound" | "first" | "next" | "evicted"> {
  readonly rows: ReadonlyArray<Table.Row<never>>
}

const toRows: Convert = (table: Table.Table<never>, value = (it) => it) => {
  const { bound, first, next, evicted } = table
  return { bound, first, next, evicted, rows: Table.rows(table).map((row) => ({ ...row, value: value(row.value) })) }
}

const fromRows: Convert = ({ bound, rows, ...counts }: Rows, value = (it) => it) => ({
  ...rows.reduce(
    (table, row) => Table.write(table, { ...row, value: value(row.value) }),
    Table.make({ count: Infinity, size: Infinity }),
  ),
  ...counts,
  bound: withInfinity(bound),
})

// The two forms differ only in their tables, so one walk serves both ways. What is in a row is never looked into.
const walk = (family: Family, convert: Convert) => {
  const part = (value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value
    return "bound" in value ? convert(value as never) : "whole" in value ? Record.map(value, part) : value
  }
  const state = (it: SessionState) => ({
    ...it,
    limits: withInfinity(it.limits),
    store: Record.map({ ...it.store }, part),
  })
  const { running, finished, states, blank, ...sizes } = family.children
  const children = {
    ...withInfinity(sizes),
    running: part(running),
    finished: part(finished),
    states: convert(states as never, state),
    blank: state(blank),
  }
  return { ...family, root: state(family.root), children, edits: part(family.edits) }
}

export const toJson = (family: Family): unknown => JSON.parse(JSON.stringify(walk(family, toRows)))

/** Throws unless it is given what `toJson` made. */
export const fromJson = (json: unknown): Family => walk(json as Family, fromRows) as unknown as Family
