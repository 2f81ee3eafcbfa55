/** The parts of reading that both versions share. */
import type * as Types from "effect/Types"
import type * as V1 from "../../protocol/generated/V1.ts"
import type * as V2 from "../../protocol/generated/V2.ts"
import type { Change, MetaPatch, ToolCallChanged } from "./changes.ts"
import { pathOfUrl } from "./fileUrl.ts"
import type * as Model from "./model.ts"
import { toolKinds } from "./toolKinds.ts"
import { defined, mapPatch } from "./values.ts"

const statuses: ReadonlyArray<Model.ToolStatus> = ["pending", "paused", "completed", "failed", "cancelled"]

/** A tool call update as a patch, without what differs between the versions. It has only the fields that are given. */
export const toolCall = (
  update: V1.ToolCallUpdate | V2.ToolCallUpdate,
  isGiven: (value: unknown) => boolean,
): Types.Mutable<ToolCallChanged> => {
  const { toolCallId, title, name, kind, status, locations, rawInput, rawOutput } = update
  const patch: Types.Mutable<ToolCallChanged> = { _tag: "ToolCallChanged", toolCallId }
  if (isGiven(title)) patch.title = title
  if (isGiven(name)) patch.name = name
  if (isGiven(kind)) patch.kind = mapPatch(kind, () => toolKinds.find((known) => known === kind) ?? "other")
  if (isGiven(status))
    patch.status = mapPatch(status, () => statuses.find((known) => known === status) ?? "in_progress")
  if (isGiven(locations))
    patch.locations = mapPatch(locations, (all) =>
      all.map(({ path, line }) => defined({ path: pathOfUrl(path), line: line ?? undefined })),
    )
  if (isGiven(rawInput)) patch.rawInput = rawInput
  if (isGiven(rawOutput)) patch.rawOutput = rawOutput
  return patch
}

export const toolContent = (
  part: Exclude<V1.ToolCallContent | V2.ToolCallContent, { type: "diff" }>,
): Model.ToolContent => {
  switch (part.type) {
    case "content":
      return { type: "content", content: part.content }
    case "terminal":
      return { type: "terminal", terminalId: part.terminalId }
    case "session":
      return { type: "session", sessionId: part.sessionId }
    default:
      return { type: "unknown", raw: part }
  }
}

export const foreground = (update: V1.StateUpdate | V2.StateUpdate): Model.Foreground => {
  const reported = update.state
  if (update.state === "running" || update.state === "requires_action") return { status: update.state, reported }
  if (update.state !== "idle") return { status: "unknown", reported }
  return defined({
    status: "idle",
    reported,
    stopReason: update.stopReason ?? undefined,
    usage: update.usage ?? undefined,
    error: update.stopReason === "error" ? (update.error ?? undefined) : undefined,
  })
}

export const planEntries = (entries: ReadonlyArray<V1.PlanEntry | V2.PlanEntry>): Array<Model.PlanEntry> =>
  entries.map(({ content, priority, status }) => ({ content, priority, status }))

const plan = (wire: V1.PlanUpdateContent | V2.PlanUpdateContent): Model.Plan => {
  const id = wire.planId
  if (wire.type === "items") return { id, type: "items", entries: planEntries(wire.entries) }
  if (wire.type === "markdown")
    return defined({ id, type: "markdown", text: wire.content, path: wire.path ?? undefined })
  return { id, type: "unknown", raw: wire }
}

type WireChoice = V1.SessionConfigSelectOption | V2.SessionConfigSelectOption

export const choice = ({ value, name, description }: WireChoice, group?: Model.Choice["group"]): Model.Choice =>
  defined({ value, name, description: description ?? undefined, group })

