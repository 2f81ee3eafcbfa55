import { detach } from "../queue/detach.ts"
import type { Received, Update } from "./events.ts"
import { similarEvents } from "./similarity.ts"

// Longer frames gain nothing: their cost is in the text, which has to be parsed either way.
const maxLearnedLength = 2048

const parseString = (literal: string): string | undefined => {
  try {
    const value: unknown = JSON.parse(literal)
    return typeof value === "string" ? value : undefined
  } catch {
    return undefined
  }
}

/**
 * Most traffic is runs of text chunks whose frames differ in one string. Once two in a row have been decoded in full,
 * a line with the same characters before and after a JSON string is the same valid frame with another text.
 */
export class ChunkPattern {
  private previous: Update | undefined
  private pattern: { readonly before: string; readonly after: string; readonly model: Update } | undefined

  match(line: string): Received | undefined {
    if (this.pattern === undefined) return undefined
    const { before, after, model } = this.pattern
    const end = line.length - after.length
    if (end <= before.length || line.slice(0, before.length) !== before || line.slice(end) !== after) return undefined
    const text = parseString(line.slice(before.length, end))
    return text === undefined ? undefined : similarEvents.withText(model, text, line.length)
  }

  /** Takes an update that was decoded from exactly this line, with nothing to repair. */
  learn(line: string, event: Update): void {
    const { previous } = this
    this.previous = line.length > maxLearnedLength ? undefined : event
    const text = previous && this.previous && similarEvents.textAfter(previous, event)
    if (text === undefined) return
    // With one such key in the line and no escapes to disguise another, it is the text's. Frames with more are rare.
    const key = /"text"\s*:\s*("(?:[^"\\]|\\.)*")/d.exec(line)
    const [start, end] = key?.indices?.[1] ?? []
    if (key === null || start === undefined) return
    const before = detach(line.slice(0, start))
    const after = detach(line.slice(end))
    if (!/\\|"text"\s*:/.test(line.slice(0, key.index) + after)) this.pattern = { before, after, model: event }
  }
}
