/** What the end of a turn means with one agent. The turn is the timeline from `from` on. */
import type { Dialect } from "../../agents/model.ts"
import * as SessionState from "../../session/state/SessionState.ts"
import type { Answer } from "../../session/turn/model.ts"

type State = SessionState.SessionState

/** The answer, with the failure that the agent passes off as the end of its turn. */
export const unmasked = (dialect: Dialect | undefined, answer: Answer, state: State, from: number): Answer => {
  if (!dialect?.failure || answer._tag !== "Stopped" || answer.outcome.stopReason !== "end_turn") return answer
  const error = dialect.failure(state, SessionState.finalTextSince(state, from))
  return error ? { _tag: "Stopped", outcome: { ...answer.outcome, stopReason: "error", error } } : answer
}

/** Whether silence after a refusal means that it stopped there. That of an agent which never speaks says nothing. */
export const fellSilent = (dialect: Dialect | undefined, state: State, from: number): boolean =>
  dialect?.stopsAtRefusal ?? SessionState.textSince(state, from).text !== ""

export const mayHaveCalledTools = (state: State, from: number): boolean =>
  SessionState.evicted(state).items > from || SessionState.timeline(state, from).some(({ _tag }) => _tag === "ToolCall")
