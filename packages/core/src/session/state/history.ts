import * as Body from "./body.ts"
import { changesFiles, isOver } from "./callFacts.ts"
import { maxFacts, outline } from "./callSize.ts"
import type * as Model from "./model.ts"
import { type Draft, type Entry, type History, type SessionState, withStore } from "./state.ts"
import * as Table from "./table.ts"
import * as Tiers from "./tiers.ts"
import { Mi } from "./values.ts"

/** For what a decision or a result rests on, whatever the limits. */
export const factsBound: Table.Bound = { count: Infinity, size: 16 * Mi }

const editsBound = (limits: Model.Limits): Table.Bound => ({ count: limits.edits, size: limits.listSize })

export const empty = (limits: Model.Limits, position: number, openTurns: number): History => ({
  timeline: Table.make({ count: limits.items, size: limits.size }, position),
  answer: Table.make({ count: Infinity, size: Math.max(limits.size, limits.itemSize) }, position),
  unfinished: Tiers.make(
    { count: limits.unfinishedToolCalls, size: Math.max(limits.size, limits.itemSize) },
    factsBound,
  ),
  finished: Tiers.make({ count: 64, size: Math.max(limits.itemSize, maxFacts) }, { count: 1000, size: Mi }),
  edits: Table.make(openTurns > 0 ? factsBound : editsBound(limits)),
  lostAnswer: position - 1,
  lostCall: -1,
  turnStart: position,
  openTurns,
  resultStart: openTurns > 0 ? position : undefined,
  run: undefined,
  echo: undefined,
})

/** What was kept for the results of earlier turns is let go, unless one of them is still open. */
export const startTurn = (state: SessionState): SessionState => {
  const { timeline, answer, edits, lostAnswer, openTurns } = state.store
  const started = { run: undefined, echo: undefined, turnStart: timeline.next, openTurns: openTurns + 1 }
  if (openTurns > 0) return withStore(state, started)
  return withStore(state, {
    ...started,
    resultStart: timeline.next,
    answer: Table.clear(answer),
    lostAnswer: answer.size > 0 ? Math.max(lostAnswer, answer.next - 1) : lostAnswer,
    edits: { ...Table.trim(edits, editsBound(state.limits)), bound: factsBound },
  })
}

export const endTurn = (state: SessionState): SessionState =>
  withStore(state, { run: undefined, echo: undefined, openTurns: Math.max(0, state.store.openTurns - 1) })

export const keyOf = (space: Model.Role | "tool" | "compaction", id: string): string => `${space}:${id}`

export const isAnswer = (item: Model.Item): item is Model.Message => item._tag === "Message" && item.role === "agent"

/** Whether an item is part of the latest turn's answer. */
export const inResult = (store: History, item: Model.Item): boolean =>
  isAnswer(item) && item.position >= (store.resultStart ?? Infinity)

export const find = (store: History, key: string): Table.Row<Entry> | undefined =>
  Table.find(store.timeline, key) ?? Table.find(store.answer, key)

/** Agents add to an edit after it has completed, and what they add is checked too. */
export const outlineOfEdit: Tiers.Reduce<Model.ToolCall> = (row) => (changesFiles(row.value) ? outline(row) : undefined)

/** Keeps what is still needed of a row that is no longer in the timeline. */
export const salvage = (store: Draft, row: Table.Row<Entry>): void => {
  const { item } = row.value
  if (item._tag === "ToolCall") {
    if (isOver(item) && changesFiles(item)) {
      const call = { key: item.id, position: row.position, value: item, size: row.size }
      store.finished = Tiers.demote(store.finished, call, outlineOfEdit)
    }
  } else if (isAnswer(item)) {
    const lose = ({ position }: Table.Row<Entry>) => (store.lostAnswer = Math.max(store.lostAnswer, position))
    if (inResult(store, item)) store.answer = Table.write(store.answer, row, lose)
    else lose(row)
  }
}

/** Puts an entry at its position. A new item but a thought ends an id-less answer, and any ends an echo that has begun. */
export const write = (store: Draft, { replay }: SessionState, key: string, entry: Entry, size: number): void => {
  const { item } = entry
  const { position } = item
  const row = { key, position, value: entry, size }
  if (position < store.timeline.first && isAnswer(item)) return salvage(store, row)
  const role = item._tag === "Message" ? item.role : undefined
  if (role === "user") store.echo = undefined
  if (position === store.timeline.next) {
    // Agents think in the middle of a word.
    store.run = role === "thought" && store.run?.agent !== undefined ? { agent: store.run.agent } : undefined
    if (store.echo?.matched) store.echo = undefined
    // A replay has no other sign of where its turns began.
    if (role === "user" && replay === "running") store.turnStart = position
  }
  store.timeline = Table.write(store.timeline, row, (old) => salvage(store, old))
}

export const withBody = <A extends Model.Message | Model.Compaction>(item: A, body: Body.Body): A => ({
  ...item,
  content: Body.content(body),
  truncated: body.truncated,
})
