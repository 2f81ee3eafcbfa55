import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type * as Pull from "effect/Pull"
import * as Stream from "effect/Stream"
import { ConnectionClosed } from "./errors.ts"

const newline = 10
// Little is decoded at a time, because what outlives a garbage collection makes the engine grow its heap.
const sliceBytes = 16 << 10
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

  /** The lines that the bytes complete, or nothing if one is over the limit. Takes no more bytes than the limit. */
  feed(bytes: Uint8Array): Array<string> | undefined {
    const first = bytes.indexOf(newline)
    if (this.length + (first < 0 ? bytes.length : first) > this.limit) return undefined
    const last = first < 0 ? -1 : bytes.lastIndexOf(newline)
    if (this.length === 0 && last === bytes.length - 1) return decoder.decode(bytes).slice(0, -1).split("\n")
    this.keep(bytes.subarray(0, last + 1))
    const lines = last < 0 ? [] : this.rest().split("\n")
    lines.pop()
    this.keep(bytes.subarray(last + 1))
    return lines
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
      const grown = new Uint8Array(Math.min(length * 2, this.limit + sliceBytes))
      grown.set(this.partial.subarray(0, this.length))
      this.partial = grown
    }
    this.partial.set(bytes, this.length)
    this.length = length
  }
}

/** The lines in the bytes. A last line without a newline is delivered before the end or the failure. */
export const splitLines = (bytes: Stream.Stream<Uint8Array, ConnectionClosed>, limit: number) =>
  Stream.transformPull(bytes, (read) =>
    Effect.sync(() => {
      const splitter = new Splitter(limit)
      const size = Math.min(limit, sliceBytes)
      let unread: Array<Uint8Array> = []
      let end: Pull.Pull<never, ConnectionClosed> | undefined
      const refill = Effect.matchCauseEffect(read, {
        onSuccess: (chunks) => {
          unread = chunks.toReversed()
          return next
        },
        onFailure: (cause) => {
          end = Effect.failCause(cause)
          const rest = splitter.rest()
          return rest === "" ? end : Effect.succeed(Arr.of(rest))
        },
      })
      const next: Pull.Pull<Arr.NonEmptyReadonlyArray<string>, ConnectionClosed> = Effect.suspend(() => {
        for (let chunk = unread.pop(); chunk; chunk = unread.pop()) {
          if (chunk.length === 0) continue
          if (chunk.length > size) unread.push(chunk.subarray(size))
          const lines = splitter.feed(chunk.length > size ? chunk.subarray(0, size) : chunk)
          if (lines === undefined) return Effect.fail(frameTooLarge(limit))
          if (Arr.isArrayNonEmpty(lines)) return Effect.succeed(lines)
        }
        return end ?? refill
      })
      return next
    }),
  )
