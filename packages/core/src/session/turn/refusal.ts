/** Some agents stop at a refused request, and then say that their turn is finished. */
import type { Change } from "../state/Change.ts"
import * as SessionState from "../state/SessionState.ts"

export interface Refusal {
  readonly toolCallId: string
  /** Where the timeline stood. */
  readonly position: number
}

/** Whether a change shows the agent going on after a refusal: with words, or with another tool call. */
export const goesOn = (change: Change, refusal: Refusal, state: SessionState.SessionState): boolean => {
  if (change._tag === "ToolCallChanged") {
    const { position = -1 } = SessionState.toolCall(state, change.toolCallId) ?? {}
    return change.toolCallId !== refusal.toolCallId && position >= refusal.position
  }
  if ((change._tag !== "MessageChunk" && change._tag !== "MessageUpserted") || change.role !== "agent") return false
  // A whole message may only repeat what was streamed before the refusal.
  const said =
    change._tag === "MessageChunk"
      ? SessionState.textOf([change.content])
      : SessionState.textSince(state, refusal.position).text
  return said.trim() !== ""
}
