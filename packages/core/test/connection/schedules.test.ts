import { assert, it } from "@effect/vitest"
import { Effect } from "effect"
import { checkSchedule, policies } from "./model/schedule.ts"

const total = Number(process.env.SCHEDULES ?? 1200)

for (const [index, policy] of policies.entries())
  it.live(
    `${policy}: order, losses, bounds, waiters and leftovers hold over random schedules`,
    () =>
      Effect.gen(function* () {
        const reached = { spilled: false, gaps: false, overflowed: false }
        for (let seed = index; seed < total; seed += policies.length) {
          const { spilled, gaps, overflowed } = yield* checkSchedule(seed)
          reached.spilled ||= spilled
          reached.gaps ||= gaps
          reached.overflowed ||= overflowed
        }
        assert.strictEqual(reached.spilled, policy !== "fail" && policy !== "unbounded")
        assert.strictEqual(reached.overflowed, policy === "fail")
        if (policy === "sliding") assert.isTrue(reached.gaps)
      }),
    60_000 + total * 50,
  )
