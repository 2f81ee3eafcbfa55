/** How much a state holds, and what is left of it when only its facts may stay. */
import * as Body from "./body.ts"
import { outlineOfEdit, salvage } from "./history.ts"
import { outlineOfRunning } from "./lists.ts"
import { closedStore } from "./messages.ts"
import { type SessionState, withParts, withStore } from "./state.ts"
import * as Table from "./table.ts"
import * as Tiers from "./tiers.ts"
import * as ToolCalls from "./toolCalls.ts"
import { weigh } from "./values.ts"

const STATE_CHARGE = 512

/** In the units of `Limits`. */
export const footprint = ({ store, open, limits: _limits, ...fields }: SessionState): number =>
  STATE_CHARGE +
  weigh(fields) +
  weigh(store.optionSources.legacy) +
  (open ? Body.size(open.body) + weigh(open.item) : 0) +
  [store.timeline, store.answer, store.edits, store.terminals, store.plans, store.notices, store.cursors].reduce(
    (sum, { size }) => sum + size,
    Tiers.size(store.unfinished) + Tiers.size(store.finished) + Tiers.size(store.subagents),
  )

/** Keeps the activity, and the outlines of unfinished calls, of the latest edits and of running subagents. */
export const condense = (previous: SessionState): SessionState => {
  const draft = closedStore(previous)
  for (const row of Table.rows(draft.timeline)) salvage(draft, row)
  const state = ToolCalls.condense(withParts(previous, undefined, draft))
  const { store } = state
  return withStore(
    { ...state, title: undefined, meta: undefined, options: [], commands: [], suggestions: [] },
    {
      timeline: Table.clear(store.timeline),
      finished: Tiers.condense(store.finished, outlineOfEdit),
      subagents: Tiers.condense(store.subagents, outlineOfRunning),
      terminals: Table.clear(store.terminals),
      plans: Table.clear(store.plans),
      notices: Table.clear(store.notices),
      cursors: Table.clear(store.cursors),
      optionSources: { config: [], legacy: [] },
      echo: undefined,
    },
  )
}
