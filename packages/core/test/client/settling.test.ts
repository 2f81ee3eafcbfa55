import { SessionState } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { expect, it } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import { TestClock } from "effect/testing"
import { opened, settle } from "./harness.ts"

const state = (name: string, more?: object) => Sim.update({ sessionUpdate: "state_update", state: name, ...more })
const steps = {
  accept: Effect.flatMap(Sim.turn, ({ id }) =>
    Sim.raw(`${JSON.stringify({ jsonrpc: "2.0", id, result: { messageId: "u" } })}\n`),
  ),
  echo: Sim.update({ sessionUpdate: "user_message", messageId: "u", content: [{ type: "text", text: "go" }] }),
  otherEcho: Sim.update({ sessionUpdate: "user_message", messageId: "someone else's", content: [] }),
  running: state("running"),
  blocked: state("requires_action"),
  idle: state("idle", { stopReason: "end_turn" }),
  refusal: state("idle", { stopReason: "refusal" }),
  bareIdle: state("idle"),
  oddIdle: state("idle", { stopReason: "_sleepy" }),
  lost: state("unknown"),
  answer: Sim.update({ sessionUpdate: "agent_message", messageId: "a", content: [] }),
  failed: state("idle", { stopReason: "error" }),
  future: state("_dreaming"),
}
type Step = keyof typeof steps

/** Plays the steps in answer to a prompt, and gives the stop reason if the turn has settled after that long. */
const outcome = (script: string, wait: number) =>
  Effect.gen(function* () {
    const played = Effect.all([Sim.handled, ...script.split(" ").map((name) => steps[name as Step])])
    const { session } = yield* opened({ handlers: { "session/prompt": Effect.asVoid(played) } }, { protocol: 2 })
    const settled = yield* Effect.forkChild((yield* session.prompt("go")).settled)
    yield* Effect.all([settle, TestClock.adjust(wait), settle])
    return settled.pollUnsafe() ? (yield* Fiber.join(settled)).stopReason : "open"
  })

it.effect.each([
  ["echo accept running idle", "end_turn"],
  ["running echo accept idle", "end_turn"],
  ["running echo idle accept", "end_turn"],
  ["accept echo blocked idle", "end_turn"],
  ["echo accept", "open"],
  ["echo accept running", "open"],
  ["echo running idle", "open"],
  ["running idle echo accept", "open"],
  ["running otherEcho idle accept", "open"],
  ["echo running idle running accept", "open"],
])("client rule 11: acceptance is no completion, in any order: %s is %s", ([script, expected]) =>
  Effect.map(outcome(script!, 0), (reason) => expect(reason).toBe(expected)),
)

it.effect.each([
  ["echo accept idle", "open"],
  ["echo accept idle running refusal", "refusal"],
  ["echo running refusal idle accept", "refusal"],
  ["echo accept running bareIdle", "unknown"],
  ["echo accept running oddIdle", "_sleepy"],
])("client rule 12: only a change to idle ends work: %s is %s", ([script, expected]) =>
  Effect.map(outcome(script!, 60_000), (reason) => expect(reason).toBe(expected)),
)

it.effect.each([
  ["echo accept running lost", 4000, "open"],
  ["echo accept running lost", 5000, "unknown"],
  ["echo accept running lost running", 60_000, "open"],
  ["echo accept running future", 60_000, "open"],
  ["accept running idle", 5000, "unknown"],
  ["echo accept answer idle", 5000, "unknown"],
  ["echo accept failed", 5000, "unknown"],
] as const)(
  "client rule 13: what the agent leaves open is never a success: %s after %i ms is %s",
  ([script, wait, expected]) => Effect.map(outcome(script, wait), (reason) => expect(reason).toBe(expected)),
)

it.effect("acceptance comes with the message's id, long before the session settles", () =>
  Effect.gen(function* () {
    const { session } = yield* opened(Sim.wait("1 hour"), { protocol: 2 })
    const turn = yield* session.prompt("go")
    const { messageId } = yield* turn.accepted
    yield* settle
    const now = yield* session.state
    expect([SessionState.timeline(now), now.foreground.status]).toMatchObject([
      [{ id: messageId, role: "user" }],
      "running",
    ])
    yield* TestClock.adjust("1 hour")
    expect((yield* turn.settled).stopReason).toBe("end_turn")
  }),
)

it.effect("client rule 14: a state reported before the session's response survives it", () =>
  Effect.gen(function* () {
    const early = Effect.andThen(
      Sim.update({ sessionUpdate: "state_update", state: "running" }, "s"),
      Sim.respond({ sessionId: "s" }),
    )
    const { session } = yield* opened({ handlers: { "session/new": early }, adoptSessions: true }, { protocol: 2 })
    expect((yield* session.state).foreground.status).toBe("running")
  }),
)

it.effect("client rule 27: an item is cancelled only while it advertises that", () =>
  Effect.gen(function* () {
    const prompt = Effect.andThen(
      Sim.tool({ id: "plain", title: "A" }),
      Sim.background({ id: "job", title: "B" }, Sim.hang),
    )
    const { session, sim } = yield* opened(prompt, { protocol: 2 })
    expect((yield* session.ask("go")).background).toEqual([{ type: "tool_call", id: "job" }])
    for (const refused of [
      session.cancelToolCall("plain"),
      session.cancelToolCall("nope"),
      session.cancelTerminal("nope"),
    ])
      expect((yield* Effect.flip(refused))._tag).toBe("Unsupported")
    yield* Effect.andThen(session.cancelToolCall("job"), settle)
    expect(SessionState.toolCall(yield* session.state, "job")?.status).toBe("cancelled")
    expect(yield* sim.sent("tool_call/cancel")).toHaveLength(1)
  }),
)

it.effect("a command's terminal can be cancelled", () =>
  Effect.gen(function* () {
    const { session } = yield* opened(Sim.run("sleep 1000", { ask: false, during: Sim.hang }), { protocol: 2 })
    const turn = yield* session.prompt("go")
    yield* settle
    const [terminal] = SessionState.terminals(yield* session.state)
    yield* Effect.andThen(session.cancelTerminal(terminal!.id), turn.settled)
    expect(SessionState.terminal(yield* session.state, terminal!.id)?.exit).toBeDefined()
  }),
)
