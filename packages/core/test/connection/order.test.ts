import { Connection } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Exit, Fiber, Scheduler, Scope, Stream } from "effect"
import { constVoid } from "effect/Function"
import { TestClock } from "effect/testing"
import { connected, counted, go, settle, textOf, untilResponse } from "./harness.ts"
import { ticks } from "./model/peer.ts"

it.effect("a late consumer misses nothing, and one that stops early leaves the rest", () =>
  Effect.gen(function* () {
    const { connection, prompt } = yield* connected(Sim.flood(10))
    const ticket = yield* connection.send("session/prompt", prompt)
    yield* ticket.result
    const first = yield* Stream.runCollect(Stream.take(connection.events, 3))
    const rest = yield* untilResponse(connection)
    expect(textOf([...first, ...rest])).toBe(counted(10))
    expect(rest.at(-1)).toMatchObject({
      id: ticket.id,
      method: "session/prompt",
      result: { success: { stopReason: "end_turn" } },
    })
    expect(yield* ticket.applied).toEqual({ stopReason: "end_turn" })
  }),
)

it.effect("a second consumer is refused, and the first goes on", () =>
  Effect.gen(function* () {
    const { connection, prompt } = yield* connected(Sim.say("hi"))
    const first = yield* Effect.forkChild(untilResponse(connection), { startImmediately: true })
    expect((yield* Effect.flip(Stream.runDrain(connection.events)))._tag).toBe("ConsumerConflict")
    yield* connection.send("session/prompt", prompt)
    expect(textOf(yield* Fiber.join(first))).toBe("hi")
  }),
)

it.effect("awaiting `applied` inside the consumer is an error, and under a timeout it times out", () =>
  Effect.gen(function* () {
    const { connection, prompt } = yield* connected(Sim.flood(2))
    const ticket = yield* connection.send("session/prompt", prompt)
    const inside = <E>(wait: Effect.Effect<unknown, E>) => Effect.flip(Stream.runForEach(connection.events, () => wait))
    expect((yield* inside(ticket.applied))._tag).toBe("AwaitedInsideConsumer")

    const raced = yield* Effect.forkChild(inside(Effect.timeout(ticket.applied, "1 hour")))
    yield* settle
    yield* TestClock.adjust("1 hour")
    expect((yield* Fiber.join(raced))._tag).toBe("TimeoutError")
  }),
)

it.effect("a worker that the consumer forks may await `applied`", () =>
  Effect.gen(function* () {
    const { connection, prompt } = yield* connected(Sim.flood(2))
    const ticket = yield* connection.send("session/prompt", prompt)
    const done = yield* Deferred.make<unknown, unknown>()
    const work = Effect.forkChild(Deferred.into(ticket.applied, done), { startImmediately: true })
    yield* Effect.forkChild(Stream.runForEach(connection.events, () => work))
    expect(yield* Deferred.await(done)).toEqual({ stopReason: "end_turn" })
  }),
)

it.effect("a worker that awaits `applied` gets no error from a consumer that is merely slow", () =>
  Effect.gen(function* () {
    const { connection, prompt } = yield* connected(Sim.flood(2))
    const ticket = yield* connection.send("session/prompt", prompt)
    const done = yield* Deferred.make<unknown, unknown>()
    const work = Effect.andThen(Effect.forkChild(Deferred.into(ticket.applied, done)), Effect.sleep("1 hour"))
    yield* Effect.forkChild(Stream.runForEach(connection.events, () => work))
    yield* Effect.replicateEffect(Effect.andThen(settle, TestClock.adjust("1 hour")), 3)
    expect(yield* Deferred.await(done)).toEqual({ stopReason: "end_turn" })
  }),
)

