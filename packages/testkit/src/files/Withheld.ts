import * as Base64 from "effect/encoding/Base64"
import * as Result from "effect/Result"
import { at, type Fields, isPlain, stringAt } from "../json.ts"
import { hidden, type Redactor } from "./redact.ts"

/** One piece of a streamed text, and the way to put it in its line. */
interface Piece {
  readonly stream: string
  text: string
  readonly put: (text: string) => Fields
}

const maxHeld = { length: 32_768, lines: 8192 }
/** What stays behind, so that the longest secret fits. */
const kept = { length: 8192, lines: 4096 }

const places = [
  "content.text",
  "content.content.text",
  "_meta.terminal_output.data",
  "_meta.terminal_output_delta.data",
  "data",
]

const replaced = (value: unknown, [key, ...rest]: ReadonlyArray<string>, text: string): unknown =>
  key === undefined ? text : { ...(isPlain(value) && value), [key]: replaced(at(value, key), rest, text) }

const asBytes = {
  read: (data: string) =>
    Array.from(
      Result.getOrElse(Base64.decode(data), () => []),
      (it) => String.fromCharCode(it),
    ).join(""),
  write: (text: string) => Base64.encode(Uint8Array.from(text, (it) => it.charCodeAt(0))),
}

const pieceOf = (line: Fields, message: Fields | undefined): Piece | undefined => {
  const update = at(message, "params.update")
  const place = places.find((it) => stringAt(update, it) !== undefined)
  if (place === undefined) return undefined
  const given = stringAt(update, place) ?? ""
  const original = place === "data" ? asBytes.read(given) : given
  const names = ["sessionUpdate", "messageId", "toolCallId", "terminalId"].map((key) => at(update, key))
  const put = (text: string) => {
    const value = text === original ? given : place === "data" ? asBytes.write(text) : text
    return { ...line, msg: replaced(line.msg, ["params", "update", ...place.split(".")], value) }
  }
  return { stream: JSON.stringify([at(message, "params.sessionId"), ...names]), text: original, put }
}

/** A secret can be split between chunks, so the lines of a stream wait here until what follows them has been seen. */
export class Withheld {
  private lines: Array<{ readonly line: Fields; readonly piece: Piece | undefined }> = []
  private length = 0
  private readonly redactor: Redactor

  constructor(redactor: Redactor) {
    this.redactor = redactor
  }

  /** Takes a redacted line and the message as it was. Gives the lines that can be written now. */
  add(line: Fields, message: Fields | undefined): ReadonlyArray<Fields> {
    const piece = pieceOf(line, message)
    if (piece === undefined && this.lines.length === 0) return [line]
    this.lines.push({ line, piece })
    this.length += piece?.text.length ?? 0
    const hasStopped = at(message, "result.stopReason") !== undefined || at(message, "params.update.state") === "idle"
    if (hasStopped || "exit" in line) return this.release()
    return this.length > maxHeld.length || this.lines.length > maxHeld.lines ? this.release(false) : []
  }

  release(all = true): ReadonlyArray<Fields> {
    let count = this.lines.length
    for (this.length = 0; !all && count > 0 && this.length < kept.length && this.lines.length - count < kept.lines;)
      this.length += this.lines[--count]?.piece?.text.length ?? 0
    const leaving = new Set(this.lines.slice(0, count).map(({ piece }) => piece))
    const pieces = this.lines.flatMap(({ piece }) => piece ?? [])
    for (const stream of Map.groupBy(pieces, (it) => it.stream).values()) this.hide(stream, leaving)
    return this.lines.splice(0, count).map(({ line, piece }) => piece?.put(piece.text) ?? line)
  }

  /** A secret that starts in a piece that stays may be incomplete, and is left for later. */
  private hide(pieces: ReadonlyArray<Piece>, leaving: ReadonlySet<Piece | undefined>): void {
    const limit = pieces.reduce((sum, piece) => sum + (leaving.has(piece) ? piece.text.length : 0), 0)
    const spans = this.redactor.spans(pieces.map(({ text }) => text).join("")).filter(([from]) => from < limit)
    let start = 0
    for (const piece of spans.length > 0 ? pieces : []) {
      const end = start + piece.text.length
      for (const [from, to] of spans.filter(([from, to]) => from < end && to > start).toReversed())
        piece.text =
          piece.text.slice(0, Math.max(from - start, 0)) + (from >= start ? hidden : "") + piece.text.slice(to - start)
      start = end
    }
  }
}
