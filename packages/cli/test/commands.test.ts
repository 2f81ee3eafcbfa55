import { expect, it } from "@effect/vitest"
import { spawnSync } from "node:child_process"
import { join } from "node:path"
import { jsonLines, Sandbox } from "./harness.ts"

it("help lists the commands, and each command its flags and examples", async () => {
  const box = new Sandbox()
  expect((await box.acpe()).stdout).toMatch(/Commands\n {2}run .*sessions list.*Examples/s)
  expect((await box.acpe("run", "--help")).stdout).toMatch(/--permissions MODE.*read-only.*Exit codes.*Examples/s)
  expect((await box.acpe("help", "sessions", "rm")).stdout).toContain("acpe sessions rm [flags] NAME")
  expect((await box.acpe("--version")).stdout).toMatch(/^\d+\.\d+\.\d+\n$/)
})

it.runIf(process.platform === "linux")("bash completes commands and values", async () => {
  const { stdout } = await new Sandbox().acpe("completions", "bash")
  const complete = (line: string) => {
    const call = `COMP_LINE='${line}'; COMP_POINT=\${#COMP_LINE}; COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))`
    const input = `${stdout}\n${call}; $(complete -p acpe | sed 's/.*-F \\([^ ]*\\).*/\\1/') acpe ${line.split(" ").at(-1)}; echo "\${COMPREPLY[@]}"`
    return spawnSync("bash", { input, encoding: "utf8" }).stdout.trim()
  }
  expect(["acpe ch", "acpe sessions sh", "acpe run --permissions rea"].map(complete)).toEqual([
    "chat",
    "show",
    "read-only",
  ])
})

it("agents tells the installed from the rest", async () => {
  const box = new Sandbox()
  box.program("gemini", "exit 1")
  const agents = jsonLines((await box.acpe("agents", "--format", "json")).stdout)
  expect(agents).toContainEqual({
    name: "gemini",
    status: "installed",
    tried: true,
    runs: join(box.root, "bin", "gemini"),
  })
  expect(agents).toContainEqual(expect.objectContaining({ name: "codex", status: "via npx" }))
  expect(agents).toContainEqual(expect.objectContaining({ name: "goose", status: "missing" }))
})

it("info shows what an agent offers, and whether it needs a login", async () => {
  const box = new Sandbox()
  const ready = await box.acpe("info", "--agent", box.agent({ name: "sim", modes: ["ask", "plan"] }))
  expect(ready.stdout).toMatch(
    /Agent +sim 1\.0\.0\nProtocol +ACP v2\n.*Capabilities .*resume.*Option mode +ask \(of ask, plan\)/s,
  )
  const locked = box.agent({ loginRequired: true, without: ["authStatus"], authMethods: [{ id: "key" }] })
  expect(jsonLines((await box.acpe("info", "--agent", locked, "--format", "json")).stdout)).toMatchObject([
    { login: "unauthenticated", loginMethods: [{ id: "key" }] },
  ])
})

it("login uses the method that is named, and says when there is a choice or a failure", async () => {
  const box = new Sandbox()
  const authMethods = [{ id: "key" }, { id: "browser" }]
  const agent = box.agent({ authMethods, loginRequired: true })
  expect(await box.acpe("login", "--agent", agent, "key")).toMatchObject({ code: 0, stdout: "Logged in with key.\n" })
  expect(await box.acpe("login", "--agent", agent)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("key, browser"),
  })
  const failing = box.agent({ authMethods, handlers: { "auth/login": [{ fail: "Wrong key" }] } })
  expect(await box.acpe("login", "--agent", failing, "key")).toMatchObject({
    code: 6,
    stderr: expect.stringContaining("Wrong key"),
  })
})
