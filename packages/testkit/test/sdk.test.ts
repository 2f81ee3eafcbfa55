import { Protocol } from "@acp-effect/core"
import { type Message, Sim, SimAgent } from "@acp-effect/testkit"
import * as v1 from "@agentclientprotocol/sdk"
import * as v2 from "@agentclientprotocol/sdk/experimental/v2"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Stream from "effect/Stream"

const tour = Effect.gen(function* () {
  yield* Sim.think("Hmm.")
  yield* Sim.plan(["Edit", { content: "Test", status: "in_progress", priority: "high" }])
  yield* Sim.usage({ used: 1, size: 10 })
  yield* Sim.configure("mode", "bold")
  yield* Sim.configure("model", "large")
  const edit = yield* Sim.edit("a.txt", "new\n")
  const run = yield* Sim.run("make", { output: "built" })
  const form = yield* Sim.elicit({ message: "Who?", fields: { name: { type: "string" } } })
  yield* Sim.subagent("Helper", Sim.think("Helping."))
  yield* Sim.say(`${edit.kind} ${run.output} ${JSON.stringify(form.content)}`)
})

const script = {
  prompt: tour,
  modes: ["careful", "bold"],
  configOptions: [{ id: "model", value: "small", values: ["small", "large"] }],
  commands: [{ name: "help", description: "Helps" }],
}
const answer = 'allow_once built {"name":"x"}'
const prompt = [{ type: "text" as const, text: "go" }]

const allowOnce = ({ params }: { params: { options: Array<{ kind: string; optionId: string }> } }) => ({
  outcome: {
    outcome: "selected" as const,
    optionId: params.options.find(({ kind }) => kind === "allow_once")?.optionId ?? "",
  },
})

/** The agent as a stream of the SDK's, with all that it sent. */
const connect = Effect.fnUntraced(function* (seed: number | undefined) {
  const sim = yield* SimAgent.make({ ...script, ...(seed !== undefined && { seed }) })
  const transport = yield* sim.connect
  const toAgent = new TransformStream<v1.AnyMessage, v1.AnyMessage>()
  const received: Array<Message> = []
  const frames = Stream.fromReadableStream({ evaluate: () => toAgent.readable, onError: String })
  yield* Effect.forkScoped(transport.send(Stream.map(Stream.orDie(frames), (frame) => JSON.stringify(frame))))
  const readable = yield* transport.incoming({ maxFrameBytes: 1 << 20 }).pipe(
    Stream.map((line): v1.AnyMessage => (received.push(JSON.parse(line)), JSON.parse(line))),
    Stream.ignore,
    Stream.toReadableStreamEffect(),
  )
  const cwd = yield* FileSystem.FileSystem.use((fs) => fs.makeTempDirectoryScoped())
  return { sim, cwd, received, stream: { readable, writable: toAgent.writable } }
})

/** The SDK drops what it cannot read, and repairs some of the rest; so count, and check strictly too. */
const expectAllValid = (version: 1 | 2, received: ReadonlyArray<Message>, updatesSeen: number) => {
  expect(updatesSeen).toBe(received.filter(({ method }) => method === "session/update").length)
  for (const { id, method, params } of received)
    if (method)
      expect(
        Protocol.codec(version).checkParams(id === undefined ? "clientNotification" : "clientRequest", method, params),
      ).toBeUndefined()
}

const textOf = (updates: ReadonlyArray<{ sessionUpdate: string; content?: unknown }>) =>
  updates
    .flatMap(({ sessionUpdate, content }) =>
      sessionUpdate === "agent_message_chunk" ? (content as { text: string }).text : [],
    )
    .join("")

const seeds = [undefined, 1, 2, 3, 4, 5]

