import { Sim, SimAgent } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Sink from "effect/Sink"
import * as Stdio from "effect/Stdio"
import * as Stream from "effect/Stream"
import * as TestClock from "effect/testing/TestClock"
import { get, offer, openSession, simulate, versions } from "./bareClient.ts"

const prompt = Effect.all([Sim.say("żółć "), Sim.say("🦊")])

/** Each write of one v1 turn on stdio. */
const writesOf = Effect.fnUntraced(function* (script: SimAgent.Script) {
  const calls = [
    ["initialize", offer(1)],
    ["session/new", { cwd: "/project", mcpServers: [] }],
    ["session/prompt", { sessionId: "session-1", prompt: [] }],
  ]
  const lines = calls.map(([method, params], id) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`)
  const writes: Array<Buffer> = []
  const stdout = () => Sink.forEach((bytes: string | Uint8Array) => Effect.sync(() => writes.push(Buffer.from(bytes))))
  const stdio = Stdio.layerTest({ stdin: Stream.encodeText(Stream.fromIterable(lines)), stdout })
  expect(yield* Effect.provide(SimAgent.serve({ prompt, ...script }), stdio)).toBe(0)
  return writes
})

it.effect("split and merged writes carry the same bytes", () =>
  Effect.gen(function* () {
    const plain = yield* writesOf({})
    const split = yield* writesOf({ faults: { splitWrites: true } })
    const merged = yield* writesOf({ faults: { mergedWrites: true } })
    expect(plain).toHaveLength(5)
    expect(merged.length).toBeLessThan(5)
    expect(split.some((write) => write.toString().includes("\ufffd"))).toBe(true)
    expect(Buffer.concat(split)).toEqual(Buffer.concat(plain))
    expect(Buffer.concat(merged)).toEqual(Buffer.concat(plain))
  }),
)

it.effect.each([
  [{ earlyUpdate: true }, "result available_commands_update result agent_message_chunk result"],
  [{ lateUpdate: true }, "result result agent_message_chunk result agent_message_chunk"],
  [{ duplicateUpdates: true }, "result result agent_message_chunk agent_message_chunk result"],
  [{ duplicateResponses: true }, "result result result result agent_message_chunk result result"],
  [{ flood: 2 }, "result result agent_thought_chunk agent_thought_chunk agent_message_chunk result"],
] as const)("%j", ([faults, order]) =>
  Effect.gen(function* () {
    const client = yield* simulate({ prompt: Sim.say("a"), faults }, 1)
    yield* client.turn()
    yield* client.end
    yield* client.closed
    expect(client.labels().join(" ")).toBe(order)
  }),
)

it.effect("a late replay follows the answer to its load", () =>
  Effect.gen(function* () {
    const client = yield* simulate(
      { sessions: [{ sessionId: "old", history: [{ agent: "a" }] }], faults: { lateReplay: true } },
      1,
    )
    yield* client.call("session/load", { sessionId: "old", cwd: "/project", mcpServers: [] })
    yield* client.next("agent_message_chunk")
    expect(client.labels().slice(2)).toEqual(["result", "agent_message_chunk"])
  }),
)

describe.each(versions)("v%i", (version) => {
  it.effect("junk lines stand between the frames", () =>
    Effect.gen(function* () {
      const client = yield* simulate({ prompt, faults: { junkLines: true } }, version)
      yield* client.turn()
      expect(client.lines).toHaveLength(2 * client.frames.length)
      expect(client.text()).toBe("żółć 🦊")
    }),
  )

  it.effect("an ignored cancel changes nothing", () =>
    Effect.gen(function* () {
      const client = yield* simulate({ prompt: Sim.wait("1 minute"), faults: { ignoreCancel: true } }, version)
      const ended = yield* client.begin()
      yield* client.cancel
      yield* client.sim.waitFor("session/cancel")
      yield* TestClock.adjust("1 minute")
      expect(yield* ended).toBe("end_turn")
    }),
  )

  it.effect("a stall holds back all output for its time", () =>
    Effect.gen(function* () {
      const client = yield* simulate({ prompt, faults: { stallAtFrame: 3, stallFor: "1 hour" } }, version)
      const ended = yield* client.begin()
      yield* client.sim.waitFor("session/prompt")
      yield* TestClock.adjust("59 minutes")
      expect(client.frames).toHaveLength(2)
      yield* TestClock.adjust("1 minute")
      expect(yield* ended).toBe("end_turn")
    }),
  )

  it.effect.each([3, 4, 5])("a crash at frame %i delivers all before it, and happens once", (crashAtFrame) =>
    Effect.gen(function* () {
      const client = yield* simulate({ prompt, faults: { crashAtFrame } }, version)
      yield* client.prompt()
      expect(yield* client.closed).toMatchObject({
        reason: "Exited",
        exitCode: 1,
        stderr: expect.stringContaining("crash"),
      })
      expect(client.frames).toHaveLength(crashAtFrame - 1)
      expect(yield* (yield* openSession(yield* client.sim.connect, version)).turn()).toBe("end_turn")
    }),
  )

  it.effect("an exit looks like a process's, and an unfinished line still arrives", () =>
    Effect.gen(function* () {
      const client = yield* simulate(
        Effect.all([Sim.raw("last"), Sim.stderr("out "), Sim.exit(9, "of memory")]),
        version,
      )
      yield* client.prompt()
      expect(yield* client.closed).toMatchObject({
        _tag: "ConnectionClosed",
        reason: "Exited",
        exitCode: 9,
        stderr: "out of memory",
      })
      expect(client.lines.at(-1)).toBe("last")
    }),
  )
})

it.effect("a flood waits for a client that does not read, and the Scope still closes", () =>
  Effect.gen(function* () {
    let made = 0
    const transport = yield* SimAgent.transport({
      onConnect: Sim.flood(1_000_000, { text: (n) => String((made = n)) }),
    })
    yield* Effect.repeat(Effect.yieldNow, { times: 200 })
    expect(made).toBeGreaterThan(0)
    expect(made).toBeLessThan(10_000)
    yield* Stream.runDrain(Stream.take(transport.incoming({ maxFrameBytes: 1000 }), 20_000))
    expect(made).toBeGreaterThanOrEqual(19_999)
  }),
)

it.effect("an agent that is not reading answers nothing until it reads again", () =>
  Effect.gen(function* () {
    const client = yield* simulate(Sim.withoutReading(Effect.andThen(Sim.say("deaf"), Sim.wait("1 minute"))), 1)
    yield* client.prompt()
    yield* client.next("agent_message_chunk")
    const listing = yield* Effect.forkChild(client.call("session/list"))
    yield* TestClock.adjust("59 seconds")
    yield* client.sim.expectNone("session/list")
    yield* TestClock.adjust("1 second")
    expect(get(yield* Fiber.join(listing), "result.sessions")).toHaveLength(1)
  }),
)

it.effect("a seed picks one allowed order, the same each time", () =>
  Effect.gen(function* () {
    const play = Effect.fnUntraced(function* (seed: number) {
      const client = yield* simulate({ prompt, seed }, 2)
      expect(yield* client.turn()).toBe("end_turn")
      yield* client.end
      yield* client.closed
      expect(client.text()).toBe("żółć 🦊")
      const labels = client.labels().slice(2)
      expect(labels.indexOf("running")).toBeLessThan(labels.indexOf("idle"))
      return { lines: client.lines, labels }
    })
    const seeds = Array.from({ length: 40 }, (_, seed) => seed)
    const runs = yield* Effect.forEach(seeds, play)
    expect(yield* Effect.forEach(seeds, play)).toEqual(runs)
    const places = runs.map(({ labels }) => (labels.at(-1) === "result" ? "last" : labels.indexOf("result")))
    expect(new Set(places)).toEqual(new Set([0, 1, 2, "last"]))
  }),
)
