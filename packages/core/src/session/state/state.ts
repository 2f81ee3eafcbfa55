import type * as Types from "effect/Types"
import type { Body } from "./body.ts"
import type * as Model from "./model.ts"
import type { Table } from "./table.ts"
import type { Text } from "./text.ts"
import type { Tiers } from "./tiers.ts"

/** Everything known about one session. It is immutable; what is not a field here is read by this module's queries. */
export interface SessionState {
  readonly title: string | undefined
  readonly updatedAt: string | undefined
  readonly meta: Model.Meta | undefined
  readonly foreground: Model.Foreground
  readonly usage: Model.Usage
  /** Config options in the agent's order, then v1's modes and models where no config option covers them. */
  readonly options: ReadonlyArray<Model.ConfigOption>
  readonly commands: ReadonlyArray<Model.Command>
  readonly suggestions: ReadonlyArray<Model.Suggestion>
  /** `truncated` means that the connection ended during the replay, so the history is incomplete. */
  readonly replay: "none" | "running" | "complete" | "truncated"
  readonly limits: Model.Limits
  /** @internal The message being streamed, kept apart so that a chunk copies next to nothing. */
  readonly open: Open | undefined
  /** @internal */
  readonly store: Store
}

/** A timeline item, with what it takes to extend it. */
export interface Entry {
  readonly item: Model.Item
  readonly body: Body
}

/** The message being streamed. Its row stays empty until it is closed. */
export interface Open {
  readonly item: Model.Message
  readonly body: Body
}

/** A recorded prompt, and how much of its text the agent has sent back. */
export interface Echo {
  readonly content: ReadonlyArray<Model.ContentBlock>
  readonly text: string
  readonly matched: number
  readonly messageId: string | undefined
}

export interface History {
  readonly timeline: Table<Entry>
  /** The agent's messages from `resultStart` on that have left the timeline, at the positions that they had there. */
  readonly answer: Table<Entry>
  /** Tool calls that the agent has not finished, whether or not the timeline still has them. */
  readonly unfinished: Tiers<Model.ToolCall>
  /** The latest calls to finish outside the timeline, so that whoever sees the change can still look them up. */
  readonly finished: Tiers<Model.ToolCall>
  readonly edits: Table<{ readonly position: number; readonly paths: ReadonlyArray<string> }>
  /** The position of the newest agent message that was evicted or cleared, or -1. */
  readonly lostAnswer: number
  /** The position of the newest unfinished call of which not even an outline is left, or -1. */
  readonly lostCall: number
  readonly turnStart: number
  readonly openTurns: number
  /** Where the latest turn began, or the first of several that overlap. */
  readonly resultStart: number | undefined
  /** The message that an id-less chunk of each role would continue. */
  readonly run: Readonly<Partial<Record<Model.Role, string>>> | undefined
  readonly echo: Echo | undefined
}

export interface TerminalRecord {
  readonly terminal: Model.Terminal
  readonly text: Text
  readonly partial: ReadonlyArray<number>
}

export interface OptionSources {
  readonly config: ReadonlyArray<Model.ConfigOption>
  /** v1's modes and models, with the ids `mode` and `model`. */
  readonly legacy: ReadonlyArray<Model.ConfigOption>
}

export interface Store extends History {
  readonly terminals: Table<TerminalRecord>
  readonly plans: Table<Model.Plan>
  readonly notices: Table<Model.Notice>
  /** A running one outlasts its eviction, without its text. */
  readonly subagents: Tiers<Model.Subagent>
  readonly cursors: Table<Model.Cursor>
  readonly optionSources: OptionSources
}

// Nearly every update makes these two copies, and a literal is several times quicker than a spread.

export const withParts = (state: SessionState, open: Open | undefined, store: Store): SessionState => ({
  title: state.title,
  updatedAt: state.updatedAt,
  meta: state.meta,
  foreground: state.foreground,
  usage: state.usage,
  options: state.options,
  commands: state.commands,
  suggestions: state.suggestions,
  replay: state.replay,
  limits: state.limits,
  open,
  store,
})

/** A copy that may be changed until it is put in a state. */
export const draftOf = (store: Store): Types.Mutable<Store> => ({
  timeline: store.timeline,
  answer: store.answer,
  unfinished: store.unfinished,
  finished: store.finished,
  edits: store.edits,
  lostAnswer: store.lostAnswer,
  lostCall: store.lostCall,
  turnStart: store.turnStart,
  openTurns: store.openTurns,
  resultStart: store.resultStart,
  run: store.run,
  echo: store.echo,
  terminals: store.terminals,
  plans: store.plans,
  subagents: store.subagents,
  cursors: store.cursors,
  notices: store.notices,
  optionSources: store.optionSources,
})

export type Draft = ReturnType<typeof draftOf>

export const withStore = (state: SessionState, fields: Partial<Store>): SessionState =>
  withParts(state, state.open, Object.assign(draftOf(state.store), fields))
