/** Several agents at once: a live line for each, and a table at the end. */
import type { Stage } from "@acp-effect/core"
import type { Summary } from "../conversation/Outcome.ts"
import { clip, columns, wrap } from "../terminal/layout.ts"
import { widthOf } from "../terminal/width.ts"
import type { Screen } from "../terminal/Screen.ts"
import { linesOf as outputLines, oneLine } from "../text.ts"
import { linesOf } from "../verdicts/wording.ts"
import { elapsed } from "./rows.ts"
import type { Format } from "./View.ts"
import { toolTitle } from "./wording.ts"

/** How one agent did. */
export interface Finish {
  readonly name: string
  readonly summary: Summary
  readonly stage: Stage.Stage | undefined
  readonly changes: Stage.Changes | undefined
  /** Absent if it was not run. */
  readonly check: Stage.Checked | undefined
}

const tickMillis = 250

export const outcomeOf = ({ summary: { failure } }: Finish): string =>
  failure === undefined ? "done" : failure.kind === "agent" ? "failed" : failure.kind

const checkOf = ({ check }: Finish) =>
  check === undefined ? "-" : check.exitCode === 0 ? "passed" : `failed (${check.exitCode ?? "stopped"})`

export const table = (all: ReadonlyArray<Finish>, checked: boolean): string => {
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 })
  const rowOf = (finish: Finish) => {
    const { durationMs, tokens, usage } = finish.summary
    const files = finish.changes?.files ?? []
    return [
      finish.name,
      outcomeOf(finish),
      checkOf(finish),
      `${files.length}`,
      linesOf(files),
      elapsed(durationMs),
      tokens ? compact.format(tokens.totalTokens) : "-",
      usage.cost ? oneLine(`${Number(usage.cost.amount.toFixed(4))} ${usage.cost.currency}`, 20) : "-",
    ]
  }
  const rows = [["AGENT", "OUTCOME", "CHECK", "FILES", "LINES", "TIME", "TOKENS", "COST"], ...all.map(rowOf)]
  return columns(rows.map((row) => (checked ? row : row.toSpliced(2, 1))))
}

export class Lanes {
  private readonly screen: Screen
  private readonly lanes = new Map<string, { doing: string; readonly since: number; mark?: string }>()
  private readonly timer: NodeJS.Timeout

  constructor(screen: Screen, names: ReadonlyArray<string>) {
    this.screen = screen
    for (const name of names) this.lanes.set(name, { doing: "Starting", since: performance.now() })
    screen.progress = () => this.rows()
    this.timer = setInterval(() => screen.draw(), tickMillis)
  }

  doing(name: string, text: string): void {
    this.lanes.get(name)!.doing = text
  }

  note(name: string, text: string): void {
    this.screen.print(wrap(`${name}: ${oneLine(text, 2000)}`, this.screen.columns, 2))
    this.screen.draw()
  }

  finished(finish: Finish): void {
    const { name, summary, check } = finish
    const { green, red } = this.screen.style
    const doing = outcomeOf(finish) + (check ? `, check ${checkOf(finish)}` : "")
    Object.assign(this.lanes.get(name)!, { doing, mark: summary.failure || check?.exitCode ? red("✗") : green("✓") })
    if (summary.failure) this.note(name, summary.failure.message)
    else if (!this.screen.animated) this.note(name, doing)
  }

  close(): void {
    clearInterval(this.timer)
    this.screen.progress = () => []
    this.screen.draw()
  }

  /** What one agent does goes to its line. */
  view(name: string): Format {
    let cwd = ""
    let said = ""
    return {
      busy: (label) => this.doing(name, label),
      opened: (session) => void (cwd = session.cwd),
      show: (beats) => {
        for (const { call, text } of beats) {
          said = call ? "" : (said + text).slice(-400)
          if (call) this.doing(name, toolTitle(call, cwd))
          else if (text !== "") this.doing(name, oneLine(said.trimEnd().split("\n").at(-1) ?? ""))
        }
      },
      aside: () => {},
      warn: (message) => this.note(name, message),
      agentStderr: (text) => outputLines(text).forEach((line) => this.note(name, line)),
      endLine: () => {},
      finish: () => {},
    }
  }

  private rows(): ReadonlyArray<string> {
    const { style, columns } = this.screen
    const width = Math.max(...Array.from(this.lanes.keys(), widthOf))
    return Array.from(this.lanes, ([name, { doing, since, mark }]) => {
      const time = mark ? "" : elapsed(performance.now() - since)
      const line = `${name}${" ".repeat(width - widthOf(name))}  ${time.padStart(6)}  ${doing}`
      return `${mark ?? style.cyan("●")} ${clip(line, columns - 2)}`
    })
  }
}
