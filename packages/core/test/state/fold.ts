import { Change, Protocol, SessionState } from "@acp-effect/core"
import { assert } from "@effect/vitest"

export type State = SessionState.SessionState

/** An update as it is on the wire, or a change that the client causes. */
export type Step = { readonly sessionUpdate: string; readonly [field: string]: unknown } | Change.Change

export const read = (version: Protocol.Version, state: State, step: Step): Change.Change => {
  if (!("sessionUpdate" in step)) return step
  const decoded = Protocol.codec(version).decodeUpdate({ sessionId: "s", update: step })
  if (!decoded.ok) throw new Error(decoded.problem)
  const change = Change.reader(version).update(state, decoded.value.update)
  assert.deepStrictEqual(JSON.parse(JSON.stringify(change)), change, "a change is plain JSON")
  return change
}

export const fold = (version: Protocol.Version, steps: ReadonlyArray<Step>, from = SessionState.make()): State =>
  steps.reduce((state, step) => SessionState.apply(state, read(version, state, step)), from)

export const v1 = (...steps: Array<Step>) => fold(1, steps)
export const v2 = (...steps: Array<Step>) => fold(2, steps)

export const text = (text: string) => ({ type: "text", text }) as const
export const image = { type: "image", data: "AAAA", mimeType: "image/png" } as const

const chunk = (sessionUpdate: string) => (words: string, messageId?: string) => ({
  sessionUpdate,
  content: text(words),
  ...(messageId !== undefined && { messageId }),
})
export const say = chunk("agent_message_chunk")
export const think = chunk("agent_thought_chunk")
export const user = chunk("user_message_chunk")

export const tool = (toolCallId: string, fields = {}) => ({ sessionUpdate: "tool_call_update", toolCallId, ...fields })
export const status = (state: string, fields = {}) => ({ sessionUpdate: "state_update", state, ...fields })
export const terminal = (terminalId: string, fields = {}) => ({
  sessionUpdate: "terminal_update",
  terminalId,
  ...fields,
})
export const child = (sessionId: string, fields = {}) => ({ sessionUpdate: "subagent_update", sessionId, ...fields })
export const base64 = (bytes: string | ReadonlyArray<number>) => Buffer.from(bytes).toString("base64")
export const output = (terminalId: string, bytes: string | ReadonlyArray<number>) => ({
  sessionUpdate: "terminal_output_chunk",
  terminalId,
  data: base64(bytes),
})

export const started = { _tag: "TurnStarted" } as const
export const ended = { _tag: "TurnEnded", stopReason: "end_turn" } as const

/** The timeline, one short line an item. */
export const lines = (state: State) =>
  SessionState.timeline(state).map((item) =>
    item._tag === "ToolCall"
      ? `tool ${item.id}: ${item.status}`
      : `${item._tag === "Message" ? item.role : "compaction"}: ${SessionState.textOf(item.content)}`,
  )
