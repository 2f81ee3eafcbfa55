/** The JSON format. It is a contract, so every field is spelled out here and documented in docs/cli.md. */
import {
  type Change,
  type Client,
  type PermissionRequest,
  type Session,
  SessionState,
  ToolFollower,
} from "@acp-effect/core"
import type { Summary } from "../conversation/Outcome.ts"
import { exitCodeOf, report } from "../Failure.ts"
import type { Outputs } from "../Stdio.ts"
import { harmless } from "../text.ts"
import type { Changed, Format } from "./View.ts"
import { emptiness } from "./wording.ts"

type Line = { readonly type: string } & Readonly<Record<string, unknown>>

const formatVersion = 1

const agentOf = ({ name, version }: Client.AgentInfo) => ({ name: name ?? null, version: version ?? null })

const contextOf = ({ used, size }: { readonly [K in "used" | "size"]?: number | null | undefined }) =>
  typeof used === "number" ? { used, size: size ?? null } : null

const costOf = (cost: SessionState.Usage["cost"] | null) =>
  cost ? { amount: cost.amount, currency: cost.currency } : null

const requestOf = (request: PermissionRequest.PermissionRequest) => ({
  sessionId: request.sessionId,
  requestId: request.id,
  toolCallId: request.toolCallId ?? null,
  title: request.title,
  kind: request.kind,
  paths: request.paths.map(({ path }) => path),
  command: request.command ?? null,
  tool: request.tool ?? null,
  diff: request.diffs.map(({ text }) => text).join("") || null,
})

const meaningOf = (change: Change.Change, call: SessionState.ToolCall | undefined): Line => {
  if (call && change._tag === "ToolCallChanged") {
    const { id: toolCallId, title = null, kind, status } = call
    return { type: "tool_call", toolCallId, title, kind, status, paths: SessionState.pathsOf(call) }
  }
  switch (change._tag) {
    case "MessageChunk":
      return {
        type: "message_chunk",
        role: change.role,
        messageId: change.messageId,
        text: SessionState.textOf([change.content]),
      }
    case "MessageUpserted": {
      const { role, messageId, content } = change
      return content === undefined
        ? { type: "update" }
        : { type: "message", role, messageId, text: SessionState.textOf(content ?? []) }
    }
    case "TerminalChunk":
      return { type: "terminal_output", terminalId: change.terminalId, text: change.text }
    case "PlanChanged": {
      const { plan } = change
      const entries = plan.type === "items" ? plan.entries.map(({ content, status }) => ({ content, status })) : []
      return { type: "plan", entries, text: plan.type === "markdown" ? plan.text : null }
    }
    case "UsageChanged":
      return { type: "usage", context: contextOf(change), cost: costOf(change.cost) }
    case "NoticeRaised": {
      const { severity, title, description = null } = change.notice
      return { type: "notice", severity, title, description }
    }
    case "SubagentChanged":
      return { type: "subagent", childSessionId: change.sessionId, title: change.title ?? null }
    default:
      return { type: "update" }
  }
}

