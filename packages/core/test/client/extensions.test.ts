import { Extension } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Latch, Queue, Schema, Stream } from "effect"
import { connected, eventsUntil, opened } from "./harness.ts"

const Numbered = Schema.Struct({ n: Schema.FiniteFromString })
const Double = Extension.request("_test/double", { params: Numbered, result: Numbered })
const Tick = Extension.notification("_test/tick", Numbered)

it.effect("calls to the agent are encoded and decoded by the Schema", () =>
  Effect.gen(function* () {
    const double = ({ params }: Sim.Turn) => Sim.respond({ n: params.n === "2" ? "4" : true })
    const { client, sim } = yield* connected({ handlers: { "_test/double": double } })
    expect(yield* client.request(Double, { n: 2 })).toEqual({ n: 4 })
    expect((yield* Effect.flip(client.request(Double, { n: 3 })))._tag).toBe("InvalidResponse")
    expect((yield* Effect.flip(client.request(Double, { n: Infinity })))._tag).toBe("InvalidRequest")
    yield* client.notify(Tick, { n: 1 })
    yield* sim.waitFor({ method: "_test/tick", params: { n: "1" } })
  }),
)

it.effect("the agent's requests are handled, refused if invalid, and interrupted when withdrawn", () =>
  Effect.gen(function* () {
    const [started, stopped] = yield* Effect.all([Latch.make(), Latch.make()])
    const handler = Extension.handle(Double, ({ n }) =>
      n > 0 ? Effect.succeed({ n: n * 2 }) : Effect.ensuring(Effect.andThen(started.open, Effect.never), stopped.open),
    )
    const { sim, session } = yield* opened({}, { extensions: [handler] })
    const ask = (n: unknown) => sim.perform(Sim.request("_test/double", { n }), session.id)
    expect(yield* ask("21")).toEqual({ n: "42" })
    expect(yield* Effect.flip(ask(null))).toMatchObject({ code: -32602 })
    const slow = yield* Effect.forkChild(ask("0"))
    yield* Effect.all([started.await, Fiber.interrupt(slow), stopped.await])
    yield* sim.waitFor({ error: { code: -32800 } })
  }),
)

it.effect("notifications are handled in order, and a slow handler holds up no turn", () =>
  Effect.gen(function* () {
    const [gate, ticks] = yield* Effect.all([Deferred.make<void>(), Queue.unbounded<number>()])
    const handler = Extension.on(Tick, ({ n }) => Effect.andThen(Deferred.await(gate), Queue.offer(ticks, n)))
    const numbers = Array.from({ length: 1000 }, (_, n) => n)
    const { session } = yield* opened(
      Effect.forEach(numbers, (n) => Sim.notify("_test/tick", { n: String(n) })),
      { extensions: [handler] },
    )
    yield* Effect.andThen(session.ask("go"), Deferred.succeed(gate, undefined))
    expect(yield* Stream.runCollect(Stream.take(Stream.fromQueue(ticks), 1000))).toEqual(numbers)
  }),
)

it.effect("a notification without a handler goes to its session's events, or else to the client's", () =>
  Effect.gen(function* () {
    const { session, client } = yield* opened(({ sessionId }) =>
      Effect.all([Sim.notify("_a", { sessionId }), Sim.notify("_b")]),
    )
    yield* session.ask("go")
    expect((yield* eventsUntil(session, "Notification")).at(-1)).toMatchObject({ method: "_a" })
    expect(yield* Stream.runCollect(Stream.take(client.events, 1))).toMatchObject([{ method: "_b" }])
  }),
)
