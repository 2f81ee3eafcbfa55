import { type Change, SessionState } from "@acp-effect/core"
import * as Predicate from "effect/Predicate"
import { lastLines, oneLine } from "../text.ts"
import { remember } from "./HostWork.ts"
import type { Call } from "./wording.ts"

const maxLength = 2048

const wordsIn = (raw: unknown): string =>
  Predicate.isString(raw) ? raw : Predicate.isObject(raw) ? wordsIn(raw.error ?? raw.message ?? raw.output) : ""

/** The end of what each terminal has printed, and so of what a tool call has to say. */
export class Outputs {
  private readonly tails = new Map<string, string>()

  keep(terminalId: string, output: string): void {
    remember(this.tails, terminalId, output.slice(-maxLength))
  }

  observe(change: Change.Change): void {
    if (change._tag === "ToolCallChanged") for (const each of change.terminal ?? []) this.observe(each)
    else if (change._tag === "TerminalChunk")
      this.keep(change.terminalId, (this.tails.get(change.terminalId) ?? "") + change.text)
    else if (change._tag === "TerminalChanged" && change.output) this.keep(change.terminalId, change.output.text)
  }

  /** The last lines of its output. Some agents give the reason for a failure only in the raw one. */
  linesOf({ content, status, rawOutput }: Call, count: number): ReadonlyArray<string> {
    const printed = content.map((part) => (part.type === "terminal" ? (this.tails.get(part.terminalId) ?? "") : ""))
    const texts = content.flatMap((part) => (part.type === "content" ? SessionState.textOf([part.content]) : []))
    const output = printed.join("") || texts.join("\n") || (status === "failed" ? wordsIn(rawOutput) : "")
    return lastLines(output, count + 1)
      .filter((line) => !line.startsWith("```"))
      .slice(-count)
  }

  /** Why a call failed, on one line; empty if the agent does not say. */
  reasonOf(call: Call): string {
    return call.status === "failed" ? oneLine(this.linesOf(call, 6).join(" | "), 400) : ""
  }
}
