import { Agent, Client, Pool, Supervisor } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import { expect, it } from "@effect/vitest"
import { Effect, Exit, Fiber, Scope } from "effect"
import { TestClock } from "effect/testing"
import { settle } from "./harness.ts"

const setup = Effect.fnUntraced(function* (limit: number, failures: Array<string> = []) {
  const sim = yield* SimAgent.make()
  const connect = (_key: string) =>
    Effect.suspend(() => (failures.pop() ? Effect.fail("refused" as const) : Effect.void)).pipe(
      Effect.andThen(Effect.provideService(Client.make(), Agent.Agent, sim.agent)),
    )
  const pool = yield* Pool.make({ connect, limit, idleTime: "10 seconds" })
  return { sim, pool, alive: Effect.map(Effect.andThen(settle, sim.connections), (all) => all.map(({ open }) => open)) }
})

it.effect("fibers share one agent for a key, until it has been unused for the idle time", () =>
  Effect.gen(function* () {
    const { pool, alive } = yield* setup(2)
    const clients = yield* Effect.scoped(Effect.forEach(["a", "a", "b"], pool.get, { concurrency: 3 }))
    expect(new Set(clients).size).toBe(2)
    yield* Effect.all([TestClock.adjust("9 seconds"), Effect.scoped(pool.get("a")), TestClock.adjust("2 seconds")])
    expect(yield* alive).toEqual([true, false])
  }),
)

it.effect("at the limit an unused agent makes room, and otherwise the caller waits", () =>
  Effect.gen(function* () {
    const { pool, alive } = yield* setup(1)
    yield* Effect.scoped(pool.get("a"))
    const scope = yield* Scope.make()
    yield* Scope.provide(pool.get("b"), scope)
    const waiting = yield* Effect.forkChild(
      Effect.forEach(["c", "d"], (key) => Effect.scoped(pool.get(key)), { concurrency: 2 }),
    )
    expect(yield* alive).toEqual([false, true])
    yield* Effect.andThen(Scope.close(scope, Exit.void), Fiber.join(waiting))
    expect(yield* alive).toEqual([false, false, false, true])
  }),
)

it.effect("an agent that failed to connect, or has crashed, is replaced", () =>
  Effect.gen(function* () {
    const { pool, sim, alive } = yield* setup(1, ["once"])
    expect(yield* Effect.flip(Effect.scoped(pool.get("a")))).toBe("refused")
    yield* Effect.scoped(Effect.flatMap(pool.get("a"), (client) => Effect.andThen(sim.crash(), client.closed)))
    yield* pool.get("a")
    expect(yield* alive).toEqual([false, true])
  }),
)

it.effect("a borrower that retries within one Scope does not use the slots up", () =>
  Effect.gen(function* () {
    const { pool, sim, alive } = yield* setup(1, ["a", "b", "c"])
    const client = yield* Effect.retry(pool.get("a"), { times: 3 })
    yield* Effect.all([sim.crash(), client.closed, pool.get("a")])
    expect(yield* alive).toEqual([false, true])
  }),
)

it.effect("the pool's supervisor decides, not that of whoever came first", () =>
  Effect.gen(function* () {
    const sim = yield* SimAgent.make(Effect.flatMap(Sim.run("make"), ({ kind }) => Sim.say(kind)))
    const pool = yield* Pool.make({ connect: () => Effect.provideService(Client.make(), Agent.Agent, sim.agent) })
    const client = yield* Effect.provide(pool.get("a"), Supervisor.layer({ mode: "allow-all" }))
    expect((yield* (yield* client.newSession({ cwd: "/work" })).ask("go")).text).toBe("reject_once")
  }),
)

it.effect("a steady stream of borrowers does not keep another key waiting, and one may still borrow twice", () =>
  Effect.gen(function* () {
    const { pool } = yield* setup(1)
    const pass = (seconds: number) =>
      Effect.replicateEffect(Effect.andThen(settle, TestClock.adjust("1 second")), seconds, { discard: true })
    const job = Effect.scoped(Effect.andThen(pool.get("a"), Effect.sleep("2 seconds")))
    const stream = yield* Effect.forkChild(
      Effect.forEach([0, 1000], (late) => Effect.delay(Effect.forever(job), late), { concurrency: 2 }),
    )
    yield* pass(5)
    const other = yield* Effect.forkChild(Effect.scoped(pool.get("b")))
    yield* pass(4)
    expect(other.pollUnsafe()?._tag).toBe("Success")

    yield* Fiber.interrupt(stream)
    yield* pool.get("a")
    yield* Effect.andThen(Effect.forkChild(Effect.scoped(pool.get("b"))), settle)
    const again = yield* Effect.forkChild(job)
    yield* pass(10)
    expect(again.pollUnsafe()?._tag).toBe("Success")
  }),
)
