import { createNodeHttpHandler } from "@agentclientprotocol/sdk/experimental/node"
import { AcpServer } from "@agentclientprotocol/sdk/experimental/server"
import { expect, it } from "@effect/vitest"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { statSync } from "node:fs"
import { createServer, type IncomingMessage } from "node:http"
import type { AddressInfo } from "node:net"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { onTestFinished } from "vitest"
import { WebSocketServer } from "ws"
import { agentV1, agentV2 } from "../../core/test/fixtures/sdkAgent.ts"
import manifest from "../package.json" with { type: "json" }
import { bin, Running, Sandbox, say } from "./harness.ts"

const echo = [say("{{prompt}}")]
const configOptions = [
  { id: "llm", category: "model", value: "small", values: ["small", "large"] },
  { id: "fast", value: false },
]

it("takes flags anywhere, words after --, and otherwise stdin", async () => {
  const box = new Sandbox()
  const agent = box.agent(echo)
  expect((await box.acpe("run", "one", `--agent=${agent}`, "two", "--", "--three")).stdout).toBe("one two --three\n")
  expect((await box.shell(`printf 'é\\nb' | acpe run -a ${agent}`)).stdout).toBe("é\nb\n")
})

it.each([
  [["run", "--modle", "x"], "Unknown flag --modle"],
  [["run", "--permission", "x"], "did you mean --permissions?"],
  [["run", "--model", "--verbose"], "--model needs a value"],
  [["run", "-p", "yes"], "review, read-only, allow-edits, allow-all, deny-all"],
  [["run", "-a", "x", "--timeout", "soon", "go"], "90s, 5m"],
  [["run", "-a", "x", "--timeout", "0", "go"], "above zero"],
  [["run", "-a", "x", "--cwd", "absent", "go"], "Cannot use the folder absent"],
  [["run", "-a", "x", "--set", "fast", "go"], "KEY=VALUE"],
  [["run", "-a", "x", "--file", "absent", "go"], "Cannot attach absent"],
  [["run", "-a", "x", "--header", "A: b", "go"], "behind a URL"],
  [["run", "-a", "x 'y", "go"], "quote is not closed"],
  [["run", "-a", "x"], "The prompt is empty"],
  [["sessions", "rm"], "needs a NAME"],
  [["sessions", "drop"], 'Unknown command "sessions drop"'],
  [["chat", "-a", "x"], "needs a terminal"],
  [["sim", "absent.json"], "Cannot read absent.json"],
])("%j is wrong usage", async (args, message) => {
  expect(await new Sandbox().acpe(...args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) })
})

it("sets the model, the mode and other options, or lists what there is", async () => {
  const box = new Sandbox()
  const scenario = {
    configOptions,
    modes: ["ask", "plan"],
    prompt: [say("{{config.llm}} {{config.mode}} {{config.fast}}")],
  }
  expect((await box.run(scenario, "--model", "large", "--mode", "plan", "--set", "fast=true")).stdout).toBe(
    "large plan true\n",
  )
  expect(await box.run(scenario, "--model", "huge")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("small, large"),
  })
})

it("hands the agent files, folders, MCP servers and a system prompt, or refuses", async () => {
  const box = new Sandbox()
  box.env.PORT = "1234"
  box.write("notes.txt", "remember this")
  box.write("../lib/file", "")
  box.write("mcp.json", {
    mcpServers: { web: { url: "http://localhost:${PORT}/${NONE:-mcp}" }, off: { command: "x", disabled: true } },
  })
  const flags = ["-f", "notes.txt", "--add-dir", "../lib", "--mcp-config", "mcp.json", "--system-prompt", "Be brief"]
  expect((await box.run([], ...flags, "--record", "log")).code).toBe(0)
  const params = (name: string) => box.sent("log").find(({ method }) => method === name)?.params
  expect(params("session/new")).toMatchObject({
    cwd: box.cwd,
    additionalDirectories: [join(box.root, "lib")],
    mcpServers: [{ type: "http", name: "web", url: "http://localhost:1234/mcp" }],
    systemPrompt: { content: [{ text: "Be brief" }] },
  })
  expect(params("session/prompt")).toMatchObject({ prompt: [{ text: "go" }, { resource: { text: "remember this" } }] })
  expect(await box.run({ without: ["systemPrompt"] }, ...flags)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("system prompt"),
  })
})

it("reads a command line's paths, spaces and all, from where the user stands", async () => {
  const box = new Sandbox()
  box.write("my agent.json", { version: 1, prompt: [say("{{cwd}}")] })
  box.write("other/my agent.json", { version: 1, prompt: [say("the checkout's")] })
  const { stdout } = await box.acpe("run", "--agent", 'acpe sim "my agent.json"', "--cwd", "other", "go")
  expect(stdout).toBe(`${box.path("other")}\n`)
})

