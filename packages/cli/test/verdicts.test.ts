import { describe, expect, it } from "@effect/vitest"
import { globSync, utimesSync } from "node:fs"
import { noBubblewrap } from "../../core/test/fixtures/bubblewrap.ts"
import { edit, eventually, jsonLines, resultOf, Sandbox, say } from "./harness.ts"
import { keys, listening, noTerminal, Terminal } from "./terminal.ts"

const allowAll = ["--permissions", "allow-all"]

const on = (prompt: string, ...steps: ReadonlyArray<unknown>) => ({ if: { prompt, steps } })

const project = () => {
  const box = new Sandbox()
  box.write("a.txt", "one\n")
  return box
}

describe("diff and undo", () => {
  it("show the last turn, take it back, tell the agent, and bring it back", async () => {
    const box = project()
    const agent = box.agent({
      stateFile: box.path("../agent.json"),
      prompt: [on("edit", edit("a.txt")), say("[{{prompt}}]")],
    })
    const ask = (...words: Array<string>) => box.acpe("run", "-a", agent, "-s", "s", ...allowAll, ...words)
    expect(await box.acpe("undo", "--yes")).toMatchObject({ code: 2, stderr: expect.stringMatching("no turn") })
    await ask("--patch", "../run.patch", "edit")
    const { stdout } = await box.acpe("diff")
    expect(stdout).toMatch(/^--- a\/a.txt\n\+\+\+ b\/a.txt\n.*\n-one\n\+new\n$/m)
    expect(box.read("../run.patch")).toBe(stdout)

    expect(await box.acpe("undo")).toMatchObject({ code: 5, stderr: expect.stringMatching("--yes") })
    expect(await box.acpe("undo", "2", "--yes")).toMatchObject({ code: 2 })
    expect(await box.acpe("undo", "--yes")).toMatchObject({ code: 0, stdout: expect.stringMatching("restored a.txt") })
    expect(box.read("a.txt")).toBe("one\n")
    expect((await ask("hello")).stdout).toMatch(/undone your changes to "a.txt".*hello\]/s)
    expect((await ask("again")).stdout).toBe("[again]\n")
    expect(resultOf(await box.acpe("redo", "--yes", "--format", "json"))).toMatchObject({
      changes: [{ path: "a.txt", status: "modified" }],
    })

    box.write("a.txt", "mine\n")
    expect(await box.acpe("undo", "--yes")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching("a.txt has changed"),
    })
  })

  it("a patch replaces only a patch", async () => {
    const box = project()
    for (const n of [1, 2])
      expect((await box.run([edit(`${n}.txt`)], ...allowAll, "--patch", "../p.diff")).code).toBe(0)
    for (const run of [await box.acpe("diff", "--patch", "a.txt"), await box.run([], "--patch", "a.txt")])
      expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining("it holds something else") })
    expect([box.read("a.txt"), box.read("../p.diff")]).toEqual(["one\n", expect.stringContaining("b/2.txt")])
  })

  it("a patch that leaves the repository says how to apply it", async () => {
    const box = project()
    box.write("../other/b.txt", "one\n")
    const run = await box.run(
      [edit(box.path("../other/b.txt"))],
      ...allowAll,
      "--add-dir",
      "../other",
      "--patch",
      "../p",
    )
    expect(run).toMatchObject({ code: 0, stderr: expect.stringContaining("--unsafe-paths") })
  })

  it("an unpermitted change offers it", async () => {
    const box = project()
    const run = await box.run([{ edit: { path: "a.txt", text: "x", ask: false } }], "--protocol", "2")
    expect(run).toMatchObject({ code: 5, stderr: expect.stringMatching("`acpe undo` takes it back") })
    await box.acpe("undo", "--yes")
    expect(box.read("a.txt")).toBe("one\n")
  })

  it("a change outside the workspace is named as left out, and no undo is offered for it", async () => {
    const box = project()
    const outside = box.write("../outside.txt", "old")
    const run = await box.run([{ edit: { path: outside, text: "x", ask: false } }], "--protocol", "2")
    expect(run).toMatchObject({ code: 5, stderr: expect.not.stringMatching("takes it back") })
    const { stdout, stderr } = await box.acpe("diff")
    expect(stdout + stderr).toMatch(/outside\.txt is not kept in snapshots/)
  })

  it("a turn whose client was killed is the last turn, without what the user has done since", async () => {
    const box = project()
    await box.run([edit("earlier.txt")], ...allowAll)
    const running = box.start("run", "-a", box.agent([edit("a.txt"), { hang: true }]), ...allowAll, "go")
    await eventually(() =>
      expect([box.read("a.txt"), globSync(`${box.home}/.local/**/open/*`).length]).toEqual(["new\n", 1]),
    )
    running.child.kill("SIGKILL")
    await running.ended
    const inAMinute = new Date(Date.now() + 60_000)
    utimesSync(box.write("mine.txt", "mine\n"), inAMinute, inAMinute)
    expect((await box.acpe("undo", "--yes")).stdout).toMatch("Left out: mine.txt is not the agent's work")
    expect(["a.txt", "earlier.txt", "mine.txt"].map((name) => box.read(name))).toEqual(["one\n", "new\n", "mine\n"])
  })

  it("what the user saved during a turn is taken back only on request", async () => {
    const box = project()
    const agent = box.agent([edit("a.txt"), say("waiting"), { awaitCancel: true }])
    const running = box.start("run", "-a", agent, "-p", "allow-edits", "go")
    await running.says("waiting")
    box.write("mine.txt", "mine\n")
    running.child.kill("SIGINT")
    await running.ended
    await box.acpe("undo", "--yes")
    expect([box.read("a.txt"), box.read("mine.txt")]).toEqual(["one\n", "mine\n"])
    await box.acpe("redo", "--yes")
    await box.acpe("undo", "--yes", "--others")
    expect([box.read("a.txt"), box.read("mine.txt")]).toEqual(["one\n", undefined])
  })

  it("a patch that cannot be written is refused before the agent starts", async () => {
    const run = await project().run([edit("a.txt")], "--patch", "missing/x.patch")
    expect(run).toMatchObject({ code: 2, stderr: expect.stringMatching("Cannot write the patch missing/x.patch") })
  })

  it.skipIf(noTerminal)("in a chat", async () => {
    const box = project()
    const agent = box.agent([on("edit", edit("a.txt")), say("[{{prompt}}]")])
    const terminal = new Terminal(box, ["chat", "-a", agent, ...allowAll, "edit"])
    await terminal.answer("/diff\r", /Done.*\/help$/s)
    await terminal.answer("/undo\r", /\/diff\n\na.txt {2}\+1 -1\n1 - one\n1 \+ new.*\/help$/s)
    await terminal.answer("y", /modified a.txt \(\+1 -1\).*Press a key/s)
    await terminal.answer("hello\r", /restored a.txt.*\/help$/s)
    await terminal.answer(keys.ctrlD, /undone your changes.*hello\].*\/help$/s)
    expect([await terminal.exit(), box.read("a.txt")]).toEqual([0, "one\n"])
  })
})

