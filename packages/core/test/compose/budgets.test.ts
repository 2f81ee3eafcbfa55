import type { Profile } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, Schema } from "effect"
import { TestClock } from "effect/testing"
import { opened, versions } from "../client/harness.ts"

const supervisor = { mode: "allow-all" } as const
const costs = (amount: number) => Sim.usage({ used: 1, size: 2, cost: { amount, currency: "USD" } })

describe.each(versions)("v%d", (protocol) => {
  it.effect("the call past the budget is not allowed, those of subagents count, and the next turn starts afresh", () =>
    Effect.gen(function* () {
      let ran = 0
      const call = Sim.tool(
        { title: "Step", ask: true },
        Effect.sync(() => ran++),
      )
      const prompt = [Effect.andThen(call, Sim.subagent("Helper", Effect.forever(call))), call]
      const { sim, session } = yield* opened({ prompt }, { protocol }, { supervisor })
      const error = yield* Effect.flip(session.ask("go", { budget: { toolCalls: 3 } }))
      expect(error).toMatchObject({ _tag: "BudgetExceeded", limit: "toolCalls", of: "turn", max: 3, spent: 4 })
      yield* sim.quiet
      expect(ran).toBe(3)
      expect((yield* session.ask("go", { budget: { toolCalls: 1 } })).stopReason).toBe("end_turn")
    }),
  )

  it.effect("a session's budget holds between turns too", () =>
    Effect.gen(function* () {
      let ran = 0
      const call = Sim.tool(
        { title: "Step", ask: true },
        Effect.sync(() => ran++),
      )
      const { sim, session } = yield* opened({ prompt: call }, { protocol }, { supervisor, budget: { toolCalls: 2 } })
      yield* session.ask("go")
      yield* Effect.replicateEffect(Effect.exit(sim.perform(call)), 3)
      expect(ran).toBe(2)
    }),
  )

  it.effect("a session's tokens add up, and once they are spent nothing more is sent", () =>
    Effect.gen(function* () {
      const { sim, session } = yield* opened(
        { prompt: Sim.tokens({ input: 50, output: 10 }) },
        { protocol },
        { budget: { tokens: 100 } },
      )
      yield* session.ask("1")
      for (const text of ["2", "3"])
        expect(yield* Effect.flip(session.ask(text))).toMatchObject({ limit: "tokens", of: "session", spent: 120 })
      expect(yield* sim.sent("session/prompt")).toHaveLength(2)
    }),
  )

  it.effect("a repair is not sent on a budget that is used up", () =>
    Effect.gen(function* () {
      const { sim, session } = yield* opened({ prompt: Sim.tokens({ input: 50, output: 10 }) }, { protocol })
      const asking = session.ask("1", { output: Schema.Finite, budget: { tokens: 60 } })
      expect(yield* Effect.flip(asking)).toMatchObject({ limit: "tokens" })
      expect(yield* sim.sent("session/prompt")).toHaveLength(1)
    }),
  )

  it.effect("a turn's cost is its own part of the agent's running total", () =>
    Effect.gen(function* () {
      const prompt = [costs(5), costs(5.5), Effect.andThen(costs(7), Sim.hang)]
      const { session } = yield* opened({ prompt }, { protocol })
      yield* Effect.andThen(session.ask("1"), session.ask("2", { budget: { cost: 1 } }))
      expect(yield* Effect.flip(session.ask("3", { budget: { cost: 1 } }))).toMatchObject({ limit: "cost", spent: 1.5 })
    }),
  )

  it.effect("a session's time is that of its turns, not of the pauses between them", () =>
    Effect.gen(function* () {
      const { sim, session } = yield* opened(
        { prompt: Sim.wait("40 seconds") },
        { protocol },
        { budget: { time: "1 minute" } },
      )
      const after = (seconds: number) =>
        Effect.flatMap(Effect.forkChild(session.ask("go")), (asking) =>
          Effect.all([sim.quiet, TestClock.adjust(seconds * 1000), Fiber.join(asking)]),
        )
      yield* Effect.andThen(after(40), TestClock.adjust("1 hour"))
      expect(yield* Effect.flip(after(20))).toMatchObject({ limit: "time", of: "session", max: 60_000 })
    }),
  )
})

it.effect("a limit that could never be reached is an error", () =>
  Effect.gen(function* () {
    const { sim, session } = yield* opened(
      {},
      {
        profile: {
          names: ["frugal"],
          program: "",
          tried: false,
          dialect: { reportsNoCost: true },
        } satisfies Profile.Profile,
      },
    )
    expect((yield* Effect.flip(session.ask("1", { budget: { cost: 1 } }))).message).toContain("a budget of cost")
    expect((yield* Effect.flip(session.ask("1", { budget: { toolCalls: NaN } })))._tag).toBe("InvalidRequest")
    yield* sim.expectNone("session/prompt")
    expect((yield* Effect.flip(session.ask("1", { budget: { tokens: 1 } }))).message).toContain("a budget of tokens")
  }),
)
