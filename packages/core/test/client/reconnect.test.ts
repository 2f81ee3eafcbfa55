import { Policy, Supervisor } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Schedule, Stream } from "effect"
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

it.effect("a setting is sent again even if the resume does not say how the options stand", () =>
  Effect.gen(function* () {
    const script = {
      modes: ["auto", "ask"],
      handlers: { "session/load": Sim.respond({}), "session/set_mode": Sim.respond({}) },
    }
    const { session, sim } = yield* opened(script, { protocol: 1, reconnect }, { mode: "ask" })
    yield* Effect.andThen(sim.crash(), eventsUntil(session, "Reconnected"))
    expect((yield* sim.sent("session/set_mode")).map(({ connection }) => connection)).toEqual([1, 2])
  }),
)

it.effect("a crash just after a v1 load's response fails the load", () =>
  Effect.gen(function* () {
    const handlers = { "session/load": onFirst(Effect.andThen(Sim.byDefault, Sim.exit(1))) }
    const { client } = yield* opened({ handlers, adoptSessions: true }, { protocol: 1, reconnect })
    expect(yield* Effect.flip(client.loadSession("old", { cwd }))).toMatchObject({ exitCode: 1 })
  }),
)

describe("v2 work that goes on while we are away", () => {
  const say = (text: string) =>
    Sim.update({ sessionUpdate: "agent_message_chunk", messageId: "a", content: { type: "text", text } })
  const edit = (toolCallId: string, path: string) =>
    Sim.update({
      sessionUpdate: "tool_call_update",
      toolCallId,
      kind: "edit",
      status: "completed",
      locations: [{ path }],
    })
  const state = (name: string) => Sim.update({ sessionUpdate: "state_update", state: name, stopReason: "end_turn" })
  const echo = Sim.update({ sessionUpdate: "user_message", messageId: "u", content: [] })
  const away = (before: Sim.Step, replayed: Sim.Step, older: Sim.Step = Effect.void) => {
    const prompt = [Sim.respond({ messageId: "u" }), echo, state("running"), before, settle, Sim.exit(1)]
    const marker = Sim.update({ sessionUpdate: "replay_complete" })
    const resume = [
      older,
      echo,
      replayed,
      marker,
      state("running"),
      Sim.respond({}),
      settle,
      say("deploy."),
      state("idle"),
    ]
    const play = (steps: ReadonlyArray<Sim.Step>) => Effect.all(steps, { discard: true })
    return opened(
      { handlers: { "session/prompt": play(prompt), "session/resume": play(resume) } },
      { protocol: 2, reconnect },
    )
  }

  it.effect("ends as unknown if the agent resumes without a word on its state", () =>
    Effect.gen(function* () {
      const script = {
        prompt: Effect.andThen(Sim.say("Do"), Sim.exit(1)),
        handlers: { "session/resume": Sim.respond({}) },
      }
      const { session } = yield* opened(script, { protocol: 2, reconnect })
      const turn = yield* session.prompt("go")
      yield* Effect.all([eventsUntil(session, "Reconnected"), settle, TestClock.adjust("6 seconds")])
      expect((yield* turn.settled).stopReason).toBe("unknown")
    }),
  )

  it.effect("is audited if a subagent did it, but not that of a subagent of an earlier turn", () =>
    Effect.gen(function* () {
      const child = (id: string) => {
        const call = { sessionUpdate: "tool_call_update", toolCallId: "t", kind: "edit", status: "completed" }
        const work = Sim.update({ ...call, locations: [{ path: `/work/${id}` }] }, id)
        return Effect.andThen(Sim.update({ sessionUpdate: "subagent_update", sessionId: id }), work)
      }
      const { session } = yield* away(Effect.void, child("missed"), child("old"))
      expect(yield* Effect.flip(session.ask("go"))).toMatchObject({ paths: ["/work/missed"] })
    }),
  )

  it.effect.each([true, false])("between turns fails the next one, if there was any (%s)", (worked) =>
    Effect.gen(function* () {
      const seen = edit("1", "/work/seen")
      const replay = [edit("0", "/work/old"), echo, seen, ...(worked ? [edit("2", "/work/missed")] : [])]
      const end = [Sim.update({ sessionUpdate: "replay_complete" }), state("idle"), Sim.respond({})]
      const handlers = { "session/resume": Effect.all([...replay, ...end], { discard: true }) }
      const { session, sim } = yield* opened({ prompt: [seen, Effect.void], handlers }, { protocol: 2, reconnect })
      yield* Effect.all([session.ask("1"), sim.crash(), eventsUntil(session, "Reconnected"), sim.quiet])
      const blamed = Effect.match(session.ask("2"), {
        onSuccess: () => [],
        onFailure: (it) => "paths" in it && it.paths,
      })
      expect(yield* blamed).toEqual(worked ? ["/work/missed"] : [])
    }).pipe(Effect.provide(Supervisor.layer({ policy: onlyOnce() }))),
  )

  it.effect("is streamed whole", () =>
    Effect.gen(function* () {
      const { session } = yield* away(say("Do "), say("Do NOT "))
      expect(yield* Stream.mkString(session.streamText("go"))).toBe("Do NOT deploy.")
    }),
  )

  it.effect("is audited, without what was checked before being checked again", () =>
    Effect.gen(function* () {
      const { session } = yield* away(
        edit("1", "/work/seen"),
        Effect.andThen(edit("x", "/work/seen"), edit("y", "/work/missed")),
      )
      expect(yield* Effect.flip(session.ask("go"))).toMatchObject({
        _tag: "UnpermittedChange",
        paths: ["/work/missed"],
      })
    }).pipe(Effect.provide(Supervisor.layer({ policy: onlyOnce() }))),
  )
})

/** Allows the first edit that it is asked about, and no other. */
function onlyOnce() {
  const verdicts = ["allow" as const]
  return Policy.make({ rules: [Policy.rule("once", () => Effect.sync(() => verdicts.pop()))] })
}
