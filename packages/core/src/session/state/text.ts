import { detach } from "../../queue/detach.ts"

const SEGMENT = 512

/**
 * Text that grows by small pieces. Engines keep `a + b` as a node of some 50 bytes, so pieces gather in `tail` and move
 * to `head` as flat segments. Where the text is split and cut depends on its length alone, never on the pieces.
 */
export interface Text {
  readonly head: string
  readonly tail: string
  readonly truncated: boolean
}

export const empty: Text = { head: "", tail: "", truncated: false }

export const length = (self: Text): number => self.head.length + self.tail.length

export const read = (self: Text): string => self.head + self.tail

/** For text that is put away, so that it takes no more memory than its characters. */
export const seal = (self: Text): Text => ({ head: self.head, tail: detach(self.tail), truncated: self.truncated })

const split = (head: string, rest: string, truncated: boolean): Text => {
  const at = rest.length - (rest.length % SEGMENT)
  return { head: head + detach(rest.slice(0, at)), tail: detach(rest.slice(at)), truncated }
}

/** Past `limit` the start is dropped, a quarter of the limit at a time to keep the cost of copying constant. */
export const append = (self: Text, piece: string, limit: number): Text => {
  const tail = self.tail + piece
  const excess = self.head.length + tail.length - limit
  if (excess > 0) {
    const step = Math.max(1, Math.ceil(limit / 4))
    const kept = (self.head + tail).slice(Math.ceil(excess / step) * step)
    return split("", kept.replace(/^[\udc00-\udfff]/, "\ufffd"), true)
  }
  return tail.length < SEGMENT
    ? { head: self.head, tail, truncated: self.truncated }
    : split(self.head, tail, self.truncated)
}

/** The start of a text, holding on to none of the rest. */
export const headOf = (text: string | undefined, length: number): string | undefined =>
  text !== undefined && text.length > length ? detach(text.slice(0, length).toWellFormed()) : text
