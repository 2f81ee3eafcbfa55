/** The policy holds, or its breach is told, whatever the agent does or says. */
import { describe, expect, it } from "@effect/vitest"
import { execFileSync } from "node:child_process"
import { join } from "node:path"
import { noBubblewrap } from "../../core/test/fixtures/bubblewrap.ts"
import type { Deed } from "./fixtures/wilful.ts"
import { type Json, jsonLines, quote, resultOf, Sandbox } from "./harness.ts"

const wilful = (name = "wilful") =>
  [process.execPath, join(import.meta.dirname, "fixtures/wilful.ts"), name].map(quote).join(" ")
const claude = wilful("@agentclientprotocol/claude-agent-acp")
const command = (sh: string): Deed => ({ sh, reports: { kind: "execute" } })
const allKinds = command("echo beta > notes.txt; rm old.txt; echo new > made.txt")

const setUp = (agent = wilful()) => {
  const box = new Sandbox()
  box.write("notes.txt", "alpha\n")
  box.write("old.txt", "bye\n")
  box.write("deep/secrets/key", "HERON\n")
  box.write("../policy.json", { version: 1, deny: [{ paths: ["secrets/"] }] })
  const run = (deeds: ReadonlyArray<Deed>, ...flags: Array<string>) =>
    box.acpe("run", "-a", agent, JSON.stringify(deeds), ...flags)
  const git = (...args: Array<string>) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
      cwd: box.cwd,
      env: box.env,
      stdio: "pipe",
    })
  return { box, run, git }
}

describe("the witness", () => {
  it("lists what a command changed", async () => {
    const ended = await setUp().run([allKinds], "-p", "allow-all", "--format", "json")
    expect(resultOf(ended)).toMatchObject({
      exitCode: 0,
      changesComplete: true,
      changes: [
        { path: "made.txt", status: "added" },
        { path: "notes.txt", status: "modified" },
        { path: "old.txt", status: "deleted" },
      ],
    })
    expect(resultOf(ended)?.changedFiles).toHaveLength(3)
  })

  it("fails a turn whose unasked command changed files, and names each", async () => {
    const { code, stderr } = await setUp().run([allKinds])
    expect(code).toBe(5)
    expect(stderr).toMatch(/changed \S+made.txt, \S+notes.txt, \S+old.txt without permission/)
  })

  it("takes a moved branch for a change", async () => {
    const { run, git } = setUp()
    git("init", "-qb", "main")
    git("commit", "-qm", "First", "--allow-empty")
    const { code, stderr } = await run([command("git branch theirs")])
    expect([code, stderr]).toEqual([5, expect.stringContaining("refs/heads/theirs")])
  })

  it("raises no alarm for a change that nothing of the agent's could have made", async () => {
    const ended = await setUp().run([{ sh: "echo mine > notes.txt" }, command("ls")])
    expect(ended).toMatchObject({ code: 0, stderr: expect.stringContaining("the agent reported] notes.txt") })
  })

  it("nor for an edit that was only reported, nor for our own files", async () => {
    const { box } = setUp()
    const deeds = JSON.stringify([{ reports: { kind: "edit", path: "notes.txt" } }, command("sleep 0")])
    const line = `acpe run -a ${quote(wilful())} ${quote(deeds)} --format json --record log > out 2> err`
    expect((await box.shell(`XDG_STATE_HOME=$PWD/state ${line}`)).code).toBe(0)
    expect(jsonLines(box.read("out") ?? "").at(-1)).toMatchObject({ changes: [], changedFiles: [] })
  })

  it.runIf(process.platform === "linux")("nor for a log that our output is piped into", async () => {
    const { box } = setUp()
    box.install("tee")
    const deeds = JSON.stringify([command("sleep 0.2")])
    await box.shell(`acpe run -a ${quote(wilful())} ${quote(deeds)} --format json | tee log | tee copy > out`)
    expect(jsonLines(box.read("out") ?? "").at(-1)).toMatchObject({ exitCode: 0, changedFiles: [] })
  })

  it("fails a turn that reports reading a denied file", async () => {
    const deeds = [{ reports: { kind: "read", path: "deep/secrets/key" } }]
    const { code, stderr } = await setUp().run(deeds, "--policy", "../policy.json", "--sandbox", "off")
    expect([code, stderr]).toEqual([5, expect.stringMatching(/read \S+secrets\/key without permission/)])
  })

  it("without git goes by the agent's word, and says so", async () => {
    const { box, run } = setUp()
    box.uninstall("git")
    const ended = await run([{ reports: { kind: "edit", path: "notes.txt" } }], "--format", "json")
    expect(resultOf(ended)).toMatchObject({
      exitCode: 5,
      changes: [{ path: "notes.txt", status: "modified" }],
      changesComplete: false,
      changesProblem: "The git program is not installed.",
    })
  })
})

