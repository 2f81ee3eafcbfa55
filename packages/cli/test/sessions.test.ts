import { expect, it } from "@effect/vitest"
import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs"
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
  expect((await box.acpe("sessions", "show", "work")).stdout).toMatch(/not finished\n> hang\n(hanging\n)?$/)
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
  writeFileSync(file, '{"version":3}')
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

const listed = async (box: Sandbox, ...args: Array<string>) =>
  jsonLines((await box.acpe("sessions", ...(args.length > 0 ? args : ["list"]), "--format", "json")).stdout)

it("says that a named conversation is new, and only then", async () => {
  const { turn } = setUp()
  expect((await turn("one")).stderr).toBe('acpe: Starting the new conversation "work"\n')
  expect((await turn("two")).stderr).toBe("")
})

it("saves each conversation with a title, and continues the latest, also from a subfolder", async () => {
  const { box, agent } = setUp()
  box.write("deep/er/file", "")
  box.install("sh")
  await box.acpe("run", "-a", agent, "older")
  await box.acpe("run", "-a", agent, "the first line\nand more")
  await box.acpe("run", "-a", agent, "--no-save", "unsaved")
  const lines = jsonLines((await box.shell("cd deep/er && acpe run --continue --format json next")).stdout)
  expect([lines[1], lines.at(-1)]).toMatchObject([{ resumed: true, cwd: box.cwd }, { text: "next is turn 2" }])
  expect(await listed(box)).toMatchObject([
    { title: "the first line", name: null, turnCount: 2 },
    { title: "older", turnCount: 1 },
  ])
  expect((await box.acpe("run", "--continue", "--cwd", "deep", "go")).code).toBe(4)
  expect((await box.acpe("run", "--continue", "--agent", "demo", "go")).code).toBe(4)
})

it("continues by our id or by the agent's, which never becomes a new name", async () => {
  const { box, agent } = setUp()
  const [session] = jsonLines((await box.acpe("run", "-a", agent, "--format", "json", "one")).stdout)
  await box.acpe("run", "-a", agent, "another")
  expect((await box.acpe("run", "--resume", String(session?.savedAs), "two")).stdout).toBe("two is turn 2\n")
  expect((await box.acpe("run", "--resume", String(session?.sessionId), "three")).stdout).toBe("three is turn 3\n")
  expect((await box.acpe("run", "--session", String(session?.sessionId), "four")).stdout).toBe("four is turn 4\n")
  expect((await box.acpe("run", "-a", agent, "--resume", "nothing", "five")).code).toBe(4)
})

it("continues one from the agent's own list, and keeps its history", async () => {
  const { box, agent } = setUp()
  await box.acpe("run", "-a", agent, "--no-save", "one")
  expect(await listed(box)).toEqual([])
  const [theirs] = await listed(box, "list", "--agent", agent)
  expect((await box.acpe("run", "-a", agent, "--resume", String(theirs?.sessionId), "two")).stdout).toBe(
    "two is turn 2\n",
  )
  expect((await box.acpe("sessions", "export")).stdout).toMatch(/> one\n\none is turn 1\n[^]*> two\n\ntwo is turn 2\n$/)
})