describe.each(["off", "auto"])("a stage with the sandbox %s", (mode) => {
  it.skipIf(mode === "auto" && noBubblewrap)("takes edits unasked, and waits until it is applied", async () => {
    const box = project()
    box.env.ACPE_SANDBOX = mode
    const run = await box.run([edit("a.txt"), edit("src/b.txt")], "--stage", "--format", "json")
    expect(resultOf(run)).toMatchObject({
      exitCode: 0,
      changes: [{ path: "a.txt" }, { path: "src/b.txt" }],
      stage: { sandboxed: mode === "auto", lines: { added: 2, removed: 1 } },
    })
    expect(run.stdout.includes("nothing keeps the agent from the original")).toBe(mode === "off")
    expect([box.read("a.txt"), box.read("src/b.txt")]).toEqual(["one\n", undefined])
    expect((await box.acpe("diff")).stdout).toMatch("-one\n+new")
    expect(await box.acpe("undo", "--yes")).toMatchObject({ code: 2, stderr: expect.stringMatching("acpe discard") })
    expect(await box.acpe("apply")).toMatchObject({ code: 5 })

    expect(await box.acpe("apply", "--yes", "--only", "src")).toMatchObject({
      stderr: expect.stringMatching("1 changed file"),
    })
    expect(jsonLines((await box.acpe("stages", "--format", "json")).stdout)).toMatchObject([{ files: 1 }])
    expect(await box.acpe("discard")).toMatchObject({ code: 0 })
    expect([box.read("a.txt"), box.read("src/b.txt")]).toEqual(["one\n", "new\n"])
    expect(await box.acpe("apply", "--yes")).toMatchObject({ code: 2, stderr: expect.stringMatching("No stage waits") })
  })
})

