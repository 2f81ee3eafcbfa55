import { textOf } from "../session/state/SessionState.ts"
import type * as Session from "./Session.ts"

// Past this, a message that the agent sends again whole is shown again whole.
const maxRemembered = 256 << 10

const remember = (known: string | undefined, more: string) =>
  known === undefined || known.length > maxRemembered ? undefined : known + more

/** Turns a session's events into the text to print: the agent's new messages, with a blank line between them. */
export class TextFollower {
  private messageId: string | undefined
  /** What has been given out of the current message, unless that is too much to remember. */
  private shown: string | undefined
  /** The same for the whole turn. */
  private shownInTurn: string | undefined
  /** Newlines at the end of all that has been given out; `undefined` before anything has. */
  private newlines: number | undefined
  private turn: "none" | "live" | "interrupted" = "none"
  private readonly sessionId: string

  constructor(sessionId: string) {
    this.sessionId = sessionId
  }

  /** The text that the event adds, often none. Printed text cannot be taken back, so a rewritten message comes anew. */
  next(event: Session.Event): string {
    if (event._tag !== "Update") return this.aside(event)
    if (event.replayed || event.sessionId !== this.sessionId || this.turn === "interrupted") return ""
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

  /** What is said while the connection is down comes only as a replay, so the rest of such a turn is given at its end. */
  private aside(event: Exclude<Session.Event, Session.Update>): string {
    if (event._tag === "TurnStarted") [this.turn, this.messageId, this.shownInTurn] = ["live", undefined, ""]
    else if (event._tag === "Disconnected" && this.turn === "live") this.turn = "interrupted"
    if (event._tag !== "TurnEnded") return ""
    const { turn, shownInTurn, messageId = "" } = this
    this.turn = "none"
    if (turn !== "interrupted" || event.result._tag === "Failure") return ""
    const { text } = event.result.success
    return shownInTurn !== undefined && text.startsWith(shownInTurn)
      ? this.add(messageId, text.slice(shownInTurn.length))
      : this.add(`${messageId} again`, text)
  }

  private add(messageId: string, text: string): string {
    if (text === "") return ""
    let separator = ""
    if (messageId !== this.messageId) {
      separator = "\n".repeat(2 - (this.newlines ?? 2))
      this.messageId = messageId
      this.shown = ""
    }
    this.shown = remember(this.shown, text)
    this.shownInTurn = remember(this.shownInTurn, this.shownInTurn === "" ? text : separator + text)
    this.newlines = !text.endsWith("\n") ? 0 : text.endsWith("\n\n") || (text === "\n" && this.newlines) ? 2 : 1
    return separator + text
  }
}
