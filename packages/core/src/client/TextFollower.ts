import { textOf } from "../session/state/SessionState.ts"
import type * as Session from "./Session.ts"

// Past this, a message that the agent sends again whole is shown again whole.
const maxRemembered = 256 << 10

/** Turns a session's events into the text to print: the agent's new messages, with a blank line between them. */
export class TextFollower {
  private messageId: string | undefined
  /** What has been given out of the current message, unless that is too much to remember. */
  private shown: string | undefined
  /** Newlines at the end of all that has been given out; `undefined` before anything has. */
  private newlines: number | undefined
  private readonly sessionId: string

  constructor(sessionId: string) {
    this.sessionId = sessionId
  }

  /** The text that the event adds, often none. Printed text cannot be taken back, so a rewritten message comes anew. */
  next(event: Session.Event): string {
    if (event._tag === "TurnStarted") this.messageId = undefined
    if (event._tag !== "Update" || event.replayed || event.sessionId !== this.sessionId) return ""
    const { change } = event
    if (change._tag === "MessageChunk")
      return change.role === "agent" && change.content.type === "text"
        ? this.add(change.messageId, change.content.text)
        : ""
    if (change._tag !== "MessageUpserted" || change.role !== "agent" || change.content === undefined) return ""
    const text = textOf(change.content ?? [])
    const shown = change.messageId === this.messageId ? this.shown : undefined
    if (shown !== undefined && text.startsWith(shown)) return this.add(change.messageId, text.slice(shown.length))
    this.messageId = undefined
    return this.add(change.messageId, text)
  }

  private add(messageId: string, text: string): string {
    if (text === "") return ""
    let separator = ""
    if (messageId !== this.messageId) {
      separator = "\n".repeat(2 - (this.newlines ?? 2))
      this.messageId = messageId
      this.shown = ""
    }
    if (this.shown !== undefined) this.shown = this.shown.length > maxRemembered ? undefined : this.shown + text
    this.newlines = !text.endsWith("\n") ? 0 : text.endsWith("\n\n") || (text === "\n" && this.newlines) ? 2 : 1
    return separator + text
  }
}