describe("a stage", () => {
  it("without a sandbox has its original witnessed", async () => {
    const box = project()
    box.env.ACPE_SANDBOX = "off"
    const run = await box.run([edit(box.path("a.txt"))], "--stage", ...allowAll)
    expect(run.stderr).toMatch("Changed outside the stage during the turn: a.txt")
    await box.acpe("undo", "1", "--yes")
    expect(box.read("a.txt")).toBe("one\n")
  })

  it("goes on with its session, and keeps protected files from a script that does not name them", async () => {
    const box = project()
    const agent = box.agent({ stateFile: box.path("../agent.json"), prompt: [edit("{{prompt}}")] })
    for (const file of ["a.txt", ".envrc"])
      await box.acpe("run", "-a", agent, "-s", "s", "--stage", "--sandbox", "off", ...allowAll, file)
    expect(await box.acpe("apply", "--yes")).toMatchObject({ code: 5, stderr: expect.stringMatching(".envrc") })
    expect(box.read("a.txt")).toBe("one\n")
    await box.acpe("apply", "--yes", "--protected")
    expect([box.read("a.txt"), box.read(".envrc")]).toEqual(["new\n", "new\n"])
  })

  it.skipIf(noTerminal)("is reviewed in a terminal: a comment, some files, and the rest discarded", async () => {
    const box = project()
    const first = on("go", edit("a.txt"), edit(".envrc"), edit("b\x1b[2J.txt"))
    const agent = box.agent([first, on("better", edit("a.txt", "better\n"))])
    const terminal = new Terminal(box, ["run", "-a", agent, "--stage", ...allowAll, "go"], { rows: 50 })
    const press = (key: string, text: string) => terminal.answer(key, new RegExp(`${text}[^╭]*${listening}[^\n]*$`))
    await press("c", "added +b␛\\[2J.txt[^╭]*Protected[^╭]*added +.envrc")
    await terminal.answer("make it better\r", "What should the agent do next?")
    await press("r", "make it better[^]*3 files")
    await press("y", "File 1 of 3[^╭]*1 \\+ better")
    await press("n", "File 2 of 3")
    await press("n", "File 3 of 3\n│ Protected")
    await press("d", "Applied 1 file[^]*Still in the stage .*: 2 files")
    await press("y", "for good")
    expect(await terminal.exit()).toBe(0)
    expect([box.read("a.txt"), box.read(".envrc")]).toEqual(["better\n", undefined])
    expect((await box.acpe("stages")).stdout).toBe("")
  })

  it.skipIf(noTerminal)("outlasts Ctrl-C in its review, and a conflict", async () => {
    const box = project()
    const terminal = new Terminal(box, ["run", "-a", box.agent([edit("a.txt")]), "--stage", "go"])
    await terminal.answer(keys.ctrlC)
    expect(await terminal.exit()).toBe(130)
    box.write("a.txt", "mine\n")
    const later = new Terminal(box, ["apply"])
    await later.answer("a")
    await later.answer("k", /Nothing was written: a.txt.*Press a key/s)
    expect([await later.exit(), box.read("a.txt")]).toEqual([0, "mine\n"])
    expect(await later.text()).toMatch("waits with 1 changed file")
  })
})