it("exports all of a conversation with its tools and diffs, and finds a phrase in any part", async () => {
  const long = `${"word ".repeat(5000)}the (very) end`
  const { box, turn } = setUp({
    prompt: [edit("a.txt", "```\n"), { run: { command: "echo $((6 * 7)); exit 3" } }, { say: long }],
  })
  await box.acpe("run", "-a", "demo", "hello")
  await box.acpe("run", "-a", "agent-1", "-s", "work", "-p", "allow-all", "--protocol", "1", "fix it")
  await turn("again")
  const { stdout } = await box.acpe("sessions", "export", "work")
  expect(stdout).toMatch(/^# work\n[^]*> fix it\n\n\*\*completed\*\* `Edit a.txt`\n\n````diff\n[^]*\+```\n````\n/)
  expect(stdout).toContain(
    `**exit 3** \`$ echo $((6 * 7)); exit 3\`\n\n\`\`\`text\n42\n\`\`\`\n\n${long}\n\nChanged: \`a.txt\``,
  )
  expect(stdout).toMatch(/> again\n\n\*\*rejected \(nobody to ask\)\*\*[^]*\*\*Exit 5\*\*/)
  expect(await listed(box, "search", "THE", "(very)")).toMatchObject([
    { name: "work", excerpt: expect.stringContaining("(very) end") },
  ])
  expect(await listed(box, "search", "type")).toEqual([])
})

it("exports a killed turn with its text so far, closes what it left open, and keeps fences in an output", async () => {
  const output = "```sh\nmake\n```\nand\n```\nx\n```\n"
  const cut = [{ run: { command: "cat notes", output } }, say("partial\n```js\nlet a"), { hang: true }]
  const { box, agent, turn } = setUp({ prompt: [{ if: { prompt: "hang", steps: cut } }, say("<!-- open")] })
  const exported = async () => (await box.acpe("sessions", "export", "work")).stdout
  await turn("one")
  const running = box.start("run", "-a", agent, "-s", "work", "-p", "allow-all", "hang")
  await eventually(async () => expect(await exported()).toContain("let a"))
  running.child.kill("SIGKILL")
  await running.ended
  expect(await exported()).toContain("<!-- open\n-->\n\n## Prompt")
  expect(await exported()).toContain(
    `\`\`\`\`text\n${output}\`\`\`\`\n\npartial\n\`\`\`js\nlet a\n\`\`\`\n\n**Not finished**\n`,
  )
})

it("reads on past a line that was cut off", async () => {
  const { box, turn, folder } = setUp()
  await turn("one")
  appendFileSync(join(folder, readdirSync(folder).find((name) => name.endsWith(".ndjson")) ?? ""), '\n{"type":"te')
  await turn("two")
  expect((await box.acpe("sessions", "export", "work")).stdout).toMatch(/one is turn 1[^]*> two\n\ntwo is turn 2/)
})

it("prunes old conversations, unless they have a name", async () => {
  const { box, agent, turn, folder } = setUp()
  await turn("named")
  await box.acpe("run", "-a", agent, "old")
  for (const name of readdirSync(folder).filter((it) => it.endsWith(".json")))
    writeFileSync(
      join(folder, name),
      readFileSync(join(folder, name), "utf8").replace(/"updatedAt": "\d+/, '"updatedAt": "2020'),
    )
  rmSync(join(folder, "pruned"))
  await box.acpe("run", "-a", agent, "new")
  expect((await listed(box)).map(({ title }) => title)).toEqual(["new", "named"])
  expect(readdirSync(folder).filter((it) => it.endsWith(".ndjson"))).toHaveLength(2)
})

it("runs on where it cannot save, unless the conversation has a name", async () => {
  const { box, agent, turn } = setUp()
  box.write("../home/state/acpe/sessions", "not a folder")
  expect(await box.acpe("run", "-a", agent, "one")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("is not saved"),
  })
  expect((await turn("two")).code).not.toBe(0)
})

it("goes on in the stage that an unnamed conversation left waiting", async () => {
  const box = new Sandbox()
  box.write("../kept/file", "")
  const agent = box.agent({ prompt: steps, stateFile: box.path("../kept/state.json") })
  const staged = ["--stage", "--writable", "../kept", "edit"]
  await box.acpe("run", "-a", agent, ...staged)
  expect(await box.acpe("run", "--continue", ...staged)).toMatchObject({ code: 0, stdout: "edit is turn 2\n" })
  expect(jsonLines((await box.acpe("stages", "--format", "json")).stdout)).toHaveLength(1)
})

it("a conversation that is continued from a subfolder keeps that folder's restrictions", async () => {
  const box = new Sandbox()
  const steps = ["sub/a", "sub/priv/b", "sub/c"].map((name) => edit(name))
  const agent = box.agent({ stateFile: box.path("../agent.json"), prompt: [{ if: { prompt: "edit", steps } }] })
  box.write("sub/.acpe.json", { deny: [{ paths: ["a"] }] })
  await box.acpe("run", "-a", agent, "hello")
  const run = await box.shell("cd sub && acpe run -c -p allow-edits --deny 'path:priv/**' edit")
  expect(run.stderr).toContain(`goes on in its own workspace, ${box.cwd}`)
  expect(["a", "priv/b", "c"].map((name) => box.read(`sub/${name}`))).toEqual([undefined, undefined, "new\n"])
})

it("a conversation follows a workspace that has been moved", async () => {
  const box = new Sandbox()
  box.install("mv")
  box.write("old/a", "")
  await box.shell(`cd old && acpe run -a ${box.agent({ adoptSessions: true })} hello && cd .. && mv old new`)
  const [saved] = await listed(box, "list", "--all")
  expect((await box.shell(`cd new && acpe run --resume ${String(saved?.id)} again`)).code).toBe(0)
  expect(await listed(box, "list", "--all")).toMatchObject([{ cwd: box.path("new"), turnCount: 2 }])
})

it("no key in the agent's command line is listed or exported", async () => {
  const box = new Sandbox()
  box.install("env")
  await box.acpe("run", "-a", `env API_KEY=one ${box.agent([])} --api-key two --auth-token='thr ee' --fast`, "hello")
  expect((await box.acpe("sessions", "export")).stdout).toMatch(
    /`env API_KEY=… agent-1 --api-key … --auth-token=… --fast`/,
  )
})
