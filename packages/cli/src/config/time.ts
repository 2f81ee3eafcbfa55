import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { type Failure, usage } from "../Failure.ts"

const units: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 }
const maxMillis = 24 * 24 * 3_600_000

/** Reads `90s`, `5m`, `1h30m`, `500ms` or bare seconds. */
export const parseTime = (
  given: string | number | undefined,
  name: string,
): Effect.Effect<Duration.Duration | undefined, Failure> => {
  if (given === undefined) return Effect.undefined
  let millis = 0
  const rest = String(given)
    .replace(/^[\d.]+$/, "$&s")
    .replace(/(\d*\.?\d+)(ms|s|m|h)/g, (_, amount: string, unit: string) => {
      millis += Number(amount) * (units[unit] ?? 0)
      return ""
    })
  return rest === "" && millis > 0 && millis <= maxMillis
    ? Effect.succeed(Duration.millis(millis))
    : Effect.fail(usage(`${name} is a time such as 90s, 5m or 1h30m, above zero and within 24 days, not "${given}"`))
}
