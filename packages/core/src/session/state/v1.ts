import * as Predicate from "effect/Predicate"
import type * as V1 from "../../protocol/generated/V1.ts"
import { isText } from "./body.ts"
import type { Change, MetaPatch, TerminalChanged, TerminalChunk, ToolCallChanged } from "./changes.ts"
import { pathOfUrl } from "./fileUrl.ts"
import { find, keyOf } from "./history.ts"
import { syntheticId } from "./messages.ts"
import type * as Model from "./model.ts"
import type { Echo, SessionState } from "./state.ts"
import * as ToolCalls from "./toolCalls.ts"
import { defined, mapPatch } from "./values.ts"
import * as Wire from "./wire.ts"

const metaOf = (meta: Model.Meta | null | undefined): MetaPatch => (meta ? { meta, replaceMeta: true } : { meta })

const chunk = (state: SessionState, role: Model.Role, { messageId, content }: V1.ContentChunk): Change => {
  const { open, store } = state
  if (typeof messageId !== "string") {
    const id = store.run?.[role] ?? syntheticId(state)
    return { _tag: "MessageChunk", role, messageId: id, content, synthetic: true }
  }
  const known = open?.item.id === messageId && open.item.role === role ? open.item : find(store, keyOf(role, messageId))
  // Some agents number their messages afresh in each turn.
  return known && known.position < store.turnStart
    ? { _tag: "MessageChunk", role, messageId, content, fresh: true }
    : { _tag: "MessageChunk", role, messageId, content }
}

/** A user chunk is an echo for as long as it follows the recorded prompt. */
const echoOrChunk = (state: SessionState, echo: Echo, update: V1.ContentChunk): Change => {
  const { content } = update
  const messageId = update.messageId ?? undefined
  if (echo.matched > 0 && messageId !== echo.messageId) return chunk(state, "user", update)
  if (!isText(content)) {
    const sent = echo.content.some(({ type }) => type === content.type)
    return sent ? defined({ _tag: "PromptEchoed", messageId, length: 0 }) : chunk(state, "user", update)
  }
  if (echo.text.startsWith(content.text, echo.matched)) {
    return defined({ _tag: "PromptEchoed", messageId, length: content.text.length })
  }
  // It only began like the prompt, so the part taken for an echo belongs to this message.
  const text = echo.text.slice(0, echo.matched) + content.text
  return chunk(state, "user", { messageId, content: defined({ type: "text", text, annotations: content.annotations }) })
}

const toolContent = (part: V1.ToolCallContent): Model.ToolContent => {
  if (part.type !== "diff") return Wire.toolContent(part)
  const oldText = part.oldText ?? undefined
  const operation = oldText === undefined ? "add" : "modify"
  const changes = [defined({ operation, path: pathOfUrl(part.path), oldText, newText: part.newText })]
  return defined({ type: "diff", changes, meta: part._meta ?? undefined })
}

/** Version 1 cannot show a command that the agent runs itself, so agents such as Codex report it in `_meta`. */
const terminalIn = (meta: Model.Meta | null | undefined): ToolCallChanged["terminal"] => {
  if (!meta) return undefined
  const output = meta.terminal_output_delta ?? meta.terminal_output
  const exit = meta.terminal_exit
  const changes: Array<TerminalChunk | TerminalChanged> = []
  if (Predicate.isObject(output) && typeof output.terminal_id === "string" && typeof output.data === "string")
    changes.push({ _tag: "TerminalChunk", terminalId: output.terminal_id, text: output.data, partial: [] })
  if (Predicate.isObject(exit) && typeof exit.terminal_id === "string") {
    const exitCode = typeof exit.exit_code === "number" ? exit.exit_code : undefined
    const ended = defined({ exitCode, signal: stringOr(exit.signal, undefined) })
    changes.push({ _tag: "TerminalChanged", terminalId: exit.terminal_id, exit: ended })
  }
  return changes.length > 0 ? changes : undefined
}

