import { Agent, Client, Files, Terminals } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { connected, cwd, opened, paramsOf } from "./harness.ts"

it.effect("client rule 1: initialize comes first and once, with the highest version", () =>
  Effect.gen(function* () {
    const { sim, client, session } = yield* opened(Sim.say("hi"), { info: { name: "editor", version: "7" } })
    yield* session.ask("go")
    expect(yield* sim.sent()).toMatchObject([
      {
        method: "initialize",
        params: { protocolVersion: 2, info: { name: "editor" }, clientInfo: { name: "editor" } },
      },
      { method: "session/new" },
      { method: "session/prompt" },
    ])
    expect(client.info.protocolVersion).toBe(2)
  }),
)

it.effect("a v1 agent that answers the offer is used as it is, and has seen the host services", () =>
  Effect.gen(function* () {
    const { sim, client } = yield* connected({ versions: [1] })
    expect([client.info.protocolVersion, (yield* sim.connections).length]).toEqual([1, 1])
    expect(yield* paramsOf(sim, "initialize")).toMatchObject([
      { clientCapabilities: { fs: { writeTextFile: true }, terminal: true } },
    ])
  }).pipe(Effect.provide(Layer.provide(Layer.merge(Files.layer, Terminals.layer), NodeServices.layer))),
)

it.effect("with no host services none is advertised", () =>
  Effect.gen(function* () {
    const { sim } = yield* connected({}, { protocol: 1 })
    const [offer] = yield* paramsOf(sim, "initialize")
    expect(offer).toMatchObject({
      protocolVersion: 1,
      clientCapabilities: { fs: { readTextFile: false }, terminal: false },
    })
    expect(offer).not.toHaveProperty("clientCapabilities.elicitation")
  }),
)

it.effect.each([
  { name: "refuses the offer", reaction: Sim.fail("unsupported", { code: -32600 }) },
  { name: "dies of it", reaction: Sim.exit(1) },
  { name: "echoes the number", reaction: Sim.respond({ protocolVersion: 2 }) },
])("an old agent that $name gets a true v1 offer on a new connection", ({ reaction }) =>
  Effect.gen(function* () {
    const initialize = ({ params }: Sim.Turn) => (params.protocolVersion === 2 ? reaction : Effect.void)
    const { sim, session } = yield* opened({ versions: [1], handlers: { initialize }, prompt: Sim.say("done") })
    expect((yield* session.ask("go")).text).toBe("done")
    expect((yield* sim.connections).map(({ open }) => open)).toEqual([false, true])
    expect((yield* paramsOf(sim, "initialize"))[1]).not.toHaveProperty("info")
  }),
)

it.effect.each([
  {
    script: { handlers: { initialize: Sim.respond({ protocolVersion: 3 }) } },
    protocol: "auto",
    says: "version 3 is not supported",
  },
  {
    script: { handlers: { initialize: Sim.fail("No common version", { code: -32022 }) } },
    protocol: "auto",
    says: "No common version",
  },
  { script: { versions: [1] }, protocol: 2, says: "does not support protocol version 2; it offers version 1" },
] as const)("client rule 2: an unsupported version closes the connection: $says", ({ script, protocol, says }) =>
  Effect.gen(function* () {
    const sim = yield* SimAgent.make(script)
    const error = yield* Effect.flip(Effect.provideService(Client.make({ protocol }), Agent.Agent, sim.agent))
    expect(error.message).toContain(says)
    expect((yield* sim.connections).some(({ open }) => open)).toBe(false)
  }),
)

it.effect("a v2 agent without the session capability is asked for none", () =>
  Effect.gen(function* () {
    const initialize = Sim.respond({ protocolVersion: 2, info: { name: "bare", version: "1" } })
    const { client, sim } = yield* connected({ handlers: { initialize } })
    expect(yield* Effect.flip(client.newSession({ cwd }))).toMatchObject({ _tag: "Unsupported", feature: "sessions" })
    yield* sim.expectNone("session/new")
  }),
)

it.live("a program that speaks JSON-RPC but not ACP is called that", () =>
  Effect.map(Effect.flip(Client.connect("cat")), ({ message }) => expect(message).toContain("does not speak ACP")).pipe(
    Effect.provide(NodeServices.layer),
  ),
)
