import * as Family from "../session/state/Family.ts"
import * as SessionState from "../session/state/SessionState.ts"
import type * as Session from "./Session.ts"

/** A tool call as of one event. */
export interface ToolProgress {
  /** The session, or the child session that made the call. */
  readonly sessionId: string
  readonly call: SessionState.ToolCall
  /** The agent ended the call with this event. */
  readonly ended: boolean
}

/** Turns a session's events into tool calls merged as of each event, which the session's state can be ahead of. */
export class ToolFollower {
  private family: Family.Family

  constructor(sessionId: string) {
    this.family = Family.make(sessionId, { history: false })
  }

  /** The tool call that the event changes, if any. Replayed calls are remembered, but not given out. */
  next(event: Session.Event): ToolProgress | undefined {
    if (event._tag !== "Update" && event._tag !== "Changed") return undefined
    const { sessionId, change } = event
    if (change._tag === "MessageChunk" || change._tag === "MessageUpserted") return undefined
    // The child may have been announced before the first event that this follower was given.
    const before = Family.has(this.family, sessionId)
      ? this.family
      : Family.apply(this.family, this.family.rootId, { _tag: "SubagentChanged", sessionId })
    this.family = Family.apply(before, sessionId, change)
    if (change._tag !== "ToolCallChanged" && change._tag !== "ToolCallChunk") return undefined
    if (event._tag === "Update" && event.replayed) return undefined

    const callIn = (family: Family.Family) =>
      SessionState.toolCall(Family.stateOf(family, sessionId), change.toolCallId)
    const [old, call] = [callIn(before), callIn(this.family)]
    if (!call) return undefined
    const wasOver = old?.position === call.position && SessionState.isOver(old)
    return { sessionId, call, ended: SessionState.isOver(call) && !wasOver }
  }
}
