import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type * as Pull from "effect/Pull"
import * as Stream from "effect/Stream"
import { ConnectionClosed } from "./errors.ts"

const newline = 10
const decoder = new TextDecoder()

export const frameTooLarge = (limit: number) =>
  new ConnectionClosed({ reason: "FrameTooLarge", message: `The agent sent a frame over the limit of ${limit} bytes` })

/** Cuts bytes at newlines before decoding, so a character split between reads is never damaged. */
class Splitter {
  private partial = new Uint8Array(0)
  private length = 0
  private readonly limit: number
  constructor(limit: number) {
    this.limit = limit
  }

  /** Adds the complete lines to `lines`. False once a line is over the limit. */
  feed(bytes: Uint8Array, lines: Array<string>): boolean {
    // No line inside a slice this small can be too long, so only the one that spans slices is measured.
    for (let at = 0; at < bytes.length; at += this.limit) {
      const slice = bytes.subarray(at, at + this.limit)
      const first = slice.indexOf(newline)
      if (this.length + (first < 0 ? slice.length : first) > this.limit) return false
      let start = 0
      if (first >= 0 && this.length > 0) {
        this.keep(slice.subarray(0, first))
        lines.push(this.rest())
        start = first + 1
      }
      const last = first < 0 ? -1 : slice.lastIndexOf(newline)
      if (last >= start) for (const line of decoder.decode(slice.subarray(start, last)).split("\n")) lines.push(line)
      this.keep(slice.subarray(last + 1))
    }
    return true
  }

  rest(): string {
    const line = decoder.decode(this.partial.subarray(0, this.length))
    this.length = 0
    if (this.partial.length > 4 << 20) this.partial = new Uint8Array(0)
    return line
  }

  private keep(bytes: Uint8Array) {
    const length = this.length + bytes.length
    if (length > this.partial.length) {
      const grown = new Uint8Array(Math.min(length * 2, this.limit))
      grown.set(this.partial.subarray(0, this.length))
      this.partial = grown
    }
    this.partial.set(bytes, this.length)
    this.length = length
  }
}

/** One chunk of lines per read. A last line without a newline is delivered before the end or the failure. */
export const splitLines = (bytes: Stream.Stream<Uint8Array, ConnectionClosed>, limit: number) =>
  Stream.transformPull(bytes, (read) =>
    Effect.sync(() => {
      const splitter = new Splitter(limit)
      let end: Pull.Pull<never, ConnectionClosed> | undefined
      const emit = (lines: Array<string>) => (Arr.isArrayNonEmpty(lines) ? Effect.succeed(lines) : next)
      const split = Effect.matchCauseEffect(read, {
        onSuccess: (chunks) => {
          const lines: Array<string> = []
          if (!chunks.every((chunk) => splitter.feed(chunk, lines))) end = Effect.fail(frameTooLarge(limit))
          return emit(lines)
        },
        onFailure: (cause) => {
          end = Effect.failCause(cause)
          const rest = splitter.rest()
          return emit(rest === "" ? [] : [rest])
        },
      })
      const next: Pull.Pull<Arr.NonEmptyReadonlyArray<string>, ConnectionClosed> = Effect.suspend(() => end ?? split)
      return next
    }),
  )
