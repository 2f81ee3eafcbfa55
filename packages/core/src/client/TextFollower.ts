import { keepNewest } from "../queue/keepNewest.ts"
import type { ContentBlock } from "../session/state/SessionState.ts"
import type * as Session from "./Session.ts"

const maxMessages = 4096

const extend = (hash: number, text: string, end: number) => {
  for (let at = 0; at < end; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193)
  return hash
}

/** Enough of a text to know it again, whatever its size. Agents trim its end, so white space there does not count. */
class Fingerprint {
  private length = 0
  private hash = 0
  private trimmed = { length: 0, hash: 0 }

  add(text: string): void {
    const end = text.trimEnd().length
    const hash = extend(this.hash, text, end)
    if (end > 0) this.trimmed = { length: this.length + end, hash }
    this.hash = extend(hash, text.slice(end), text.length - end)
    this.length += text.length
  }

  /** What the text has beyond this one, if it starts with it. */
  restOf(text: string): string | undefined {
    const { length, hash } = this.trimmed
    if (text.length < length || extend(0, text, length) !== hash) return undefined
    const rest = text.slice(length)
    return rest.slice(Math.min(rest.length - rest.trimStart().length, this.length - length))
  }
}

const wordsOf = (block: ContentBlock): string => {
  if (block.type === "text") return block.text
  if (block.type === "resource_link") return block.uri
  return block.type === "resource" ? ("text" in block.resource ? block.resource.text : block.resource.uri) : ""
}

/** Turns a session's events into the text to print: the agent's new messages, with a blank line between them. */
export class TextFollower {
  private current: string | undefined
  /** What has been given out of each of the turn's messages, and of the turn as a whole. */
  private readonly shown = new Map<string, Fingerprint>()
  private shownInTurn: Fingerprint | undefined
  private turn: "none" | "live" | "interrupted" = "none"
  /** The turn whose start was seen. Others may end meanwhile, without ever having started. */
  private turnId: number | undefined
  /** Newlines at the end of all that has been given out. The start needs none. */
  private newlines = 2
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
      return change.role === "agent" ? this.add(change.messageId, wordsOf(change.content)) : ""
    if (change._tag !== "MessageUpserted" || change.role !== "agent" || change.content === undefined) return ""
    return this.catchUp(
      change.messageId,
      this.shown.get(change.messageId),
      (change.content ?? []).map(wordsOf).join(""),
    )
  }

  /** What is said while the connection is down comes only as a replay, so the rest of such a turn is given at its end. */
  private aside(event: Exclude<Session.Event, Session.Update>): string {
    if (event._tag === "Disconnected" && this.turn === "live") this.turn = "interrupted"
    if (event._tag === "TurnStarted" && this.turn === "none") {
      this.turn = "live"
      this.turnId = event.turnId
      this.current = this.shownInTurn = undefined
      this.shown.clear()
    }
    if (event._tag !== "TurnEnded" || event.turnId !== this.turnId) return ""
    const missed =
      this.turn === "interrupted" && event.result._tag === "Success" ? event.result.success.text : undefined
    this.turn = "none"
    return missed === undefined ? "" : this.catchUp(this.current ?? "", this.shownInTurn, missed)
  }

  private catchUp(messageId: string, shown: Fingerprint | undefined, whole: string): string {
    const rest = shown?.restOf(whole)
    if (rest !== undefined) return this.add(messageId, rest)
    this.shown.delete(messageId)
    if (this.current === messageId) this.current = undefined
    return this.add(messageId, whole)
  }

  private add(messageId: string, text: string): string {
    if (text === "") return ""
    const separator = messageId === this.current ? "" : "\n".repeat(2 - this.newlines)
    this.current = messageId
    this.fingerprintOf(messageId).add(text)
    this.shownInTurn?.add(separator)
    ;(this.shownInTurn ??= new Fingerprint()).add(text)
    this.newlines = !text.endsWith("\n") ? 0 : text.endsWith("\n\n") || (text === "\n" && this.newlines > 0) ? 2 : 1
    return separator + text
  }

  private fingerprintOf(messageId: string): Fingerprint {
    let fingerprint = this.shown.get(messageId)
    if (fingerprint) return fingerprint
    keepNewest(this.shown.set(messageId, (fingerprint = new Fingerprint())), maxMessages)
    return fingerprint
  }
}
