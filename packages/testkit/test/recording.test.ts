import { Recording, Sim, SimAgent } from "@acp-effect/testkit"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Redacted from "effect/Redacted"
import * as Stream from "effect/Stream"
import { bareClient, get, label, offer, openSession, simulate, versions } from "./bareClient.ts"

const asked = "session/request_permission"

/** The text of a recording of what `use` does with connections to the script's agent. */
const record = Effect.fnUntraced(
  function* <E, R>(
    script: SimAgent.Script,
    use: (connect: SimAgent.SimAgent["Service"]["connect"]) => Effect.Effect<unknown, E, R>,
    options?: Recording.Options,
  ) {
    const fs = yield* FileSystem.FileSystem
    const path = yield* fs.makeTempFileScoped()
    yield* fs.chmod(path, 0o644)
    const recorder = yield* Recording.recorder(path, options)
    const agent = recorder.agent((yield* SimAgent.make(script)).agent)
    yield* Effect.scoped(use(Effect.orDie(agent.connect({ MY_TOKEN: "from-the-environment" }))))
    expect((yield* fs.stat(path)).mode & 0o777).toBe(0o600)
    return yield* fs.readFileString(path)
  },
  Effect.scoped,
  Effect.provide(NodeFileSystem.layer),
)

const oneTurn = (script: SimAgent.Script, version: 1 | 2) =>
  record(script, (connect) =>
    Effect.flatMap(connect, (transport) => Effect.flatMap(openSession(transport, version), ({ turn }) => turn())),
  )

const replayOf = (text: string, strict = false) =>
  Effect.map(Recording.parse(text), (recording) => Recording.replay(recording, { strict }))

