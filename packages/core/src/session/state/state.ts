import type { History, Open } from "./history.ts"
import type * as Model from "./model.ts"
import type { OptionSources } from "./options.ts"
import type { Table } from "./table.ts"
import type { TerminalRecord } from "./terminals.ts"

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
  /** Internal: the message being streamed, kept apart so that a chunk copies next to nothing. */
  readonly open: Open | undefined
  /** Internal. */
  readonly store: Store
}

export interface Store extends History {
  readonly terminals: Table<TerminalRecord>
  readonly plans: Table<Model.Plan>
  readonly notices: Table<Model.Notice>
  readonly subagents: Table<Model.Subagent>
  readonly cursors: Table<Model.Cursor>
  readonly optionSources: OptionSources
}

export const withStore = (state: SessionState, fields: Partial<Store>): SessionState => ({
  ...state,
  store: { ...state.store, ...fields },
})
