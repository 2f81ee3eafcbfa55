import type { Change } from "./changes.ts"
import * as History from "./history.ts"
import * as Lists from "./lists.ts"
import * as Messages from "./messages.ts"
import type { Foreground, Limits } from "./model.ts"
import * as Config from "./options.ts"
import { type SessionState, withStore } from "./state.ts"
import * as Table from "./table.ts"
import * as Terminals from "./terminals.ts"
import * as Tiers from "./tiers.ts"
import * as ToolCalls from "./toolCalls.ts"
import { defined, Mi, patched, patchedMeta } from "./values.ts"

/** What a state retains unless told otherwise. */
export const defaultLimits: Limits = {
  items: 10_000,
  size: 16 * Mi,
  itemSize: 8 * Mi,
  parts: 4096,
  unfinishedToolCalls: 1000,
  edits: 10_000,
  terminals: 256,
  terminalSize: Mi,
  notices: 100,
  plans: 16,
  subagents: 1000,
  cursors: 10_000,
  listSize: 2 * Mi,
}

/** Limits to change, and whether to keep history. */
export interface Options extends Partial<Limits> {
  /** `false` keeps no timeline and no terminal output. The latest turn's answer, unfinished tool calls and changed files are still known. */
  readonly history?: boolean | undefined
}

/** All that a replay rebuilds. */
const conversation = (limits: Limits, position: number, openTurns: number) => ({
  ...History.empty(limits, position, openTurns),
  // The second term leaves room for commands and the like when no output is kept.
  terminals: Table.make<never>({ count: limits.terminals, size: Math.max(8 * limits.terminalSize, limits.listSize) }),
  plans: Table.make<never>({ count: limits.plans, size: Infinity }),
  subagents: Tiers.make<never>({ count: limits.subagents, size: limits.listSize }, History.factsBound),
  cursors: Table.make<never>({ count: limits.cursors, size: limits.listSize }),
})

/** The state of a session about which nothing is known yet: empty and idle. */
export const make = ({ history = true, ...chosen }: Options = {}): SessionState => {
  const limits = { ...defaultLimits, ...defined(chosen), ...(history ? {} : { items: 0, terminalSize: 0 }) }
  return {
    title: undefined,
    updatedAt: undefined,
    meta: undefined,
    foreground: { status: "idle" },
    usage: {},
    options: [],
    commands: [],
    suggestions: [],
    replay: "none",
    limits,
    open: undefined,
    store: {
      ...conversation(limits, 0, 0),
      notices: Table.make({ count: limits.notices, size: limits.listSize }),
      optionSources: { config: [], legacy: [] },
    },
  }
}

/** The client's view of the foreground counts only for an agent that does not report its own. */
const infer = (state: SessionState, foreground: Foreground): SessionState =>
  state.foreground.reported === undefined ? { ...state, foreground } : state

const unconfirmed = (foreground: Foreground): Foreground =>
  defined({ ...foreground, status: foreground.status === "idle" ? "idle" : "unknown", background: undefined })

/** The state after a change. The state before it stays as it was. */
export const apply = (state: SessionState, change: Change): SessionState => {
  switch (change._tag) {
    case "MessageChunk":
      return Messages.chunk(state, change)
    case "MessageUpserted":
      return Messages.upsert(state, change)
    case "PromptRecorded":
      return Messages.recordPrompt(state, change.content)
    case "PromptEchoed":
      return Messages.echoPrompt(state, change)
    case "CompactionChanged":
      return Messages.compaction(state, change)
    case "CompactionChunk":
      return Messages.compactionChunk(state, change.compactionId, change.content)
    case "ToolCallChanged":
      return (change.terminal ?? []).reduce(apply, ToolCalls.change(state, change))
    case "ToolCallChunk":
      return ToolCalls.chunk(state, change)
    case "CancelRequested":
      return ToolCalls.markCancelled(state)
    case "TerminalChanged":
      return Terminals.change(state, change)
    case "TerminalChunk":
      return Terminals.chunk(state, change)
    case "PlanChanged":
      return Lists.plan(state, change.plan)
    case "PlanRemoved":
      return Lists.removePlan(state, change.planId)
    case "NoticeRaised":
      return Lists.notice(state, change.notice)
    case "CursorChanged":
      return Lists.cursor(state, change)
    case "SubagentChanged":
      return Lists.subagent(state, change)
    case "OptionsChanged":
      return Config.update(state, { config: change.options })
    case "LegacyOptionOffered":
      return Config.offerLegacy(state, change.option)
    case "ModeChanged":
      return Config.select(state, "mode", change.modeId)
    case "ModelChanged":
      return Config.select(state, "model", change.modelId)
    case "CommandsChanged":
      return { ...state, commands: change.commands }
    case "SuggestionsChanged":
      return { ...state, suggestions: change.suggestions }
    case "ForegroundChanged":
      return { ...state, foreground: change.foreground }
    case "InfoChanged":
      return {
        ...state,
        title: patched(state.title, change.title),
        updatedAt: patched(state.updatedAt, change.updatedAt),
        meta: patchedMeta(state.meta, change),
      }
    case "UsageChanged": {
      const { used, size, cost } = state.usage
      const usage = {
        used: patched(used, change.used),
        size: patched(size, change.size),
        cost: patched(cost, change.cost),
      }
      return { ...state, usage: defined(usage) }
    }
    case "TurnStarted":
      return infer(History.startTurn(Messages.close(state)), { status: "running" })
    case "TurnEnded": {
      const { stopReason, usage, error } = change
      const ended = History.endTurn(Messages.close(state))
      return infer(ended, defined({ status: "idle", stopReason, usage, error }))
    }
    case "ReplayStarted": {
      const cleared = withStore(state, conversation(state.limits, state.store.timeline.next, state.store.openTurns))
      return infer({ ...cleared, open: undefined, replay: "running" }, { status: "idle" })
    }
    case "ReplayCompleted":
      // The id-less message stays open, since a v1 replay can outlast its response.
      return { ...state, replay: "complete" }
    case "Resumed": {
      const resumed = Lists.mapSubagents(withStore(state, { run: undefined, echo: undefined }), Lists.dormant)
      return infer({ ...resumed, replay: state.replay === "running" ? "truncated" : state.replay }, { status: "idle" })
    }
    case "ConnectionLost":
      return {
        ...Lists.mapSubagents(state, (child) => ({
          ...child,
          foreground: child.foreground && unconfirmed(child.foreground),
        })),
        foreground: unconfirmed(state.foreground),
        replay: state.replay === "running" ? "truncated" : state.replay,
      }
    case "Unknown":
      return state
  }
}
