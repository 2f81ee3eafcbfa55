import * as Body from "./body.ts"
import type * as Model from "./model.ts"
import { type SessionState, withStore } from "./state.ts"
import * as Table from "./table.ts"

/** A timeline item, with what it takes to extend it. */
export interface Entry {
  readonly item: Model.Item
  readonly body: Body.Body
}

/** The message being streamed. Its row in the timeline stays empty until it is closed. */
export interface Open {
  readonly item: Model.Message
  readonly body: Body.Body
}

/** A recorded prompt, and how much of its text the agent has sent back. */
export interface Echo {
  readonly content: ReadonlyArray<Model.ContentBlock>
  readonly text: string
  readonly matched: number
  readonly messageId: string | undefined
}

export interface History {
  readonly timeline: Table.Table<Entry>
  /** Tool calls that the agent has not finished, whether or not the timeline still has them. */
  readonly unfinished: Table.Table<Model.ToolCall>
  /** The latest calls to finish outside the timeline, so that whoever sees the change can still look them up. */
  readonly justFinished: Table.Table<Model.ToolCall>
  readonly edits: Table.Table<{ readonly position: number; readonly paths: ReadonlyArray<string> }>
  /** The position of the newest agent message that was evicted or cleared, or -1. */
  readonly lostAnswer: number
  readonly turnStart: number
  /** The message that an id-less chunk of the same role would continue. */
  readonly run: { readonly role: Model.Role; readonly id: string } | undefined
  readonly echo: Echo | undefined
}

const JUST_FINISHED = 64

export const empty = (limits: Model.Limits, position: number): History => ({
  timeline: Table.make({ count: limits.items, size: limits.size }, position),
  unfinished: Table.make({ count: limits.unfinishedToolCalls, size: Math.max(limits.size, limits.itemSize) }),
  justFinished: Table.make({ count: JUST_FINISHED, size: limits.itemSize }),
  edits: Table.make({ count: limits.edits, size: limits.listSize }),
  lostAnswer: position - 1,
  turnStart: position,
  run: undefined,
  echo: undefined,
})

export const keyOf = (space: Model.Role | "tool" | "compaction", id: string): string => `${space}:${id}`

export const isAnswer = (item: Model.Item): item is Model.Message => item._tag === "Message" && item.role === "agent"

/** Puts an entry at its position. A new item ends any id-less message, and an echo that has begun. */
export const write = (state: SessionState, key: string, entry: Entry, size: number): SessionState => {
  const { position } = entry.item
  let { lostAnswer, run, echo, turnStart } = state.store
  const fromUser = entry.item._tag === "Message" && entry.item.role === "user"
  if (fromUser) echo = undefined
  if (position === state.store.timeline.next) {
    run = undefined
    if (echo?.matched) echo = undefined
    // A replay has no other sign of where its turns began.
    if (fromUser && state.replay === "running") turnStart = position
  }
  const timeline = Table.write(state.store.timeline, { key, position, value: entry, size }, ({ item }) => {
    if (isAnswer(item)) lostAnswer = item.position
  })
  return withStore(state, { timeline, lostAnswer, run, echo, turnStart })
}

export const withBody = <A extends Model.Message | Model.Compaction>(item: A, body: Body.Body): A => ({
  ...item,
  content: Body.content(body),
  truncated: body.truncated,
})
