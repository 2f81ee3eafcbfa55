import { withinRealTime } from "@acp-effect/core/plumbing"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { ExpectationFailed } from "../errors.ts"
import { type Fields, matches, type Message } from "../json.ts"

/** A message from the client. */
export interface Sent extends Message {
  readonly connection: number
  /** On a response, the method of the agent's request. */
  readonly answers?: string
}

/** Picks messages: by method (a response counts as its request's), by the fields they contain, or by a test. */
export type Pattern = string | Fields | ((message: Sent) => boolean)

/** How long an expectation waits, by the wall clock; 5 seconds by default. */
export interface Patience {
  readonly within?: Duration.Input | undefined
}

export const fits = (pattern: Pattern) => (message: Sent) =>
  typeof pattern === "string"
    ? (message.method ?? message.answers) === pattern
    : typeof pattern === "function"
      ? pattern(message)
      : matches(message, pattern)

export const describe = (pattern: Pattern) =>
  typeof pattern === "string" ? pattern : typeof pattern === "function" ? String(pattern) : JSON.stringify(pattern)

const keptMessages = 100_000
const keptLines = 60
const lineLength = 240

// oxlint-disable-next-line no-control-regex
const controls = /[\0-\x1f\x7f-\x9f]/g

/** What was said, and what was wrong with it. */
export class Journal {
  readonly sent: Array<Sent> = []
  readonly problems: Array<string> = []
  /** The agent's requests that have no answer yet. */
  readonly unanswered = new Set<{ readonly label: string }>()
  private readonly lines: Array<string> = []
  private lineCount = 0
  private readonly watchers = new Set<() => void>()
  private readonly seed: number | undefined
  constructor(seed: number | undefined) {
    this.seed = seed
  }

  note(who: "client" | "agent", text: string) {
    // The copy lets go of a large frame, which a slice would keep alive.
    const line = text.length > lineLength ? `${structuredClone(text.slice(0, lineLength))}…` : text
    this.lines[this.lineCount++ % keptLines] = `${who.padEnd(6)} ${line}`
  }

  received(message: Sent) {
    if (this.sent.push(message) > 2 * keptMessages) this.sent.splice(0, keptMessages)
    for (const watcher of this.watchers) watcher()
  }

  complain(problem: string) {
    if (this.problems.length < 100) this.problems.push(problem)
  }

  transcript(): string {
    const skipped = Math.max(0, this.lineCount - keptLines)
    const lines = this.lines.map((_, n) => this.lines[(skipped + n) % keptLines] ?? "")
    return [...(skipped > 0 ? [`(${skipped} earlier lines)`] : []), ...lines]
      .map((line) => line.replace('"jsonrpc":"2.0",', "").trimEnd())
      .map((line) => line.replace(controls, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`))
      .join("\n")
  }

  failure(summary: string) {
    const seed = this.seed === undefined ? "" : `\nSeed: ${this.seed}`
    return new ExpectationFailed({ message: `${summary}${seed}\n\n${this.transcript() || "(nothing was said)"}` })
  }

  /** Waits until `find` yields something; it is tried again after each message from the client. */
  until<A>(find: () => A | undefined, wanted: () => string, { within = "5 seconds" }: Patience = {}) {
    const search = Effect.callback<A>((resume) => {
      const look = () => {
        const found = find()
        if (found === undefined) return
        this.watchers.delete(look)
        resume(Effect.succeed(found))
      }
      this.watchers.add(look)
      look()
      return Effect.sync(() => this.watchers.delete(look))
    })
    const tooLate = () => this.failure(`Waited ${Duration.format(Duration.fromInputUnsafe(within))} for ${wanted()}.`)
    return Effect.filterOrFail(withinRealTime(search, within), Predicate.isNotUndefined, tooLate)
  }
}
