import { expect, it } from "@effect/vitest"
import { readFileSync, statSync, writeFileSync } from "node:fs"
import { eventually, resultOf, Sandbox, say } from "./harness.ts"

const stubborn = (redirect: string) => `(trap '' TERM; exec /bin/sleep 60) ${redirect} & track $!`

it("names a program that is missing, and one that is no agent", async () => {
  const box = new Sandbox()
  expect(await box.acpe("run", "--agent", "nowhere", "go")).toMatchObject({
    code: 1,
    stderr: "acpe: Cannot start nowhere: no such program\n`acpe agents` lists the agents known by name.\n",
  })
  const other = await box.acpe("run", "--agent", box.program("other", "echo Usage: other FILE"), "go")
  expect([other.code, other.stderr]).toEqual([1, expect.stringMatching(/^acpe: [^\n]*Usage: other FILE[^\n]*\n$/)])
})

it("shows why an agent left before it answered", async () => {
  const box = new Sandbox()
  const ended = await box.acpe("run", "--agent", box.program("broken", "echo 'bad key' >&2; exit 3"), "go")
  expect(ended).toEqual({ code: 1, stdout: "", stderr: "acpe: The agent exited with code 3\n  | bad key\n" })
})

it("keeps the partial answer of an agent that dies, even with code 0", async () => {
  const box = new Sandbox()
  const crashed = await box.run([say("partial"), { stderr: "out of memory\n" }, { exit: 9 }])
  expect(crashed).toMatchObject({ code: 1, stdout: "partial\n", stderr: expect.stringContaining("| out of memory") })
  const left = await box.run([say("partial"), { exit: 0 }], "--format", "json")
  expect(resultOf(left)).toMatchObject({ exitCode: 1, text: "partial", stopReason: null })
})

it("is not held up by, and does not leave, a grandchild", async () => {
  const box = new Sandbox()
  const holding = box.agent([{ exit: 1 }], { before: stubborn("") })
  const detached = box.agent([say("done")], { before: stubborn("> /dev/null 2>&1") })
  const ended = await Promise.all([holding, detached].map((agent) => box.acpe("run", "--agent", agent, "go")))
  expect(ended.map(({ code }) => code)).toEqual([1, 0])
  expect(box.survivors()).toEqual([])
})

it("drains a noisy stderr, and shows only its end on failure", async () => {
  const noise = { repeat: { times: 64, steps: [{ stderr: `${"log ".repeat(1 << 14)}\n` }] } }
  const { code, stderr } = await new Sandbox().run([noise, { stderr: "the end\n" }, { exit: 1 }])
  expect([code, stderr.endsWith("| the end\n"), stderr.length < 8192]).toEqual([1, true, true])
})

it("the deadline names the phase", async () => {
  const box = new Sandbox()
  const mute = box.program("mute", "track $$; while read -r _; do :; done")
  const starting = box.acpe("run", "--agent", mute, "--timeout", "1", "go")
  const reading = box.startPiped("run", "--agent", mute, "--timeout", "1").ended
  expect(await starting).toMatchObject({ code: 3, stderr: "acpe: Timed out after 1s, during initialize\n" })
  expect(await reading).toMatchObject({ code: 3, stderr: expect.stringContaining("stdin") })
  expect(box.survivors()).toEqual([])
})

it("the deadline cancels the turn, and ends an agent that ignores that", async () => {
  const box = new Sandbox()
  const ended = await box.run(
    [{ ignoreCancel: true }, { hang: true }],
    "--timeout",
    "2",
    "--record",
    "log",
    "--format",
    "json",
  )
  expect(resultOf(ended)).toMatchObject({ exitCode: 3, sessionId: "session-1" })
  expect(ended.stderr).toContain("during session/prompt")
  expect(box.sent("log")).toContainEqual(expect.objectContaining({ method: "session/cancel" }))
  expect(box.survivors()).toEqual([])
})

it("a slow reader slows the agent, and misses nothing", async () => {
  const box = new Sandbox()
  const agent = box.agent([
    { writeFile: { path: "started", text: "" } },
    { flood: 100_000 },
    { writeFile: { path: "finished", text: "" } },
  ])
  const running = box.start("run", "--agent", agent, "--format", "json", "go")
  running.child.stdout.pause()
  await eventually(() => expect(box.read("started")).toBe(""))
  // Unhindered, the whole flood takes a fraction of this.
  await new Promise((resolve) => setTimeout(resolve, 2000))
  expect(box.read("finished")).toBeUndefined()
  running.child.stdout.resume()
  const { code, stdout } = await running.ended
  const numbers = [...stdout.matchAll(/"message_chunk","role":"agent".*?"text":"(\d+) "/g)].map(([, n]) => Number(n))
  expect([code, numbers.length, numbers.every((n, at) => n === at)]).toEqual([0, 100_000, true])
})

it("a reader that never reads cannot outlast the deadline", async () => {
  const box = new Sandbox()
  const running = box.start(
    "run",
    "--agent",
    box.agent([{ flood: 20_000 }]),
    "--format",
    "json",
    "--timeout",
    "2",
    "go",
  )
  running.child.stdout.pause()
  await eventually(() => expect(running.child.exitCode).toBe(3))
  expect(box.survivors()).toEqual([])
})

it("a closed pipe ends the run quietly", async () => {
  const box = new Sandbox()
  const agent = box.agent([{ repeat: { times: 1e6, steps: [say("line\n"), { wait: 1 }] } }])
  const ended = await box.shell(`{ acpe run --agent ${agent} go; echo $? > code; } | { read -r line; echo $line; }`)
  expect({ ...ended, code: box.read("code") }).toEqual({ code: "141\n", stdout: "line\n", stderr: "" })
  expect(box.survivors()).toEqual([])
})

it.runIf(process.platform === "linux")("output that cannot be written is a failure", async () => {
  const box = new Sandbox()
  const { code, stderr } = await box.shell(`acpe run --agent ${box.agent([say("answer")])} go > /dev/full`)
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^acpe: Cannot write to stdout: the disk is full\n$/)])
})

it("keeps its compiled code for the next run, and makes it anew if it is damaged", async () => {
  const box = new Sandbox()
  const cache = `${box.home}/.local/state/acpe/code/run`
  const agent = box.agent([say("hello")])
  const run = async () => {
    expect(await box.acpe("run", "--agent", agent, "go")).toMatchObject({ code: 0, stdout: "hello\n" })
    return statSync(cache).ino
  }
  const first = await run()
  expect(await run()).toBe(first)
  const code = readFileSync(cache)
  writeFileSync(cache, code.fill(7, code.length >> 1, code.length - 1000))
  expect(await run()).not.toBe(first)
})