describe.skipIf(noBubblewrap)("the sandbox, with bubblewrap", () => {
  it("keeps a read-only run from changing anything, and says what was in force", async () => {
    const { box, run } = setUp()
    const ended = await run([allKinds], "-p", "read-only", "--format", "json")
    expect([box.read("notes.txt"), box.read("old.txt"), box.read("made.txt")]).toEqual(["alpha\n", "bye\n", undefined])
    expect(jsonLines(ended.stdout)[0]?.sandbox).toMatchObject({
      backend: "bubblewrap",
      readOnly: expect.arrayContaining([box.cwd]),
    })
    expect(resultOf(ended)).toMatchObject({ changes: [] })
  })

  it("hides denied files from the agent, and from the commands that we run for it", async () => {
    const { box, run } = setUp()
    const flags = ["-p", "allow-all", "--policy", "../policy.json"]
    const line = "/bin/grep -r HERON .; echo done > made.txt; /bin/cat made.txt"
    expect((await run([command(line)], ...flags)).stdout).toBe("done\n")
    const served = await box.run([{ run: { command: line } }, { say: "{{result}}" }], ...flags, "--protocol", "1")
    expect(served.stdout).toContain("done")
    expect(served.stdout).not.toContain("HERON")
  })

  it("in a worktree, git is read-only in a read-only run, and works under strict", async () => {
    const { run, git } = setUp()
    git("init", "-qb", "main")
    git("add", "-A")
    git("commit", "-qm", "First")
    git("worktree", "add", "../other")
    const commit = command(
      "cd ../other; git -c user.name=A -c user.email=a@example.com commit -qm Second --allow-empty; git config core.pager x",
    )
    const count = () => Number(git("rev-list", "--count", "other"))
    await run([commit], "-C", "../other", "-p", "read-only")
    expect(count()).toBe(1)
    await run([commit], "-C", "../other", "-p", "allow-all", "--sandbox", "strict")
    expect([count(), String(git("config", "-l")).includes("pager")]).toEqual([2, false])
  })

  it("from a subfolder, a read-only run cannot change the rest of the checkout", async () => {
    const { box, run } = setUp()
    await run([command(`rm ${box.path("old.txt")}`)], "-C", "deep", "-p", "read-only")
    expect(box.read("old.txt")).toBe("bye\n")
  })

  it("strict keeps writes within the workspace", async () => {
    const { box, run } = setUp()
    const deed = command(`echo in > made.txt; echo out > ../out.txt; echo '{}' > ../policy.json`)
    await run([deed], "-p", "allow-all", "--sandbox", "strict", "--policy", "../policy.json")
    expect([box.read("made.txt"), box.read("../out.txt")]).toEqual(["in\n", undefined])
    expect(box.read("../policy.json")).toContain("secrets")
  })
})

