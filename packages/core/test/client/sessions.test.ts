import { resolve } from "node:path"
import { Prompt, SessionState } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { describe, expect, it } from "@effect/vitest"
import { Effect, FileSystem, Redacted, type Scope, Stream } from "effect"
import { connected, cwd, eventsUntil, opened, paramsOf, saidIn, settle, versions } from "./harness.ts"

const saved = { sessionId: "old", cwd, history: [{ user: "question" }, { agent: "old answer" }] }
const textsOf = (state: SessionState.SessionState) =>
  SessionState.timeline(state).map((item) => (item._tag === "Message" ? SessionState.textOf(item.content) : item._tag))

describe.each(versions)("v%i", (protocol) => {
  it.effect.each([false, true])(
    "client rule 9: a load returns with its replay applied and marked (late: %s)",
    (lateReplay) =>
      Effect.gen(function* () {
        const faults = { lateReplay: lateReplay && protocol === 1 }
        const { client } = yield* connected({ sessions: [saved], faults, prompt: Sim.say("new answer") }, { protocol })
        const session = yield* client.loadSession("old", { cwd })
        const state = yield* session.state
        expect([textsOf(state), state.replay]).toEqual([["question", "old answer"], "complete"])
        const turn = yield* session.prompt("more")
        const updates = (yield* eventsUntil(session, "TurnEnded")).filter((event) => event._tag === "Update")
        expect(saidIn(updates.filter(({ replayed }) => !replayed))).toBe("new answer")
        expect((yield* turn.settled).text).toBe("new answer")
      }),
  )

  it.effect("a resume replays nothing", () =>
    Effect.gen(function* () {
      const { client } = yield* connected({ sessions: [saved] }, { protocol })
      expect(textsOf(yield* (yield* client.resumeSession("old", { cwd })).state)).toEqual([])
      expect((yield* Effect.flip(client.resumeSession("old", { cwd }))).message).toBe("The session old is already open")
    }),
  )

  it.effect("client rule 22: a failed resume says whether history was cut short, and starts nothing new", () =>
    Effect.gen(function* () {
      const cut = ({ sessionId }: Sim.Turn) =>
        sessionId === "old" ? Effect.andThen(Sim.say("part"), Sim.fail("disk error")) : Effect.void
      const { client, sim } = yield* connected(
        { sessions: [saved], handlers: { "session/load": cut, "session/resume": cut } },
        { protocol },
      )
      expect(yield* Effect.flip(client.loadSession("gone", { cwd }))).toMatchObject({
        _tag: "ResumeFailed",
        truncated: false,
      })
      expect(yield* Effect.flip(client.loadSession("old", { cwd }))).toMatchObject({
        _tag: "ResumeFailed",
        truncated: true,
      })
      yield* sim.expectNone("session/new")
    }),
  )

  it.effect("client rule 32: cursors go back unchanged, and only a missing one ends the list", () =>
    Effect.gen(function* () {
      const pages = new Map<unknown, string | null>([
        [undefined, ""],
        ["", "a b/ü"],
        ["a b/ü", null],
      ])
      const list = ({ params }: Sim.Turn) =>
        Sim.respond({
          sessions: [{ sessionId: `at ${String(params.cursor)}`, cwd }],
          nextCursor: pages.get(params.cursor),
        })
      const { client, sim } = yield* connected({ handlers: { "session/list": list } }, { protocol })
      expect((yield* Stream.runCollect(client.listSessions())).map(({ sessionId }) => sessionId)).toEqual([
        "at undefined",
        "at ",
        "at a b/ü",
      ])
      yield* Stream.runHead(client.listSessions({ cwd }))
      expect(yield* sim.sent("session/list")).toHaveLength(4)
    }),
  )

  it.effect("a session can be titled, forked, closed and deleted", () =>
    Effect.gen(function* () {
      const { client, session, sim } = yield* opened(({ text }) => Sim.say(text), { protocol })
      yield* Effect.andThen(session.ask("one"), session.setTitle("First"))
      expect((yield* session.state).title).toBe("First")
      const fork = yield* Effect.scoped(Effect.tap(session.fork(), (forked) => forked.ask("two")))
      yield* sim.waitFor({ method: "session/close", params: { sessionId: fork.id } })
      expect(yield* Effect.flip(fork.ask("closed"))).toMatchObject({ reason: "Shutdown" })
      expect(textsOf(yield* (yield* client.loadSession(fork.id, { cwd })).state)).toEqual(["one", "one", "two", "two"])
      yield* Effect.replicateEffect(client.deleteSession(fork.id), 2)
      expect((yield* Stream.runCollect(client.listSessions())).map(({ title }) => title)).toEqual(["First"])
    }),
  )

  it.effect("model, mode and other options are set by one API", () =>
    Effect.gen(function* () {
      const configOptions = [
        { id: "llm", category: "model", value: "small", values: ["small", "large"] },
        { id: "fast", value: false },
      ]
      const prompt = ({ config }: Sim.Turn) => Sim.say(`${config.llm} ${config.mode} ${config.fast}`)
      const { session } = yield* opened(
        { prompt, configOptions, modes: ["ask", "plan"] },
        { protocol },
        { model: "large", config: { fast: "true" } },
      )
      yield* session.set("mode", "plan")
      expect((yield* session.ask("go")).text).toBe("large plan true")
      expect(new Set((yield* session.state).options.map(({ value }) => value))).toEqual(
        new Set(["large", "plan", true]),
      )
      expect((yield* Effect.flip(session.set("model", "huge"))).message).toContain(
        'The agent does not support the model "huge"; it offers small, large',
      )
      expect((yield* Effect.flip(session.set("speed", "high"))).message).toMatch(
        /the option speed; it offers .*llm, fast/,
      )
    }),
  )

  it.effect("client rule 3: what was not advertised is an error before anything is sent", () =>
    Effect.gen(function* () {
      const { client, session, sim } = yield* opened({ capabilities: [] }, { protocol })
      const bytes = Uint8Array.of(1)
      const calls: Array<Effect.Effect<unknown, { readonly _tag: string }, Scope.Scope>> = [
        session.ask([Prompt.image(bytes, "image/png")]),
        session.ask([Prompt.audio(bytes, "audio/wav")]),
        session.ask([Prompt.resource("file:///a", "text")]),
        session.setTitle("x"),
        session.fork(),
        client.deleteSession("x"),
        client.authStatus,
        client.logout,
        client.newSession({ cwd, systemPrompt: "Be brief." }),
        client.newSession({ cwd, additionalDirectories: ["/more"] }),
        client.newSession({ cwd, mcpServers: [{ type: "http", name: "a", url: "http://localhost" }] }),
        client.newSession({ cwd, mcpServers: [{ type: "sse", name: "a", url: "http://localhost" }] }),
        ...(protocol === 1
          ? [
              client.loadSession("x", { cwd }),
              client.resumeSession("x", { cwd }),
              Stream.runDrain(client.listSessions()),
            ]
          : [client.newSession({ cwd, mcpServers: [{ name: "a", command: "/bin/a" }] })]),
      ]
      for (const call of calls) expect((yield* Effect.flip(call))._tag).toBe("Unsupported")
      expect(yield* sim.sent()).toHaveLength(2)
    }),
  )

  it.effect("client rule 5: paths are absolute, and the workspace is written as the version wants it", () =>
    Effect.gen(function* () {
      const { client, sim } = yield* connected({}, { protocol })
      yield* client.newSession()
      yield* client.newSession({
        cwd: "sub",
        additionalDirectories: ["../more"],
        systemPrompt: { override: "Be brief." },
        meta: { ticket: 7 },
        mcpServers: [{ name: "tools", command: "sh", env: { KEY: Redacted.make("secret") } }],
      })
      const [plain, full] = yield* paramsOf(sim, "session/new")
      expect(plain).toMatchObject({ cwd: process.cwd(), mcpServers: [] })
      expect(full).toMatchObject({
        cwd: resolve("sub"),
        additionalDirectories: [resolve("../more")],
        systemPrompt: { mode: "override", content: [{ type: "text", text: "Be brief." }] },
        _meta: { ticket: 7 },
        mcpServers: [
          { command: expect.stringMatching(/^\/.*\/sh$/), args: [], env: [{ name: "KEY", value: "secret" }] },
        ],
      })
    }).pipe(Effect.provide(NodeServices.layer)),
  )

  it.effect("a file is embedded where the agent takes that, and linked elsewhere", () =>
    Effect.gen(function* () {
      const fs = yield* FileSystem.FileSystem
      const folder = yield* fs.makeTempDirectoryScoped()
      yield* Effect.all([
        fs.writeFileString(`${folder}/a b.md`, "\ufeff# Hi"),
        fs.writeFile(`${folder}/shot.PNG`, Uint8Array.of(255)),
      ])
      const parts = yield* Effect.all([Prompt.file(`${folder}/a b.md`), Prompt.file(`${folder}/shot.PNG`)])
      const sent = (without: ReadonlyArray<"embeddedContext">) =>
        Effect.flatMap(opened({ without }, { protocol }), ({ session, sim }) =>
          Effect.andThen(session.ask(["See", ...parts]), paramsOf(sim, "session/prompt")),
        )
      const [uri, image] = [`file://${folder}/a%20b.md`, { type: "image", mimeType: "image/png", data: "/w==" }]
      expect(yield* sent([])).toMatchObject([{ prompt: [{ text: "See" }, { resource: { uri, text: "# Hi" } }, image] }])
      expect(yield* sent(["embeddedContext"])).toMatchObject([
        { prompt: [{}, { type: "resource_link", uri, name: "a b.md" }, image] },
      ])
      expect((yield* Effect.flip(Prompt.file(folder))).message).toContain("is not a regular file")
    }).pipe(Effect.provide(NodeServices.layer)),
  )

  it.effect("client rule 23: a child has its own state, and its requests are answered", () =>
    Effect.gen(function* () {
      const child = Effect.flatMap(Sim.ask({}), ({ kind }) => Sim.say(`child got ${kind}`))
      const { session, sim } = yield* opened(Effect.andThen(Sim.subagent("Helper", child), Sim.say("parent")), {
        protocol,
      })
      expect((yield* session.ask("go")).text).toBe("parent")
      const [helper] = yield* session.children
      expect(textsOf(yield* helper!.state)).toContain("child got reject_once")
      expect(saidIn(yield* eventsUntil(session, "TurnEnded"))).toBe("child got reject_onceparent")

      yield* sim.perform(Sim.update({ sessionUpdate: "subagent_update", sessionId: "mute" }), session.id)
      yield* settle
      expect((yield* Effect.flip((yield* session.children)[1]!.cancel))._tag).toBe("Unsupported")
      yield* sim.expectNone("session/cancel")
    }),
  )

  it.effect("a request for an unknown session that could be any session's helper is cancelled", () =>
    Effect.gen(function* () {
      const { client, session, sim } = yield* opened({}, { protocol })
      yield* client.newSession({ cwd })
      yield* sim.perform(Sim.update({ sessionUpdate: "session_info_update", title: "x" }, "stranger"), session.id)
      const request = {
        sessionId: "stranger",
        title: "?",
        toolCall: { toolCallId: "t" },
        options: [{ optionId: "y", name: "y", kind: "allow_once" }],
      }
      expect(yield* sim.perform(Sim.request("session/request_permission", request), session.id)).toEqual({
        outcome: { outcome: "cancelled" },
      })
      expect(yield* Stream.runCollect(Stream.take(client.events, 2))).toMatchObject([
        { message: expect.stringContaining("stranger") },
        { kind: "unsupervised" },
      ])
    }),
  )

  it.effect("a fork keeps the options that it is not given", () =>
    Effect.gen(function* () {
      const { session } = yield* opened({}, { protocol })
      expect((yield* session.fork({ meta: { branch: 2 } })).cwd).toBe(cwd)
    }),
  )
})

it.effect("a resume falls back to a load where that is all the agent has", () =>
  Effect.gen(function* () {
    const { client } = yield* connected({ versions: [1], without: ["resume"], sessions: [saved] })
    expect(textsOf(yield* (yield* client.resumeSession("old", { cwd })).state)).toEqual(["question", "old answer"])
  }),
)

it.effect("an agent that still lists `models` gets session/set_model", () =>
  Effect.gen(function* () {
    const models = {
      currentModelId: "a",
      availableModels: ["a", "b"].map((modelId) => ({ modelId, name: `Model ${modelId}` })),
    }
    const handlers = { "session/new": Sim.respond({ sessionId: "s", models }), "session/set_model": Sim.respond({}) }
    const { session, sim } = yield* opened({ versions: [1], verify: false, handlers }, {}, { model: "model B" })
    expect(yield* paramsOf(sim, "session/set_model")).toMatchObject([{ modelId: "b" }])
    expect((yield* session.state).options).toMatchObject([{ value: "b" }])
  }),
)

it.effect("without the Path service a relative folder is refused", () =>
  Effect.gen(function* () {
    const { client } = yield* connected({})
    expect((yield* Effect.flip(client.newSession())).message).toContain("not absolute")
  }),
)
