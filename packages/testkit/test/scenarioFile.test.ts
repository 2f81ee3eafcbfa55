import { ScenarioFile } from "@acp-effect/testkit"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as TestClock from "effect/testing/TestClock"
import { label, simulate, versions } from "./bareClient.ts"

const script = (fields: object) => ScenarioFile.parse(JSON.stringify({ version: 1, ...fields }))

describe.each(versions)("v%i", (version) => {
  it.effect.each([
    ["allow_once", "ran: built"],
    ["reject_once", "told reject_once"],
  ] as const)("branches on %s", ([kind, text]) =>
    Effect.gen(function* () {
      const run = {
        command: "make",
        output: "built",
        allowed: [{ say: "ran: {{result}}" }],
        rejected: [{ say: "told {{result}}" }],
      }
      const client = yield* simulate(yield* script({ prompt: [{ run }] }), version)
      const ended = yield* client.begin()
      yield* client.choose(yield* client.next("session/request_permission"), kind)
      yield* ended
      expect(client.text()).toBe(text)
    }),
  )

  it.effect("plays turns, conditions, repeats and waits", () =>
    Effect.gen(function* () {
      const prompt = [
        { if: { prompt: "loud", steps: [{ repeat: { times: 2, steps: [{ say: "!" }] } }], else: [{ say: "." }] } },
        { stop: "max_tokens" },
      ]
      const turns = [[{ say: "{{prompt}} {{config.mode}} v{{version}} {{other}}" }, { wait: "1 hour" }]]
      const client = yield* simulate(yield* script({ modes: ["calm"], turns, prompt }), version)
      const ended = yield* client.begin("{{cwd}}")
      yield* client.next("agent_message_chunk")
      yield* TestClock.adjust("1 hour")
      expect([yield* ended, yield* client.turn("be loud"), yield* client.turn()]).toEqual([
        "end_turn",
        "max_tokens",
        "max_tokens",
      ])
      expect(client.text()).toBe(`{{cwd}} calm v${version} {{other}}!!.`)
    }),
  )
})

it.effect("handlers can answer in raw bytes, with faults, and exit", () =>
  Effect.gen(function* () {
    const handlers = {
      _raw: [{ raw: '{"jsonrpc":"2.0","id":{{id}},' }, { raw: { base64: btoa('"result":7}\n') } }, { handled: true }],
      _die: [{ stderr: "bye" }, { exit: 3 }],
    }
    const client = yield* simulate(yield* script({ handlers, faults: { earlyUpdate: true } }), 1)
    expect((yield* client.call("_raw")).result).toBe(7)
    yield* client.start("_die")
    expect(yield* client.closed).toMatchObject({ exitCode: 3, stderr: "bye" })
    expect(client.frames.map(label)).toEqual(["result", "available_commands_update", "result", "result"])
  }),
)

it.effect("a file with a BOM, CRLF, comments and trailing commas reads like a clean one", () =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    const path = yield* fs.makeTempFileScoped()
    yield* fs.writeFileString(
      path,
      '\ufeff{\r\n// A comment\r\n"version": 1, /* more */ "prompt": [{ "say": "hi" },],\r\n}\r\n',
    )
    const client = yield* simulate(yield* ScenarioFile.read(path), 1)
    yield* client.turn()
    expect(client.text()).toBe("hi")
    expect((yield* Effect.flip(ScenarioFile.read(`${path}.none`))).message).toBe(
      `Cannot read ${path}.none: no such file or folder`,
    )
    yield* fs.writeFileString(path, " ".repeat((4 << 20) + 1))
    expect((yield* Effect.flip(ScenarioFile.read(path))).message).toBe(`${path} is over the limit of 4 MiB`)
  }).pipe(Effect.provide(NodeFileSystem.layer)),
)

it.effect.each([
  [/line 2/, '{"version": 1,\n"prompt": [}'],
  [/"version": 1/, '{"version": 2}'],
  [/\["promt"\]/, '{"version": 1, "promt": []}'],
  [/\["prompt"\]\[1\]\["sya"\]/, '{"version": 1, "prompt": [{"say": "a"}, {"sya": "b"}]}'],
  [/exactly one key.*\["prompt"\]\[0\]/, '{"version": 1, "prompt": [{"say": "a", "think": "b"}]}'],
  [/\["ask"\]\["allowed"\]\[0\]\["wait"\]/, '{"version": 1, "prompt": [{"ask": {"allowed": [{"wait": "soon"}]}}]}'],
  [/\["faults"\]\["crashAtFrame"\]/, '{"version": 1, "faults": {"crashAtFrame": 0}}'],
  [/deep|nest/, `{"version": 1, "prompt": ${"[".repeat(100_000)}${"]".repeat(100_000)}}`],
] as const)("an error names its place: %s", ([place, text]) =>
  Effect.gen(function* () {
    const { message } = yield* Effect.flip(ScenarioFile.parse(text, "agent.jsonc"))
    expect(message).toMatch(/^agent\.jsonc: .{1,300}$/)
    expect(message).toMatch(place)
  }),
)

it.effect("steps nest inside tools, subagents, background work and what comes afterwards", () =>
  Effect.gen(function* () {
    const prompt = [
      { afterwards: { steps: [{ notify: { method: "_over", params: { of: "{{sessionId}}" } } }] } },
      { tool: { title: "Try", steps: [{ fail: "no" }], rejected: [{ say: "{{result}} " }] } },
      { subagent: { title: "Helper", steps: [{ say: { text: "child ", messageId: "m" } }] } },
      { background: { title: "Job", steps: [{ say: "job " }, { hang: true }] } },
      { elicit: { message: "Go?", url: "https://example.com", rejected: [{ say: "{{result}} " }] } },
      { together: { steps: [{ expect: { answers: "_ask" } }, { request: { method: "_ask", id: "mine" } }] } },
      { if: { result: "error 5", steps: [{ say: "refused" }] } },
    ]
    const client = yield* simulate(yield* script({ prompt }), 2)
    yield* client.prompt()
    yield* client.next("_ask")
    yield* client.send({ id: "mine", error: { code: 5, message: "no" } })
    expect((yield* client.next("_over")).params).toEqual({ of: client.sessionId })
    expect(client.text()).toBe("error child job unsupported refused")
    expect(client.labels().slice(-2)).toEqual(["idle", "_over"])
  }),
)
