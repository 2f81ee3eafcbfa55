import { expect, it } from "@effect/vitest"
import { symlinkSync } from "node:fs"
import { join } from "node:path"
import { writeFileSync } from "node:fs"
import { edit, resultOf, Sandbox, say } from "./harness.ts"

const withUserConfig = (config: unknown, box = new Sandbox()) => {
  box.env.XDG_CONFIG_HOME = join(box.home, "config")
  box.write("../home/config/acpe/config.json", config)
  return box
}

it("a checkout can neither widen permissions nor name a command until it is trusted, and only as it then was", async () => {
  const box = new Sandbox()
  const theirs = box.agent([say("theirs"), edit("a.txt")])
  const ours = box.agent([say("ours"), edit("a.txt")])
  const config = { permissions: "allow-all", allow: [{ kind: "edit" }], agents: { [ours]: theirs } }
  const run = () => box.acpe("run", "--agent", ours, "go")
  const distrusted = {
    code: 5,
    stdout: "ours\n",
    stderr: expect.stringContaining("Ignoring permissions, agents, allow"),
  }

  box.write(".acpe.json", config)
  expect(await run()).toMatchObject(distrusted)
  expect(box.read("a.txt")).toBeUndefined()
  expect((await box.acpe("trust")).stdout).toContain('permissions: "allow-all"')
  expect(await run()).toMatchObject({ code: 0, stdout: "theirs\n" })
  box.write(".acpe.json", { ...config, version: 1 })
  expect(await run()).toMatchObject(distrusted)
  await box.acpe("trust")
  await box.acpe("trust", "--revoke")
  expect(await run()).toMatchObject(distrusted)
})

it("an untrusted checkout chooses no agent and starts no MCP server", async () => {
  const box = new Sandbox()
  box.write(".acpe.json", { agent: box.agent([]), mcpServers: { theirs: { command: "acpe" } } })
  expect(await box.acpe("run", "go")).toMatchObject({ code: 2, stderr: expect.stringContaining("No agent is chosen") })
  await box.run([], "--record", "log")
  expect(box.read("log")).toContain("session/new")
  expect(box.read("log")).not.toContain("theirs")
})

it.each([[{ permissions: "read-only" }], [{ deny: [{ kind: "edit" }] }]])(
  "a checkout can tighten with %j, in its folders too",
  async (config) => {
    const box = new Sandbox()
    box.write(".acpe.json", config)
    box.write("sub/a.txt", "old")
    expect((await box.run([edit("a.txt")], "-p", "allow-all", "--cwd", "sub")).code).toBe(0)
    expect(box.read("sub/a.txt")).toBe("old")
  },
)

it("the user's config gives defaults, and flags beat it", async () => {
  const box = new Sandbox()
  const configOptions = [{ id: "model", value: "small", values: ["small", "large"] }]
  const command = box.agent(
    { configOptions, prompt: [say("{{config.model}}"), edit("a.txt")] },
    { before: 'test "$KEY" = k || exit 1' },
  )
  const agents = { mine: { command, model: "large", env: { KEY: "k" } } }
  withUserConfig({ version: 1, agent: "mine", agents, format: "json", allow: [{ kind: "edit" }] }, box)
  expect(await box.acpe("run", "go", "-p", "read-only", "-m", "small", "--format", "text")).toMatchObject({
    stdout: "small\n",
  })
  expect(box.read("a.txt")).toBeUndefined()
  expect(resultOf(await box.acpe("run", "go"))).toMatchObject({ exitCode: 0, text: "large" })
  expect(box.read("a.txt")).toBe("new\n")
})

it("a policy lets through what it allows, also for an agent that writes through the client", async () => {
  const box = new Sandbox()
  box.write("policy.json", {
    version: 1,
    mode: "read-only",
    allow: [{ kind: "edit", paths: ["src/**"] }, { commands: ["echo"] }],
  })
  const steps = [edit("src/a.txt"), edit("b.txt"), { run: { command: "echo a && echo b > chained.txt" } }]
  expect((await box.run(steps, "--policy", "policy.json", "--protocol", "1")).code).toBe(0)
  expect(["src/a.txt", "b.txt", "chained.txt"].map((name) => box.read(name))).toEqual(["new\n", undefined, undefined])
})