const lineOf = (event: Exclude<Session.Event | Client.Event, Changed>): Line | undefined => {
  switch (event._tag) {
    case "TurnStarted":
      return { type: "turn_started" }
    case "TurnEnded":
      return {
        type: "turn_ended",
        stopReason: event.result._tag === "Success" ? event.result.success.stopReason : null,
      }
    case "PermissionAsked":
      return { type: "permission_asked", ...requestOf(event.request) }
    case "PermissionDecided": {
      const { verdict, by, option } = event
      const decided = {
        verdict,
        by: by._tag.replace(/\B[A-Z]/g, "_$&").toLowerCase(),
        rule: "rule" in by ? by.rule : null,
      }
      return { type: "permission", ...requestOf(event.request), ...decided, optionId: option?.optionId ?? null }
    }
    case "ChangedWithoutPermission": {
      const { toolCallId, title, paths, command = null, reads = [] } = event
      return { type: "unpermitted_change", toolCallId, title, paths, command, reads }
    }
    case "HostFailed": {
      const { action, subject, message } = event
      return action === "write"
        ? { type: "write_failed", path: subject, message }
        : { type: "command_failed", command: subject, message }
    }
    case "FileWritten":
      return { type: "file_written", path: event.path, created: event.created }
    case "TerminalStarted":
      return { type: "command_started", terminalId: event.terminalId, command: event.command, cwd: event.cwd }
    case "TerminalEnded": {
      const { terminalId, output, truncated, exitStatus } = event
      const { exitCode = null, signal = null } = exitStatus ?? {}
      return { type: "command_ended", terminalId, exitCode, signal, output, truncated }
    }
    case "Notification":
      // The agent's account details are personal, and this output ends up in logs.
      return { type: "notification", method: event.method, raw: /^_?auth\//.test(event.method) ? null : event.params }
    case "Diagnostic":
      return { type: "diagnostic", kind: event.kind, message: event.message }
    case "Gap":
      return {
        type: "diagnostic",
        kind: "dropped",
        message: `${event.count} diagnostics or notifications were dropped`,
      }
    default:
      return undefined
  }
}

const resultOf = ({ failure, agent, tokens, usage, ...summary }: Summary): Line => ({
  type: "result",
  formatVersion,
  exitCode: exitCodeOf(failure),
  stopReason: summary.stopReason ?? null,
  text: summary.text,
  finalText: summary.finalText,
  output: summary.output ?? null,
  textTruncated: summary.textTruncated,
  sessionId: summary.sessionId ?? null,
  protocolVersion: agent?.protocolVersion ?? null,
  agent: agent ? agentOf(agent) : null,
  usage: {
    inputTokens: tokens?.inputTokens ?? null,
    outputTokens: tokens?.outputTokens ?? null,
    thoughtTokens: tokens?.thoughtTokens ?? null,
    cachedReadTokens: tokens?.cachedReadTokens ?? null,
    cachedWriteTokens: tokens?.cachedWriteTokens ?? null,
    totalTokens: tokens?.totalTokens ?? null,
    partial: tokens?.partial ?? false,
    context: contextOf(usage),
    cost: costOf(usage.cost),
    turnCost: costOf(summary.cost),
  },
  changes: summary.changes,
  changedFiles: summary.changedFiles,
  changesComplete: summary.changesComplete,
  changesProblem: summary.changesProblem ?? null,
  permissions: summary.permissions,
  durationMs: summary.durationMs,
  error: failure
    ? { kind: failure.kind, message: failure.message, ...failure.rpc, stderr: failure.stderr || undefined }
    : null,
})

/** The last line, or one of a comparison's. */
export const resultLine = (summary: Summary, more?: object): Line => ({
  ...resultOf(summary),
  ...more,
  time: new Date().toISOString(),
})

export const jsonView = ({ stdout, stderr }: Outputs): Format => {
  let tools: ToolFollower | undefined
  const now = () => new Date().toISOString()
  const encode = (line: Line | undefined, time: string) => (line ? `${JSON.stringify({ ...line, time })}\n` : "")
  const emit = (line: Line | undefined) => stdout.writeJson(encode(line, now()))

  const encodeEvent = (event: Session.Event, time: string) => {
    const tool = tools?.next(event)
    if (event._tag === "Changed") return undefined
    if (event._tag !== "Update") return encode(lineOf(event), time)
    if (event.replayed) return undefined
    const { change, sessionId, update: raw } = event
    // Nearly every line of a long run is one of these, so it is built in one step.
    if (change._tag === "MessageChunk" && change.content.type === "text") {
      const { role, messageId, content } = change
      return `${JSON.stringify({ type: "message_chunk", role, messageId, text: content.text, sessionId, raw, time })}\n`
    }
    const output = change._tag === "ToolCallChanged" ? (change.terminal ?? []) : []
    return [
      ...output.flatMap((each) => (each._tag === "TerminalChunk" ? [meaningOf(each, undefined)] : [])),
      meaningOf(change, tool?.call),
    ]
      .map((line) => encode({ ...line, sessionId, raw }, time))
      .join("")
  }

  return {
    busy: () => {},
    opened: ({ id, savedAs = null, name = null, resumed, cwd, mode, client: { info, sandbox, told = null } }) => {
      tools = new ToolFollower(id)
      emit({
        type: "session",
        formatVersion,
        sessionId: id,
        savedAs,
        name,
        resumed,
        cwd,
        permissions: mode,
        sandbox: sandbox.status,
        told,
        protocolVersion: info.protocolVersion,
        agent: agentOf(info),
      })
    },
    show: (beats) => {
      const time = now()
      let lines = ""
      for (const { event } of beats) lines += encodeEvent(event, time) ?? ""
      stdout.writeJson(lines)
    },
    aside: (event) => emit(lineOf(event)),
    warn: (message) => emit({ type: "warning", message }),
    agentStderr: (text) => stderr.write(harmless(text)),
    endLine: () => {},
    finish: (summary, more) => {
      if (summary.failure) stderr.write(report(summary.failure))
      if (summary.empty) emit({ type: "warning", message: emptiness })
      stdout.writeObjects(resultLine(summary, more))
    },
  }
}
