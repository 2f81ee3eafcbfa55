/** How tool calls, plans and the closing line look in the `pretty` format. */
import type { SessionState } from "@acp-effect/core"
import type { Summary } from "../conversation/Outcome.ts"
import type { Failure } from "../Failure.ts"
import { diffRows } from "../terminal/diff.ts"
import { clip, expandTabs, type Paint, wrap } from "../terminal/layout.ts"
import type { Screen } from "../terminal/Screen.ts"
import { harmless, oneLine } from "../text.ts"
import { type Call, changedBy, diffsOf, emptiness, incompleteness, listOf, maxDiffLength } from "./wording.ts"

const maxDiffRows = 24
const outputLines = 5

/** A mark, and text that wraps beside it. */
export const marked = ({ columns }: Screen, mark: string, text: string, paint: Paint = (row) => row) =>
  wrap(text, columns - 2).map((row, at) => `${at === 0 ? mark : " "} ${paint(row)}`)

export const changeRows = ({ style, columns }: Screen, call: Call, cwd: string) => {
  const rows = diffsOf(call).flatMap((text) => diffRows(text.slice(0, maxDiffLength), cwd, style, columns - 2))
  const more =
    rows.length > maxDiffRows ? [style.dim(clip(`… ${rows.length - maxDiffRows} more lines`, columns - 2))] : []
  return [...rows.slice(0, maxDiffRows), ...more].map((row) => `  ${row}`)
}

export const outputRows = ({ style, columns }: Screen, lines: ReadonlyArray<string>) => {
  const shown = lines.length > outputLines ? ["…", ...lines.slice(-outputLines)] : lines
  return shown.map((line) => style.dim(clip(`  ${expandTabs(line)}`, columns)))
}

export const planRows = (screen: Screen, plan: SessionState.Plan, live: boolean): ReadonlyArray<string> => {
  const { style, columns } = screen
  if (plan.type === "markdown")
    return harmless(plan.text)
      .split("\n")
      .flatMap((line) => wrap(expandTabs(line), columns))
  if (plan.type !== "items") return []
  // A long plan must leave room for the rest, so it shows the part around the step in hand.
  const current = plan.entries.findIndex(({ status }) => status !== "completed")
  const first = Math.max(Math.min(current - 1, plan.entries.length - 6), 0)
  return (live ? plan.entries.slice(first, first + 6) : plan.entries).flatMap(({ content, status }) => {
    const [box, paint] =
      status === "completed"
        ? ["[x]", style.dim]
        : status === "in_progress"
          ? ["[>]", style.cyan]
          : status === "cancelled"
            ? ["[-]", style.dim]
            : ["[ ]", String]
    const text = `${box} ${oneLine(content)}`
    return (live ? [clip(text, columns)] : wrap(text, columns, 4)).map((row) => paint(row))
  })
}

export const elapsed = (millis: number): string => {
  const seconds = Math.floor(millis / 1000)
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`
}

const count = (tokens: number) =>
  tokens < 1000 ? `${tokens}` : tokens < 999_950 ? `${(tokens / 1000).toFixed(1)}k` : `${(tokens / 1e6).toFixed(2)}M`

const money = ({ amount, currency }: NonNullable<SessionState.Usage["cost"]>) => {
  const figure = amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)
  return currency === "USD" ? `$${figure}` : `${figure} ${oneLine(currency, 10)}`
}

const endings: Partial<Record<Failure["kind"], string>> = {
  interrupted: "Cancelled",
  quit: "Cancelled",
  terminated: "Cancelled",
  timeout: "Timed out",
  stopped: "Stopped early",
  budget: "Over budget",
  permission: "Not permitted",
  unconfirmed: "Unconfirmed",
}

export const closingRows = (screen: Screen, summary: Summary, cwd: string): ReadonlyArray<string> => {
  const { failure, changesProblem, durationMs, tokens, usage, cost, permissions } = summary
  const { style } = screen
  const { agent, others } = changedBy(summary, cwd)
  const facts = [
    failure ? (endings[failure.kind] ?? "Failed") : "Done",
    agent.length > 0 && oneLine(`changed ${listOf(agent, 5)}`),
    others.length > 0 && oneLine(`also changed meanwhile: ${listOf(others)}`),
    permissions.rejected > 0 && `${permissions.rejected} rejected`,
    durationMs < 10_000 ? `${(durationMs / 1000).toFixed(1)}s` : elapsed(durationMs),
    tokens
      ? `${tokens.partial ? "over " : ""}${count(tokens.totalTokens)} tokens`
      : usage.used !== undefined && `${count(usage.used)} tokens in context`,
    cost ? money(cost) : usage.cost && `${money(usage.cost)} in this session so far`,
  ]
  const mark = !failure ? style.green("●") : failure.kind === "interrupted" ? style.yellow("●") : style.red("●")
  return [
    ...marked(screen, mark, facts.filter(Boolean).join(" · "), style.dim),
    ...(summary.empty ? marked(screen, " ", emptiness, style.yellow) : []),
    ...(changesProblem ? marked(screen, " ", incompleteness(changesProblem), style.dim) : []),
  ]
}