describe.each(versions)("v%i", (version) => {
  it.effect("a replay sends what was recorded, and waits for the client's verdict", () =>
    Effect.gen(function* () {
      const prompt = Effect.all([
        Sim.raw("a log line\n"),
        Sim.tool({ title: "Read", paths: ["a.txt"], ask: true }),
        Sim.say("done"),
      ])
      const drive = Effect.fnUntraced(function* (connect: SimAgent.SimAgent["Service"]["connect"]) {
        const client = yield* openSession(yield* connect, version)
        const ended = yield* client.begin()
        const request = yield* client.next(asked)
        yield* Effect.repeat(Effect.yieldNow, { times: 50 })
        expect(client.text()).toBe("")
        yield* client.choose(request, "allow_once")
        yield* ended
        return client.lines
      })
      let original: ReadonlyArray<string> = []
      const text = yield* record({ prompt, seed: 3 }, (connect) =>
        Effect.map(drive(connect), (lines) => (original = lines)),
      )
      expect(text).toMatch(/^\{"format":"acp-recording","version":1\}\n/)
      const replayed = yield* drive((yield* SimAgent.make(yield* replayOf(text, true))).connect)
      expect(replayed.slice(0, original.length)).toEqual(original)
    }),
  )

  it.effect("the client may differ in its offer, ids, folder and extra calls", () =>
    Effect.gen(function* () {
      const prompt = Effect.all([Sim.tool({ title: "Read", paths: ["a.txt", "/project-two/b.txt"] }), Sim.say("done")])
      const sim = yield* SimAgent.make(yield* replayOf(yield* oneTurn({ prompt, modes: ["auto", "ask"] }, version)))
      const probe = yield* bareClient(yield* sim.connect)
      yield* probe.call("initialize", offer(2))
      const { sessionId, ...client } = yield* openSession(yield* sim.connect, 2, { cwd: "/elsewhere" })
      expect(get(client.initialized, "result.protocolVersion")).toBe(version)
      const set = yield* version === 1
        ? client.call("session/set_mode", { sessionId, modeId: "ask" })
        : client.call("session/set_config_option", { sessionId, configId: "mode", type: "id", value: "ask" })
      expect(set.result).toMatchObject(version === 1 ? {} : { configOptions: [{ currentValue: "ask" }] })
      expect(yield* client.turn("other words")).toBe("end_turn")
      expect(client.text()).toBe("done")
      expect(client.lines.join()).toContain('[{"path":"/elsewhere/a.txt"},{"path":"/project-two/b.txt"}]')
      expect(yield* client.turn()).toBe("end_turn")
      expect(client.text()).toContain("no more turns")
      expect(label(yield* client.call("session/close", { sessionId }))).toBe("result")
    }),
  )

  it.effect("recorded calls that the client does not make are passed over", () =>
    Effect.gen(function* () {
      const script = { prompt: Sim.say("new"), sessions: [{ sessionId: "old", history: [{ agent: "history" }] }] }
      const text = yield* record(
        script,
        Effect.fnUntraced(function* (connect) {
          yield* (yield* bareClient(yield* connect)).call("initialize", offer(2))
          const client = yield* bareClient(yield* connect)
          yield* client.call("initialize", offer(version))
          const session = { sessionId: "old", cwd: "/project", mcpServers: [] }
          yield* version === 1
            ? client.call("session/load", session)
            : client.call("session/resume", { ...session, replayFrom: { type: "start" } })
          yield* client.call("session/prompt", { sessionId: "old", prompt: [{ type: "text", text: "go" }] })
          if (version === 2) yield* client.next("idle", 2)
        }),
      )
      const client = yield* simulate(yield* replayOf(text), version)
      expect(yield* client.turn()).toBe("end_turn")
      expect(client.text()).toBe("new")
      expect(client.lines.join()).not.toContain('"old"')
    }),
  )

  it.effect("a recording cut off mid-line plays up to there and says so", () =>
    Effect.gen(function* () {
      const text = yield* oneTurn({ prompt: Effect.all([Sim.say("whole "), Sim.say("severed")]) }, version)
      const cut = text.slice(0, text.indexOf("severed"))
      const client = yield* simulate(yield* replayOf(cut), version)
      yield* client.prompt()
      expect(yield* client.closed).toMatchObject({
        exitCode: 1,
        stderr: `The recording is cut off in line ${cut.split("\n").length}.\n`,
      })
      expect(client.text()).toBe("whole ")
    }),
  )
})

it.effect("sessions that were recorded together can be prompted in another order", () =>
  Effect.gen(function* () {
    const drive = (order: ReadonlyArray<string>) =>
      Effect.fnUntraced(function* (connect: SimAgent.SimAgent["Service"]["connect"]) {
        const client = yield* openSession(yield* connect, 1)
        yield* client.call("session/new", { cwd: "/project", mcpServers: [] })
        for (const sessionId of order) yield* client.call("session/prompt", { sessionId, prompt: [] })
        return client.text()
      })
    const text = yield* record(
      { prompt: ({ sessionId }) => Sim.say(`${sessionId} `) },
      drive(["session-1", "session-2"]),
    )
    const sim = yield* SimAgent.make(yield* replayOf(text, true))
    expect(yield* drive(["session-2", "session-1"])(sim.connect)).toBe("session-2 session-1 ")
  }),
)

