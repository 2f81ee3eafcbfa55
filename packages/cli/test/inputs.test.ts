import { describe, expect, it } from "@effect/vitest"
import { writeFileSync } from "node:fs"
import { edit, eventually, type Json, jsonLines, resultOf, Sandbox, say } from "./harness.ts"

const echo = [say("[{{prompt}}]")]

describe("pipes", () => {
  it.each([
    ["printf 'a diff' | acpe run -a AGENT review this", "review this\n\na diff"],
    ["acpe run -a AGENT review < piped", "review\n\na diff"],
    ["acpe run -a AGENT review -f /dev/stdin < piped", "review\n\na diff"],
    ["printf 'a diff' | acpe run -a AGENT -f - review", "review\n\na diff"],
    ["printf 'a diff' | acpe run -a AGENT -", "a diff"],
    ["printf '\\357\\273\\277a diff' | acpe run -a AGENT", "a diff"],
    [`bash -c 'acpe run -a AGENT review -f <(printf one) -f <(printf two)'`, "review\n\none\n\ntwo"],
    ["mkfifo fifo; printf late > fifo & acpe run -a AGENT review -f fifo", "review\n\nlate"],
    ["acpe run -a AGENT review < /dev/null", "review"],
  ])("%s", async (line, prompt) => {
    const box = new Sandbox()
    box.install("bash", "mkfifo")
    box.write("piped", "a diff")
    expect(await box.shell(line.replace("AGENT", box.agent(echo)))).toEqual({
      code: 0,
      stdout: `[${prompt}]\n`,
      stderr: "",
    })
  })

  it.each([
    ["Latin-1", Buffer.from("café", "latin1")],
    ["UTF-16", Buffer.from("\ufeffcafé", "utf16le")],
    ["UTF-16 with no mark", Buffer.from("cafe", "utf16le")],
  ])("refuses %s", async (_, bytes) => {
    const box = new Sandbox()
    writeFileSync(box.path("piped"), bytes)
    const ended = await box.shell(`acpe run -a ${box.agent(echo)} review < piped`)
    expect(ended).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining("is not UTF-8") })
  })

  it("goes on past a silent pipe, and fails if its text comes after all", async () => {
    const box = new Sandbox()
    const silent = box.startPiped("run", "-a", box.agent(echo), "go")
    const late = box.startPiped("run", "-a", box.agent([say("working"), { hang: true }]), "go")
    expect(await silent.ended).toEqual({ code: 0, stdout: "[go]\n", stderr: expect.stringContaining("Nothing came") })
    await late.says("working")
    late.child.stdin.end("a diff")
    expect(await late.ended).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/came on stdin after.*\nUse `-f -`/),
    })
  })

  it("keeps the deadline while it waits for a pipe", async () => {
    const box = new Sandbox()
    box.install("mkfifo")
    expect((await box.shell("mkfifo fifo; acpe run -a demo --timeout 500ms go -f fifo")).code).toBe(3)
  })
})

