import { type Session, SessionState } from "@acp-effect/core"

export type Changed = Extract<Session.Event, { _tag: "Update" | "Changed" }>

/** As much of a tool call as it takes to show it. */
export type Call = Pick<SessionState.ToolCall, "title" | "name" | "kind" | "status" | "locations" | "content">

const maxSessions = 257

/** The tool calls and terminals as of the event being shown, which the session's own state can be ahead of. */
export class Activity {
  private readonly states = new Map<string, SessionState.SessionState>()

  state(sessionId: string): SessionState.SessionState {
    return this.states.get(sessionId) ?? SessionState.make({ history: false })
  }

  /** Gives the tool call that the event changes, if any, and whether it has just ended. */
  apply({ sessionId, change }: Changed): { readonly call: SessionState.ToolCall; readonly ended: boolean } | undefined {
    if (change._tag === "MessageChunk" || change._tag === "MessageUpserted") return undefined
    const before = this.state(sessionId)
    const after = SessionState.apply(before, change)
    this.states.delete(sessionId)
    this.states.set(sessionId, after)
    if (this.states.size > maxSessions) this.states.delete(this.states.keys().next().value ?? "")
    if (change._tag !== "ToolCallChanged") return undefined
    const call = SessionState.toolCall(after, change.toolCallId)
    const old = change.fresh ? undefined : SessionState.toolCall(before, change.toolCallId)
    return call && { call, ended: isOver(call) && !(old && isOver(old)) }
  }
}

export const isOver = ({ status, cancelledLocally }: Call & { readonly cancelledLocally?: boolean }): boolean =>
  status === "completed" || status === "failed" || (status === "cancelled" && !cancelledLocally)

export const pathsOf = ({ locations, content }: Call): ReadonlyArray<string> => [
  ...new Set([
    ...locations.map(({ path }) => path),
    ...content.flatMap((part) => (part.type === "diff" ? part.changes.flatMap(({ path }) => path ?? []) : [])),
  ]),
]