/** Nothing for an option of unknown type, which could be neither shown nor set. */
export const option = (
  id: string,
  wire: V1.SessionConfigOption | V2.SessionConfigOption,
): Array<Model.ConfigOption> => {
  const base = defined({
    id,
    name: wire.name,
    description: wire.description ?? undefined,
    category: wire.category ?? undefined,
    setWith: "session/set_config_option",
  })
  if (wire.type === "boolean") return [{ ...base, type: "boolean", value: wire.currentValue }]
  if (wire.type !== "select") return []
  const choices = wire.options.flatMap((entry) => {
    if ("value" in entry) return choice(entry)
    const group = { id: "groupId" in entry ? entry.groupId : entry.group, name: entry.name }
    return entry.options.map((member) => choice(member, group))
  })
  return [{ ...base, type: "select", value: wire.currentValue, choices }]
}

const anchor = (wire: V1.CursorAnchor | V2.CursorAnchor): Model.Cursor["anchor"] => {
  switch (wire.type) {
    case "user_message":
    case "agent_message":
    case "agent_thought":
    case "session_message":
      return { type: wire.type, id: wire.messageId, position: wire.position }
    case "tool_call":
      return { type: wire.type, id: wire.toolCallId, position: wire.position }
    case "compaction":
      return { type: wire.type, id: wire.compactionId, position: wire.position }
    default:
      return { type: wire.type }
  }
}

export const cancellable = (capabilities: { readonly cancel?: unknown } | null | undefined) =>
  mapPatch(capabilities, ({ cancel }) => Boolean(cancel))

export const subagent = (update: V1.SubagentUpdate | V2.SubagentUpdate) =>
  ({
    _tag: "SubagentChanged",
    sessionId: update.sessionId,
    title: update.title,
    description: update.description,
    cwd: update.cwd,
    additionalDirectories: update.additionalDirectories,
    cancellable: cancellable(update.capabilities),
  }) as const

/** Reads the updates that mean the same in both versions, but for how `_meta` is patched. */
export const update = (
  wire: V1.SessionUpdate | V2.SessionUpdate,
  metaOf: (meta: Model.Meta | null | undefined) => MetaPatch,
): Change => {
  switch (wire.sessionUpdate) {
    case "plan_update":
      return { _tag: "PlanChanged", plan: plan(wire.plan) }
    case "plan_removed":
      return { _tag: "PlanRemoved", planId: wire.planId }
    case "session_info_update":
      return defined({ _tag: "InfoChanged", title: wire.title, updatedAt: wire.updatedAt, ...metaOf(wire._meta) })
    case "notice": {
      const { severity, title, description } = wire
      return { _tag: "NoticeRaised", notice: defined({ severity, title, description: description ?? undefined }) }
    }
    case "compaction_update": {
      const { compactionId, status, summary: content, error } = wire
      return defined({ _tag: "CompactionChanged", compactionId, status, content, error, ...metaOf(wire._meta) })
    }
    case "compaction_summary_chunk":
      return { _tag: "CompactionChunk", compactionId: wire.compactionId, content: wire.content }
    case "prompt_suggestions_update":
      return { _tag: "SuggestionsChanged", suggestions: wire.suggestions.map(({ prompt }) => ({ prompt })) }
    case "cursor_update":
      return defined({
        _tag: "CursorChanged",
        cursorId: wire.cursorId,
        anchor: mapPatch(wire.anchor, anchor),
        forkable: mapPatch(wire.capabilities, ({ fork }) => Boolean(fork)),
        ...metaOf(wire._meta),
      })
    case "session_message":
      return defined({
        _tag: "MessageUpserted",
        role: "session",
        messageId: wire.messageId,
        content: wire.content,
        senderSessionId: wire.senderSessionId,
        senderMessageId: wire.senderMessageId,
        recipientSessionId: wire.recipientSessionId,
        recipientMessageId: wire.recipientMessageId,
        ...metaOf(wire._meta),
      })
    case "session_message_chunk":
      return { _tag: "MessageChunk", role: "session", messageId: wire.messageId, content: wire.content }
    default:
      return { _tag: "Unknown", update: wire }
  }
}
