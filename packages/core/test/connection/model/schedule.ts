import assert from "node:assert/strict"
import { Connection } from "@acp-effect/core"
import { Deferred, Effect, Exit, Fiber, FiberDiagnostics, FileSystem, Metric, Scope, Stream } from "effect"
import { fakeDisk } from "./disk.ts"
import { blockingPeer, ticks, type Written } from "./peer.ts"
import { seeded } from "./random.ts"

export const policies = ["suspend", "spill", "coalesce", "sliding", "fail", "unbounded"] as const

const keysOf = (event: Connection.Event): Array<string> => {
  if (event._tag === "Response") return [`r${event.id}`]
  if (event._tag === "PermissionRequested") return [String(event.id)]
  if (event._tag === "Notification") return [event.method]
  if (event._tag !== "Update") return []
  const { update } = event
  if (update.sessionUpdate === "current_mode_update") return [update.currentModeId]
  assert(update.sessionUpdate === "agent_message_chunk" && update.content.type === "text")
  return update.content.text.split(",").slice(0, -1)
}

/** Walks the deliveries along the wire, allowing only the losses that the policy names. Returns how far they got. */
const follow = (events: ReadonlyArray<Connection.Event>, wire: ReadonlyArray<Written>, policy: string): number => {
  let at = 0
  const superseded = () =>
    wire[at]?.kind === "snapshot" &&
    wire[at + 1]?.kind === "snapshot" &&
    wire[at]?.sessionId === wire[at + 1]?.sessionId
  for (const event of events) {
    if (event._tag === "Gap") {
      assert.equal(policy, "sliding", "only sliding leaves gaps")
      for (const { kind } of wire.slice(at, (at += event.count)))
        assert(kind === "chunk" || kind === "snapshot", `lost a ${kind}`)
    }
    const keys = keysOf(event)
    assert(keys.length <= 1 || policy === "coalesce", "only coalesce merges")
    for (const key of keys) {
      while (policy === "coalesce" && wire[at]?.key !== key && superseded()) at++
      assert.equal(key, wire[at]?.key, "events come in wire order")
      if (event._tag === "Update") assert.equal(event.sessionId, wire[at]?.sessionId)
      at++
    }
  }
  return at
}

