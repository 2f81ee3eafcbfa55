import { Connection, type Session, SessionState } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, FileSystem, Latch, Metric, Stream } from "effect"
import { isolated } from "../connection/harness.ts"
import { fakeDisk } from "../connection/model/disk.ts"
import { seeded } from "../connection/model/random.ts"
import { counted, cwd, eventsUntil, opened, saidIn, settle, versions } from "./harness.ts"

const spills = Effect.map(
  Effect.forEach(Object.values(Connection.metrics), ({ spills }) => Metric.value(spills)),
  (all) => all.reduce((sum, { count }) => sum + count, 0),
)

/** A consumer that takes nothing more until it is released, and gives all up to the end of a turn. */
const stalled = Effect.fnUntraced(function* (session: Session.Session) {
  const latch = yield* Latch.make()
  const events = session.events.pipe(
    Stream.tap(() => latch.await),
    Stream.takeUntil(({ _tag }) => _tag === "TurnEnded" || _tag === "Closed"),
  )
  const fiber = yield* Effect.forkChild(Stream.runCollect(events), { startImmediately: true })
  return { release: Effect.andThen(latch.open, Fiber.join(fiber)) }
})

describe.each(versions)("v%i", (protocol) => {
  it.effect("a slow consumer slows the agent, and nothing spills", () =>
    Effect.gen(function* () {
      const { session } = yield* opened(Sim.flood(20_000), { protocol })
      const consumer = yield* stalled(session)
      yield* Effect.andThen(session.prompt("go"), settle)
      expect(SessionState.textSince(yield* session.state, 0).text.length).toBeLessThan(counted(300).length)
      expect(saidIn(yield* consumer.release)).toBe(counted(20_000))
      expect(yield* spills).toBe(0)
    }).pipe(isolated),
  )

  it.effect("a slow session holds up no other, whether that one is awaited, consumed or left alone", () =>
    Effect.gen(function* () {
      const { session: slow, client } = yield* opened(Sim.flood(5000), { protocol })
      const consumer = yield* stalled(slow)
      yield* Effect.andThen(slow.prompt("go"), settle)
      const other = yield* client.newSession({ cwd })
      expect((yield* other.ask("go")).text).toBe(counted(5000))
      expect(yield* Stream.mkString(other.streamText("go"))).toBe(counted(5000))
      yield* Effect.all([slow.prompt("more"), settle, other.prompt("go"), Effect.replicateEffect(settle, 5)])
      expect((yield* other.state).foreground.status).toBe("idle")
      expect(saidIn(yield* consumer.release)).toBe(counted(5000))
    }),
  )

  it.effect("a consumer may await a turn of its own session or of another", () =>
    Effect.gen(function* () {
      const { session, client } = yield* opened(Sim.flood(500), { protocol, queue: { maxEvents: 1 } })
      const other = yield* client.newSession({ cwd })
      const turn = yield* session.prompt("go")
      const inside = Effect.all([other.ask("go"), turn.settled])
      const results = yield* Stream.runCollect(Stream.mapEffect(Stream.take(session.events, 1), () => inside))
      expect(results.flat().map(({ text }) => text)).toEqual([counted(500), counted(500)])
      expect(saidIn(yield* eventsUntil(session, "TurnEnded"))).toBe(counted(500))
    }),
  )

  it.effect("an application that only asks never meets a queue", () =>
    Effect.gen(function* () {
      const { session } = yield* opened(Sim.flood(5000), { protocol })
      expect((yield* session.ask("go")).text).toBe(counted(5000))
      expect(yield* spills).toBe(0)
      expect((yield* eventsUntil(session, "TurnEnded"))[0]?._tag).toBe("Gap")
    }).pipe(isolated),
  )

  it.effect("a session that overflows under `fail` ends its own events and no more", () =>
    Effect.gen(function* () {
      const { session, client } = yield* opened(
        Sim.flood(500),
        { protocol },
        { queue: { policy: "fail", maxEvents: 10 } },
      )
      const consumer = yield* stalled(session)
      yield* session.ask("go")
      expect((yield* consumer.release).at(-1)).toMatchObject({ _tag: "Closed", error: { reason: "Overflow" } })
      expect((yield* (yield* client.newSession({ cwd })).ask("go")).text).toBe(counted(500))
    }),
  )

  it.effect.each(["suspend", "spill", "coalesce"] as const)(
    "under %s, random sessions and consumers fold to the live state",
    (policy) =>
      Effect.forEach(
        Array.from({ length: 15 }, (_, seed) => seed),
        (seed) =>
          Effect.gen(function* () {
            const random = seeded(seed)
            const step = () =>
              random.pick([
                Sim.flood(random.below(40)),
                Sim.think("hm"),
                Sim.endMessage,
                Sim.plan([`${random.below(9)}`]),
                Effect.asVoid(Sim.tool({ title: "T", ask: true })),
              ])
            const { client } = yield* opened(
              { seed, prompt: () => Effect.all(Array.from({ length: 12 }, step)) },
              { protocol, queue: { policy, maxEvents: 1 + random.below(6) } },
            )
            const play = Effect.gen(function* () {
              const session = yield* client.newSession({ cwd })
              yield* session.prompt("go")
              const slowly = Stream.tap(session.events, () =>
                Effect.replicateEffect(Effect.yieldNow, random.pick([0, 0, 20])),
              )
              const events = yield* Stream.runCollect(Stream.takeUntil(slowly, ({ _tag }) => _tag === "TurnEnded"))
              const folded = events
                .flatMap((event) => ("change" in event ? [event.change] : []))
                .reduce(SessionState.apply, SessionState.make())
              const live = yield* session.state
              expect([SessionState.timeline(folded), SessionState.plans(folded)], `seed ${seed}`).toEqual([
                SessionState.timeline(live),
                SessionState.plans(live),
              ])
            })
            yield* Effect.replicateEffect(play, 3, { concurrency: 3 })
          }).pipe(Effect.scoped),
      ),
  )

  it.effect.each(["suspend", "fail"] as const)(
    "under %s a long replay waits for its consumer; `ask` and `close` free its file",
    (policy) =>
      Effect.gen(function* () {
        const { fs, state } = fakeDisk(Effect.void)
        const replay = Sim.flood(1000)
        const script = {
          adoptSessions: true,
          prompt: Sim.say("new"),
          handlers: { "session/load": replay, "session/resume": replay },
        }
        const { client } = yield* Effect.provideService(
          opened(script, { protocol, queue: { policy } }),
          FileSystem.FileSystem,
          fs,
        )
        const [read, asked, closed] = yield* Effect.forEach(["a", "b", "c"], (id) => client.loadSession(id, { cwd }), {
          concurrency: 3,
        })
        expect(state.open).toBe(3)
        yield* Effect.all([asked!.ask("go"), closed!.close])
        expect(saidIn(yield* eventsUntil(asked!, "TurnEnded"))).toMatch(/new$/)
        const history = Stream.takeUntil(read!.events, (event) => saidIn([event]) === "999 ")
        expect([saidIn(yield* Stream.runCollect(history)), state.open]).toEqual([counted(1000), 0])
      }),
  )
})
