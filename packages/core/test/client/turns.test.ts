import { SessionState } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, Stream } from "effect"
import { TestClock } from "effect/testing"
import { cwd, eventsUntil, opened, paramsOf, saidIn, settle, versions } from "./harness.ts"

const echo = ({ text }: Sim.Turn) => Sim.say(text)

describe.each(versions)("v%i", (protocol) => {
  it.effect.each(Array.from({ length: 15 }, (_, seed) => seed))(
    "each turn gives its own text, in the order of seed %i",
    (seed) =>
      Effect.gen(function* () {
        const prompt = ({ text }: Sim.Turn) =>
          Effect.all([Sim.think("Hm."), Sim.say(text), Sim.tool({ title: "Look" }), Sim.say("Done.")])
        const { session } = yield* opened(
          { prompt, seed, faults: { junkLines: true, earlyUpdate: true } },
          { protocol },
        )
        expect(yield* session.ask("One")).toMatchObject({
          stopReason: "end_turn",
          text: "One\n\nDone.",
          truncated: false,
        })
        expect(yield* Stream.mkString(session.streamText("Two"))).toBe("Two\n\nDone.")
        const users = SessionState.timeline(yield* session.state).filter(
          (item) => item._tag === "Message" && item.role === "user",
        )
        expect(users).toHaveLength(2)
      }),
  )

  it.effect("folding the events' changes gives the session's state", () =>
    Effect.gen(function* () {
      const prompt = Effect.all([Sim.plan(["a"]), Sim.tool({ title: "Edit", kind: "edit", ask: true }), Sim.say("x")])
      const { session } = yield* opened({ prompt, modes: ["ask", "auto"] }, { protocol })
      yield* session.prompt("go")
      const changes = (yield* eventsUntil(session, "TurnEnded")).flatMap((event) =>
        "change" in event ? [event.change] : [],
      )
      const [folded, live] = [changes.reduce(SessionState.apply, SessionState.make()), yield* session.state]
      expect(SessionState.timeline(folded)).toEqual(SessionState.timeline(live))
      expect([folded.options, folded.foreground]).toEqual([live.options, live.foreground])
    }),
  )

  it.effect("`changes` follows the state until the session closes", () =>
    Effect.gen(function* () {
      const { session } = yield* opened(Effect.andThen(Sim.wait("1 second"), Sim.say("hi")), { protocol })
      const statuses = session.changes.pipe(
        Stream.map(({ foreground }) => foreground.status),
        Stream.changes,
        Stream.runCollect,
      )
      const watching = yield* Effect.forkChild(statuses, { startImmediately: true })
      const turn = yield* session.prompt("go")
      yield* Effect.all([settle, TestClock.adjust("1 second"), turn.settled, settle, session.close])
      expect(yield* Fiber.join(watching)).toEqual(["idle", "running", "idle"])
    }),
  )

  it.effect("a failure is an AgentError, after the partial text", () =>
    Effect.gen(function* () {
      const { session } = yield* opened(Effect.andThen(Sim.say("partial"), Sim.fail("overloaded", { code: -32004 })), {
        protocol,
      })
      let text = ""
      const error = yield* Effect.flip(
        Stream.runForEach(session.streamText("go"), (piece) => Effect.succeed((text += piece))),
      )
      expect([text, error]).toMatchObject(["partial", { _tag: "AgentError", code: -32004, message: "overloaded" }])
    }),
  )

  it.effect("client rule 33: work that a crash cuts off is failed and unconfirmed", () =>
    Effect.gen(function* () {
      const { session, client } = yield* opened(Sim.tool({ title: "Build" }, Sim.exit(3)), { protocol })
      expect(yield* Effect.flip(session.ask("go"))).toMatchObject({ _tag: "ConnectionClosed", exitCode: 3 })
      const state = yield* session.state
      expect([state.foreground.status, SessionState.unfinishedToolCalls(state).length]).toEqual(["unknown", 1])
      expect((yield* Stream.runCollect(session.events)).slice(-2).map(({ _tag }) => _tag)).toEqual([
        "TurnEnded",
        "Closed",
      ])
      expect(yield* Effect.flip(client.newSession({ cwd }))).toBe(yield* client.closed)
    }),
  )

  it.effect("client rule 26: a turn that we cancelled is cancelled, and what it says after is applied", () =>
    Effect.gen(function* () {
      const { session } = yield* opened(
        Effect.all([Sim.say("working "), Sim.awaitCancel, Sim.say("late"), Sim.stop("end_turn")]),
        { protocol },
      )
      const turn = yield* session.prompt("go")
      yield* Effect.andThen(settle, turn.cancel)
      expect(yield* turn.settled).toMatchObject({ stopReason: "cancelled", text: "working late" })
    }),
  )

  it.effect("an ignored cancel ends the turn after five seconds", () =>
    Effect.gen(function* () {
      const { session } = yield* opened({ prompt: Sim.wait("1 minute"), faults: { ignoreCancel: true } }, { protocol })
      const turn = yield* session.prompt("go")
      yield* Effect.all([settle, session.cancel, TestClock.adjust("5 seconds")])
      expect((yield* turn.settled).stopReason).toBe("cancelled")
      yield* TestClock.adjust("1 minute")
    }),
  )

  it.effect("interrupting `ask`, or leaving `stream` early, cancels the turn", () =>
    Effect.gen(function* () {
      const { session, sim } = yield* opened(Effect.andThen(Sim.say("a"), Sim.hang), { protocol })
      const asking = yield* Effect.forkChild(session.ask("go"))
      yield* Effect.andThen(sim.waitFor("session/prompt"), Fiber.interrupt(asking))
      yield* Effect.andThen(sim.waitFor("session/cancel"), settle)
      yield* Stream.runDrain(Stream.take(session.streamText("again"), 1))
      yield* sim.waitFor("session/cancel", { count: 2 })
    }),
  )

  it.effect("a prompt during a turn waits in v1 and is sent at once in v2; a cancel takes both", () =>
    Effect.gen(function* () {
      const { session, sim } = yield* opened((turn) => Effect.andThen(Sim.wait("1 second"), echo(turn)), { protocol })
      const [first, second] = yield* Effect.all([session.prompt("one"), session.prompt("two")])
      yield* settle
      expect(yield* sim.sent("session/prompt")).toHaveLength(protocol)
      yield* Effect.replicateEffect(Effect.andThen(TestClock.adjust("1 second"), settle), 2)
      expect([(yield* first.settled).text, (yield* second.settled).text]).toEqual([
        expect.stringMatching(/^one/),
        expect.stringMatching(/two$/),
      ])

      const [third, fourth] = yield* Effect.all([session.prompt("three"), session.prompt("four")])
      yield* Effect.andThen(settle, session.cancel)
      expect([(yield* third.settled).stopReason, (yield* fourth.settled).stopReason]).toEqual([
        "cancelled",
        "cancelled",
      ])
      expect((yield* Effect.flip(fourth.accepted))._tag).toBe("PromptCancelled")
    }),
  )

  it.effect("client rule 10: an empty prompt is never sent, and no key is used twice", () =>
    Effect.gen(function* () {
      const { session, sim } = yield* opened(echo, { protocol })
      for (const empty of ["", [], [""]]) expect((yield* Effect.flip(session.ask(empty)))._tag).toBe("InvalidRequest")
      yield* Effect.replicateEffect(session.ask("same"), 2)
      const keys = (yield* paramsOf(sim, "session/prompt")).map((params) => params?.idempotencyKey)
      expect([keys.length, new Set(keys).size]).toEqual([2, protocol === 1 ? 1 : 2])
    }),
  )

  it.effect("the idle deadline counts from the agent's last word", () =>
    Effect.gen(function* () {
      const prompt = Effect.all([Sim.wait("9 seconds"), Sim.say("a"), Sim.wait("9 seconds"), Sim.say("b"), Sim.hang])
      const { session, sim } = yield* opened(prompt, { protocol, deadlines: { idle: "10 seconds" } })
      const turn = yield* Effect.forkChild(Effect.flip(session.ask("go")))
      for (let n = 0; n < 3; n++) yield* Effect.andThen(settle, TestClock.adjust("9 seconds"))
      expect(turn.pollUnsafe()).toBeUndefined()
      yield* TestClock.adjust("1 second")
      expect(yield* Fiber.join(turn)).toMatchObject({ _tag: "TimedOut", deadline: "idle" })
      yield* sim.waitFor("session/cancel")
    }),
  )

  it.effect("closing the client lets what the agent still says reach the session", () =>
    Effect.gen(function* () {
      const prompt = Sim.afterwards(Effect.andThen(Sim.wait("100 millis"), Sim.say("late")))
      const { session, client } = yield* opened(
        { prompt, linger: "1 second", without: ["close"], handlers: { "session/close": Sim.respond({}) } },
        { protocol },
      )
      yield* session.ask("go")
      const closing = yield* Effect.forkChild(client.close)
      yield* Effect.all([settle, TestClock.adjust("1 second"), Fiber.join(closing)])
      const events = yield* Stream.runCollect(session.events)
      expect([saidIn(events), events.at(-1)]).toMatchObject(["late", { error: { reason: "Shutdown" } }])
    }),
  )

  it.effect("a prompt after a cancel gets none of the cancelled work's text", () =>
    Effect.gen(function* () {
      const { session } = yield* opened(
        { prompt: [Effect.all([Sim.awaitCancel, settle, Sim.say("old")]), Sim.say("new")] },
        { protocol },
      )
      const first = yield* session.prompt("one")
      yield* Effect.andThen(settle, first.cancel)
      expect((yield* session.ask("two")).text).toBe("new")
    }),
  )
})

it.effect("v1 prompts behind a cancelled one that is never answered fail, and are not sent", () =>
  Effect.gen(function* () {
    const { session, sim } = yield* opened({ handlers: { "session/prompt": Sim.handled } }, { protocol: 1 })
    yield* Effect.all([session.prompt("one"), settle, session.cancel])
    const later = yield* Effect.all([session.prompt("two"), session.prompt("three")])
    yield* TestClock.adjust("2 minutes")
    for (const { settled } of later) expect((yield* Effect.flip(settled))._tag).toBe("TimedOut")
    expect(yield* sim.sent("session/prompt")).toHaveLength(1)
  }),
)
