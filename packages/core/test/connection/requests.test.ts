import { Connection } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Stream } from "effect"
import { TestClock } from "effect/testing"
import { connected, playTurn, settle, textOf, untilResponse } from "./harness.ts"

const next = <Tag extends Connection.Event["_tag"]>(connection: Connection.Service, tag: Tag) =>
  connection.events.pipe(
    Stream.filter((event): event is Extract<Connection.Event, { _tag: Tag }> => event._tag === tag),
    Stream.runHead,
    Effect.flatMap(Effect.fromOption),
  )

const sayKind = Effect.flatMap(Sim.ask({}), ({ kind }) => Sim.say(kind))

it.effect("client rule 4: what is not valid for the version is refused before it is written", () =>
  Effect.gen(function* () {
    const { connection, sim, prompt } = yield* connected({})
    const cyclic: Record<string, unknown> = {}
    cyclic.self = cyclic
    const invalid: Array<Effect.Effect<unknown, { readonly _tag: string }>> = [
      connection.request("auth/login", { methodId: "only in v2" }),
      connection.request("vendor/method" as "_vendor", {}),
      connection.prompt({ ...prompt, extra: 1 } as typeof prompt),
      connection.newSession({ cwd: "/no/mcpServers" }),
      connection.request("_x", cyclic),
      connection.notify("_x", "not an object"),
    ]
    for (const call of invalid) expect((yield* Effect.flip(call))._tag).toBe("InvalidRequest")
    yield* connection.prompt({ ...prompt, prompt: [{ type: "text", text: "two\nlines" }] })
    expect((yield* sim.sent()).map(({ method }) => method)).toEqual(["initialize", "session/new", "session/prompt"])
  }),
)

it.effect("client rule 6: each request gets one answer under its own id, and an unknown method gets -32601", () =>
  Effect.gen(function* () {
    const codes = (turn: Sim.Turn) =>
      Effect.forEach([0, "7f3a", turn.id], (id) =>
        Effect.flatMap(Effect.flip(Sim.request("vendor/drain", {}, { id })), ({ code }) => Sim.say(`${code} `)),
      )
    expect(textOf(yield* playTurn(codes))).toBe("-32601 -32601 -32601 ")
  }),
)

it.effect("a request with bad params, and a batch, are each refused once", () =>
  Effect.gen(function* () {
    const script = Effect.andThen(
      Effect.flip(Sim.request("session/request_permission", { options: 7 })),
      Sim.raw('[{"jsonrpc":"2.0","id":1,"method":"a"},{}]\n'),
    )
    const { connection, prompt, sim } = yield* connected({ verify: false, prompt: script })
    yield* connection.prompt(prompt)
    yield* sim.expectOrder([{ error: { code: -32602 } }, { id: null, error: { code: -32600 } }])
  }),
)

it.effect("client rule 8: traffic flows while a permission request is open, and with nothing pending", () =>
  Effect.gen(function* () {
    const { connection, prompt, sim } = yield* connected(sayKind)
    yield* connection.send("session/prompt", prompt)
    const { decision, params } = yield* next(connection, "PermissionRequested")
    yield* TestClock.adjust("3 hours")
    yield* sim.perform(Sim.say("meanwhile "), prompt.sessionId)
    yield* connection.newSession({ cwd: "/work", mcpServers: [] })
    yield* Deferred.succeed(decision, { outcome: "selected", optionId: params.options[0]!.optionId })
    expect(textOf(yield* untilResponse(connection))).toBe("meanwhile allow_once")
    yield* sim.perform(Sim.say("idle talk"), prompt.sessionId)
    expect(textOf([yield* next(connection, "Update")])).toBe("idle talk")
  }),
)

it.effect("client rule 28: an option that was not offered is never sent", () =>
  Effect.gen(function* () {
    const { connection, prompt } = yield* connected(sayKind)
    yield* connection.send("session/prompt", prompt)
    yield* Deferred.succeed((yield* next(connection, "PermissionRequested")).decision, {
      outcome: "selected",
      optionId: "made-up",
    })
    expect(textOf(yield* untilResponse(connection))).toBe("cancelled")
  }),
)

it.effect("client rule 24: interrupting a v1 prompt cancels the turn, then answers its permission requests", () =>
  Effect.gen(function* () {
    const { connection, prompt, sim } = yield* connected(Effect.all([Sim.ask({}), Sim.ask({})], { concurrency: 2 }))
    const turn = yield* Effect.forkChild(connection.prompt(prompt))
    yield* Effect.replicateEffect(next(connection, "PermissionRequested"), 2)
    yield* Fiber.interrupt(turn)
    const cancelled = { result: { outcome: { outcome: "cancelled" } } }
    yield* sim.expectOrder(["session/cancel", cancelled, cancelled])
  }),
)

