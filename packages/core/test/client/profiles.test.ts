import { Agent, Client, Profile, Supervisor } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { describe, expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, FileSystem, Stream } from "effect"
import { connected, cwd, opened, versions } from "./harness.ts"

const prompt = ({ config }: Sim.Turn) => Sim.say(String(config.mode))
const claude = { name: "@agentclientprotocol/claude-agent-acp", modes: ["auto", "default", "plan"], prompt }

describe.each(versions)("v%i", (protocol) => {
  it.effect("an agent known by the name it reports is put in the mode in which it asks, on resume too", () =>
    Effect.gen(function* () {
      const { session, client } = yield* opened({ ...claude, sessions: [{ sessionId: "old", cwd }] }, { protocol })
      expect((yield* session.ask("go")).text).toBe("default")
      expect((yield* (yield* client.resumeSession("old", { cwd })).ask("go")).text).toBe("default")
    }),
  )

  it.effect.each([{ mode: "auto" }, { config: { mode: "auto" } }])("a mode that the user names wins: %j", (options) =>
    Effect.flatMap(opened(claude, { protocol }, options), ({ session }) =>
      Effect.map(session.ask("go"), ({ text }) => expect(text).toBe("auto")),
    ),
  )

  it.effect.each([
    { modes: ["auto", "renamed"] },
    { handlers: { "session/set_mode": Sim.fail("no"), "session/set_config_option": Sim.fail("no") } },
  ])("failing to make it ask is an error, unless everything is allowed", (change) =>
    Effect.gen(function* () {
      const { client, sim } = yield* connected({ ...claude, ...change }, { protocol })
      expect(yield* Effect.flip(client.newSession({ cwd }))).toMatchObject({ _tag: "ProfileFailed" })
      yield* sim.waitFor("session/close")
      yield* Effect.provide(opened({ ...claude, ...change }, { protocol }), Supervisor.layer({ mode: "allow-all" }))
    }),
  )
})

it.effect("an agent that needs its environment is started again, and a remote one is refused", () =>
  Effect.gen(function* () {
    const { sim } = yield* connected({ name: "OpenCode" })
    expect(yield* sim.connections).toEqual([
      { env: {}, open: false },
      { env: { OPENCODE_CONFIG_CONTENT: expect.stringContaining('"edit *":{"*":"ask"}') }, open: true },
    ])
    const remote = Effect.provideService(Agent.Agent, {
      ...(yield* SimAgent.make({ name: "OpenCode" })).agent,
      remote: true,
    })
    const refusal = yield* Effect.flip((yield* remote(Client.make())).newSession({ cwd }))
    expect(refusal.message).toBe("opencode asks before it acts only if it is started from here")
    expect((yield* remote(Client.make({ profile: false }))).profile).toBeUndefined()
  }),
)

it.each([
  ["/opt/bin/opencode acp", "opencode"],
  ["npx -y @google/gemini-cli@latest --acp", "gemini"],
  ["node /x/node_modules/@qwen-code/qwen-code/cli-entry.js --acp", "qwen"],
  ["node my-agent.js --like gemini", undefined],
  ["python /home/gemini/agent.py", undefined],
])("the command %s has the profile %s", (line, name) => {
  const [command = "", ...args] = line.split(" ")
  expect(Profile.byCommand(command, args)?.names[0]).toBe(name)
})

it.live("a name starts the installed copy, with the profile's arguments; a command line may quote", () =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    const bin = yield* fs.makeTempDirectoryScoped({ prefix: "with space " })
    yield* fs.writeFileString(`${bin}/goose`, '#!/bin/sh\nprintf "[%s]" "$@"; echo', { mode: 0o755 })
    const firstLine = (name: string) =>
      Agent.make(name).pipe(
        Effect.flatMap((agent) => agent.connect({})),
        Effect.flatMap((transport) => Stream.mkString(Stream.take(transport.incoming({ maxFrameBytes: 1000 }), 1))),
        Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown({ PATH: `relative:${bin}` })),
      )
    expect(yield* firstLine("goose")).toBe("[acp]")
    expect(yield* firstLine(`"${bin}/goose" 'a b' c\\ d`)).toBe("[a b][c d]")
    expect((yield* Effect.flip(firstLine("kimi"))).message).toBe("Cannot start kimi: kimi is not on PATH")
    expect((yield* Effect.flip(firstLine('agent "open'))).message).toContain("command line")
  }).pipe(Effect.provide(NodeServices.layer)),
)
