import { type Change, type Host, SessionState } from "@acp-effect/core"
import * as Predicate from "effect/Predicate"
import { lastLines, oneLine } from "../text.ts"
import { remember } from "./HostWork.ts"
import type { Call } from "./wording.ts"

/** How a step went. */
export interface Outcome {
  /** How a command ended, such as `exit 2`, unless it ended well. */
  readonly exit: string | undefined
  /** The last lines of what a command printed, or of why a tool failed. */
  readonly output: ReadonlyArray<string>
}

const maxLength = 2048
const maxLines = 40

const wordsIn = (raw: unknown): string =>
  Predicate.isString(raw) ? raw : Predicate.isObject(raw) ? wordsIn(raw.error ?? raw.message ?? raw.output) : ""

/** Some agents put a command's output in a block of Markdown. */
const unfenced = (text: string) => {
  const [, fence = "", inner = ""] = /^(`{3,})\w*\n([^]*)\n\1\n?$/.exec(text) ?? []
  return fence === "" || inner.includes(`\n${fence}`) ? text : inner
}

/** Each agent has its own place and words for it. */
const exitCodeIn = (raw: unknown, depth = 3): number | undefined => {
  if (Predicate.isString(raw)) return Number(/^(?:Exit code:?|Command exited with code) (\d+)$/im.exec(raw)?.[1])
  if (!Predicate.isObjectOrArray(raw) || depth === 0) return undefined
  const own = Predicate.isObject(raw) ? [raw.exit_code, raw.exitCode, raw.exit].find(Predicate.isNumber) : undefined
  const inner = Predicate.isObject(raw) ? [raw.metadata, raw.contents, raw.error] : raw
  return own ?? inner.map((it: unknown) => exitCodeIn(it, depth - 1)).find(Boolean)
}

/** The end of what each terminal has printed, and so of what a tool call has to say. */
export class Outputs {
  private readonly tails = new Map<string, string>()
  private readonly exits = new Map<
    string,
    { exitCode?: number | null | undefined; signal?: string | null | undefined }
  >()

  ended({ terminalId, output, exitStatus }: Host.TerminalEnded): void {
    this.keep(terminalId, output)
    if (exitStatus) remember(this.exits, terminalId, exitStatus)
  }

  observe(change: Change.Change): void {
    if (change._tag === "ToolCallChanged") for (const each of change.terminal ?? []) this.observe(each)
    else if (change._tag === "TerminalChunk")
      this.keep(change.terminalId, (this.tails.get(change.terminalId) ?? "") + change.text)
    else if (change._tag === "TerminalChanged") {
      if (change.output) this.keep(change.terminalId, change.output.text)
      if (change.exit) remember(this.exits, change.terminalId, change.exit)
    }
  }

  of(call: Call): Outcome {
    const hasOutput = call.kind === "execute" || call.status === "failed"
    return { exit: this.exitOf(call), output: hasOutput ? this.linesOf(call) : [] }
  }

  private exitOf({ kind, content, rawOutput }: Call): string | undefined {
    if (kind !== "execute") return undefined
    const [exit] = content.flatMap((part) => (part.type === "terminal" && this.exits.get(part.terminalId)) || [])
    const code = exit ? exit.exitCode : exitCodeIn(rawOutput)
    return code ? `exit ${code}` : exit?.signal ? oneLine(exit.signal, 20) : undefined
  }

  /** Some agents give the reason for a failure only in the raw output. */
  private linesOf({ content, status, rawOutput }: Call): ReadonlyArray<string> {
    const printed = content.map((part) => (part.type === "terminal" ? (this.tails.get(part.terminalId) ?? "") : ""))
    const texts = content.flatMap((part) => (part.type === "content" ? SessionState.textOf([part.content]) : []))
    const output = printed.join("") || texts.map(unfenced).join("\n") || (status === "failed" ? wordsIn(rawOutput) : "")
    return lastLines(output, maxLines)
  }

  private keep(terminalId: string, output: string): void {
    remember(this.tails, terminalId, output.slice(-maxLength))
  }
}