describe("compare", () => {
  const entrants = (box: Sandbox) =>
    Object.entries({
      right: [edit("a.txt", "right\n"), { usage: { used: 1, size: 9, cost: { amount: 0.25, currency: "USD" } } }],
      wrong: [edit("a.txt", "wrong\n"), edit("b.txt")],
      broken: [{ exit: 9 }],
    }).flatMap(([name, steps]) => ["-a", box.agent(steps, { name })])
  const check = ["--check", 'echo litter > litter; read line < a.txt; echo "saw $line"; [ $line = right ]']

  it("gives a result for each agent when the prompt never comes", async () => {
    const box = project()
    const run = await box.startPiped("compare", ...entrants(box), "--format", "json", "--timeout", "1", "-").ended
    expect(jsonLines(run.stdout)).toMatchObject(["right", "wrong", "broken"].map((name) => ({ name, exitCode: 3 })))
  })

  it("keeps what a check has printed when the time is up", async () => {
    const box = project()
    const hangs = ["--check", "echo begun; /bin/sleep 60", "--timeout", "8"]
    const run = await box.acpe("compare", ...entrants(box).slice(0, 4), ...hangs, "--format", "json", "go")
    const stopped = { exitCode: 3, check: { exitCode: null, output: "begun\n" } }
    expect(jsonLines(run.stdout)).toMatchObject([stopped, stopped])
  })

  it("gives a result for each agent, though one fails", async () => {
    const box = project()
    const run = await box.acpe("compare", ...entrants(box), ...check, "--format", "json", "--patch", "../p.diff", "go")
    expect(run.code).toBe(0)
    expect(jsonLines(run.stdout)).toMatchObject([
      { type: "result", name: "right", check: { exitCode: 0 }, stage: { files: [{ path: "a.txt" }] } },
      { name: "wrong", exitCode: 0, check: { exitCode: 1, output: "saw wrong\n" } },
      { name: "broken", exitCode: 1, check: null, stage: null },
    ])
    expect([box.read("a.txt"), box.read("../p.wrong.diff")]).toEqual(["one\n", expect.stringMatching("\\+wrong")])
    expect(await box.acpe("apply", "--yes")).toMatchObject({ code: 2, stderr: expect.stringMatching("2 stages wait") })
    await box.acpe("discard", "--every")
    expect((await box.acpe("stages")).stdout).toBe("")
  })

  it.skipIf(noTerminal)("has a live line for each, then a table from which one is applied", async () => {
    const box = project()
    const slow = box.agent([say("pondering"), { hang: true }], { name: "slow" })
    const terminal = new Terminal(box, ["compare", ...entrants(box), "-a", slow, ...check, "--timeout", "12", "go"])
    await terminal.shows(/● slow +\d+s +pondering/)
    await terminal.answer("2")
    const text = await terminal.text()
    expect(text).toMatch(
      /AGENT +OUTCOME +CHECK +FILES +LINES +TIME +TOKENS +COST\nright +done +passed +1 +\+1 -1 .* 0.25 USD/,
    )
    expect(text).toMatch(/\nwrong +done +failed \(1\) +2 +\+2 -1 .*\nbroken +failed .*\nslow +timeout/)
    await terminal.answer("k", /saw wrong.*\+ wrong.*Apply all.*Press a key/s)
    await terminal.answer("1", /Whose change[^╭]*Press a key[^\n]*$/)
    await terminal.answer("a", /\+ right.*Apply all.*Press a key/s)
    await terminal.answer("y", /1 other stage.*Press a key/s)
    expect([await terminal.exit(), box.read("a.txt"), box.read("litter")]).toEqual([0, "right\n", undefined])
    expect((await box.acpe("stages")).stdout).toBe("")
  })

  it("is what a repeated --agent points to", async () => {
    const run = await project().acpe("run", "-a", "one", "-a", "two", "go")
    expect(run).toMatchObject({ code: 2, stderr: expect.stringMatching("`acpe compare`") })
  })
})