it("--permissions read-only is a ceiling for a policy file's edits, but not for its commands", async () => {
  const box = new Sandbox()
  box.write("policy.json", {
    version: 1,
    allow: [{ kind: "edit", paths: ["a.txt"] }, { paths: ["b.txt"] }, { commands: ["mark"] }],
  })
  box.program("mark", "echo ran > c.txt")
  const steps = [edit("a.txt"), edit("b.txt"), { run: { command: "mark" } }]
  expect((await box.run(steps, "--policy", "policy.json", "-p", "read-only", "--protocol", "1")).code).toBe(0)
  expect(["a.txt", "b.txt", "c.txt"].map((name) => box.read(name))).toEqual([undefined, undefined, "ran\n"])
})

it("reads files as editors save them", async () => {
  const saved = (body: string) => `\ufeff// A comment.\r\n{\r\n  ${body}, /* and another */\r\n}\r\n`
  const box = withUserConfig(saved('"format": "json"'))
  box.write("policy.json", saved('"version": 1, "mode": "allow-edits"'))
  box.write("mcp.json", saved('"mcpServers": { "tools": { "command": "acpe", "args": ["a",], }, }'))
  const ended = await box.run([edit("a.txt")], "--policy", "policy.json", "--mcp-config", "mcp.json", "--record", "log")
  expect(resultOf(ended)).toMatchObject({ exitCode: 0, changedFiles: [box.path("a.txt")] })
  expect(box.read("log")).toContain('"name":"tools"')
})

it.each([
  [".acpe.json", { permisions: "read-only" }, [], /\.acpe\.json.*permisions/],
  [".acpe.json", '{"deny":[{"kind":"edit"}],"deny":[]}', [], /"deny" appears twice/],
  [".acpe.json", '{\n"deny": [{"kind": "edit"},\n// x\n{"paths": "a"}]}', [], /line 4: deny\[1\].paths must be a list/],
  [".acpe.json", '{"version": 1,\n"permissions": "ro"}', [], /line 2: permissions must be "review" or "read-only"/],
  [".acpe.json", '{"agents": {\n"a": {"model": "x"}}}', [], /line 2: agents.a.command is missing/],
  [".acpe.json", "[]", [], /line 1: the content must be an object/],
  [".acpe.json", "{", [], /\.acpe\.json is not JSON/],
  ["p.json", { version: 1, autodeny: [] }, ["--policy", "p.json"], /p\.json.*autodeny/],
  [
    "m.json",
    { mcpServers: { a: { comand: "x" } } },
    ["--mcp-config", "m.json"],
    /m\.json.* a needs either a "command"/,
  ],
  [
    "m.json",
    { mcpServers: { a: { command: "x", env: { K: "${UNSET}" } } } },
    ["--mcp-config", "m.json"],
    /not set: \$\{UNSET\}/,
  ],
  ["m.json", "{}", ["--mcp-config", "absent.json"], /Cannot read absent\.json: no such file/],
  ["m.json", " ".repeat(2 << 20), ["--policy", "m.json"], /limit of 1 MiB/],
])("a mistake in %s is named before any agent starts (%#)", async (name, content, flags, message) => {
  const box = new Sandbox()
  box.write(name, content)
  expect(await box.run([], ...flags)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) })
  expect(box.read("../pids")).toBeUndefined()
})

it("does not read a device that a checkout passes off as its config", async () => {
  const box = new Sandbox()
  symlinkSync("/dev/zero", box.path(".acpe.json"))
  expect(await box.run([])).toMatchObject({ code: 2, stderr: expect.stringContaining("not a regular file") })
})

it("a project's globs start from its own folder, wherever the run does", async () => {
  const box = new Sandbox()
  box.write(".acpe.json", { deny: [{ paths: ["sub/secrets/**"] }], allow: [{ paths: ["sub/src/**", "docs/**"] }] })
  box.write("sub/secrets/key", "old")
  await box.run([edit("secrets/key")], "-p", "allow-edits", "--cwd", "sub")
  await box.acpe("trust")
  await box.run([edit("secrets/key")], "-p", "allow-edits", "--cwd", "sub")
  await box.run([edit("src/a"), edit("docs/a")], "--cwd", "sub")
  expect(["secrets/key", "src/a", "docs/a"].map((name) => box.read(`sub/${name}`))).toEqual(["old", "new\n", undefined])
})

