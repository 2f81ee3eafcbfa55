import { describe, expect, it } from "@effect/vitest"
import { edit, jsonLines, resultOf, Sandbox, say } from "./harness.ts"

describe.each(["1", "2"])("over protocol %s", (protocol) => {
  const work = [
    { think: "Hmm." },
    say("Looking."),
    { plan: ["Edit"] },
    edit("a.txt"),
    { usage: { used: 10, size: 100, cost: { amount: 0.5, currency: "USD" } } },
    { update: { sessionUpdate: "weather_update", sky: "clear" } },
    say("Found "),
    say("it."),
  ]

  it("text holds the messages alone, a blank line between them", async () => {
    expect(await new Sandbox().run(work, "--protocol", protocol, "-p", "allow-edits")).toEqual({
      code: 0,
      stdout: "Looking.\n\nFound it.\n",
      stderr: "[tool] Edit a.txt\n[changed] a.txt\n",
    })
  })

  it("json has the same events, with the raw update, and ends with a summary", async () => {
    const box = new Sandbox()
    const ended = await box.run(work, "--protocol", protocol, "-p", "allow-edits", "--format", "json")
    const lines = jsonLines(ended.stdout)
    const paths = [box.path("a.txt")]
    for (const wanted of [
      { type: "session", formatVersion: 1, cwd: box.cwd, permissions: "allow-edits" },
      { type: "message_chunk", role: "thought", text: "Hmm." },
      { type: "message_chunk", role: "agent", raw: expect.objectContaining({ sessionUpdate: "agent_message_chunk" }) },
      { type: "plan", entries: [{ content: "Edit", status: "pending" }] },
      { type: "permission", verdict: "allow", by: "mode", paths, diff: expect.stringContaining("+new") },
      { type: "tool_call", title: "Edit a.txt", kind: "edit", status: "completed", paths },
      { type: "update", raw: { sessionUpdate: "weather_update", sky: "clear" } },
    ])
      expect(lines).toContainEqual(expect.objectContaining(wanted))
    expect(lines.filter(({ time }) => Number.isNaN(Date.parse(String(time))))).toEqual([])
    expect(resultOf(ended)).toMatchObject({
      type: "result",
      exitCode: 0,
      stopReason: "end_turn",
      text: "Looking.\n\nFound it.",
      sessionId: "session-1",
      protocolVersion: Number(protocol),
      usage: { context: { used: 10, size: 100 }, cost: { amount: 0.5, currency: "USD" } },
      changedFiles: paths,
      permissions: { allowed: expect.any(Number), rejected: 0, unanswered: 0 },
      error: null,
    })
  })

  it("shows what the agent says after the turn", async () => {
    const late = { prompt: [say("done"), { afterwards: { steps: [{ wait: 100 }, say("late")] } }], without: ["close"] }
    const ended = await new Sandbox().run(
      { ...late, handlers: { "session/close": [{ wait: 300 }] } },
      "--protocol",
      protocol,
    )
    expect(ended.stdout).toMatch(/^done\s*late\n$/)
  })
})

it("plays the demo as a child process, with no terminal", async () => {
  const { code, stdout } = await new Sandbox().acpe("run", "--agent", "demo", "two", "words")
  expect([code, stdout]).toEqual([0, expect.stringMatching(/simulated.*\n\nYour prompt has 2 words/)])
})

it("an agent's text cannot drive the terminal, even in pieces", async () => {
  const box = new Sandbox()
  const steps = [say("before \x1b"), say("]52;c;aGk=\x07\x9b2J\u202e after"), { tool: { title: "a\x1b[2Jb" } }]
  const pretty = await box.run(steps, "--format", "pretty")
  expect(pretty.stdout).toContain("before ␛]52;c;aGk=␇<U+009B>2J<U+202E> after")
  expect(pretty.stdout).not.toContain("\x1b")
  const text = await box.run(steps)
  expect(text).toMatchObject({ stdout: "before \x1b]52;c;aGk=\x07\x9b2J\u202e after\n", stderr: "[tool] a␛[2Jb\n" })
})

it("joins a character that the agent cut in two", async () => {
  expect((await new Sandbox().run([say("a\ud83e"), { wait: 50 }, say("\udd8a")])).stdout).toBe("a🦊\n")
})

