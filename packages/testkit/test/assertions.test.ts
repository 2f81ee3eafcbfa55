import { ExpectationFailed, Sim, SimAgent } from "@acp-effect/testkit"
import { expect, it, vi } from "@effect/vitest"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Scope from "effect/Scope"
import { bareClient, simulate } from "./bareClient.ts"

const briefly = { within: "20 millis" } as const
const messageOf = <A, R>(effect: Effect.Effect<A, ExpectationFailed, R>) =>
  Effect.map(Effect.flip(effect), ({ message }) => message)

/** What the agent objects to when the test's Scope closes. */
const objection = Effect.fnUntraced(function* <E>(test: Effect.Effect<unknown, E, Scope.Scope>) {
  const exit = yield* Effect.exit(Effect.scoped(test))
  const error = Exit.isFailure(exit) ? Cause.squash(exit.cause) : undefined
  expect(error).toBeInstanceOf(ExpectationFailed)
  return (error as ExpectationFailed).message
})

it.effect("tells what the client sent, by method, by fields or by a test", () =>
  Effect.gen(function* () {
    const { sim, turn } = yield* simulate({}, 1)
    yield* turn("one")
    yield* turn("two")
    expect((yield* sim.sent()).map(({ method }) => method)).toEqual([
      "initialize",
      "session/new",
      "session/prompt",
      "session/prompt",
    ])
    expect(yield* sim.waitFor({ params: { prompt: [{ text: "two" }] } })).toBe(
      yield* sim.waitFor("session/prompt", { count: 2 }),
    )
    yield* sim.expectOrder(["initialize", ({ params }) => params?.cwd === "/project", "session/prompt"])
    yield* sim.expectNone("session/cancel")
    expect(yield* messageOf(sim.expectNone("session/new"))).toContain("The client sent session/new")
  }),
)

it.effect("an unmet expectation fails with the transcript, though the test clock stands still", () =>
  Effect.gen(function* () {
    const { sim, prompt, next } = yield* simulate({ prompt: Sim.ask({ title: "May I?" }), seed: 42 }, 1)
    yield* prompt("\x1b[2J\x9b")
    yield* next("session/request_permission")
    const message = yield* messageOf(sim.waitFor("session/cancel", briefly))
    expect(message).toMatch(
      /^Waited 20ms for the client to send session\/cancel\.\nSeed: 42\n\nclient .*initialize.*\nagent /,
    )
    expect(message).not.toContain("\x9b")
    expect(yield* messageOf(sim.expectOrder(["session/new", "initialize"], briefly))).toContain(
      "still missing: initialize",
    )
    expect(yield* messageOf(sim.verify(briefly))).toContain("an answer to session/request_permission")
  }),
)

const prompt = (more: object) => ({
  id: 1,
  method: "session/prompt",
  params: { sessionId: "session-1", prompt: [{ type: "text", text: "a" }], ...more },
})

it.effect.each([
  ["not one JSON object", "[]"],
  ['extra field "more"', { method: "_a", more: 1 }],
  ["params.sessionId", prompt({ sessionId: 5 })],
  ["colour", prompt({ colour: "red" })],
  ["a length of at least 1", prompt({ prompt: [] })],
  ["did not advertise image", prompt({ prompt: [{ type: "image", data: "", mimeType: "image/png" }] })],
  ["did not advertise delete", { id: 1, method: "session/delete", params: { sessionId: "session-1" } }],
  ["not an absolute path", { id: 1, method: "session/new", params: { cwd: "here" } }],
  ["no such request in v2", { id: 1, method: "session/load", params: {} }],
  ["repeated after other requests", { id: 1, method: "initialize", params: {} }],
  ["answers no open request", { id: 77, result: {} }],
] as const)("a bad frame fails the test: %s", ([complaint, frame]) =>
  Effect.gen(function* () {
    const test = Effect.gen(function* () {
      const client = yield* simulate({ without: ["image", "delete"] }, 2)
      yield* typeof frame === "string" ? client.write(frame) : client.send(frame)
      yield* client.call("session/list")
    })
    expect((yield* objection(test)).split("\n")[1]).toContain(complaint)
  }),
)

it.effect("a call before initialize fails the test", () =>
  Effect.gen(function* () {
    const test = SimAgent.transport().pipe(
      Effect.flatMap(bareClient),
      Effect.flatMap(({ call }) => call("session/list")),
    )
    expect(yield* objection(test)).toContain("sent before initialize")
  }),
)

it.effect("an option that was not offered allows nothing, and a second answer is noticed", () =>
  Effect.gen(function* () {
    const test = Effect.gen(function* () {
      const client = yield* simulate(
        Effect.flatMap(Sim.ask({}), ({ allowed }) => Sim.say(String(allowed))),
        1,
      )
      const ended = yield* client.begin()
      const request = yield* client.next("session/request_permission")
      yield* client.send({ id: request.id, result: { outcome: { outcome: "selected", optionId: "allow" } } })
      yield* client.choose(request, "allow_once")
      yield* ended
      yield* client.call("session/list")
      expect(client.text()).toBe("false")
    })
    expect(yield* objection(test)).toMatch(/"allow" was not offered\n- .*a second one/)
  }),
)

it.effect("a scenario's own expectation fails the test, by its deadline or at the end", () =>
  Effect.gen(function* () {
    const byDeadline = Effect.flatMap(simulate(Sim.expect("session/list", briefly), 1), ({ turn }) => turn())
    const atTheEnd = Effect.flatMap(simulate(Sim.expect("session/list"), 2), (client) =>
      Effect.andThen(client.prompt(), client.next("running")),
    )
    for (const test of [byDeadline, atTheEnd])
      expect(yield* objection(test)).toContain("The client never sent session/list")
  }),
)

it.effect("a scenario that throws ends its turn and fails the test", () =>
  Effect.gen(function* () {
    const scenario = Sim.tool(
      { title: "Work" },
      Effect.sync(() => expect(1).toBe(2)),
    )
    expect(yield* objection(Effect.flatMap(simulate(scenario, 2), ({ turn }) => turn()))).toContain(
      "expected 1 to be 2",
    )
  }),
)

it.effect("a test that fails for any reason prints its seed", () =>
  Effect.gen(function* () {
    const printed = vi.spyOn(console, "error").mockImplementation(() => {})
    yield* Effect.scoped(SimAgent.make({ seed: 1 }))
    expect(yield* SimAgent.make({ seed: 7 }).pipe(Effect.andThen(Effect.fail("no")), Effect.scoped, Effect.flip)).toBe(
      "no",
    )
    expect(printed.mock.calls).toEqual([["The simulated agent played with seed 7"]])
    printed.mockRestore()
  }),
)