it.effect.each([
  ["as recorded", ["a", "b"]],
  ["in another order", ["b", "a"]],
] as const)("a turn of a replay looks at no more of a long recording than of a short one: %s", ([, order]) =>
  Effect.gen(function* () {
    const looksIn = Effect.fnUntraced(function* (rounds: number) {
      let [id, looks] = [0, 0]
      const exchange = (method: string, params: object, result: object, ...between: Array<object>) => [
        { dir: "out", msg: { id: ++id, method, params } },
        ...between.map((msg) => ({ dir: "in", msg })),
        { dir: "in", msg: { id, result } },
      ]
      const turn = (sessionId: string, round: number) => {
        const update = {
          sessionUpdate: "agent_message_chunk",
          content: { type: "text", text: `${sessionId}${round} ` },
        }
        const said = { method: "session/update", params: { sessionId, update } }
        return exchange("session/prompt", { sessionId }, { stopReason: "end_turn" }, said)
      }
      const lines = [
        ...exchange("initialize", {}, { protocolVersion: 1 }),
        ...["a", "b"].flatMap((sessionId) => exchange("session/new", { cwd: "/project" }, { sessionId })),
        ...Array.from({ length: rounds }, (_, round) => [...turn("a", round), ...turn("b", round)]).flat(),
      ]
      const { entries } = yield* Recording.parse(lines.map((line) => JSON.stringify(line)).join("\n"))
      const watched = entries.map((entry) => new Proxy(entry, { get: (it, key) => (looks++, Reflect.get(it, key)) }))
      const client = yield* simulate(Recording.replay({ entries: watched }, { strict: true }), 1)
      yield* client.call("session/new", { cwd: "/project", mcpServers: [] })
      looks = 0
      const played = [0, 1, 2, 3].flatMap((round) => order.map((sessionId) => ({ sessionId, round })))
      for (const { sessionId } of played) yield* client.call("session/prompt", { sessionId, prompt: [] })
      expect(client.text()).toBe(played.map(({ sessionId, round }) => `${sessionId}${round} `).join(""))
      return looks
    })
    expect(yield* looksIn(500)).toBeLessThan(2 * (yield* looksIn(10)))
  }),
)

it.effect("a recording over the limit is refused unread, or as soon as a pipe has given that much", () =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    const [large, empty] = [yield* fs.makeTempFileScoped(), yield* fs.makeTempFileScoped()]
    yield* fs.truncate(large, (256 << 20) + 1)
    let pulls = 0
    const mebibyte = new Uint8Array(1 << 20)
    const endless = { ...fs, stream: () => Stream.fromEffectRepeat(Effect.sync(() => (pulls++, mebibyte))) }
    for (const [path, expected] of [
      [large, 0],
      [empty, 257],
    ] as const) {
      const { message } = yield* Effect.flip(
        Effect.provideService(Recording.read(path), FileSystem.FileSystem, endless),
      )
      expect([message, pulls]).toEqual([`${path} is over the limit of 256 MiB`, expected])
    }
  }).pipe(Effect.provide(NodeFileSystem.layer)),
)

it.effect("strict mode fails a call that the recording lacks", () =>
  Effect.gen(function* () {
    const client = yield* simulate({ ...(yield* replayOf(yield* oneTurn({}, 1), true)), verify: false }, 1)
    expect(label(yield* client.call("session/list"))).toBe("error -32603")
    expect(yield* client.sim.problems).toEqual(["The recording has no session/list at this point."])
  }),
)

it.effect("a recorded crash happens again", () =>
  Effect.gen(function* () {
    const crash = Effect.fnUntraced(function* (connect: SimAgent.SimAgent["Service"]["connect"]) {
      const client = yield* openSession(yield* connect, 1)
      yield* client.prompt()
      expect(yield* client.closed).toMatchObject({ exitCode: 9, stderr: "out of memory" })
    })
    const text = yield* record({ prompt: Sim.exit(9, "out of memory") }, crash)
    yield* crash((yield* SimAgent.make(yield* replayOf(text))).connect)
  }),
)

it.effect("plain dir and msg lines replay, with a BOM and CRLF too", () =>
  Effect.gen(function* () {
    const lines = (yield* oneTurn({ prompt: Sim.say("plain") }, 1)).trim().split("\n").slice(1)
    const plain = lines.map((line) => JSON.parse(line)).map(({ dir, msg }) => JSON.stringify({ dir, msg }))
    const client = yield* simulate(yield* replayOf(`\ufeff${plain.join("\r\n")}\r\n`), 1)
    yield* client.turn()
    expect(client.text()).toBe("plain")
  }),
)