describe("--output-schema", () => {
  const schema = {
    type: "object",
    properties: { score: { $ref: "#/$defs/score" } },
    required: ["score"],
    $defs: { score: { type: "integer", maximum: 5 } },
  }
  const run = (scenario: Json | ReadonlyArray<Json>, document: unknown = schema, ...flags: Array<string>) => {
    const box = new Sandbox()
    return box.run(scenario, "--output-schema", box.write("../schema.json", document), ...flags)
  }

  it("prints only the value, after a repair", async () => {
    const turns = [
      [say('Sure: {"score": 9}')],
      [{ if: { prompt: "/score must be <= 5", steps: [say('```json\n{"score": 4}\n```')] } }],
    ]
    expect(await run({ turns })).toMatchObject({ code: 0, stdout: '{"score":4}\n' })
  })

  it("gives the value and the last message in the result", async () => {
    const ended = await run(
      [say("Looking."), { tool: { title: "Look" } }, say('{"score":1}')],
      schema,
      "--format",
      "json",
    )
    expect(resultOf(ended)).toMatchObject({
      output: { score: 1 },
      finalText: '{"score":1}',
      text: 'Looking.\n\n{"score":1}',
    })
  })

  it.each([
    ["an answer that never fits", [say("Fine.")], 1, "does not fit the schema"],
    ["an early stop", [say("{"), { stop: "max_tokens" }], 7, "token limit"],
    ["a question with nobody there", [edit("a.txt"), say("I could not.")], 5, "Nobody was there"],
  ])("prints nothing for %s", async (_, steps, code, message) => {
    expect(await run(steps)).toEqual({ code, stdout: "", stderr: expect.stringContaining(message) })
  })

  it("takes cents and patterns from other languages, and prints no rounded integer", async () => {
    const properties = {
      price: { multipleOf: 0.01 },
      phone: { pattern: "^\\d{3}\\-[\\w-.]+$" },
      id: { type: "integer" },
    }
    expect((await run([say('{"price":19.99,"phone":"555-1.2"}')], { properties })).code).toBe(0)
    expect(await run([say('{"id":1234567890123456789}')], { properties })).toMatchObject({ code: 1, stdout: "" })
  })

  it("takes an older draft, and refuses what is no schema", async () => {
    const older = { $schema: "http://json-schema.org/draft-07/schema#", type: "array", items: [{ type: "string" }] }
    expect((await run([say('["a"]')], older)).stdout).toBe('["a"]\n')
    expect(await run([], { score: 3 })).toMatchObject({ code: 2, stderr: expect.stringContaining("not a JSON Schema") })
    expect(await run([], { type: "text" })).toMatchObject({ code: 2, stderr: expect.stringContaining("schema.json") })
  })
})

describe("budgets", () => {
  it.each([
    ["--max-tool-calls", "2", [{ repeat: { times: 9, steps: [{ tool: { title: "Look" } }] } }, { hang: true }]],
    ["--max-tokens", "1.5k", [{ tokens: { input: 1000, output: 501 } }, say("done")]],
    ["--max-cost", "$0.50", [{ usage: { used: 1, size: 9, cost: { amount: 0.6, currency: "USD" } } }, { hang: true }]],
  ])("%s %s", async (flag, value, steps) => {
    const ended = await new Sandbox().run(steps, flag, value, "--format", "json")
    expect(resultOf(ended)).toMatchObject({ exitCode: 7, error: { kind: "budget" } })
  })

  it("lets a turn within them finish, and refuses what is no number", async () => {
    const box = new Sandbox()
    expect((await box.run([{ tokens: { input: 1000, output: 500 } }, say("done")], "--max-tokens", "1.5k")).code).toBe(
      0,
    )
    expect(await box.run([], "--max-cost", "1,50")).toMatchObject({ code: 2, stderr: expect.stringContaining("0.50") })
  })
})

describe("--allow and --deny", () => {
  it("add a rule each, and deny wins", async () => {
    const box = new Sandbox()
    const steps = [edit("src/a.ts"), edit("src/key.pem"), edit("b.ts"), { run: { command: "make all" } }, say("done")]
    const rules = ["--allow", "edit:src/**", "--deny", "path:*.pem", "--allow", '{"commands":["make *"]}']
    const decided = jsonLines((await box.run(steps, ...rules, "--format", "json")).stdout).filter(
      ({ type }) => type === "permission",
    )
    expect(decided.map(({ verdict, rule }) => [verdict, rule])).toEqual([
      ["allow", "--allow edit:src/**"],
      ["reject", "--deny path:*.pem"],
      ["reject", null],
      ["allow", '--allow {"commands":["make *"]}'],
    ])
  })

  it.each([
    [["--deny", "git push"], "run:npm test"],
    [["--deny", "run:a && b"], "is not one command"],
    [["--deny", "path:a.txt,.env"], "Repeat --deny"],
    [["--deny", 'edit:"a.txt"'], "the quotes"],
    [["--deny", "tool:search"], "server/tool"],
    [["--allow", "edit", "-p", "read-only"], "lets nothing change"],
  ])("refuses %j", async (flags, message) => {
    expect(await new Sandbox().run([], ...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) })
  })
})