const toolPatch = (wire: V1.ToolCallUpdate): ToolCallChanged => {
  // In v1 `null` keeps, as omission does.
  const patch = Wire.toolCall(wire, Predicate.isNotNullish)
  const terminal = terminalIn(wire._meta)
  if (wire.content) patch.content = wire.content.map(toolContent)
  if (terminal) patch.terminal = terminal
  return wire._meta ? Object.assign(patch, metaOf(wire._meta)) : patch
}

export const toolCall = (state: SessionState, update: V1.ToolCallUpdate): Change =>
  ToolCalls.asked(state, toolPatch(update))

const options = (configOptions: ReadonlyArray<V1.SessionConfigOption>): Change => ({
  _tag: "OptionsChanged",
  options: configOptions.flatMap((option) => Wire.option(option.id, option)),
})

export const update = (state: SessionState, wire: V1.SessionUpdate): Change => {
  switch (wire.sessionUpdate) {
    case "agent_message_chunk":
      return chunk(state, "agent", wire)
    case "agent_thought_chunk":
      return chunk(state, "thought", wire)
    case "user_message_chunk":
      return state.store.echo ? echoOrChunk(state, state.store.echo, wire) : chunk(state, "user", wire)
    case "tool_call":
      return ToolCalls.announced(state, toolPatch(wire))
    case "tool_call_update":
      return toolPatch(wire)
    case "plan":
      return { _tag: "PlanChanged", plan: { type: "items", entries: Wire.planEntries(wire.entries) } }
    case "available_commands_update":
      return {
        _tag: "CommandsChanged",
        commands: wire.availableCommands.map(({ name, description, input }) =>
          defined({ type: "command", name, description, hint: input?.hint }),
        ),
      }
    case "config_option_update":
      return options(wire.configOptions)
    case "current_mode_update":
      return { _tag: "ModeChanged", modeId: wire.currentModeId }
    case "usage_update":
      return wire.cost
        ? { _tag: "UsageChanged", used: wire.used, size: wire.size, cost: wire.cost }
        : { _tag: "UsageChanged", used: wire.used, size: wire.size }
    case "subagent_update":
      return defined({
        ...Wire.subagent(wire),
        foreground: mapPatch(wire.state, Wire.foreground),
        ...metaOf(wire._meta),
      })
    default:
      return Wire.update(wire, metaOf)
  }
}

const modes = ({ currentModeId, availableModes }: V1.SessionModeState): Model.ConfigOption => ({
  id: "mode",
  name: "Mode",
  category: "mode",
  setWith: "session/set_mode",
  type: "select",
  value: currentModeId,
  choices: availableModes.map(({ id, name, description }) => Wire.choice({ value: id, name, description })),
})

const stringOr = <A>(value: unknown, fallback: A) => (typeof value === "string" ? value : fallback)

/** `models` has left the schema, so no decoder has checked it. */
const models = (wire: unknown): Model.ConfigOption | undefined => {
  if (!Predicate.isObject(wire)) return undefined
  const { currentModelId: value, availableModels } = wire
  if (typeof value !== "string" || !Array.isArray(availableModels)) return undefined
  const choices = availableModels
    .filter(Predicate.isObject)
    .flatMap(({ modelId, name, description }) =>
      typeof modelId === "string"
        ? Wire.choice({ value: modelId, name: stringOr(name, modelId), description: stringOr(description, null) })
        : [],
    )
  return { id: "model", name: "Model", category: "model", setWith: "session/set_model", type: "select", value, choices }
}

export const setup = (result: V1.LoadSessionResponse & { readonly models?: unknown }): ReadonlyArray<Change> => [
  ...(result.configOptions ? [options(result.configOptions)] : []),
  ...[result.modes && modes(result.modes), models(result.models)].flatMap((option) =>
    option ? ({ _tag: "LegacyOptionOffered", option } as const) : [],
  ),
]