it.effect.each([
  ["holds no messages", ""],
  ["line 1: format version 2 is not known", '{"format":"acp-recording","version":2}'],
  ["line 2: not a complete JSON object", '{"dir":"in"}\n{"dir":\n{"dir":"in"}'],
  ['line 1: Expected "in" | "out"', '{"dir":"up"}'],
] as const)("a bad recording: %s", ([message, text]) =>
  Effect.map(Effect.flip(Recording.parse(text)), (error) => expect(error.message).toContain(message)),
)

it.effect("credentials, headers and environment values stay out of the file", () =>
  Effect.gen(function* () {
    const mcpServers = [
      {
        type: "http",
        name: "web",
        url: "https://me:in-the-url@example.com/?k=in-the-query",
        headers: [{ name: "X-Id", value: "Bearer in-a-header" }],
      },
      {
        type: "stdio",
        name: "local",
        command: "/bin/mcp",
        args: ["--api-key", "in-an-argument", "--token=after-equals"],
        env: [{ name: "PLAIN", value: "in-env" }],
      },
    ]
    const prompt = Effect.all([
      Sim.say("I saw in-a-header, from-the-environment and given-by-the-caller."),
      Sim.raw('[debug] {"password":"in-a-log"}\n'),
      Sim.run("env", { ask: false, output: "MY_TOKEN=in-a-terminal" }),
      Sim.notify("auth/status_update", {
        state: "authenticated",
        accounts: [{ label: "Work", email: "in-an-account" }],
      }),
      Sim.usage({ used: 1, size: 2 }),
    ])
    const use = Effect.fnUntraced(function* (connect: SimAgent.SimAgent["Service"]["connect"]) {
      const client = yield* openSession(yield* connect, 2)
      yield* client.call("auth/login", { methodId: "key", _meta: { "api-key": "in-a-login" } })
      yield* client.call("session/new", { cwd: "/project", mcpServers })
      yield* client.turn()
      expect(client.text()).toContain("in-a-header")
    })
    const text = yield* record({ prompt, authMethods: [{ id: "key" }] }, use, {
      secrets: [Redacted.make("given-by-the-caller")],
    })
    expect(text).not.toMatch(/in-(?:an?|the|env)\b|after-equals|from-the-environment|given-by/)
    expect(text).toContain(btoa("MY_TOKEN=[redacted]"))
    expect(text).toContain("I saw [redacted], [redacted] and [redacted].")
    expect(text).toContain('{"name":"PLAIN","value":"[redacted]"}')
  }),
)

it.effect("a very long run of token characters does not break the recorder", () =>
  Effect.gen(function* () {
    const text = yield* record({ verify: false }, (connect) =>
      Effect.flatMap(connect, ({ send }) => send(Stream.succeed(`Bearer sk-${"a".repeat(20 << 20)}`))),
    )
    expect(text.slice(0, 200)).toContain("Bearer [redacted]")
  }),
)

it.effect.each(versions)("a secret is hidden however it is split between chunks (v%d)", (version) =>
  Effect.gen(function* () {
    const said = `It is from-the-environment, or sk-${"k".repeat(30)}. `.repeat(700)
    const pieces = Array.from(said.matchAll(/.{1,13}/g), ([piece]) => piece)
    const usage = Sim.usage({ used: 1, size: 2 })
    const prompt = Effect.forEach(pieces, (piece, at) => Effect.andThen(Sim.say(piece), at % 50 ? Effect.void : usage))
    const lines = (yield* oneTurn({ prompt }, version)).trimEnd().split("\n")
    const updates = lines.map((line) => get(JSON.parse(line), "msg.params.update"))
    const chunks = updates.filter((update) => get(update, "sessionUpdate") === "agent_message_chunk")
    expect(chunks.map((chunk) => get(chunk, "content.text")).join("")).toBe(
      "It is [redacted], or [redacted]. ".repeat(700),
    )
  }),
)