const play = Effect.fnUntraced(function* (seed: number) {
  const random = seeded(seed)
  const policy = policies[seed % policies.length]!
  const maxEvents = random.pick([1, 1, 2, 3, 8, 32])
  const maxBytes = random.pick([1, 400, 1 << 20, 1 << 20])
  const ending = random.pick(["orderly", "orderly", "agent leaves", "scope closes"])
  const calls = random.pick([0, 0.05, 0.3])
  // Only an agent that leaves by itself ends this wait, and it cannot leave while it is blocked in a write.
  const outwaits = ending === "agent leaves" ? random.pick([0, 0.1]) : 0
  const slowness = random.pick([1, 2, 6])
  const delay = Effect.suspend(() => ticks(random.below(3)))
  const disk = fakeDisk(delay)
  const peer = yield* blockingPeer(random, random.below(60))
  const agent = yield* Effect.forkChild(peer.run)

  const scope = yield* Scope.make()
  const connection = yield* Connection.make(peer.transport, {
    queue: { policy, maxEvents, maxBytes },
    outbound: { maxEvents: random.pick([1, 4]) },
    deadlines: { control: Infinity },
  }).pipe(Scope.provide(scope), Effect.provideService(FileSystem.FileSystem, disk.fs))

  const seen: Array<Connection.Event> = []
  const finished = new Set<string>()
  const waiters: Array<Fiber.Fiber<void>> = []
  let starved = false
  const orClosed = <A, E extends { _tag: string }>(call: Effect.Effect<A, E>) =>
    Effect.match(call, { onSuccess: () => {}, onFailure: (error) => assert.equal(error._tag, "ConnectionClosed") })
  const request = orClosed(Effect.suspend(() => ((starved = true), connection.request("_request", {}))))
  const closure = Effect.suspend(() => ((starved = true), connection.closed))
  // Somebody who merely watches for the closure is no reason to read on.
  if (random.chance(0.5)) yield* Effect.forkChild(connection.closed, { startImmediately: true })
  const sendAndAwait = orClosed(
    Effect.gen(function* () {
      starved = true
      const ticket = yield* connection.send("_send", {})
      assert.deepEqual(yield* ticket.applied, { id: ticket.id })
      assert(finished.has(`r${ticket.id}`), "applied completes only after the consumer is done with the response")
    }),
  )

  const apply = Effect.fnUntraced(function* (events: ReadonlyArray<Connection.Event>) {
    seen.push(...events)
    for (const event of events)
      if (event._tag === "PermissionRequested" && random.chance(0.5))
        Deferred.doneUnsafe(event.decision, Effect.succeed({ outcome: "selected", optionId: "y" }))
    yield* Effect.gen(function* () {
      yield* ticks(random.below(slowness))
      if (random.chance(calls)) yield* request
      if (random.chance(calls / 2)) yield* orClosed(connection.notify("_note", {}))
      if (random.chance(outwaits)) yield* random.pick([closure, Effect.raceFirst(closure, Effect.never)])
    }).pipe(Effect.ensuring(Effect.sync(() => events.flatMap(keysOf).forEach((key) => finished.add(key)))))
  })
  // Noting the event and starting on it are one step, as they are for a real consumer.
  const one = (event: Connection.Event) => apply([event])
  const consumer = yield* Effect.forkChild(
    Effect.gen(function* () {
      yield* ticks(random.pick([0, 30]))
      while (seen.at(-1)?._tag !== "Closed")
        yield* random.pick([
          Stream.runForEach(connection.events, one),
          Stream.runForEach(connection.batches, apply),
          Stream.runForEach(Stream.take(connection.events, 1 + random.below(4)), one),
          Effect.raceFirst(Stream.runForEach(connection.events, one), ticks(2 + random.below(12))),
        ])
    }),
  )

  const watchBound = Effect.gen(function* () {
    const { value: depth } = yield* Metric.value(Connection.metrics.connection.depth)
    // The bound, a segment on its way to the disk, and the one event that showed the queue to be full.
    if (policy !== "unbounded") assert(depth <= 2 * maxEvents + 1, `${depth} events in memory`)
    if (policy === "suspend" && !starved && calls === 0 && ending !== "scope closes") {
      assert.equal(disk.state.opened, 0, "nothing spills while nobody starves")
      assert(peer.state.pulled - seen.length <= maxEvents + 1 + peer.state.largestRead, "the reader pauses")
    }
    yield* Effect.yieldNow
  })
  /** Nothing here waits for a timer, so what has not ended after this many turns never will. */
  const until = Effect.fnUntraced(function* (what: string, done: () => boolean) {
    for (let turn = 0; !done(); turn++) {
      assert(turn < 20_000, `deadlock: ${what}`)
      yield* watchBound
    }
  })
  const over = (fiber: Fiber.Fiber<unknown, unknown>) => fiber.pollUnsafe() !== undefined

  for (let turn = random.below(60); turn > 0; turn--) {
    yield* watchBound
    if (!random.chance(calls / 2)) continue
    const call = random.pick([request, sendAndAwait, Effect.raceFirst(request, ticks(random.below(6)))])
    waiters.push(yield* Effect.forkChild(call))
  }
  if (ending === "orderly") {
    yield* until("callers get their responses", () => waiters.every(over))
    yield* until(
      "the consumer catches up",
      () => over(consumer) || follow(seen, peer.state.written, policy) === peer.state.written.length,
    )
  }
  const closing = ending === "scope closes" ? yield* Effect.forkChild(Scope.close(scope, Exit.void)) : undefined
  if (closing) yield* until("the Scope closes", () => over(closing))
  peer.state.stop = true
  yield* until("every waiter ends", () => over(consumer) && waiters.every(over))
  yield* Fiber.joinAll([consumer, ...waiters])
  yield* Scope.close(scope, Exit.void)
  yield* Fiber.interrupt(agent)

  const closed = seen.at(-1)
  assert(closed?._tag === "Closed")
  assert.equal(seen.filter(({ _tag }) => _tag === "Closed").length, 1)
  const { reason } = closed.error
  // What is spilled when the Scope closes with no consumer attached is given up, and a gap says so.
  const gap = ending === "scope closes" && policy !== "sliding" ? seen.findIndex(({ _tag }) => _tag === "Gap") : -1
  const abandoned = ending === "scope closes" && policy === "sliding" && disk.state.opened > 0
  const reached = abandoned ? 0 : follow(gap < 0 ? seen : seen.slice(0, gap), peer.state.written, policy)
  if (reason === "Overflow") assert.equal(policy, "fail")
  else if (ending !== "scope closes")
    assert.deepEqual([reason, reached], ["Ended", peer.state.written.length], "nothing is lost")
  assert.equal(new Set(peer.state.answers).size, peer.state.answers.length, "no request is answered twice")
  assert.deepEqual([disk.state.open, disk.state.folders], [0, 0], "no file is left")
  return {
    spilled: disk.state.opened > 0,
    gaps: seen.some(({ _tag }) => _tag === "Gap"),
    overflowed: reason === "Overflow",
  }
})

/** Plays one random schedule against the model, and says which paths it reached. */
export const checkSchedule = Effect.fnUntraced(function* (seed: number) {
  const fibers = FiberDiagnostics.makeUnsafe()
  const exit = yield* play(seed).pipe(
    Effect.forkChild,
    Effect.flatMap(Fiber.await),
    Effect.withSupervisor(fibers),
    Effect.provideService(Metric.MetricRegistry, new Map()),
  )
  if (Exit.isFailure(exit)) return yield* Effect.andThen(Effect.logError(`Schedule ${seed} failed`), exit)
  assert.deepEqual(
    FiberDiagnostics.snapshotUnsafe(fibers).map(({ _tag }) => _tag),
    [],
    `schedule ${seed} left fibers`,
  )
  return exit.value
})
