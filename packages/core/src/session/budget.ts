/** Limits on what a turn or a session may spend. */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { InvalidRequest } from "../connection/errors.ts"
import { BudgetExceeded, Unsupported } from "./errors.ts"

/** Each limit is the most that may be spent. */
export interface Budget {
  /** Those of subagents count too. Work is cancelled as soon as one more is announced. */
  readonly toolCalls?: number | undefined
  /** Agents report tokens when they stop, so this cannot cut running work short. */
  readonly tokens?: number | undefined
  /** In the agent's currency. It is checked whenever the agent reports its cost. */
  readonly cost?: number | undefined
  /** From the prompt to the turn's end. For a session, that of all its turns. */
  readonly time?: Duration.Input | undefined
}

export type Limit = keyof Budget

/** Time is in milliseconds. */
export type Amounts = Record<Limit, number>

const limits = ["toolCalls", "tokens", "cost", "time"] as const

export const nothing = (): Amounts => ({ toolCalls: 0, tokens: 0, cost: 0, time: 0 })

export const maximaOf = ({ toolCalls, tokens, cost, time }: Budget = {}): Amounts => ({
  toolCalls: toolCalls ?? Infinity,
  tokens: tokens ?? Infinity,
  cost: cost ?? Infinity,
  time: Duration.toMillis(time ?? Infinity),
})

export const unmeasured = (measure: "tokens" | "cost") =>
  new Unsupported({ feature: `a budget of ${measure}, since it does not report that` })

/** Refuses a limit that would never be reached. */
export const checkBudget = (
  budget: Budget | undefined,
  method: string,
  reportsNoCost = false,
): Effect.Effect<void, InvalidRequest | Unsupported> => {
  const maxima = maximaOf(budget)
  const limit = limits.find((it) => !(maxima[it] >= 0))
  if (limit)
    return Effect.fail(new InvalidRequest({ method, message: `The budget's ${limit} must be a number, 0 or more` }))
  return reportsNoCost && maxima.cost < Infinity ? Effect.fail(unmeasured("cost")) : Effect.void
}

/** The first limit that is passed. `forMore` also counts one that is only reached, if every prompt needs some of it. */
export const excess = (of: BudgetExceeded["of"], maxima: Amounts, spent: Amounts, forMore = false) => {
  const limit = limits.find(
    (it) => spent[it] > maxima[it] || (forMore && it !== "toolCalls" && spent[it] === maxima[it]),
  )
  return limit && new BudgetExceeded({ limit, of, max: maxima[limit], spent: spent[limit] })
}
