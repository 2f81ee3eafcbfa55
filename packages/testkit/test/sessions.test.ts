import { Sim, SimAgent } from "@acp-effect/testkit"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { bareClient, get, label, offer, simulate, versions } from "./bareClient.ts"

const initialized = Effect.fnUntraced(function* (sim: SimAgent.SimAgent["Service"], version: 1 | 2) {
  const client = yield* bareClient(yield* sim.connect)
  yield* client.call("initialize", offer(version))
  const load = (sessionId: string) =>
    version === 1
      ? client.call("session/load", { sessionId, cwd: "/project", mcpServers: [] })
      : client.call("session/resume", { sessionId, cwd: "/project", replayFrom: { type: "start" } })
  return { ...client, load }
})

it.effect.each([
  [[1, 2], 2, 2],
  [[1, 2], 1, 1],
  [[1], 2, 1],
  [[2], 1, -32022],
] as const)("an agent that speaks %j", ([versions, offered, answer]) =>
  Effect.gen(function* () {
    const client = yield* bareClient(yield* SimAgent.transport({ versions }))
    const { result, error } = yield* client.call("initialize", { ...offer(1), ...offer(offered) })
    expect(get(result, "protocolVersion") ?? error?.code).toBe(answer)
  }),
)

describe.each(versions)("v%i", (version) => {
  it.effect("history outlives its connection, and replays in the other version", () =>
    Effect.gen(function* () {
      const first = yield* simulate(Effect.all([Sim.plan(["a"]), Sim.say("answer")]), version === 1 ? 2 : 1)
      yield* first.turn()
      yield* first.sim.crash()
      const second = yield* initialized(first.sim, version)
      yield* second.load(first.sessionId)
      expect(second.labels().slice(1).join(" ")).toBe(
        version === 1
          ? "user_message_chunk plan agent_message_chunk result"
          : "user_message user_message_chunk plan_update agent_message agent_message_chunk replay_complete idle result",
      )
      expect((yield* second.load("lost")).error).toMatchObject({ code: -32002, data: { sessionId: "lost" } })
      expect((yield* first.sim.connections).map(({ open }) => open)).toEqual([false, true])
    }),
  )

  it.effect("a state file carries sessions over to another agent", () =>
    Effect.gen(function* () {
      const stateFile = `${yield* FileSystem.FileSystem.use((fs) => fs.makeTempDirectoryScoped())}/state.json`
      const first = yield* simulate({ stateFile, prompt: Sim.say("remembered") }, version)
      yield* first.turn()
      const second = yield* initialized(yield* SimAgent.make({ stateFile }), version)
      yield* second.load(first.sessionId)
      expect(second.text()).toBe("remembered")
    }).pipe(Effect.provide(NodeFileSystem.layer)),
  )

  it.effect("sessions are listed in pages, and can be renamed, forked and deleted", () =>
    Effect.gen(function* () {
      const sessions = ["a", "b", "c"].map((sessionId) => ({ sessionId, history: [{ agent: `from ${sessionId}` }] }))
      const client = yield* initialized(yield* SimAgent.make({ sessions, pageSize: 2 }), version)
      yield* client.call("session/set_title", { sessionId: "a", title: "First" })
      const fork = String(get(yield* client.call("session/fork", { sessionId: "b", cwd: "/fork" }), "result.sessionId"))
      yield* client.call("session/delete", { sessionId: "b" })
      const { result } = yield* client.call("session/list")
      expect(get(result, "sessions")).toMatchObject([{ sessionId: "a", title: "First" }, { sessionId: "c" }])
      const last = yield* client.call("session/list", { cursor: get(result, "nextCursor") })
      expect(last.result).toEqual({ sessions: [{ sessionId: fork, cwd: "/fork" }] })
      yield* client.load(fork)
      expect(client.text()).toBe("from b")
    }),
  )

  it.effect("a session needs a login when one is required", () =>
    Effect.gen(function* () {
      const client = yield* simulate({ loginRequired: true }, version)
      expect(label(client.opened)).toBe("error -32000")
      yield* client.call(version === 1 ? "authenticate" : "auth/login", { methodId: "login" })
      expect((yield* client.call("auth/status")).result).toEqual({ state: "authenticated" })
      expect(label(yield* client.call("session/new", { cwd: "/project", mcpServers: [] }))).toBe("result")
    }),
  )

  it.effect("the scenario sees the mode that the client set", () =>
    Effect.gen(function* () {
      const script: SimAgent.Script = { modes: ["auto", "ask"], prompt: ({ config }) => Sim.say(String(config.mode)) }
      const { sessionId, ...client } = yield* simulate(script, version)
      const setMode = (mode: string) =>
        version === 1
          ? client.call("session/set_mode", { sessionId, modeId: mode })
          : client.call("session/set_config_option", { sessionId, configId: "mode", type: "id", value: mode })
      expect(label(yield* setMode("ask"))).toBe("result")
      expect(label(yield* setMode("other"))).toBe("error -32602")
      yield* client.turn()
      expect(client.text()).toBe("ask")
    }),
  )

  it.effect("handlers add to, replace or follow the built-in behaviour", () =>
    Effect.gen(function* () {
      const client = yield* simulate(
        {
          handlers: {
            initialize: Effect.andThen(Sim.byDefault, Sim.notify("_after")),
            "session/new": Sim.respond({ sessionId: "mine" }),
            "session/prompt": Sim.notify("_before"),
            _echo: ({ params }) => Sim.respond(params),
            _broken: Sim.fail("no", { code: 7 }),
          },
          prompt: ({ sessionId }) => Sim.say(sessionId),
        },
        version,
      )
      yield* client.turn()
      expect(client.labels().slice(0, 4)).toEqual(["result", "_after", "result", "_before"])
      expect(client.text()).toBe("mine")
      expect((yield* client.call("_echo", { a: 1 })).result).toEqual({ a: 1 })
      expect(label(yield* client.call("_broken"))).toBe("error 7")
      expect(label(yield* client.call("_unknown"))).toBe("error -32601")
    }),
  )

  it.effect("a test can make the agent speak outside a turn", () =>
    Effect.gen(function* () {
      const client = yield* simulate({}, version)
      yield* client.sim.perform(Sim.say("unprompted"))
      expect(get(yield* client.next("agent_message_chunk"), "params.sessionId")).toBe(client.sessionId)
    }),
  )
})