describe("--retries", () => {
  const limited = { fail: { code: 429, message: "Too many requests" } }
  const promptsOf = async (first: ReadonlyArray<Json>, ...later: Array<ReadonlyArray<Json>>) => {
    const box = new Sandbox()
    const ended = await box.run(
      { turns: [first, ...later, [say("done")]] },
      "--retries",
      "1",
      "--record",
      "../log",
      "-p",
      "allow-all",
    )
    return [ended.code, box.sent("../log").filter(({ method }) => method === "session/prompt").length]
  }

  it.each([
    ["a rate limit", [limited], [0, 2]],
    ["an overloaded model", [{ fail: "API Error: 529 Overloaded" }], [0, 2]],
    ["a spent quota", [{ fail: "You exceeded your current quota" }], [1, 1]],
    ["any other error", [{ fail: "Invalid model" }], [1, 1]],
    ["a limit after a tool call", [{ tool: { title: "Deploy" } }, limited], [1, 1]],
    ["a limit after part of an answer", [say("First, "), limited], [1, 1]],
  ])("%s", async (_, steps, expected) => expect(await promptsOf(steps)).toEqual(expected))

  it("gives up after the last", async () => expect(await promptsOf([limited], [limited])).toEqual([1, 2]))

  it("waits as long as the agent asks, until a signal", async () => {
    const box = new Sandbox()
    const running = box.start(
      "run",
      "-a",
      box.agent([{ fail: "Rate limit. Try again in 40s" }]),
      "--retries",
      "3",
      "go",
    )
    await eventually(() => expect(running.seen.stderr).toContain("Trying again in 40.0 s (1 of 3)"))
    running.child.kill("SIGTERM")
    expect((await running.ended).code).toBe(143)
  })
})

it("a recording hides a server's secret wherever it recurs, whatever its variable is called", async () => {
  const box = new Sandbox()
  const env = { LOGIN: "s3cr3t-99-x", MODE: "production" }
  const servers = box.write("../mcp.json", { mcpServers: { db: { command: "find", env } } })
  await box.run([say("It is s3cr3t-99-x in production")], "--mcp-config", servers, "--record", "../log")
  expect(box.read("../log")).toContain("It is [redacted] in production")
  expect(box.read("../log")).not.toContain("s3cr3t")
})

describe("a first run", () => {
  it.each([
    [["rnu", "go"], "did you mean `acpe run`?"],
    [["fix the bug"], "did you mean `acpe run`?"],
    [["session", "lsit"], "did you mean `acpe sessions list`?"],
    [["run", "-a", "cluade", "go"], "did you mean claude?"],
    [["run", "--contniue", "go"], "did you mean --continue?"],
    [["run", "--output-format", "json", "go"], "did you mean --format?"],
    [["exec", "go"], "did you mean `acpe run`?"],
    [["run", "go"], "None is installed"],
  ])("%j", async (args, message) => {
    expect(await new Sandbox().acpe(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) })
  })

  it("names the agents that are installed, and the variable of one that needs a login", async () => {
    const box = new Sandbox()
    box.program("claude", "exit 1")
    box.program("codex-acp", `exec ${box.agent({ loginRequired: true })}`)
    expect((await box.acpe("run", "go")).stderr).toContain("You have claude, codex.")
    expect(await box.acpe("run", "-a", "codex", "go")).toMatchObject({
      code: 6,
      stderr: expect.stringMatching(/codex needs a login.*\nRun `acpe login --agent codex`, or set CODEX_API_KEY or/),
    })
  })

  it.skipIf(process.platform !== "linux").each(["--record", "--patch"])("%s on a full disk says so", async (flag) => {
    const ended = await new Sandbox().run([edit("a.txt")], flag, "/dev/full", "-p", "allow-edits")
    expect(ended).toMatchObject({ code: 1, stderr: expect.stringMatching(/disk is full|no space left/) })
  })
})
