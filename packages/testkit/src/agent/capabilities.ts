import { at, type Fields, objectsAt, stringAt } from "../json.ts"

// Where each capability stands in v1 and in v2. A trailing `!` marks a boolean.
const places = {
  load: ["loadSession!", undefined],
  resume: ["sessionCapabilities.resume", "session"],
  list: ["sessionCapabilities.list", "session"],
  close: ["sessionCapabilities.close", "session"],
  delete: ["sessionCapabilities.delete", "session.delete"],
  title: ["sessionCapabilities.title", "session.title"],
  fork: ["sessionCapabilities.fork", "session.fork"],
  additionalDirectories: ["sessionCapabilities.additionalDirectories", "session.additionalDirectories"],
  systemPrompt: ["sessionCapabilities.systemPrompt", "session.systemPrompt"],
  systemPromptOverride: ["sessionCapabilities.systemPrompt.mode.override", "session.systemPrompt.mode.override"],
  image: ["promptCapabilities.image!", "session.prompt.image"],
  audio: ["promptCapabilities.audio!", "session.prompt.audio"],
  embeddedContext: ["promptCapabilities.embeddedContext!", "session.prompt.embeddedContext"],
  mcpStdio: [undefined, "session.mcp.stdio"],
  mcpHttp: ["mcpCapabilities.http!", "session.mcp.http"],
  mcpSse: ["mcpCapabilities.sse!", undefined],
  authStatus: ["auth.status", "auth.status"],
  logout: ["auth.logout", undefined],
} as const

/** Something that an agent can advertise. In v2 `resume`, `list` and `close` are always there. */
export type Capability = keyof typeof places

export const allCapabilities = Object.keys(places) as ReadonlyArray<Capability>

const placeOf = (capability: Capability, version: 1 | 2) => places[capability][version === 1 ? 0 : 1]

export const advertise = (capabilities: ReadonlyArray<Capability>, version: 1 | 2): Fields => {
  const root: Record<string, unknown> = version === 2 ? { session: {} } : {}
  for (const capability of capabilities) {
    if (capability === "systemPromptOverride" && !capabilities.includes("systemPrompt")) continue
    let parent = root
    for (const key of placeOf(capability, version)?.split(".") ?? []) {
      if (key.endsWith("!")) parent[key.slice(0, -1)] = true
      else parent = (parent[key] ??= {}) as Record<string, unknown>
    }
  }
  return root
}

const gates: Readonly<Record<string, Capability>> = {
  "session/load": "load",
  "session/resume": "resume",
  "session/list": "list",
  "session/close": "close",
  "session/delete": "delete",
  "session/set_title": "title",
  "session/fork": "fork",
  "auth/status": "authStatus",
  logout: "logout",
  "block image": "image",
  "block audio": "audio",
  "block resource": "embeddedContext",
  "mcp stdio": "mcpStdio",
  "mcp http": "mcpHttp",
  "mcp sse": "mcpSse",
  "mode append": "systemPrompt",
  "mode override": "systemPromptOverride",
}

/** The first capability that a call needs and the `initialize` result lacks. */
export const missingCapability = (offered: unknown, version: 1 | 2, method: string, params: Fields) => {
  const needed = [
    gates[method],
    ...objectsAt(params, "prompt").map((block) => gates[`block ${stringAt(block, "type")}`]),
    ...objectsAt(params, "mcpServers").map((server) => gates[`mcp ${stringAt(server, "type")}`]),
    gates[`mode ${stringAt(params, "systemPrompt.mode")}`],
  ]
  if (Array.isArray(params.additionalDirectories) && params.additionalDirectories.length > 0)
    needed.push("additionalDirectories")
  const root = version === 1 ? "agentCapabilities" : "capabilities"
  const capability = needed.find((name) => {
    const place = typeof name === "string" && placeOf(name, version)
    return place && !at(offered, `${root}.${place.replace("!", "")}`)
  })
  return capability && { capability, isMethod: capability === gates[method] }
}