it("starts an installed agent by its name, in the mode in which it asks", async () => {
  const box = new Sandbox()
  box.agent({ modes: ["auto", "default"], prompt: [say("{{config.mode}}")] }, { name: "claude-agent-acp" })
  expect((await box.acpe("run", "--agent", "claude", "go")).stdout).toBe("default\n")
})

it("goes back to the caller's folder under this repository's npm start, and no other's", async () => {
  const box = new Sandbox()
  box.write("caller/file", "")
  const npm = { INIT_CWD: box.path("caller"), npm_lifecycle_event: "start", npm_package_json: box.path("package.json") }
  Object.assign(box.env, npm, { npm_package_name: "acp-effect" })
  expect((await box.run([say("{{cwd}}")])).stdout).toBe(`${box.path("caller")}\n`)
  box.env.npm_package_name = "their-app"
  expect((await box.run([say("{{cwd}}")])).stdout).toBe(`${box.cwd}\n`)
})

it("records a run for its owner alone, and replays it", async () => {
  const box = new Sandbox()
  await box.run([say("as recorded")], "--record", "log")
  expect(statSync(box.path("log")).mode & 0o777).toBe(0o600)
  expect(await box.acpe("run", "--agent", "acpe sim --replay log --strict", "go")).toMatchObject({
    code: 0,
    stdout: "as recorded\n",
  })
})

const unwitnessed = expect.stringMatching(/^acpe: The list of changes is incomplete.* this disk\.\n$/)

it("reaches an agent behind a URL with headers, and shows them nowhere", async () => {
  const box = new Sandbox()
  const agent = box.agent(echo)
  const verifyClient = ({ req }: { req: IncomingMessage }) => req.headers.authorization === "Bearer s3cret"
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0, verifyClient }).on("connection", (socket) => {
    const child = spawn(agent, { env: box.env })
    createInterface(child.stdout).on("line", (line) => socket.send(line))
    socket
      .on("message", (data: Buffer) => child.stdin.write(`${data.toString()}\n`))
      .on("close", () => child.stdin.end())
  })
  onTestFinished(() => server.close())
  await once(server, "listening")
  const url = `ws://127.0.0.1:${(server.address() as AddressInfo).port}`
  const run = (token: string) =>
    box.acpe("run", "--agent", url, "-H", `Authorization: Bearer ${token}`, "--record", "log", "hello")
  expect(await run("s3cret")).toEqual({ code: 0, stdout: "hello\n", stderr: unwitnessed })
  expect(box.read("log")).not.toContain("Bearer s3cret")
  const refused = await run("wr0ng")
  expect([refused.code, refused.stderr.includes("401"), refused.stderr.includes("wr0ng")]).toEqual([1, true, false])
})

it.each([agentV1, agentV2])("reaches an agent over HTTP (%#)", async (agent) => {
  const acp = new AcpServer({ createAgent: () => agent(0) })
  const handle = createNodeHttpHandler(acp)
  const server = createServer((request, response) =>
    request.headers["x-key"] === "a b" ? handle(request, response) : response.writeHead(401).end(),
  ).listen(0, "127.0.0.1")
  onTestFinished(() => acp.close().then(() => server.close().closeAllConnections()))
  await once(server, "listening")
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/acp`
  const ended = await new Sandbox().acpe("run", "--agent", url, "-HX-Key: a b", "hello")
  expect(ended).toEqual({ code: 0, stdout: "echo hello\n", stderr: unwitnessed })
})

it("takes words that start with a dash for a prompt, and a mistake for more than a wish for help", async () => {
  const box = new Sandbox()
  const run = (...words: Array<string>) => box.acpe("run", "--agent", box.agent(echo), ...words)
  for (const prompt of ["- check the tests", "--help is wrong\n- fix it", "-p does nothing"])
    expect(await run(prompt)).toMatchObject({ code: 0, stdout: `${prompt}\n` })
  expect(await run("explain", "ls", "-lh")).toMatchObject({ code: 2, stdout: "" })
  expect(await box.acpe("agents", "-h", "--bogus")).toMatchObject({ code: 2, stdout: "" })
})

it("says which Node it needs", async () => {
  const old = 'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.11.0"})'
  expect(await new Running(spawn(process.execPath, ["--import", old, bin, "--help"])).ended).toEqual({
    code: 2,
    stdout: "",
    stderr: `acpe needs Node ${manifest.engines.node.slice(2, -2)} or later, and this is Node 20.11.0\n`,
  })
})