it.live.each(seeds)("the SDK's v1 client drives a turn and loads it again (seed %s)", (seed) =>
  Effect.gen(function* () {
    const { sim, cwd, received, stream } = yield* connect(seed)
    const updates: Array<v1.SessionUpdate> = []
    const written: Array<string> = []
    const app = v1
      .client({ name: "sdk" })
      .onNotification("session/update", ({ params }) => void updates.push(params.update))
      .onRequest("session/request_permission", allowOnce)
      .onRequest("elicitation/create", () => ({ action: "accept", content: { name: "x" } }))
      .onRequest("fs/read_text_file", () => ({ content: "old\n" }))
      .onRequest("fs/write_text_file", ({ params }) => (written.push(params.path, params.content), {}))
      .onRequest("terminal/create", () => ({ terminalId: "t" }))
      .onRequest("terminal/wait_for_exit", () => ({ exitCode: 0 }))
      .onRequest("terminal/output", () => ({ output: "built", truncated: false }))
      .onRequest("terminal/release", () => ({}))
    yield* Effect.promise(() =>
      app.connectWith(stream, async (agent) => {
        const fs = { readTextFile: true, writeTextFile: true }
        const clientCapabilities = { fs, terminal: true, subagents: {}, elicitation: { form: {} } }
        await agent.request("initialize", { protocolVersion: 1, clientCapabilities })
        const { sessionId, modes } = await agent.request("session/new", { cwd, mcpServers: [] })
        expect(modes?.currentModeId).toBe("careful")
        expect(await agent.request("session/prompt", { sessionId, prompt })).toEqual({ stopReason: "end_turn" })
        const loaded = await agent.request("session/load", { sessionId, cwd, mcpServers: [] })
        expect(loaded).toMatchObject({ modes: { currentModeId: "bold" }, configOptions: [{ currentValue: "large" }] })
        expect((await agent.request("session/list", {})).sessions).toEqual([{ sessionId, cwd }])
      }),
    )
    expect(textOf(updates)).toBe(answer + answer)
    expect(written).toEqual([`${cwd}/a.txt`, "new\n"])
    expectAllValid(1, received, updates.length)
    yield* sim.verify()
  }).pipe(Effect.provide(NodeFileSystem.layer)),
)

it.live.each(seeds)("the SDK's v2 client drives a turn and resumes it (seed %s)", (seed) =>
  Effect.gen(function* () {
    const { sim, cwd, received, stream } = yield* connect(seed)
    const updates: Array<v2.SessionUpdate> = []
    const spoke = Promise.withResolvers<void>()
    const app = v2
      .client({ name: "sdk" })
      .onNotification("session/update", ({ params }) => {
        updates.push(params.update)
        if (textOf(updates) === answer && params.update.sessionUpdate === "state_update") spoke.resolve()
      })
      .onRequest("session/request_permission", allowOnce)
      .onRequest("elicitation/create", () => ({ action: "accept", content: { name: "x" } }))
    yield* Effect.promise(() =>
      app.connectWith(stream, async (agent) => {
        const info = { name: "sdk", version: "1" }
        await agent.request("initialize", { protocolVersion: 2, info, capabilities: { elicitation: { form: {} } } })
        const { sessionId } = await agent.request("session/new", { cwd })
        const { messageId } = await agent.request("session/prompt", { sessionId, prompt })
        await spoke.promise
        expect(updates).toContainEqual(expect.objectContaining({ messageId }))
        expect(updates).toContainEqual({
          sessionUpdate: "state_update",
          state: "idle",
          stopReason: "end_turn",
          background: [],
        })
        const resumed = await agent.request("session/resume", { sessionId, cwd, replayFrom: { type: "start" } })
        expect(resumed.configOptions).toMatchObject([{ currentValue: "bold" }, { currentValue: "large" }])
        await agent.request("session/close", { sessionId })
      }),
    )
    expect(textOf(updates)).toBe(answer + answer)
    expect(updates.slice(-3).map(({ sessionUpdate }) => sessionUpdate)).toEqual([
      "replay_complete",
      "replay_complete",
      "state_update",
    ])
    expect(yield* FileSystem.FileSystem.use((fs) => fs.readFileString(`${cwd}/a.txt`))).toBe("new\n")
    expectAllValid(2, received, updates.length)
    yield* sim.verify()
  }).pipe(Effect.provide(NodeFileSystem.layer)),
)
