import type { Session } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { type Failure, usage } from "../Failure.ts"
import type { Flags } from "../usage/parse.ts"

const forms = {
  retries: [/^(\d{1,2})$/, "a whole number up to 99"],
  "max-tool-calls": [/^(\d{1,9})$/, "a whole number"],
  "max-tokens": [/^(\d{1,12}(?:\.\d+(?=[km]))?)([km])?$/i, "a number such as 50000, 200k or 1.5m"],
  "max-cost": [/^\$?(\d{1,9}(?:\.\d*)?|\.\d+)$/, "an amount such as 0.50"],
} as const

const units: Readonly<Record<string, number>> = { k: 1e3, m: 1e6 }

export const parseNumber = (flags: Flags, name: keyof typeof forms): Effect.Effect<number | undefined, Failure> => {
  const [given, [pattern, form]] = [flags[name], forms[name]]
  if (given === undefined) return Effect.undefined
  const [, digits, unit = ""] = pattern.exec(given) ?? []
  return digits === undefined
    ? Effect.fail(usage(`--${name} is ${form}, not ${JSON.stringify(given)}`))
    : Effect.succeed(Number((Number(digits) * (units[unit.toLowerCase()] ?? 1)).toPrecision(15)))
}

export const budgetOf = (flags: Flags): Effect.Effect<Session.Budget, Failure> =>
  Effect.all({
    toolCalls: parseNumber(flags, "max-tool-calls"),
    tokens: parseNumber(flags, "max-tokens"),
    cost: parseNumber(flags, "max-cost"),
  })
