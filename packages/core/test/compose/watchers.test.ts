import { Client, Family, type PermissionRequest, Schemas, type Session, SessionState, Watcher } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, Latch, Schema, Stream } from "effect"
import { cwd, opened, versions } from "../client/harness.ts"

const codec = Schema.fromJsonString(Schema.toCodecJson(Schemas.Sighting))
const overTheWire = (item: Session.Sighting) => Schema.decodeSync(codec)(Schema.encodeSync(codec)(item))
const untilTheEnd = (items: Stream.Stream<Session.Sighting>) =>
  Stream.takeUntil(items, ({ _tag }) => _tag === "TurnEnded")
const foldAll = (items: ReadonlyArray<Session.Sighting>) => items.reduce(Watcher.fold, Family.make(""))
const shown = (state: SessionState.SessionState) => JSON.stringify([SessionState.timeline(state), state.foreground])

const work = Effect.all([Sim.say("one "), Sim.run("make"), Sim.subagent("Helper", Sim.say("helped")), Sim.say("two ")])

describe.each(versions)("v%d", (protocol) => {
  it.effect("a watcher that comes in mid-turn folds the same state from JSON, subagents included", () =>
    Effect.gen(function* () {
      const gate = Latch.makeUnsafe()
      const prompt = Effect.all([
        work,
        Sim.subagent("Slow", Effect.all([Sim.say("a"), gate.await, Sim.say("b")])),
        work,
        Sim.fail("broken"),
      ])
      const { sim, session } = yield* opened({ prompt }, { protocol }, { retain: { items: Infinity } })
      yield* Effect.andThen(session.prompt("go"), sim.quiet)
      const watching = yield* Effect.forkChild(Stream.runCollect(untilTheEnd(session.watch())))
      yield* Effect.andThen(sim.quiet, gate.open)
      const items = (yield* Fiber.join(watching)).map(overTheWire)
      expect(items.at(-1)).toMatchObject({ result: { failure: { _tag: "AgentError", message: "broken" } } })
      const family = foldAll(items)
      const views = [session, ...(yield* session.children)]
      expect(views).toHaveLength(4)
      for (const { id, state } of views) expect(shown(Family.stateOf(family, id))).toBe(shown(yield* state))
    }),
  )
})

it.effect("one that comes back goes on after its last number, or else from a snapshot", () =>
  Effect.gen(function* () {
    const { sim, session } = yield* opened({ prompt: [work, Sim.flood(10_000)] })
    const first = yield* Effect.forkChild(Stream.runCollect(Stream.take(session.watch(), 4)))
    yield* Effect.andThen(sim.quiet, session.ask("go"))
    const seen = yield* Fiber.join(first)
    const rest = (yield* Stream.runCollect(untilTheEnd(session.watch({ after: 3 })))).map(overTheWire)
    expect(rest.at(-1)).toMatchObject({
      result: { success: { refused: [{ by: { _tag: "Nobody" } }], usage: undefined } },
    })
    const all = [...seen, ...rest]
    expect(all.map(({ number }) => number)).toEqual(all.map((_, at) => at))
    expect(SessionState.textSince(Family.root(foldAll(all)), 0).text).toBe("one \n\ntwo ")
    yield* session.ask("flood")
    for (const after of [3, 1e9])
      expect(yield* Stream.runCollect(Stream.take(session.watch({ after }), 1))).toMatchObject([{ _tag: "Snapshot" }])
  }),
)

it.effect.each([
  ["coalesce", "TurnEnded", true],
  ["spill", "TurnEnded", true],
  ["unbounded", "TurnEnded", true],
  ["sliding", "TurnEnded", false],
  ["fail", "Closed", false],
] as const)("a stalled watcher under %s slows nobody", ([policy, last, isWhole]) =>
  Effect.gen(function* () {
    const { sim, session } = yield* opened({ prompt: Sim.flood(3000) })
    const gate = Latch.makeUnsafe()
    const stalled = Stream.tap(untilTheEnd(session.watch({ policy, maxEvents: 16 })), () => gate.await)
    const watching = yield* Effect.forkChild(Stream.runCollect(stalled))
    const text = yield* Effect.andThen(sim.quiet, Stream.mkString(session.streamText("go")))
    const items = yield* Effect.andThen(gate.open, Fiber.join(watching))
    expect(items.at(-1)?._tag).toBe(last)
    expect(SessionState.textSince(Family.root(foldAll(items)), 0).text === text).toBe(isWhole)
    expect(items.some(({ _tag }) => _tag === "Gap")).toBe(policy === "sliding")
  }),
)

it.effect("a watcher of a closed session gets its last state, and the closure", () =>
  Effect.gen(function* () {
    const session = yield* Client.Client.use((client) => client.newSession({ cwd }))
    yield* Effect.andThen(session.ask("go"), session.close)
    const items = (yield* Stream.runCollect(session.watch())).map(overTheWire)
    expect(items.map(({ _tag }) => _tag)).toEqual(["Snapshot", "Closed"])
    const json = Schema.fromJsonString(Schemas.SessionState)
    const state = yield* Effect.flatMap(Schema.encodeEffect(json)(yield* session.state), Schema.decodeEffect(json))
    expect(SessionState.textSince(state, 0).text).toBe("hello")
  }).pipe(Effect.provide(SimAgent.layerClient(Sim.say("hello")))),
)

it("what is not a snapshot is an error, not a defect", () =>
  expect(Schema.decodeResult(codec)('{"_tag":"Snapshot","number":1,"family":{}}')._tag).toBe("Failure"))

it("a permission request loses no field on its way through JSON", () => {
  const paths = [{ path: "/work/a", named: "/work/a", relative: "a", protected: false }]
  const request: Required<PermissionRequest.PermissionRequest> = {
    id: "1",
    sessionId: "s",
    agent: "sim",
    source: "agent",
    toolCallId: "c",
    title: "cat",
    description: "Look",
    kind: "execute",
    kinds: ["execute"],
    paths,
    cwd: "/work",
    command: "cat a",
    tool: "a/b",
    own: true,
    env: { A: "b" },
    diffs: [],
    input: "a: 1",
    content: "Text",
    options: [],
    allowOptionId: "yes",
    steps: [{ command: "cat a", does: "look", reads: paths, searches: [] }],
    mentions: [{ command: "cat a", kinds: ["read"], paths }],
    links: [{ named: "/work/b", path: "/work/a", inRoots: true }],
  }
  const json = Schema.fromJsonString(Schemas.PermissionRequest)
  expect(Schema.decodeSync(json)(Schema.encodeSync(json)(request))).toEqual(request)
})

it.effect("a number from an earlier opening of the session gets a snapshot", () =>
  Effect.gen(function* () {
    const { client, sim, session } = yield* opened({ prompt: Sim.say("hello") }, { protocol: 2 })
    const lastNumberIn = Effect.fnUntraced(function* (session: Session.Session) {
      const watching = yield* Effect.forkChild(Stream.runCollect(untilTheEnd(session.watch())))
      yield* Effect.andThen(sim.quiet, session.ask("go"))
      return (yield* Fiber.join(watching)).at(-1)!.number
    })
    const after = yield* lastNumberIn(session)
    const again = yield* Effect.andThen(session.close, client.resumeSession(session.id, { cwd }))
    yield* Effect.replicateEffect(lastNumberIn(again), 2)
    expect(yield* Stream.runCollect(Stream.take(again.watch({ after }), 1))).toMatchObject([{ _tag: "Snapshot" }])
  }),
)
