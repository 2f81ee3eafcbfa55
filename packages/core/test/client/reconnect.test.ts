import { Sim } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Schedule } from "effect"
import { TestClock } from "effect/testing"
import { cwd, eventsUntil, opened, paramsOf, settle, versions } from "./harness.ts"

const reconnect = Schedule.recurs(3)
const onFirst =
  (steps: Sim.Step<unknown, unknown>) =>
  ({ connection }: Sim.Turn) =>
    connection === 1 ? Effect.asVoid(steps) : Effect.void

describe.each(versions)("v%i", (protocol) => {
  it.effect("after a crash the session is resumed with its settings, and calls wait for that", () =>
    Effect.gen(function* () {
      const script = { modes: ["ask", "plan"], prompt: ({ config }: Sim.Turn) => Sim.say(String(config.mode)) }
      const { session, sim } = yield* opened(
        script,
        { protocol, reconnect: Schedule.spaced("1 second") },
        { mode: "plan" },
      )
      yield* Effect.all([session.ask("before"), sim.crash(), eventsUntil(session, "Disconnected")])
      const turn = yield* session.prompt("after")
      yield* settle
      expect(yield* sim.connections).toHaveLength(1)
      yield* TestClock.adjust("1 second")
      expect((yield* turn.settled).text).toBe("plan")
      const tags = (yield* eventsUntil(session, "TurnEnded")).map(({ _tag }) => _tag)
      expect(tags.filter((tag) => tag !== "Update" && tag !== "Changed")).toEqual([
        "Reconnected",
        "TurnStarted",
        "TurnEnded",
      ])
    }),
  )

  it.effect("when the Schedule ends, so does the client", () =>
    Effect.gen(function* () {
      const initialize = ({ connection }: Sim.Turn) => (connection > 1 ? Sim.exit(2) : Effect.void)
      const { session, client, sim } = yield* opened({ handlers: { initialize } }, { protocol, reconnect })
      yield* sim.crash()
      expect(yield* client.closed).toMatchObject({ exitCode: 2 })
      expect(yield* sim.connections).toHaveLength(4)
      expect((yield* Effect.flip(session.ask("go")))._tag).toBe("ConnectionClosed")
    }),
  )

  it.effect("a session that the agent has lost ends, and never becomes a new one", () =>
    Effect.gen(function* () {
      const lost = Sim.fail("Resource not found", { code: -32002 })
      const { session, client, sim } = yield* opened(
        { handlers: { "session/load": lost, "session/resume": lost } },
        { protocol, reconnect },
      )
      yield* sim.crash()
      expect((yield* eventsUntil(session, "Closed")).at(-1)).toMatchObject({
        error: { message: expect.stringContaining("did not survive") },
      })
      expect(yield* sim.sent("session/new")).toHaveLength(1)
      yield* client.newSession({ cwd })
    }),
  )
})

it.effect("a v1 prompt is never sent twice", () =>
  Effect.gen(function* () {
    const { session, sim } = yield* opened(onFirst(Sim.exit(1)), { protocol: 1, reconnect })
    expect((yield* Effect.flip(session.ask("go")))._tag).toBe("ConnectionClosed")
    yield* eventsUntil(session, "Reconnected")
    expect(yield* sim.sent("session/prompt")).toHaveLength(1)
  }),
)

it.effect("a v2 prompt that had no answer is sent again under the same key", () =>
  Effect.gen(function* () {
    const script = { handlers: { "session/prompt": onFirst(Sim.exit(1)) }, prompt: Sim.say("once") }
    const { session, sim } = yield* opened(script, { protocol: 2, reconnect })
    expect(yield* session.ask("go")).toMatchObject({ stopReason: "end_turn", text: "once" })
    const [first, second] = (yield* paramsOf(sim, "session/prompt")).map((params) => params?.idempotencyKey)
    expect([typeof first, second]).toEqual(["string", first])
  }),
)

it.effect("accepted v2 work that the crash ended is unconfirmed, with the text that the replay shows", () =>
  Effect.gen(function* () {
    const prompt = [Sim.say("earlier"), Effect.all([Sim.say("partial"), settle, Sim.exit(1)])]
    const { session, sim } = yield* opened({ prompt }, { protocol: 2, reconnect })
    yield* session.ask("one")
    expect(yield* session.ask("two")).toMatchObject({ stopReason: "unknown", text: "partial" })
    expect(yield* sim.sent("session/prompt")).toHaveLength(2)
  }),
)

it.effect("a prompt that kills the agent each time is given up", () =>
  Effect.gen(function* () {
    const { session, sim } = yield* opened(
      { handlers: { "session/prompt": Sim.exit(1) } },
      { protocol: 2, reconnect: Schedule.forever },
    )
    expect((yield* Effect.flip(session.ask("go")))._tag).toBe("ConnectionClosed")
    expect(yield* sim.sent("session/prompt")).toHaveLength(3)
  }),
)