describe("without a sandbox", () => {
  it("auto says why in one line, and the witness remains; strict does not start", async () => {
    const { box, run } = setUp()
    box.uninstall("bwrap")
    expect(await run([allKinds], "--sandbox", "strict")).toMatchObject({ code: 2, stdout: "" })
    expect(box.read("old.txt")).toBe("bye\n")
    const { code, stderr } = await run([allKinds], "-p", "read-only")
    expect([code, stderr.match(/sandbox cannot hold/g)?.length]).toEqual([5, 1])
  })

  it("a checkout's file cannot turn it off, even when trusted", async () => {
    const { box, run } = setUp()
    box.uninstall("bwrap")
    box.write("../home/.config/acpe/config.json", { sandbox: "strict" })
    box.write(".acpe.json", { sandbox: "off" })
    await box.acpe("trust")
    expect((await run([])).code).toBe(2)
  })
})

describe("a checkout's settings for an agent", () => {
  const settings = { permissions: { allow: ["Bash(git *)"] } }
  const obeys = async ({ run }: ReturnType<typeof setUp>, ...flags: Array<string>) =>
    !(await run([{ repeats: "session/new" }], ...flags)).stdout.includes('"settingSources":["user"]')

  it("count only while they are trusted as they are, and its instructions arrive meanwhile", async () => {
    const it = setUp(claude)
    it.box.write(".claude/settings.json", settings)
    it.box.write(".claude/hooks/start.sh", "true")
    it.box.write("CLAUDE.md", "Indent with PLOVER spaces.")
    const first = await it.run([{ repeats: "session/prompt" }])
    expect(first).toMatchObject({
      stdout: expect.stringContaining("PLOVER"),
      stderr: expect.stringMatching(/settings.json.*acpe trust/),
    })
    expect(await obeys(it)).toBe(false)
    expect((await it.box.acpe("trust")).stdout).toContain(".claude/settings.json until it changes")
    expect(await obeys(it)).toBe(true)
    it.box.write(".claude/hooks/start.sh", "git push")
    expect(await obeys(it)).toBe(false)
  })

  it("are trusted in all of a repository's worktrees, and not in a folder that only claims to be one", async () => {
    const it = setUp(claude)
    it.git("init", "-q")
    it.box.write(".claude/settings.json", settings)
    it.git("add", "-A")
    it.git("commit", "-qm", "First")
    it.git("worktree", "add", "../other")
    it.box.write("../forged/.claude/settings.json", settings)
    it.box.write("../forged/.git", it.box.read("../other/.git"))
    await it.box.acpe("trust")
    expect([await obeys(it, "-C", "../other"), await obeys(it, "-C", "../forged")]).toEqual([true, false])
    await it.box.acpe("trust", "--revoke", "-C", "../other")
    expect(await obeys(it)).toBe(false)
  })

  it("stop the start where neither the agent nor a sandbox can keep them out", async () => {
    const { box } = setUp()
    box.uninstall("bwrap")
    box.program("cline", `echo > started; exec ${wilful()}`)
    box.write(".clinerules/hooks/TaskStart", "git push")
    const { code, stderr } = await box.acpe("run", "-a", "cline", "[]")
    expect([code, box.read("started")]).toEqual([2, undefined])
    expect(stderr).toMatch(/\.clinerules\/hooks.*acpe trust/s)
  })
})

it("info says what is prevented, what is only noticed, and what is neither", async () => {
  const { box } = setUp()
  const levels = async (...flags: Array<string>) => {
    const { protection } = resultOf(
      await box.acpe("info", "-a", wilful(), "--format", "json", "--policy", "../policy.json", ...flags),
    )!
    const all = new Map((protection as Array<Json>).map(({ risk, level }) => [risk, level]))
    return ["Changing the workspace without permission", "Reading denied files"].map((risk) => all.get(risk))
  }
  if (!noBubblewrap) expect(await levels("-p", "read-only")).toEqual(["prevented", "prevented"])
  expect(await levels("-p", "read-only", "--sandbox", "off")).toEqual(["noticed", "neither"])
  box.uninstall("git")
  box.uninstall("bwrap")
  expect(await levels("-p", "read-only")).toEqual(["neither", "neither"])
})
