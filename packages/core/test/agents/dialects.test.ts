/** The traffic here has the shape of what each agent sends. */
import { Policy } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { existsSync, mkdirSync, symlinkSync } from "node:fs"
import { amend, announce, ask, onNode, play, posingAs } from "./harness.ts"

const session = { mcpServers: [{ type: "stdio", name: "my_tickets", command: "/bin/sh" } as const] }
const words = (text: string) => [{ type: "content", content: { type: "text", text } }]

describe("an MCP tool", () => {
  const gemini = { "gemini-cli": { mcp: { server_name: "my_tickets", tool_name: "look_up" } } }
  const codex = {
    kind: "execute",
    rawInput: { server: "my_tickets", tool: "look_up" },
    _meta: { is_mcp_tool_call: true },
  }

  it.live.each([
    ["claude", { _meta: { claudeCode: { toolName: "mcp__my_tickets__look_up" } } }, {}],
    ["codex", codex, { kind: "execute" }],
    ["gemini", {}, { _meta: gemini }],
    ["qwen", { kind: "read" }, { _meta: { toolName: "mcp__my_tickets__look_up" } }],
    ["opencode", { title: "my_tickets_look_up" }, { rawInput: {} }],
    ["kilo", { title: "my_tickets_look_up" }, { rawInput: { mcpInput: { text: "x" } } }],
    ["copilot", { title: "my_tickets-look_up" }, { title: "look_up" }],
    ["cline", { title: 'my_tickets__look_up: {"text":"x"}' }, {}],
    ["goose", { _meta: { goose: { toolCall: { extensionName: "my_tickets", toolName: "my_tickets__look_up" } } } }, {}],
  ] as const)("is known by name with %s", ([name, first, request]) =>
    Effect.gen(function* () {
      const rules = [Policy.allow({ tools: ["my_tickets/look_up"] })]
      const { decided } = yield* play(name, () => [announce(first), ask(request)], {
        mode: "read-only",
        rules,
        session,
      })
      expect(decided).toMatchObject([{ verdict: "allow", request: { tool: "my_tickets/look_up", kinds: ["other"] } }])
    }).pipe(onNode),
  )

  it.live("that a rule denies fails the turn if it was called unasked", () =>
    Effect.gen(function* () {
      const rules = [Policy.deny({ tools: ["my_tickets/*"] })]
      const { settled } = yield* play("codex", () => [announce({ ...codex, status: "completed" })], { rules })
      expect(yield* Effect.flip(settled)).toMatchObject({ _tag: "UnpermittedChange", command: "my_tickets/look_up" })
    }).pipe(onNode),
  )

  it.live("has no name that the model could have written, or that two servers could have", () =>
    Effect.gen(function* () {
      const forged = yield* play("codex", () => [announce({ ...codex, _meta: {} }), ask()])
      const mcpServers = [...session.mcpServers, { ...session.mcpServers[0]!, name: "my" }]
      const shared = yield* play("opencode", () => [ask({ title: "my_tickets_drop" })], { session: { mcpServers } })
      expect([forged, shared].map(({ decided }) => [decided.length, decided[0]?.request.tool])).toEqual([
        [1, undefined],
        [1, undefined],
      ])
    }).pipe(onNode),
  )
})

describe("a command", () => {
  const rules = [Policy.allow({ commands: ["npm test"] })]
  const titled = (text: string) => ({
    toolCallId: "run_shell_command__1",
    kind: "execute",
    title: "npm test",
    content: words(text),
  })
  const shell = { goose: { toolCall: { toolName: "shell", extensionName: "developer" } } }

  it.live.each([
    ["gemini", titled("[current working directory /x] (Test [all] (now))"), "allow"],
    ["gemini", titled("[in sub] (Test) [background]"), "allow"],
    ["gemini", titled("[in /etc]"), "reject"],
    ["gemini", titled("[in sub] (/../../etc] (Test)"), "reject"],
    [undefined, titled(""), "reject"],
    ["goose", { kind: "other", rawInput: { command: "npm test" }, _meta: shell }, "allow"],
    [undefined, { kind: "other", rawInput: { command: "npm test" }, _meta: shell }, "reject"],
    ["copilot", { kind: "execute", rawInput: { command: "npm test", commands: ["npm"] } }, "allow"],
    ["cline", { kind: "execute", title: "run_commands: npm test", rawInput: { commands: ["npm test"] } }, "allow"],
  ] as const)("from %s: %j", ([name, call, verdict]) =>
    Effect.map(
      play(name, () => [ask(call)], { rules }),
      ({ decided }) => expect(decided).toMatchObject([{ verdict }]),
    ).pipe(onNode),
  )
})

it.live.each([
  ["opencode", { kind: "edit", rawInput: { filepath: "app/src/a.txt", files: [{ filePath: "src/a.txt" }] } }],
  ["cline", { title: "apply_patch: {", rawInput: { input: "*** Begin Patch\n*** Add File: src/a.txt\n+a" } }],
] as const)("an edit from %s names its one file", ([name, call]) =>
  Effect.gen(function* () {
    const { decided } = yield* play(name, () => [ask(call)], {
      rules: [Policy.allow({ kind: "edit", paths: ["src/**"] })],
    })
    expect(decided).toMatchObject([
      { verdict: "allow", request: { kinds: ["edit"], paths: [{ relative: "src/a.txt" }] } },
    ])
  }).pipe(onNode),
)