it("shows the output that a v1 agent puts in a tool call's metadata", async () => {
  const call = { toolCallId: "t", title: "make", kind: "execute", content: [{ type: "terminal", terminalId: "t" }] }
  const _meta = { terminal_output_delta: { terminal_id: "t", data: "built\n" } }
  const steps = [{ update: { sessionUpdate: "tool_call", ...call, status: "completed", _meta } }]
  expect((await new Sandbox().run(steps, "--protocol", "1", "--format", "pretty")).stdout).toContain(
    "✓ $ make\n  built\n",
  )
  expect(jsonLines((await new Sandbox().run(steps, "--protocol", "1", "--format", "json")).stdout)).toContainEqual(
    expect.objectContaining({ type: "terminal_output", terminalId: "t", text: "built\n" }),
  )
})

it("keeps the agent's stderr and the diagnostics for --verbose", async () => {
  const box = new Sandbox()
  const steps = [{ stderr: "warming up\n" }, { raw: "a log line\n" }, { wait: 100 }, say("done")]
  expect((await box.run(steps)).stderr).toBe("")
  const { stderr } = await box.run(steps, "--verbose")
  expect(stderr).toContain("[agent] warming up")
  expect(stderr).toContain("[debug] not-a-frame")
})

it("does not split the answer's line where both outputs go to one place", async () => {
  const box = new Sandbox()
  const { stdout } = await box.shell(`acpe run --agent ${box.agent([say("One"), { tool: { title: "Work" } }])} go 2>&1`)
  expect(stdout).toMatch(/^One\n\[tool\] Work\n/)
})

it("pretty shows an edit that nobody was asked about, and a command's output once", async () => {
  const box = new Sandbox()
  box.write("a.txt", "old\n")
  const steps = [edit("a.txt"), { run: { command: "echo $((6 * 7))", output: "42\n" } }]
  for (const protocol of ["1", "2"]) {
    box.write("a.txt", "old\n")
    const { stdout } = await box.run(steps, "--format", "pretty", "-p", "allow-all", "--protocol", protocol)
    expect(stdout).toContain(
      "✓ Edit a.txt\n  a.txt  +1 -1\n  1 - old\n  1 + new\n✓ $ echo $((6 * 7))\n  42\n\n● Done · changed a.txt",
    )
  }
})

it("--verbose shows all of the agent's stderr, in whole lines", async () => {
  const lines = [...Array.from({ length: 8000 }, (_, at) => `line ${at} of the log`), "x".repeat(9000), "no end"]
  const { stderr } = await new Sandbox().run([{ stderr: lines.join("\n") }], "--verbose")
  expect([...stderr.matchAll(/^\[agent\] (.*)/gm)].map(([, line]) => line)).toEqual(lines)
})

const hostCommand = (command: string, args: Array<string> = []) => ({
  request: { method: "terminal/create", params: { sessionId: "session-1", command, args } },
})
const exitOfFirst = {
  request: { method: "terminal/wait_for_exit", params: { sessionId: "session-1", terminalId: "terminal-1" } },
}

it("pretty shows a write and a command that come with no tool call", async () => {
  const box = new Sandbox()
  box.write("a.txt", "old\n")
  const steps = [{ writeFile: { path: "a.txt", text: "new\n" } }, hostCommand("echo $((6 * 7))"), exitOfFirst]
  expect((await box.run(steps, "--format", "pretty", "-p", "allow-all", "--protocol", "1")).stdout).toContain(
    "✓ Write a.txt\n  a.txt  +1 -1\n  1 - old\n  1 + new\n✓ $ echo $((6 * 7))\n  42\n",
  )
})

it.each([
  [
    "text",
    /\[failed\] write file\/a: .*not a directory\n\[failed\] run nowhere -l: .*no such program\n\[exit 3\] exit 3/,
  ],
  ["pretty", /✗ failed: write file\/a: .*directory\n✗ failed: run nowhere -l: .*program\n✗ \$ exit 3/s],
  ["json", /"write_failed","path":.*not a directory.*"command_failed","command":"nowhere -l".*"exitCode":3/s],
])("%s shows an allowed write or command that fails", async (format, wanted) => {
  const box = new Sandbox()
  box.write("file", "")
  const write = {
    method: "fs/write_text_file",
    params: { sessionId: "session-1", path: box.path("file/a"), content: "" },
  }
  const steps = [{ request: write }, hostCommand("nowhere", ["-l"]), hostCommand("exit 3"), exitOfFirst]
  const { stdout, stderr } = await box.run(steps, "--format", format, "-p", "allow-all", "--protocol", "1")
  expect(format === "text" ? stderr : stdout).toMatch(wanted)
})
