import type { Dialect } from "../../agents/model.ts"
import type { TokenUsage, Usage } from "../../session/state/SessionState.ts"

const counts = [
  "totalTokens",
  "inputTokens",
  "outputTokens",
  "thoughtTokens",
  "cachedReadTokens",
  "cachedWriteTokens",
] as const

export const plus = (a: TokenUsage, b: TokenUsage, sign = 1): TokenUsage => ({
  ...a,
  ...Object.fromEntries(
    counts.flatMap((key) => (typeof a[key] === "number" ? [[key, a[key] + sign * (b[key] ?? 0)]] : [])),
  ),
})

/** Works out what each turn of a session took, however the agent counts. */
export class Meter {
  private reported: TokenUsage | undefined
  /** The agent's count for the session, as of the last turn's end. */
  private total: TokenUsage | undefined
  /** `undefined` while what an earlier use of the session cost is not known. */
  private spent: number | undefined

  constructor(isNew: boolean) {
    this.spent = isNew ? 0 : undefined
  }

  /** A turn starts. */
  start({ cost }: Usage): void {
    this.reported = undefined
    this.spent = cost?.amount ?? this.spent
  }

  /** A new process counts from nothing. */
  restart(): void {
    this.total = undefined
  }

  add(tokens: TokenUsage | undefined): void {
    if (tokens) this.reported = this.reported ? plus(tokens, this.reported) : tokens
  }

  /** The tokens of the turn, given what its end said. */
  tokens(said: TokenUsage | undefined, counted: Dialect["counts"], calledTools: () => boolean): TokenUsage | undefined {
    if (said === undefined) return this.reported
    if (counted !== "session") return counted === "last call" && calledTools() ? { ...said, partial: true } : said
    const before = this.total
    this.total = said
    return before && before.totalTokens <= said.totalTokens ? plus(said, before, -1) : said
  }

  /** Agents give the cost of the session so far. */
  cost({ cost }: Usage): Usage["cost"] {
    const { spent } = this
    if (cost === undefined || spent === undefined || cost.amount < spent) return undefined
    return { amount: Number((cost.amount - spent).toPrecision(12)), currency: cost.currency }
  }
}
