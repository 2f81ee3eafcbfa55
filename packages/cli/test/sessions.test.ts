import { expect, it } from "@effect/vitest"
import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { edit, eventually, type Json, jsonLines, Sandbox, say } from "./harness.ts"

const steps = [
  { if: { prompt: "hang", steps: [say("hanging"), { hang: true }] } },
  { if: { prompt: "edit", steps: [edit("a.txt")] } },
  say("{{prompt}} is turn {{number}}"),
]

const setUp = (more: Json = {}) => {
  const box = new Sandbox()
  box.env.XDG_STATE_HOME = join(box.home, "state")
  const agent = box.agent({ prompt: steps, stateFile: box.path("../agent-state.json"), ...more })
  const turn = (prompt: string, name = "work") => box.acpe("run", "--agent", agent, "--session", name, prompt)
  return { box, agent, turn, folder: join(box.home, "state", "acpe", "sessions") }
}

it.each([
  ["resume in v2", {}],
  ["load in v1, whose replay is not new output", { versions: [1], without: ["resume"] }],
  ["a load that is answered before its replay", { versions: [1], without: ["resume"], faults: { lateReplay: true } }],
])("continues by %s", async (_, more) => {
  const { box, turn } = setUp(more)
  await turn("one")
  expect(await box.acpe("run", "--session", "work", "two")).toEqual({ code: 0, stdout: "two is turn 2\n", stderr: "" })
})

it("keeps names and workspaces apart, whatever the name looks like", async () => {
  const { box, agent, turn } = setUp()
  box.write("sub/file", "")
  await turn("one")
  expect((await turn("other", "../../work")).stdout).toBe("other is turn 1\n")
  expect((await box.acpe("run", "-a", agent, "-s", "work", "--cwd", "sub", "sub")).stdout).toBe("sub is turn 1\n")
  const listed = async (...flags: Array<string>) =>
    jsonLines((await box.acpe("sessions", "list", "--format", "json", ...flags)).stdout).map(({ name }) => name)
  expect(await listed()).toEqual(["../../work", "work"])
  expect(await listed("--all")).toEqual(["work", "../../work", "work"])
})

it("judges each turn alone, and logs each with its own time", async () => {
  const { box, turn } = setUp()
  expect([(await turn("edit")).code, (await turn("talk")).code]).toEqual([5, 0])
  const [shown] = jsonLines((await box.acpe("sessions", "show", "work", "--format", "json")).stdout)
  const turns = shown?.turns as ReadonlyArray<Json>
  expect(turns).toMatchObject([
    { prompt: "edit", exitCode: 5 },
    { prompt: "talk", answer: "talk is turn 2", exitCode: 0 },
  ])
  expect(new Set(turns.flatMap(({ startedAt, endedAt }) => [startedAt, endedAt])).size).toBe(4)
  expect((await box.acpe("sessions", "show", "work")).stdout).toContain("> talk\ntalk is turn 2\n")
})

it("says so when the agent has lost the conversation, until the name is removed", async () => {
  const { box, turn } = setUp()
  await turn("one")
  rmSync(box.path("../agent-state.json"))
  expect(await turn("two")).toMatchObject({ code: 4, stdout: "", stderr: expect.stringContaining("acpe sessions rm") })
  expect((await box.acpe("sessions", "rm", "work")).code).toBe(0)
  expect((await box.acpe("sessions", "rm", "work")).code).toBe(4)
  expect((await turn("two")).stdout).toBe("two is turn 1\n")
})

it("does not hand a conversation to another agent, or start one that cannot be continued", async () => {
  const { box, turn } = setUp()
  await turn("one")
  expect((await box.run([], "--session", "work")).code).toBe(4)
  expect((await box.run({ versions: [1], capabilities: [] }, "--session", "new")).code).toBe(2)
})

it("does not keep a name for a conversation that never began", async () => {
  const { box, turn } = setUp({ prompt: [{ fail: { code: -32000, message: "Log in" } }] })
  expect((await turn("one")).code).toBe(6)
  expect((await box.acpe("sessions", "list")).stdout).toBe("")
})

it("refuses a busy name, and is free and readable after kill -9", async () => {
  const { box, agent, turn } = setUp()
  await turn("one")
  const running = box.start("run", "--agent", agent, "--session", "work", "hang")
  await running.says("hanging")
  const busy = { code: 4, stderr: expect.stringContaining(`is busy: process ${running.child.pid}`) }
  expect(await turn("two")).toMatchObject(busy)
  expect(await box.acpe("sessions", "rm", "work")).toMatchObject(busy)

  running.child.kill("SIGKILL")
  await running.ended
  await eventually(() => expect(box.survivors()).toEqual([]))
  expect((await box.acpe("sessions", "show", "work")).stdout).toMatch(/not finished\n> hang\n$/)
  expect(await turn("three")).toMatchObject({ code: 0, stdout: expect.stringMatching(/^three is turn [23]/) })
})

it("lets exactly one of several that start together have the name", async () => {
  const { box, agent } = setUp()
  const all = [1, 2, 3, 4].map(() => box.start("run", "--agent", agent, "--session", "work", "hang"))
  await eventually(() => expect(all.filter(({ child }) => child.exitCode === 4)).toHaveLength(3))
  const winner = all.find(({ child }) => child.exitCode === null)
  await winner?.says("hanging")
  winner?.child.kill("SIGTERM")
  expect((await winner?.ended)?.code).toBe(143)
})

it("keeps its state for the owner alone, and does not write over what it cannot read", async () => {
  const { turn, folder } = setUp()
  await turn("one")
  const file = join(folder, readdirSync(folder).find((name) => name.endsWith(".json")) ?? "")
  expect([statSync(folder).mode & 0o777, statSync(file).mode & 0o777]).toEqual([0o700, 0o600])
  writeFileSync(file, '{"version":2}')
  expect(await turn("two")).toMatchObject({ code: 4, stderr: expect.stringMatching(/unreadable.*version/) })
  expect(statSync(file).size).toBe(13)
})

it("goes on when a long replay has nowhere to wait", async () => {
  const { box, turn } = setUp({ versions: [1], without: ["resume"], handlers: { "session/load": [{ flood: 3000 }] } })
  await turn("one")
  box.write("not-a-folder", "")
  box.env.TMPDIR = box.path("not-a-folder")
  expect(await turn("two")).toMatchObject({ code: 0, stdout: expect.stringContaining("two is turn 2") })
})
