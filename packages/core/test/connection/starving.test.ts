import { Connection } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, identity, Metric, Queue, Stream } from "effect"
import { TestClock } from "effect/testing"
import { connected, counted, isolated, settle, textOf } from "./harness.ts"

const count = 3000
const spills = Effect.map(Metric.value(Connection.metrics.connection.spills), (counter) => counter.count)
const pass = (time: `${number} ${"millis" | "hour"}`) => Effect.all([settle, TestClock.adjust(time), settle])

/** A connection whose closure lies behind a flood. */
const flooded = Effect.gen(function* () {
  const { connection, prompt } = yield* connected(Effect.andThen(Sim.flood(count), Sim.exit(0)))
  yield* connection.send("session/prompt", prompt)
  return connection
})

type Wrap = <A, E>(wait: Effect.Effect<A, E>) => Effect.Effect<unknown, unknown>
type Events = Connection.Service["events"]

/** Consumes everything, and awaits the closure before it is done with the first event. */
const awaitsClosure = (connection: Connection.Service, events: Events, wrap: Wrap) =>
  Stream.runCollect(Stream.tap(events, () => wrap(connection.closed)))

describe("a consumer that awaits the closure gets it from behind a flood", () => {
  it.effect.each<[string, Wrap]>([
    ["in its own fiber", identity],
    ["under a timeout", Effect.timeout("1 hour")],
    ["in a fiber that it joins", (wait) => Effect.flatMap(Effect.forkDetach(wait), Fiber.join)],
  ])("%s, with no time passing", ([, wrap]) =>
    Effect.gen(function* () {
      const connection = yield* flooded
      expect(textOf(yield* awaitsClosure(connection, connection.events, wrap))).toBe(counted(count))
    }),
  )

  it.effect.each<[string, (events: Events) => Events]>([
    ["a buffer", Stream.buffer({ capacity: 16 })],
    ["a merge", Stream.merge(Stream.empty)],
  ])("behind %s, which takes further events meanwhile", ([, through]) =>
    Effect.gen(function* () {
      const connection = yield* flooded
      const consumer = yield* Effect.forkChild(awaitsClosure(connection, through(connection.events), identity))
      yield* pass("1 hour")
      expect(textOf(yield* Fiber.join(consumer))).toBe(counted(count))
    }),
  )
})

describe("a fiber that only watches for the closure leaves the agent slowed", () => {
  it.effect("behind a consumer that stalls for good", () =>
    Effect.gen(function* () {
      const connection = yield* flooded
      yield* Effect.forkChild(connection.closed, { startImmediately: true })
      yield* Effect.forkChild(Stream.runForEach(connection.events, () => Effect.never))
      yield* pass("1 hour")
      expect(yield* spills).toBe(0)
    }).pipe(isolated),
  )

  it.effect("behind a slow consumer that was there first", () =>
    Effect.gen(function* () {
      const { connection, prompt } = yield* connected(Sim.flood(count))
      const steps = yield* Queue.unbounded<void>()
      yield* Effect.forkChild(Stream.runForEach(connection.events, () => Queue.take(steps)))
      yield* connection.send("session/new", { cwd: "/work", mcpServers: [] })
      yield* Effect.andThen(settle, Effect.forkChild(connection.closed, { startImmediately: true }))
      yield* Queue.offer(steps, undefined)
      yield* connection.send("session/prompt", prompt)
      yield* Effect.replicateEffect(Effect.andThen(pass("600 millis"), Queue.offer(steps, undefined)), 10)
      expect(yield* spills).toBe(0)
    }).pipe(isolated),
  )

  it.effect("once the consumer has given up its own wait", () =>
    Effect.gen(function* () {
      const { connection, prompt } = yield* connected(Sim.flood(count))
      const handle = Effect.andThen(Effect.timeoutOption(connection.closed, "1 hour"), Effect.never)
      yield* Effect.forkChild(Stream.runForEach(connection.events, () => handle))
      yield* connection.send("session/new", { cwd: "/work", mcpServers: [] })
      yield* pass("1 hour")
      yield* connection.send("session/prompt", prompt)
      yield* pass("1 hour")
      expect(yield* spills).toBe(0)
    }).pipe(isolated),
  )
})
