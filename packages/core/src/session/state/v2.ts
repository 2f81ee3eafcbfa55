import * as Predicate from "effect/Predicate"
import type * as V2 from "../../protocol/generated/V2.ts"
import type { Change, ToolCallChanged } from "./changes.ts"
import { pathOfUrl } from "./fileUrl.ts"
import type * as Model from "./model.ts"
import type { SessionState } from "./state.ts"
import * as Terminals from "./terminals.ts"
import * as ToolCalls from "./toolCalls.ts"
import { defined, mapPatch } from "./values.ts"
import * as Wire from "./wire.ts"

const message = (role: Model.Role, { messageId, content, _meta }: V2.AgentMessage): Change =>
  defined({ _tag: "MessageUpserted", role, messageId, content, meta: _meta })

/** An unknown operation may name paths too, and whoever judges the call must see them. */
const fileChange = (wire: V2.DiffChange & { readonly path?: unknown; readonly oldPath?: unknown }): Model.FileChange =>
  defined({
    operation: wire.operation,
    path: typeof wire.path === "string" ? pathOfUrl(wire.path) : undefined,
    oldPath: typeof wire.oldPath === "string" ? pathOfUrl(wire.oldPath) : undefined,
    fileType: wire.fileType ?? undefined,
    mimeType: wire.mimeType ?? undefined,
  })

const toolContent = (part: V2.ToolCallContent): Model.ToolContent =>
  part.type === "diff"
    ? defined({
        type: "diff",
        changes: part.changes.map(fileChange),
        patch: part.patch ?? undefined,
        meta: part._meta ?? undefined,
      })
    : Wire.toolContent(part)

const toolPatch = (wire: V2.ToolCallUpdate, fresh: boolean): ToolCallChanged => {
  const patch = Wire.toolCall(wire, Predicate.isNotUndefined)
  if (wire.content !== undefined) patch.content = mapPatch(wire.content, (parts) => parts.map(toolContent))
  if (wire.capabilities !== undefined) patch.cancellable = Wire.cancellable(wire.capabilities)
  if (wire._meta !== undefined) patch.meta = wire._meta
  if (fresh) patch.fresh = true
  return patch
}

export const toolCall = (state: SessionState, wire: V2.ToolCallUpdate): Change =>
  ToolCalls.asked(state, toolPatch(wire, false))

const terminal = (wire: V2.TerminalUpdate): Change =>
  defined({
    _tag: "TerminalChanged",
    terminalId: wire.terminalId,
    command: wire.command,
    cwd: wire.cwd,
    size: mapPatch(wire.size, ({ cols, rows }) => ({ cols, rows })),
    output: mapPatch(wire.output, ({ data }) => Terminals.decode([], data)),
    exit: mapPatch(wire.exitStatus, ({ exitCode, signal }) =>
      defined({ exitCode: exitCode ?? undefined, signal: signal ?? undefined }),
    ),
    cancellable: Wire.cancellable(wire.capabilities),
    meta: wire._meta,
  })

const backgroundWork = (work: V2.BackgroundWork): Model.BackgroundWork => {
  switch (work.type) {
    case "terminal":
      return { type: work.type, id: work.terminalId }
    case "tool_call":
      return { type: work.type, id: work.toolCallId }
    case "subagent":
      return { type: work.type, id: work.sessionId }
    default:
      return { type: "unknown", raw: work }
  }
}

const foreground = (wire: V2.StateUpdate): Model.Foreground => {
  // The fields of an unrecognised state have no agreed meaning.
  const known =
    wire.state === "idle" || wire.state === "running" || wire.state === "requires_action" || wire.state === "unknown"
  return defined({ ...Wire.foreground(wire), background: known ? wire.background?.map(backgroundWork) : undefined })
}

const command = (wire: V2.AvailableCommand): Model.Command =>
  defined({
    type: wire.type,
    name: wire.name,
    description: wire.description,
    hint: wire.type === "command" && wire.input?.type === "text" ? wire.input.hint : undefined,
    path: wire.type === "skill" ? (wire.path ?? undefined) : undefined,
  })

const commands = (all: ReadonlyArray<V2.AvailableCommand>): Change => ({
  _tag: "CommandsChanged",
  commands: all.map(command),
})

const options = (all: ReadonlyArray<V2.SessionConfigOption>): Change => ({
  _tag: "OptionsChanged",
  options: all.flatMap((option) => Wire.option(option.configId, option)),
})

export const update = (state: SessionState, wire: V2.SessionUpdate): Change => {
  switch (wire.sessionUpdate) {
    case "agent_message_chunk":
      return { _tag: "MessageChunk", role: "agent", messageId: wire.messageId, content: wire.content }
    case "agent_thought_chunk":
      return { _tag: "MessageChunk", role: "thought", messageId: wire.messageId, content: wire.content }
    case "user_message_chunk":
      return { _tag: "MessageChunk", role: "user", messageId: wire.messageId, content: wire.content }
    case "agent_message":
      return message("agent", wire)
    case "agent_thought":
      return message("thought", wire)
    case "user_message":
      return message("user", wire)
    case "tool_call_update":
      return toolPatch(wire, wire.status === "pending" && ToolCalls.hasEnded(state, wire.toolCallId))
    case "tool_call_content_chunk":
      return { _tag: "ToolCallChunk", toolCallId: wire.toolCallId, content: toolContent(wire.content) }
    case "terminal_update":
      return terminal(wire)
    case "terminal_output_chunk": {
      const { partial } = Terminals.record(state, wire.terminalId)
      const output = Terminals.decode(partial, wire.data) ?? { text: "", partial }
      return { _tag: "TerminalChunk", terminalId: wire.terminalId, ...output }
    }
    case "state_update":
      return { _tag: "ForegroundChanged", foreground: foreground(wire) }
    case "available_commands_update":
      return commands(wire.availableCommands)
    case "config_option_update":
      return options(wire.configOptions)
    case "usage_update":
      return defined({ _tag: "UsageChanged", used: wire.used, size: wire.size, cost: wire.cost })
    case "subagent_update":
      return defined({ ...Wire.subagent(wire), foreground: mapPatch(wire.state, foreground), meta: wire._meta })
    case "replay_complete":
      return { _tag: "ReplayCompleted" }
    default:
      return Wire.update(wire, (meta) => ({ meta }))
  }
}

export const setup = ({ configOptions, availableCommands }: V2.ResumeSessionResponse): ReadonlyArray<Change> => [
  ...(configOptions ? [options(configOptions)] : []),
  ...(availableCommands ? [commands(availableCommands)] : []),
]