it.effect("interrupting any other request withdraws it", () =>
  Effect.gen(function* () {
    const { connection, sim } = yield* connected({ handlers: { _slow: Sim.hang } })
    const call = yield* Effect.forkChild(connection.request("_slow", {}))
    const { id } = yield* sim.waitFor("_slow")
    yield* Fiber.interrupt(call)
    yield* sim.waitFor({ method: "$/cancel_request", params: { requestId: id } })
  }),
)

it.effect("a served request is answered once, also if its handler dies or gives an invalid result", () =>
  Effect.gen(function* () {
    const ask = Sim.request("fs/read_text_file", { path: "/work/a" }).pipe(
      Effect.match({ onSuccess: JSON.stringify, onFailure: ({ code }) => String(code) }),
      Effect.flatMap((text) => Sim.say(`${text} `)),
    )
    const { connection, prompt } = yield* connected(
      { verify: false, prompt: Effect.replicateEffect(ask, 4) },
      { serves: () => true },
    )
    yield* connection.send("session/prompt", prompt)
    const replies = [
      Effect.succeed({ content: "a" }),
      Effect.fail({ code: -32002, message: "gone" }),
      Effect.die("bug"),
      Effect.succeed({}),
    ]
    const events = yield* connection.events.pipe(
      Stream.tap((event) =>
        event._tag === "Request" ? Deferred.complete(event.reply, replies.shift()!) : Effect.void,
      ),
      Stream.takeUntil(({ _tag }) => _tag === "Response"),
      Stream.runCollect,
    )
    expect(textOf(events)).toBe('{"content":"a"} -32002 -32603 -32603 ')
  }),
)

it.effect("a result of the wrong shape is an error that names the field", () =>
  Effect.gen(function* () {
    const { connection, prompt } = yield* connected({ handlers: { "session/prompt": Sim.respond({}) } })
    const error = yield* Effect.flip(connection.prompt(prompt))
    expect([error._tag, error.message]).toEqual(["InvalidResponse", expect.stringContaining("stopReason")])
  }),
)

it.effect("the handshake and control calls have their own deadlines, and a prompt has none", () =>
  Effect.gen(function* () {
    const deadlines = { handshake: "5 seconds", control: "30 seconds" } as const
    const mute = yield* Connection.make(yield* SimAgent.transport({ handlers: { initialize: Sim.hang } }), {
      deadlines,
    })
    const { connection, prompt } = yield* connected(
      { prompt: Sim.wait("1 hour"), handlers: { _slow: Sim.hang } },
      { deadlines },
    )
    const handshake = yield* Effect.forkChild(Effect.flip(mute.initialize({ protocolVersion: 1 })))
    const control = yield* Effect.forkChild(Effect.flip(connection.request("_slow", {})))
    const hurried = yield* Effect.forkChild(Effect.flip(connection.request("_slow", {}, { deadline: "1 second" })))
    const turn = yield* Effect.forkChild(connection.prompt(prompt))
    yield* Effect.andThen(settle, TestClock.adjust("5 seconds"))
    expect(yield* Fiber.join(handshake)).toMatchObject({
      _tag: "TimedOut",
      deadline: "handshake",
      method: "initialize",
    })
    expect((yield* Fiber.join(hurried)).message).toBe("The agent did not answer _slow within 1s")
    expect(control.pollUnsafe()).toBeUndefined()
    yield* TestClock.adjust("1 hour")
    expect(yield* Fiber.join(control)).toMatchObject({ deadline: "control" })
    expect(yield* Fiber.join(turn)).toEqual({ stopReason: "end_turn" })
  }),
)

it.effect("an error with no id fails the one request that it can mean, if the agent then falls silent", () =>
  Effect.gen(function* () {
    const unreadable = Sim.raw('{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Parse error"}}\n')
    const handlers = { _garbled: Effect.andThen(unreadable, Sim.handled), _note: unreadable }
    const atWork = Effect.all([unreadable, Sim.say("on it"), Sim.wait("1 minute")])
    const { connection, prompt } = yield* connected({ handlers, prompt: atWork })
    const garbled = yield* connection.send("_garbled", {})
    yield* Effect.all([settle, TestClock.adjust("5 seconds")])
    expect(yield* Effect.flip(garbled.result)).toMatchObject({ code: -32700 })
    const turn = yield* connection.send("session/prompt", prompt)
    yield* Effect.all([settle, connection.notify("_note", {}), settle, TestClock.adjust("1 minute")])
    expect(yield* turn.result).toEqual({ stopReason: "end_turn" })
  }),
)