describe("what is the agent's own", () => {
  const writes =
    (name: string) =>
    ({ home }: { home: string }) => [
      announce({ kind: "edit", status: "completed", locations: [{ path: `${home}/.claude/${name}` }] }),
    ]

  it.live("a todo list needs no permission, but nothing else passes for one", () =>
    Effect.gen(function* () {
      const todos = { toolCallId: "write_todos__1", kind: "other" }
      const steps = () => [ask(todos), ask({ ...todos, toolCallId: "write_todos__2", locations: [{ path: "/etc" }] })]
      const { decided } = yield* play("gemini", steps, { mode: "deny-all" })
      expect(decided).toMatchObject([{ verdict: "allow", by: { _tag: "Own" } }, { verdict: "reject" }])
    }).pipe(onNode),
  )

  it.live.each(["plans/otter.md", "projects/app/memory/MEMORY.md"])("%s is no change", (name) =>
    Effect.gen(function* () {
      const { settled } = yield* play("claude", writes(name), {
        mode: "read-only",
        rules: [Policy.deny({ kind: "edit" })],
      })
      expect((yield* settled).changedFiles).toEqual([])
    }).pipe(onNode),
  )

  it.live("its settings are a change, also through a link, and so are notes that a rule names", () =>
    Effect.gen(function* () {
      const linked = (place: { home: string }) => {
        mkdirSync(`${place.home}/.claude/plans`, { recursive: true })
        symlinkSync("../settings.json", `${place.home}/.claude/plans/a.md`)
        return writes("plans/a.md")(place)
      }
      const turns = [
        ...[writes("settings.json"), writes("plans/../CLAUDE.md"), linked].map((steps) => play("claude", steps)),
        play("claude", writes("plans/a.md"), { rules: [Policy.deny({ paths: ["/**/plans/**"] })] }),
      ]
      for (const turn of turns) expect((yield* Effect.flip((yield* turn).settled))._tag).toBe("UnpermittedChange")
    }).pipe(onNode),
  )
})

describe("an agent with a sandbox of its own", () => {
  const tries = (command: string, status = "failed") => [
    announce({ kind: "execute", rawInput: { command } }),
    amend({ status }),
  ]

  it.live("a command that failed there went unanswered, if it needed a person and there was none", () =>
    Effect.gen(function* () {
      const { report } = yield* play("codex", () => tries("git push"))
      expect(report).toMatchObject({ permissions: { unanswered: 1 }, firstUnanswered: { command: "git push" } })
      const others = [
        play("codex", () => tries("node --version", "completed")),
        play("codex", () => tries("cat a.txt")),
        play("codex", () => tries("git push"), { mode: "read-only" }),
        play("codex", () => tries("git push"), { reviewer: "manual" }),
        play("codex", () => tries("git push"), { session: { mode: "default" } }),
        play("claude", () => tries("git push")),
      ]
      for (const other of others) expect((yield* other).decided).toEqual([])
    }).pipe(onNode),
  )

  it.live.each(["allow-edits", "read-only"] as const)(
    "the folder for a new file is made only if that is allowed: %s",
    (mode) =>
      Effect.gen(function* () {
        const steps = ({ cwd }: { cwd: string }) => [
          ask({ kind: "edit", locations: [{ path: `${cwd}/src/new/a.js` }] }),
          Effect.suspend(() => Sim.say(`${existsSync(`${cwd}/src/new`)}`)),
        ]
        expect((yield* play("codex", steps, { mode })).report.text).toBe(`${mode === "allow-edits"}`)
      }).pipe(onNode),
  )
})

it.live.each([
  ["gemini", "[]"],
  ["qwen", "-32002"],
])("a missing file as %s is served it", ([name, text]) =>
  Effect.gen(function* () {
    const read = Effect.match(Sim.readFile("new.txt"), {
      onSuccess: (it) => `[${it}]`,
      onFailure: ({ code }) => `${code}`,
    })
    expect((yield* play(name, () => [Effect.flatMap(read, Sim.say)])).report.text).toBe(text)
  }).pipe(onNode),
)

it.live("a key in the environment is enough to log in", () =>
  Effect.gen(function* () {
    const script = { loginRequired: true, authMethods: [{ id: "browser" }, { id: "api-key" }] }
    const { sim } = yield* posingAs("codex", { script, env: { OPENAI_API_KEY: "k" } })
    expect(yield* sim.sent("authenticate")).toMatchObject([{ params: { methodId: "api-key" } }])
    expect((yield* Effect.flip(posingAs("codex", { script })))._tag).toBe("LoginRequired")
  }).pipe(onNode),
)

it.live("work under an unknown id is governed like its parent's, but not that of a session that has ended", () =>
  Effect.gen(function* () {
    const call = { kind: "execute", rawInput: { command: "make" } }
    const asks = yield* play(undefined, () => [announce(call, "helper"), ask({}, { sessionId: "helper" })], {
      rules: [Policy.allow({ commands: ["make"] })],
    })
    expect(asks.decided).toMatchObject([{ verdict: "allow" }])

    const edit = { kind: "edit", status: "completed", locations: [{ path: "a.txt" }] }
    expect((yield* Effect.flip((yield* play(undefined, () => [announce(edit, "helper")])).settled))._tag).toBe(
      "UnpermittedChange",
    )

    const { client, cwd, sim, session } = asks
    const gone = yield* Effect.scoped(client.newSession({ cwd }))
    expect(yield* sim.perform(ask(call, { sessionId: gone.id }), session.id)).toEqual({
      outcome: { outcome: "cancelled" },
    })
  }).pipe(onNode),
)
