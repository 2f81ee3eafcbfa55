import * as Body from "./body.ts"
import { isAnswer, withBody } from "./history.ts"
import { isRunning } from "./lists.ts"
import type * as Model from "./model.ts"
import type { Entry, SessionState } from "./state.ts"
import * as Table from "./table.ts"
import * as Tiers from "./tiers.ts"
import * as ToolCalls from "./toolCalls.ts"

export { isOver, pathsOf } from "./callFacts.ts"
export { apply, defaultLimits, make, type Options } from "./fold.ts"
export type * from "./model.ts"
export type { SessionState } from "./state.ts"

/** How many items the timeline has ever had. Note it before a turn, and pass it to the queries that take one. */
export const position = (state: SessionState): number => state.store.timeline.next

const itemsOf = ({ open }: SessionState, table: Table.Table<Entry>, from: number) =>
  Table.rows(table, from).map((row) =>
    row.position === open?.item.position ? withBody(open.item, open.body) : row.value.item,
  )

/**
 * The retained messages, tool calls and compactions from a position on, in order of first sight.
 *
 * ```ts
 * const calls = SessionState.timeline(yield* session.state).filter((item) => item._tag === "ToolCall")
 * ```
 */
export const timeline = (state: SessionState, from = 0): ReadonlyArray<Model.Item> =>
  itemsOf(state, state.store.timeline, from)

/** The text blocks of some content, joined. */
export const textOf: (content: ReadonlyArray<Model.ContentBlock>) => string = Body.textOf

const answersSince = (state: SessionState, from: number) =>
  [...itemsOf(state, state.store.answer, from), ...timeline(state, from)].filter(isAnswer)

/** The last of the agent's messages from a position on that says anything. */
export const finalTextSince = (state: SessionState, from: number): string =>
  textOf(answersSince(state, from).findLast(({ content }) => textOf(content).trim() !== "")?.content ?? [])

/**
 * The agent's messages from a position on, a blank line between them, and whether any of their content was dropped.
 * Those of the latest turn are there even when the timeline no longer has them.
 */
export const textSince = (
  state: SessionState,
  from: number,
): { readonly text: string; readonly truncated: boolean } => {
  const answers = answersSince(state, from)
  const texts = answers.map(({ content }) => textOf(content)).filter((text) => text !== "")
  return {
    text: texts.join("\n\n"),
    truncated: state.store.lostAnswer >= from || answers.some(({ truncated }) => truncated),
  }
}

/** The paths of the edit, delete and move calls that began from a position on and have completed, each once. */
export const changedFilesSince = (state: SessionState, from: number): ReadonlyArray<string> => [
  ...new Set(Table.values(state.store.edits).flatMap((edit) => (edit.position >= from ? edit.paths : []))),
]

/** The latest tool call with an id. Unfinished and just finished calls are found even with history off. */
export const toolCall = (state: SessionState, id: string): Model.ToolCall | undefined =>
  ToolCalls.find(state, id)?.value

/** The tool calls that are pending, in progress or paused. */
export const unfinishedToolCalls: (state: SessionState) => ReadonlyArray<Model.ToolCall> = ToolCalls.unfinished

/** One of the agent's terminals. A tool call may point at it before it exists. */
export const terminal = (state: SessionState, id: string): Model.Terminal | undefined =>
  Table.find(state.store.terminals, id)?.value.terminal

/** The agent's terminals, oldest first. */
export const terminals = (state: SessionState): ReadonlyArray<Model.Terminal> =>
  Table.values(state.store.terminals).map((record) => record.terminal)

/** The current plans, oldest first. */
export const plans = (state: SessionState): ReadonlyArray<Model.Plan> => Table.values(state.store.plans)

/** The latest notices, oldest first. */
export const notices = (state: SessionState): ReadonlyArray<Model.Notice> => Table.values(state.store.notices)

/** One child session. */
export const subagent = (state: SessionState, sessionId: string): Model.Subagent | undefined =>
  Tiers.find(state.store.subagents, sessionId)?.value

/** The child sessions, oldest first. */
export const subagents = (state: SessionState): ReadonlyArray<Model.Subagent> => Tiers.values(state.store.subagents)

/** The cursors, oldest first. */
export const cursors = (state: SessionState): ReadonlyArray<Model.Cursor> => Table.values(state.store.cursors)

/** The commands that the user invokes as `/name`. */
export const slashCommands = (state: SessionState): ReadonlyArray<Model.Command> =>
  state.commands.filter(({ type }) => type === "command")

/** Idle, with the agent's word that nothing runs in the background. */
export const isQuiet = ({ foreground }: SessionState): boolean =>
  foreground.status === "idle" && foreground.background?.length === 0

/** Unfinished work that an idle agent does not list as background work. None while it reports no such list. */
export const abandoned = (
  state: SessionState,
): {
  readonly toolCalls: ReadonlyArray<Model.ToolCall>
  readonly terminals: ReadonlyArray<Model.Terminal>
  readonly subagents: ReadonlyArray<Model.Subagent>
} => {
  const { status, background } = state.foreground
  if (status !== "idle" || !background) return { toolCalls: [], terminals: [], subagents: [] }
  return {
    toolCalls: unfinishedToolCalls(state).filter((call) => !ToolCalls.inBackground(call, background)),
    terminals: terminals(state).filter(({ id, exit }) => !exit && !ToolCalls.lists(background, "terminal", id)),
    subagents: subagents(state).filter(
      (child) => isRunning(child) && !ToolCalls.lists(background, "subagent", child.sessionId),
    ),
  }
}

type Evictable = "items" | "unfinishedToolCalls" | "edits" | "terminals" | "plans" | "notices" | "subagents" | "cursors"

/** How many of each kind were dropped to keep within the limits. */
export const evicted = ({ store }: SessionState): Readonly<Record<Evictable, number>> => ({
  items: store.timeline.evicted,
  unfinishedToolCalls: store.unfinished.rest.evicted,
  edits: store.edits.evicted,
  terminals: store.terminals.evicted,
  plans: store.plans.evicted,
  notices: store.notices.evicted,
  subagents: store.subagents.whole.evicted - store.subagents.rest.next + store.subagents.rest.evicted,
  cursors: store.cursors.evicted,
})
