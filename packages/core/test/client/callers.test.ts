/** Each caller gets its own turn's answer and harms no other, and every turn ends. */
import { Files, Policy, Supervisor } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Exit, Fiber, Latch, Schedule, Scope, Stream } from "effect"
import { TestClock } from "effect/testing"
import { next, onNode, waitFor, workspace } from "../permission/harness.ts"
import { connected, cwd, eventsUntil, opened, paramsOf, settle, versions } from "./harness.ts"

const slowEcho = ({ text }: { readonly text: string }) => Effect.andThen(Sim.wait("1 second"), Sim.say(`to ${text}`))
const pass = (seconds: number) =>
  Effect.replicateEffect(Effect.andThen(settle, TestClock.adjust("1 second")), seconds, { discard: true })
const start = <A, E, R>(work: Effect.Effect<A, E, R>) => Effect.tap(Effect.forkChild(work), settle)
const under = (supervisor: Supervisor.Service) => Effect.provideService(Supervisor.Supervisor, supervisor)
const neverSays = Policy.make({ rules: [Policy.rule("remote", () => Effect.never)] })
const build = Sim.tool({ title: "Build", kind: "execute", input: { command: "make" } })

describe.each(versions)("v%d", (protocol) => {
  it.effect("overlapping asks each get their own text", () =>
    Effect.gen(function* () {
      const { session } = yield* opened({ prompt: slowEcho }, { protocol })
      const both = yield* start(Effect.forEach(["A", "B"], (text) => session.ask(text), { concurrency: 2 }))
      yield* pass(3)
      expect((yield* Fiber.join(both)).map(({ text }) => text)).toEqual(["to A", "to B"])
    }),
  )

  it.effect("the tail of a slow cancel is no part of the next answer, also in a session that is opened again", () =>
    Effect.gen(function* () {
      const prompt = [
        Effect.all([Sim.say("one"), Sim.awaitCancel, Sim.wait("1 second"), Sim.say("tail")]),
        Sim.say("two"),
      ]
      const { client, session } = yield* opened({ prompt, without: ["close"] }, { protocol })
      yield* Stream.runHead(session.streamText("1"))
      yield* start(session.close)
      if (protocol === 2) yield* pass(2)
      const again = yield* start(Effect.flatMap(client.resumeSession(session.id, { cwd }), ({ ask }) => ask("2")))
      yield* pass(2)
      yield* TestClock.withLive(Effect.timeoutOption(Fiber.await(again), 500))
      expect((yield* Fiber.join(again)).text).toBe("two")
    }),
  )

  it.effect("a caller that gives up while it waits, or is refused, sends nothing and cancels nobody", () =>
    Effect.gen(function* () {
      const { sim, session } = yield* opened({ prompt: slowEcho }, { protocol })
      yield* start(Stream.runDrain(session.events))
      const working = yield* start(session.ask("A"))
      yield* Fiber.interrupt(yield* start(session.ask("B")))
      expect((yield* Effect.flip(Stream.runDrain(session.stream("C"))))._tag).toBe("ConsumerConflict")
      yield* pass(3)
      expect(yield* Fiber.join(working)).toMatchObject({ stopReason: "end_turn", text: "to A" })
      expect(yield* sim.sent("session/prompt")).toHaveLength(1)
      yield* sim.expectNone("session/cancel")
    }),
  )

  it.effect("no prompt follows a close that the agent has yet to answer", () =>
    Effect.gen(function* () {
      const { sim, session } = yield* opened({ handlers: { "session/close": Sim.wait("1 second") } }, { protocol })
      yield* start(session.close)
      expect((yield* Effect.flip(session.ask("late")))._tag).toBe("ConnectionClosed")
      yield* pass(2)
      yield* sim.expectNone("session/prompt")
    }),
  )

  it.effect("a rule that never answers fails the turn at the deadline, and does not outlast a cancel", () =>
    Effect.gen(function* () {
      const supervisor = yield* Supervisor.make({ policy: neverSays })
      const { session } = yield* under(supervisor)(opened({ prompt: build }, { protocol }))
      const waiting = yield* start(Effect.flip(session.ask("1")))
      yield* pass(31)
      expect(yield* Fiber.join(waiting)).toMatchObject({ _tag: "TimedOut", message: expect.stringContaining("Build") })
      const turn = yield* session.prompt("2")
      yield* Effect.andThen(settle, turn.cancel)
      yield* pass(6)
      expect((yield* turn.settled).stopReason).toBe("cancelled")
    }),
  )

  it.effect("an unpermitted edit between turns fails the next one, which is not sent", () =>
    Effect.gen(function* () {
      const late = Effect.andThen(Sim.wait("1 second"), Sim.tool({ title: "Edit", kind: "edit", paths: ["a.txt"] }))
      const { sim, session } = yield* opened({ prompt: [Sim.afterwards(late), Sim.say("two")] }, { protocol })
      yield* session.ask("1")
      yield* pass(2)
      expect(yield* Effect.flip(session.ask("2"))).toMatchObject({ _tag: "UnpermittedChange", paths: ["/work/a.txt"] })
      expect(yield* sim.sent("session/prompt")).toHaveLength(1)
      expect((yield* session.ask("3")).text).toBe("two")
    }),
  )

  it.effect("a stream after an overflow fails", () =>
    Effect.gen(function* () {
      const queue = { policy: "fail", maxEvents: 10 } as const
      const { session } = yield* opened({ prompt: [Sim.flood(200), Sim.say("answer")] }, { protocol }, { queue })
      yield* Effect.exit(Stream.runForEach(session.streamText("1"), () => settle))
      expect(yield* Effect.flip(Stream.mkString(session.streamText("2")))).toMatchObject({ reason: "Overflow" })
    }),
  )

  it.effect("a consumer may wait for a question that lies behind 3,000 updates", () =>
    Effect.gen(function* () {
      const supervisor = yield* Supervisor.make({ reviewer: "manual" })
      const prompt = Effect.andThen(
        Sim.flood(3000),
        Effect.flatMap(Sim.run("make"), ({ kind }) => Sim.say(`${kind}`)),
      )
      const { session } = yield* under(supervisor)(opened({ prompt }, { protocol }))
      const approve = Effect.flatMap(next(supervisor), ({ id }) => supervisor.answer(id, "allow"))
      const events = yield* session.stream("go").pipe(
        Stream.tap(({ _tag }) => (_tag === "TurnStarted" ? approve : Effect.void)),
        Stream.runCollect,
      )
      expect(events.at(-1)).toMatchObject({ report: { text: expect.stringContaining("allow_once") } })
    }),
  )

  it.effect("a session whose opening was given up is closed at the agent", () =>
    Effect.gen(function* () {
      const slow = Sim.wait("1 second")
      const script = { handlers: { "session/new": slow, "$/cancel_request": Sim.handled } }
      const { sim, client } = yield* connected(script, { protocol })
      yield* Fiber.interrupt(yield* start(Effect.scoped(client.newSession({ cwd }))))
      yield* pass(2)
      expect(yield* paramsOf(sim, "session/close")).toMatchObject([{ sessionId: expect.any(String) }])
    }),
  )

  it.effect("a failed turn still has its report", () =>
    Effect.gen(function* () {
      const prompt = Effect.all([Sim.say("so far"), Sim.run("make"), Sim.fail("broken")])
      const turn = yield* (yield* opened({ prompt }, { protocol })).session.prompt("go")
      expect((yield* Effect.flip(turn.settled))._tag).toBe("AgentError")
      expect(yield* turn.report).toMatchObject({
        text: "so far",
        permissions: { allowed: 0, rejected: 1, unanswered: 1 },
        firstUnanswered: { command: "make" },
      })
    }),
  )

  it.effect.each([-1, NaN])("a keepUnread of %d is refused", (keepUnread) =>
    Effect.gen(function* () {
      const error = yield* Effect.flip(opened({}, { protocol, keepUnread }))
      expect(error).toMatchObject({ _tag: "InvalidRequest", message: expect.stringContaining("keepUnread") })
    }),
  )

  it.effect("events that nobody reads give way to a gap, and never fail a turn", () =>
    Effect.gen(function* () {
      const { session } = yield* opened({ prompt: Sim.flood(500) }, { protocol, keepUnread: 10_000 })
      for (let turn = 0; turn < 10; turn++) yield* (yield* session.prompt("go")).settled
      const events = yield* eventsUntil(session, "TurnEnded")
      expect(events.some(({ _tag }) => _tag === "Gap")).toBe(true)
      expect((yield* session.ask("more")).stopReason).toBe("end_turn")
    }),
  )
})

