import { expect, it } from "@effect/vitest"
import { type Json, Sandbox } from "./harness.ts"

/** The servers that the agent is given for a file. */
const serversFor = async (name: string, content: unknown, files: Record<string, string> = {}) => {
  const box = new Sandbox()
  box.env.TOKEN = "abc"
  box.program("serve", "")
  for (const [path, text] of Object.entries({ ...files })) box.write(path, text)
  box.write(name, content)
  const scenario = { handlers: { "session/new": [{ stderr: "{{params.mcpServers}}\n" }] } }
  const { code, stderr } = await box.run(scenario, "--mcp-config", name, "--protocol", "1", "-v")
  const text = stderr.replaceAll(box.cwd, "/work").replaceAll(box.root, "")
  return code === 0 ? (JSON.parse(/^\[agent\] (.*)/m.exec(text)![1]!) as Array<Json>) : text
}

it("reads an editor's file, with its own keys, variables and numbers", async () => {
  const docs = {
    type: "stdio",
    command: "./bin/docs",
    args: ["${workspaceFolder}/a", 8080],
    timeout: 60,
    autoApprove: [],
  }
  const file = {
    inputs: [{ id: "unused" }],
    servers: {
      docs: { ...docs, env: { PORT: 1, KEY: "${env:TOKEN}" }, envFile: "${workspaceFolder}/.env" },
      off: { disabled: true },
    },
  }
  const env = Object.entries({ FROM: "a file", PORT: "1", KEY: "abc" }).map(([name, value]) => ({ name, value }))
  expect(await serversFor(".vscode/mcp.json", file, { ".env": 'FROM="a file"\r\nPORT=2' })).toEqual([
    { name: "docs", command: "/work/bin/docs", args: ["/work/a", "8080"], env },
  ])
})

it.each([
  [
    { command: "serve --dir 'a b'", args: ["c"] },
    { command: "/bin/serve", args: ["--dir", "a b", "c"] },
  ],
  [{ command: "my tools/serve" }, { command: "/work/my tools/serve", args: [] }],
  [
    { command: "serve", cwd: "a; b" },
    { command: "/bin/sh", args: ["-c", 'cd "$0" && exec "$@"', "/work/a; b", "serve"] },
  ],
  [{ type: "streamableHttp", url: "https://example.com/sse" }, { type: "http" }],
  [{ url: "https://example.com/sse?key=1" }, { type: "sse" }],
  [{ serverUrl: "https://example.com/mcp" }, { type: "http", url: "https://example.com/mcp" }],
])("reads %j as it is meant", async (server, meant) => {
  const file = { globalShortcut: "", mcpServers: { one: server } }
  expect(await serversFor("desktop.json", file, { "my tools/serve": "" })).toMatchObject([meant])
})

it.each([
  [{ command: "serve", env: { KEY: "${input:api-key}" } }, "${input:api-key}"],
  [{ command: "serve", disabledTools: ["delete"] }, "disabledTools"],
  [{ type: "websocket", url: "wss://example.com" }, "the type websocket"],
])("refuses %j, which it cannot honour", async (server, cause) => {
  expect(await serversFor("mcp.json", { mcpServers: { one: server } })).toContain(cause)
})

it("refuses a list of tools that it could not keep a server to", async () => {
  const only = (...tools: Array<string>) => serversFor("mcp.json", { servers: { a: { command: "serve", tools } } })
  expect(await only("read")).toContain("has tools, which cannot be passed")
  expect(await only("*")).toHaveLength(1)
})
