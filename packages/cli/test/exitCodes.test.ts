import { expect, it } from "@effect/vitest"
import { edit, resultOf, Sandbox, say } from "./harness.ts"

const command = { run: { command: "make" } }

it.each([
  ["a refusal by the chosen mode", [edit("a.txt")], ["-p", "read-only"], 0, null],
  ["an error", [{ fail: { message: "Internal error" } }], [], 1, "agent"],
  [
    "a spent quota under the code for a login",
    [{ fail: { code: -32000, message: "Usage limit reached" } }],
    [],
    1,
    "limit",
  ],
  ["a stop reason that nobody knows", [{ stop: "_paused" }], [], 1, "unconfirmed"],
  ["a model that is not offered", [], ["--model", "huge"], 2, "usage"],
  ["an unknown flag", [], ["--modle", "x"], 2, "usage"],
  ["the deadline", [{ hang: true }], ["--timeout", "1.5"], 3, "timeout"],
  ["silence", [{ hang: true }], ["--idle-timeout", "200ms"], 3, "timeout"],
  ["a question with nobody there", [edit("a.txt")], [], 5, "permission"],
  ["one such question among allowed work", [edit("a.txt"), command], ["-p", "allow-edits"], 5, "permission"],
  ["such a question and an early stop", [command, { stop: "refusal" }], [], 5, "permission"],
  [
    "an edit made without asking",
    [{ edit: { path: "a.txt", text: "x", ask: false } }],
    ["-p", "read-only", "--sandbox", "off"],
    5,
    "permission",
  ],
  ["a missing login", { loginRequired: true }, [], 6, "login"],
  ["a turn that ends at a refusal", [say("I will edit it."), edit("a.txt")], ["-p", "read-only"], 7, "stopped"],
  ["the token limit", [{ stop: "max_tokens" }], [], 7, "stopped"],
  ["the agent's own cancel", [{ stop: "cancelled" }], [], 7, "stopped"],
])("%s", async (_, scenario, flags, code, kind) => {
  const ended = await new Sandbox().run(scenario, "--format", "json", ...flags)
  expect(ended.code).toBe(code)
  expect(resultOf(ended)).toMatchObject({ type: "result", exitCode: code, error: kind && { kind } })
  expect(ended.stderr).toMatch(kind ? /^acpe: \S/ : /^$/)
})

it("names the cause that the agent put in its error's data", async () => {
  const { stderr } = await new Sandbox().run([
    { fail: { message: "Internal error", data: { details: "no such model" } } },
  ])
  expect(stderr).toBe('acpe: session/prompt failed (-32603): Internal error {"details":"no such model"}\n')
})

it("says what needed a person, and leaves the file alone", async () => {
  const box = new Sandbox()
  const { stderr } = await box.run([edit("a.txt"), command])
  expect(stderr).toContain("Nobody was there to approve: edit a.txt (and 1 other request)")
  expect(box.read("a.txt")).toBeUndefined()
})

it.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
  ["SIGHUP", 129],
  ["SIGQUIT", 131],
] as const)("%s cancels the turn first, even if the agent calls it finished", async (signal, code) => {
  const box = new Sandbox()
  const agent = box.agent([{ ignoreCancel: true }, say("working"), { awaitCancel: true }, say(" bye")])
  const running = box.start("run", "--agent", agent, "--format", "json", "go")
  await running.says("working")
  running.child.kill(signal)
  const ended = await running.ended
  expect(ended.code).toBe(code)
  expect(resultOf(ended)).toMatchObject({ exitCode: code, stopReason: "cancelled", text: "working bye" })
  expect(box.survivors()).toEqual([])
})

it("names a command that a rule denies and that the agent ran without asking", async () => {
  const box = new Sandbox()
  box.write(".acpe.json", { deny: [{ commands: ["git push"] }] })
  const ran = (command: string) =>
    box.run([{ tool: { title: "Shell", kind: "execute", input: { command }, ask: false } }])
  expect(await ran("git push")).toMatchObject({ code: 5, stderr: expect.stringContaining("ran `git push` without") })
  expect((await ran("git status")).code).toBe(0)
})

it.each(["text", "pretty", "json"])("a helper's request under an id of its own is unanswered (%s)", async (format) => {
  const options = [{ optionId: "yes", name: "Yes", kind: "allow_once" }]
  const params = { sessionId: "stranger", toolCall: { toolCallId: "t" }, options }
  const steps = [{ request: { method: "session/request_permission", params } }]
  const { code, stdout, stderr } = await new Sandbox().run(steps, "--protocol", "1", "--format", format)
  expect([code, format === "text" ? stderr : stdout]).toEqual([5, expect.stringMatching(/nobody/)])
})

it("neither the deadline nor a signal hides an edit made without asking", async () => {
  const unasked = { edit: { path: "a.txt", text: "x", ask: false } }
  const steps = [{ ignoreCancel: true }, unasked, { awaitCancel: true }, say("noticed"), { hang: true }]
  const start = (box: Sandbox, ...flags: Array<string>) =>
    box.start(
      "run",
      "--agent",
      box.agent(steps),
      "--protocol",
      "2",
      "-p",
      "read-only",
      "--sandbox",
      "off",
      ...flags,
      "go",
    )
  const [late, signalled] = [start(new Sandbox(), "--timeout", "3"), start(new Sandbox())]
  await signalled.says("noticed")
  signalled.child.kill("SIGTERM")
  expect(await Promise.all([late.ended, signalled.ended])).toMatchObject([
    { code: 5, stderr: expect.stringMatching(/a\.txt without permission\. Timed out/) },
    { code: 143, stderr: expect.stringMatching(/a\.txt without permission\. Terminated/) },
  ])
})