it.effect("cancelling a turn withdraws the question about a write that its agent did not wait for", () =>
  Effect.gen(function* () {
    const folder = yield* workspace()
    const supervisor = yield* Supervisor.make({ reviewer: "manual" })
    const prompt = ({ sessionId }: { readonly sessionId: string }) =>
      Sim.send({ id: "w", method: "fs/write_text_file", params: { sessionId, path: `${folder}/a`, content: "x" } })
    const opening = opened({ prompt, verify: false }, { protocol: 1 }, { cwd: folder })
    const { session } = yield* opening.pipe(under(supervisor), Effect.provide(Files.layer))
    const turn = yield* session.prompt("go")
    yield* Effect.andThen(next(supervisor), settle)
    yield* turn.cancel
    yield* waitFor(supervisor, 0)
    expect(yield* turn.settled).toMatchObject({ stopReason: "cancelled", changedFiles: [] })
  }).pipe(onNode),
)

it.effect("a restart that dies too does not turn a v2 client into v1", () =>
  Effect.gen(function* () {
    const onConnect = ({ connection }: { readonly connection: number }) =>
      connection === 2 ? Sim.exit(1) : Effect.void
    const { sim, client, session } = yield* opened({ onConnect }, { reconnect: Schedule.recurs(3) })
    yield* sim.crash()
    yield* eventsUntil(session, "Reconnected")
    expect(client.info.protocolVersion).toBe(2)
  }),
)