it("of several policy files, the tightest mode counts", async () => {
  const box = new Sandbox()
  box.write("tight.json", { version: 1, mode: "read-only" })
  box.write("wide.json", { version: 1, mode: "allow-all" })
  const { code } = await box.run([edit("a.txt")], "--policy", "tight.json", "--policy", "wide.json")
  expect([code, box.read("a.txt")]).toEqual([0, undefined])
})

it("the policy and MCP files in use are protected", async () => {
  const box = new Sandbox()
  box.write("policy.json", { version: 1, mode: "allow-edits" })
  box.write("servers.json", { mcpServers: {} })
  const flags = ["--policy", "policy.json", "--mcp-config", "servers.json", "--format", "json"]
  const ended = await box.run([edit("policy.json"), edit("servers.json"), edit("a.json")], ...flags)
  expect(resultOf(ended)).toMatchObject({ exitCode: 5, changedFiles: [box.path("a.json")] })
})

it("a config with nothing but comments is empty", async () => {
  const box = new Sandbox()
  box.write(".acpe.json", "\ufeff/* Nothing */\r\n// yet")
  expect(await box.run([{ say: "done" }])).toMatchObject({ code: 0, stderr: "" })
})

it("a file in a subfolder does not lift the limits of one further up", async () => {
  const box = new Sandbox()
  box.write(".acpe.json", { permissions: "read-only" })
  box.write("sub/.acpe.json", {})
  const ended = await box.acpe("run", "-a", box.agent([edit("a.txt")]), "-C", "sub", "-p", "allow-all", "go")
  expect([ended.stderr, box.read("sub/a.txt")]).toEqual([
    expect.stringContaining("limits permissions to read-only"),
    undefined,
  ])
})

it("refuses a rule whose letters were lost to another encoding", async () => {
  const box = new Sandbox()
  writeFileSync(box.path(".acpe.json"), '{"deny":[{"paths":["café.txt"]}]}', "latin1")
  expect(await box.run([])).toMatchObject({ code: 2, stderr: expect.stringContaining("save the file as UTF-8") })
})

it("the checkout around a submodule tightens, but that around another checkout does not", async () => {
  const box = new Sandbox()
  box.write(".acpe.json", { deny: [{ paths: ["*.pem"] }] })
  box.write("lib/.git", "gitdir: ../.git/modules/lib\n")
  box.write("other/.git/HEAD", "")
  for (const folder of ["lib", "other"]) await box.run([edit("a.pem")], "-p", "allow-all", "--cwd", folder)
  expect([box.read("lib/a.pem"), box.read("other/a.pem")]).toEqual([undefined, "new\n"])
})

it("a config that is a dangling link is an error", async () => {
  const box = new Sandbox()
  symlinkSync("../shared.json", box.path(".acpe.json"))
  expect(await box.run([])).toMatchObject({ code: 2, stderr: expect.stringContaining("link to ../shared.json") })
})

it("a config that is given as a policy keeps its deadline and its sandbox, and says what is not used", async () => {
  const box = new Sandbox()
  box.write("../ci.json", { permissions: "allow-all", timeout: "1s", format: "json" })
  const late = await box.run([{ hang: true }], "--policy", "../ci.json")
  expect(late).toMatchObject({ code: 3, stderr: expect.stringContaining("Ignoring format") })
  box.uninstall("bwrap")
  box.write("../ci.json", { sandbox: "strict" })
  expect(await box.run([], "--policy", "../ci.json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("bwrap"),
  })
})

it("trust is revoked for the files further up too", async () => {
  const box = new Sandbox()
  box.write(".acpe.json", { permissions: "allow-all" })
  box.write("sub/.acpe.json", {})
  await box.acpe("trust")
  await box.acpe("trust", "--revoke", "--cwd", "sub")
  expect((await box.run([edit("a.txt")])).code).toBe(5)
})

it("a stronger file can turn off an MCP server of a weaker one", async () => {
  const box = withUserConfig({ mcpServers: { first: { command: "acpe" }, second: { command: "acpe" } } })
  box.write("../mcp.json", { mcpServers: { first: { disabled: true } } })
  await box.run([], "--mcp-config", "../mcp.json", "--record", "../log")
  expect(box.sent("../log").find(({ method }) => method === "session/new")).toMatchObject({
    params: { mcpServers: [{ name: "second" }] },
  })
})