it.effect("an interruption never falls between an event's delivery and its handler, however long that runs", () =>
  Effect.gen(function* () {
    const count = 6000
    const { connection, prompt } = yield* connected(Sim.flood(count), { queue: { policy: "unbounded" } })
    yield* connection.prompt(prompt)
    const seen: Array<Connection.Event> = []
    // Handlers of many lengths, so that the runtime's own yields fall everywhere.
    for (let steps = 0; seen.length < count && steps < count; steps++) {
      const work = Effect.replicateEffect(Effect.sync(constVoid), steps, { discard: true })
      const consumer = Stream.runForEach(connection.events, (event) =>
        Effect.uninterruptible(Effect.map(work, () => seen.push(event))),
      )
      yield* Effect.raceFirst(Effect.provideService(consumer, Scheduler.MaxOpsBeforeYield, 100), ticks(2))
    }
    expect(textOf(seen)).toBe(counted(count))
  }),
)

it.effect("the consumer may await a whole turn of another session, with a queue of one", () =>
  Effect.gen(function* () {
    const { connection, prompt } = yield* connected(Sim.flood(300), { queue: { maxEvents: 1 } })
    const other = yield* connection.newSession({ cwd: "/work", mcpServers: [] })
    const seen: Array<Connection.Event> = []
    yield* connection.send("session/prompt", prompt)
    const nested = connection.prompt({ ...prompt, sessionId: other.sessionId })
    yield* Stream.runForEach(Stream.take(connection.events, 601), (event) =>
      seen.push(event) === 1 ? nested : Effect.void,
    )
    for (const id of [prompt.sessionId, other.sessionId])
      expect(textOf(seen.filter((event) => event._tag === "Update" && event.sessionId === id))).toBe(counted(300))
  }),
)

it.effect("client rule 33: Closed comes last and once, and fails what waits and what comes later", () =>
  Effect.gen(function* () {
    const script = Effect.all([Sim.say("partial"), Effect.forkChild(Sim.ask({})), settle, Sim.exit(9, "out of memory")])
    const { connection, prompt } = yield* connected(script)
    const ticket = yield* connection.send("session/prompt", prompt)
    const events = yield* Stream.runCollect(connection.events)
    expect(events.map(({ _tag }) => _tag)).toEqual(["Update", "PermissionRequested", "Closed"])
    const error = yield* connection.closed
    expect(error).toMatchObject({ reason: "Exited", exitCode: 9, stderr: "out of memory" })
    for (const wait of [ticket.applied, ticket.result, connection.prompt(prompt), connection.notify("_x", {})])
      expect(yield* Effect.flip<unknown, unknown, never>(wait)).toBe(error)
    const asked = events[1] as Connection.PermissionRequested
    expect(yield* Deferred.succeed(asked.decision, { outcome: "selected", optionId: "option-1" })).toBe(false)
    expect(yield* Stream.runCollect(connection.events)).toEqual([{ _tag: "Closed", error }])
  }),
)

it.effect("closing the Scope answers open permission requests, and fails a ticket that was never applied", () =>
  Effect.gen(function* () {
    const sim = yield* SimAgent.make(Sim.ask({}))
    const scope = yield* Scope.make()
    const connection = yield* Scope.provide(Effect.flatMap(sim.connect, Connection.make), scope)
    yield* connection.initialize({ protocolVersion: 1 })
    const opened = yield* connection.send("session/new", { cwd: "/work", mcpServers: [] })
    yield* connection.send("session/prompt", { sessionId: (yield* opened.result).sessionId, prompt: go })
    yield* settle
    yield* Scope.close(scope, Exit.void)
    expect((yield* sim.waitFor("session/request_permission")).result).toEqual({ outcome: { outcome: "cancelled" } })
    expect(yield* Effect.flip(opened.applied)).toMatchObject({ reason: "Shutdown" })
  }),
)

it.effect("the Layer provides a connection", () =>
  Connection.Connection.use((connection) => connection.initialize({ protocolVersion: 1 })).pipe(
    Effect.provide(Connection.layer(SimAgent.transport())),
    Effect.map((result) => expect(result.protocolVersion).toBe(1)),
  ),
)
