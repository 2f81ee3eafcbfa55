import { readdirSync, readlinkSync, statSync } from "node:fs"
import { Connection } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { expect, it } from "@effect/vitest"
import { Effect, Fiber, FileSystem, Metric, Stream } from "effect"
import { TestClock } from "effect/testing"
import { connected, counted, isolated, settle, textOf, untilResponse } from "./harness.ts"
import { fakeDisk } from "./model/disk.ts"

const reading = Effect.all({
  depth: Effect.map(Metric.value(Connection.metrics.connection.depth), ({ value }) => value),
  bytes: Effect.map(Metric.value(Connection.metrics.connection.bytes), ({ value }) => value),
  pauses: Effect.map(Metric.value(Connection.metrics.connection.pauses), ({ count }) => count),
  spills: Effect.map(Metric.value(Connection.metrics.connection.spills), ({ count }) => count),
  drops: Effect.map(Metric.value(Connection.metrics.connection.drops), ({ count }) => count),
})

it.effect("suspend pauses at the bound, spills once somebody starves, and says so in metrics", () =>
  Effect.gen(function* () {
    const { connection, prompt } = yield* connected(Sim.flood(3000), { queue: { maxEvents: 10 } })
    const ticket = yield* connection.send("session/prompt", prompt)
    yield* settle
    expect(yield* reading).toMatchObject({ depth: 11, pauses: 1, spills: 0 })
    yield* ticket.result
    expect((yield* reading).spills).toBeGreaterThanOrEqual(2980)
    expect(textOf(yield* untilResponse(connection))).toBe(counted(3000))
    yield* settle
    expect(yield* reading).toMatchObject({ depth: 0, bytes: 0, drops: 0 })
  }).pipe(isolated),
)

it.effect("the bound in bytes pauses the reader too", () =>
  Effect.gen(function* () {
    const large = Sim.flood(50, { text: () => "x".repeat(10_000) })
    const { connection, prompt } = yield* connected(large, { queue: { maxBytes: 25_000 } })
    yield* connection.send("session/prompt", prompt)
    yield* settle
    expect(yield* reading).toMatchObject({ depth: 4, pauses: 1 })
  }).pipe(isolated),
)

it.effect("sliding keeps the newest updates behind one gap", () =>
  Effect.gen(function* () {
    const { connection, prompt } = yield* connected(Sim.flood(100), { queue: { policy: "sliding", maxEvents: 3 } })
    yield* (yield* connection.send("session/prompt", prompt)).result
    yield* settle
    const events = yield* untilResponse(connection)
    expect([events[0], textOf(events), events.length]).toEqual([{ _tag: "Gap", count: 98 }, "98 99 ", 4])
    expect((yield* reading).drops).toBe(98)
  }).pipe(isolated),
)

it.effect("coalesce merges chunks and superseded snapshots, but not a patch that the next one does not cover", () =>
  Effect.gen(function* () {
    const cost = { amount: 1, currency: "USD" }
    const script = Effect.all([
      Sim.flood(100),
      Sim.plan(["old"]),
      Sim.plan(["new"]),
      Sim.usage({ used: 1, size: 9, cost }),
      Sim.usage({ used: 2, size: 9 }),
    ])
    const { connection, prompt } = yield* connected(script, { queue: { policy: "coalesce", maxEvents: 2 } })
    yield* connection.send("session/prompt", prompt)
    yield* settle
    const events = yield* untilResponse(connection)
    expect(events).toMatchObject([
      { update: { content: { text: counted(100) } } },
      { update: { entries: [{ content: "new" }] } },
      { update: { used: 1, cost } },
      { update: { used: 2 } },
      { _tag: "Response" },
    ])
  }),
)

it.effect.each(["fail", "spill"] as const)("%s does not take a burst for a slow consumer", (policy) =>
  Effect.gen(function* () {
    const { connection, prompt } = yield* connected(Sim.flood(5000), { queue: { policy, maxEvents: 16 } })
    yield* connection.send("session/prompt", prompt)
    expect(textOf(yield* untilResponse(connection))).toBe(counted(5000))
    expect((yield* reading).spills).toBe(0)
  }).pipe(isolated),
)

it.effect.each([
  { name: "a full disk", failing: { writesAfter: 3 }, queue: {}, reason: "SpillFailed" },
  { name: "the spill limit", failing: {}, queue: { maxSpillBytes: 1000 }, reason: "Overflow" },
  { name: "the fail policy", failing: {}, queue: { policy: "fail" as const }, reason: "Overflow" },
])("$name is a typed error, after all that is held", ({ failing, queue, reason }) =>
  Effect.gen(function* () {
    const disk = fakeDisk(Effect.void, failing)
    const { connection, prompt } = yield* connected(Sim.flood(500), { queue: { maxEvents: 5, ...queue } }).pipe(
      Effect.provideService(FileSystem.FileSystem, disk.fs),
    )
    expect(yield* Effect.flip(connection.prompt(prompt))).toMatchObject({ _tag: "ConnectionClosed", reason })
    const events = yield* Stream.runCollect(connection.events)
    expect(events.length).toBeGreaterThan(5)
    expect(textOf(events)).toBe(counted(events.length - 1))
    expect(events.at(-1)).toMatchObject({ _tag: "Closed", error: { reason } })
    expect(disk.state.folders).toBe(0)
  }),
)

