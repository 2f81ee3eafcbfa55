/** What the user is told of a turn is what happened in it. */
import { expect, it } from "@effect/vitest"
import { jsonLines, Sandbox, say } from "./harness.ts"

const chunk = (content: object) => ({ update: { sessionUpdate: "agent_message_chunk", content } })

it("keeps a banner out of the answer", async () => {
  const banner = chunk({ type: "text", text: "helper 3.2" })
  const scenario = { handlers: { "session/new": [banner] }, prompt: [say("fix: trim")] }
  expect(await new Sandbox().run(scenario, "--protocol", "1")).toEqual({
    code: 0,
    stdout: "fix: trim\n",
    stderr: "[info] helper 3.2\n",
  })
})

it("keeps a banner out of the transcript, and notes a picture there", async () => {
  const box = new Sandbox()
  const picture = chunk({ type: "image", mimeType: "image/png", data: "AAAA" })
  await box.run(
    { handlers: { "session/new": [{ byDefault: true }, say("Banner")] }, prompt: [say("Answer"), picture] },
    "--protocol",
    "1",
  )
  const { stdout } = await box.acpe("sessions", "export")
  expect(stdout).toContain("> go\n\nAnswer\n\n**not saved** `image, image/png`")
})

it("names a tool call that was never finished", async () => {
  const { code, stderr } = await new Sandbox().run([{ tool: { title: "Working", steps: [{ exit: 9 }] } }])
  expect([code, stderr]).toEqual([1, expect.stringContaining("[not finished] Working\n")])
})

it.each(["text", "pretty"])("tells a subagent's refused call once (%s)", async (format) => {
  const helper = { subagent: { title: "Helper", steps: [{ run: { command: "rm x" } }] } }
  const { stdout, stderr } = await new Sandbox().run([helper, say("Done")], "--format", format, "--deny", "run:rm *")
  expect((stdout + stderr).match(/rm x/g)).toHaveLength(1)
})

it("mentions a picture and a sound", async () => {
  const steps = ["image/png", "audio/wav"].map((mimeType) =>
    chunk({ type: mimeType.slice(0, 5), mimeType, data: "AAAA" }),
  )
  const { stderr } = await new Sandbox().run(steps, "--protocol", "1")
  expect(stderr).toMatch(/^\[image\] image\/png.*\n\[audio\] audio\/wav.*\n$/)
})

it.each(["text", "pretty", "json"])("mentions an empty turn (%s)", async (format) => {
  const { code, stdout, stderr } = await new Sandbox().run([{ think: "Hm." }], "--format", format)
  expect([code, stdout + stderr]).toEqual([0, expect.stringContaining("without a word or a tool call")])
})

it.each(["text", "pretty"])("says why a tool failed (%s)", async (format) => {
  const failed = (toolCallId: string, more: object) => ({
    update: { sessionUpdate: "tool_call", toolCallId, title: "Create", status: "failed", ...more },
  })
  const steps = [
    failed("a", { rawOutput: { error: { message: "No such folder" } } }),
    failed("b", { content: [{ type: "content", content: { type: "text", text: "```\nNothing matches\n```" } }] }),
  ]
  const { stdout, stderr } = await new Sandbox().run(steps, "--protocol", "1", "--format", format)
  expect(stdout + stderr).toMatch(/Create:?\s+No such folder\n.*Create:?\s+Nothing matches\n/)
})

it("on macOS reads the documented config, or else the one that is in ~/Library", async () => {
  const box = new Sandbox()
  box.env.NODE_OPTIONS = `--require ${box.write("../macos.cjs", 'Object.defineProperty(process, "platform", { value: "darwin" })')}`
  const first = async () => jsonLines((await box.acpe("agents", "--format", "json")).stdout)[0]?.name
  box.write("../home/Library/Application Support/acpe/config.json", { agents: { earlier: "a" } })
  expect(await first()).toBe("earlier")
  box.write("../home/.config/acpe/config.json", { agents: { documented: "a" } })
  expect(await first()).toBe("documented")
})

it.each([
  ["Exit code 3\noops"],
  [{ exit_code: 3 }],
  [{ output: "oops", metadata: { exit: 3 } }],
  [{ contents: [{ type: "shell_exit", exitCode: 3 }] }],
  [[{ error: "Command exited with code 3" }]],
])("shows the exit code in %j, though the call is completed", async (rawOutput) => {
  const call = { toolCallId: "t", title: "make", kind: "execute", status: "completed", rawOutput }
  const steps = [{ update: { sessionUpdate: "tool_call", ...call } }, say("done")]
  const { stdout } = await new Sandbox().run(steps, "--protocol", "1", "-p", "allow-all", "--format", "pretty")
  expect(stdout).toContain("✗ $ make · exit 3")
})