it.effect("another caller's withdrawal does not cut into a text that is streamed across a reconnect", () =>
  Effect.gen(function* () {
    const prompt = Effect.all([Sim.wait("1 second"), Sim.say("one "), Sim.wait("1 second"), Sim.say("two")])
    const diesOnce = ({ connection }: { readonly connection: number }) =>
      connection === 1 ? Effect.andThen(Sim.wait("1 second"), Sim.exit(1)) : Effect.void
    const script = { prompt, handlers: { "session/prompt": diesOnce } }
    const { session } = yield* opened(script, { protocol: 2, reconnect: Schedule.forever })
    const streaming = yield* start(Stream.mkString(session.streamText("A")))
    const waiting = yield* start(session.ask("B"))
    yield* pass(2)
    yield* Effect.andThen(settle, Fiber.interrupt(waiting))
    yield* pass(2)
    expect(yield* Fiber.join(streaming)).toBe("one two")
  }),
)

it.live("closing many sessions of an agent that no longer answers waits once, not for each", () =>
  Effect.gen(function* () {
    const { sim, client } = yield* connected({ handlers: { "session/close": Sim.hang }, verify: false })
    const scope = yield* Scope.make()
    yield* Effect.replicateEffect(Scope.provide(client.newSession({ cwd }), scope), 100)
    // Two seconds for each would outlast the test.
    yield* Scope.close(scope, Exit.void)
    yield* settle
    expect(yield* sim.sent("session/close")).toHaveLength(100)
  }),
)

it.effect.each(versions)("in v%d, a turn's supervisor governs what follows the turn, until the next", (protocol) =>
  Effect.gen(function* () {
    let ran = 0
    const step = Sim.tool(
      { title: "Build", kind: "execute", input: { command: "make" }, ask: true },
      Effect.sync(() => ran++),
    )
    const { sim, session } = yield* opened(
      { prompt: [Effect.void, step] },
      { protocol },
      { supervisor: { mode: "allow-all" } },
    )
    yield* under(yield* Supervisor.make({ reviewer: "manual" }))(session.ask("1"))
    yield* sim.perform(step)
    expect(ran).toBe(0)
    yield* Effect.andThen(session.ask("2"), sim.perform(step))
    expect(ran).toBe(2)
  }),
)

it.effect("a reviewer that asks the session which waits for it gets an error", () =>
  Effect.gen(function* () {
    const { session } = yield* opened({ prompt: Sim.run("make") })
    const reviewer = () => Effect.as(session.ask("Is that safe?"), "allow" as const)
    const { refused } = yield* under(yield* Supervisor.make({ reviewer }))(session.ask("1"))
    expect(refused).toMatchObject([
      { by: { _tag: "ReviewerFailed", message: expect.stringContaining("a session that waits for it") } },
    ])
  }),
)

it.effect("an `onReport` that never returns can be interrupted", () =>
  Effect.gen(function* () {
    const { session } = yield* opened({})
    const reached = yield* Latch.make()
    const asking = yield* Effect.forkChild(
      session.ask("1", { onReport: () => Effect.andThen(reached.open, Effect.never) }),
    )
    yield* Effect.andThen(reached.await, Fiber.interrupt(asking))
    expect(Exit.hasInterrupts(yield* Fiber.await(asking))).toBe(true)
  }),
)

it.effect("a reconnect Schedule that dies closes the client", () =>
  Effect.gen(function* () {
    const reconnect = Schedule.while(Schedule.forever, () => Effect.die("boom"))
    const { client, session } = yield* opened({ prompt: Sim.exit(1) }, { reconnect, protocol: 1 })
    yield* Effect.flip(session.ask("1"))
    expect((yield* client.closed).message).toContain("boom")
  }),
)

it.effect("an ask that another prompt has joined can be left at once, and its report follows", () =>
  Effect.gen(function* () {
    const { sim, session } = yield* opened({ prompt: slowEcho }, { protocol: 2 })
    const reports: Array<string> = []
    const asking = yield* start(session.ask("A", { onReport: ({ text }) => Effect.sync(() => reports.push(text)) }))
    yield* start(session.prompt("B"))
    yield* Fiber.interrupt(asking)
    yield* pass(3)
    expect(reports).toEqual(["to A"])
    yield* sim.expectNone("session/cancel")
  }),
)