it.effect("a spill that cannot be read back leaves a gap and closes the connection", () =>
  Effect.gen(function* () {
    const { fs } = fakeDisk(Effect.void, { reads: true })
    const { connection, prompt } = yield* Effect.provideService(
      connected(Sim.flood(9), { queue: { maxEvents: 5, policy: "spill" } }),
      FileSystem.FileSystem,
      fs,
    )
    const ticket = yield* connection.send("session/prompt", prompt)
    yield* Effect.andThen(ticket.result, settle)
    const events = yield* Stream.runCollect(connection.events)
    expect(events.slice(5)).toMatchObject([{ _tag: "Gap", count: 5 }, { error: { reason: "SpillFailed" } }])
    expect(yield* Effect.flip(ticket.applied)).toMatchObject({ reason: "SpillFailed" })
  }),
)

it.effect("a spill folder that does not exist is named in the error", () =>
  Effect.gen(function* () {
    const { connection, prompt } = yield* connected(Sim.flood(500), {
      queue: { maxEvents: 5, spillDirectory: "/no/such/folder" },
    })
    expect((yield* Effect.flip(connection.prompt(prompt))).message).toContain("/no/such/folder")
  }).pipe(Effect.provide(NodeServices.layer)),
)

it.effect.skipIf(process.platform !== "linux")(
  "the spill file is owner-only and unlinked, and is closed once read",
  () =>
    Effect.gen(function* () {
      const spillDirectory = yield* FileSystem.FileSystem.use((fs) => fs.makeTempDirectoryScoped())
      const held = () =>
        readdirSync("/proc/self/fd").flatMap((fd) => {
          const path = `/proc/self/fd/${fd}`
          const info = statSync(path, { throwIfNoEntry: false })
          return info?.isFile() && readlinkSync(path).startsWith(spillDirectory)
            ? [{ mode: info.mode & 0o777, links: info.nlink }]
            : []
        })
      const { connection, prompt } = yield* connected(Sim.flood(2000), { queue: { spillDirectory } })
      yield* (yield* connection.send("session/prompt", prompt)).result
      expect([held(), readdirSync(spillDirectory)]).toEqual([[{ mode: 0o600, links: 0 }], []])
      expect(textOf(yield* untilResponse(connection))).toBe(counted(2000))
      expect(held()).toEqual([])
    }).pipe(Effect.provide(NodeServices.layer)),
)

it.effect("no deadline runs while we are the ones not reading", () =>
  Effect.gen(function* () {
    const handlers = { _slow: Effect.andThen(Sim.flood(3000), Sim.hang) }
    const { connection } = yield* connected(
      { handlers },
      { queue: { maxEvents: 4 }, deadlines: { control: "10 seconds" } },
    )
    yield* connection.send("_slow", {})
    yield* settle
    yield* TestClock.adjust("1 hour")
    expect(textOf(yield* Stream.runCollect(Stream.take(connection.events, 3000)))).toBe(counted(3000))
    const next = yield* Effect.forkChild(untilResponse(connection))
    yield* TestClock.adjust("9 seconds")
    expect(next.pollUnsafe()).toBeUndefined()
    yield* TestClock.adjust("11 seconds")
    expect(yield* Fiber.join(next)).toMatchObject([{ result: { failure: { _tag: "TimedOut", deadline: "control" } } }])
  }),
)

it.effect("an agent that does not read makes senders wait in order, or fails them under `fail`", () =>
  Effect.gen(function* () {
    const deaf = Sim.withoutReading(Sim.wait("1 minute"))
    const notes = (connection: Connection.Service) =>
      Effect.forEach(
        Array.from({ length: 100 }, (_, n) => n),
        (n) => Effect.andThen(connection.notify("_note", { n }), Effect.yieldNow),
      )

    const patient = yield* connected(deaf, { outbound: { maxEvents: 1 } })
    yield* Effect.andThen(patient.connection.send("session/prompt", patient.prompt), settle)
    const sending = yield* Effect.forkChild(notes(patient.connection))
    yield* settle
    expect(sending.pollUnsafe()).toBeUndefined()
    yield* TestClock.adjust("1 minute")
    yield* patient.sim.waitFor("_note", { count: 100 })
    expect((yield* patient.sim.sent("_note")).map(({ params }) => params?.n)).toEqual(
      Array.from({ length: 100 }, (_, n) => n),
    )

    const strict = yield* connected(deaf, { outbound: { maxEvents: 1, policy: "fail" } })
    yield* Effect.andThen(strict.connection.send("session/prompt", strict.prompt), settle)
    expect(yield* Effect.flip(notes(strict.connection))).toMatchObject({ reason: "Overflow" })
    yield* TestClock.adjust("1 minute")
  }),
)
