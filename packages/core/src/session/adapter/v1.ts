import type * as V1 from "../../protocol/generated/V1.ts"
import type { AgentInfo, AuthMethod } from "../agentInfo.ts"
import * as Change from "../state/Change.ts"
import type { Workspace } from "../workspace.ts"
import { type Adapter, commonCapabilities, elicitationCapability, given, type Offer } from "./adapter.ts"

export const offer = (ours: Offer): V1.InitializeRequest => ({
  protocolVersion: 1,
  clientInfo: ours.info,
  clientCapabilities: {
    fs: { readTextFile: ours.files, writeTextFile: ours.files },
    terminal: ours.terminals,
    auth: { terminal: ours.terminalLogin },
    elicitation: elicitationCapability(ours),
    session: { compaction: {}, notices: {}, configOptions: { boolean: {} } },
    plan: {},
    subagents: {},
    _meta: ours.meta,
  },
})

const authMethod = (method: V1.AuthMethod): Array<AuthMethod> => {
  const common = { id: method.id, name: method.name, description: method.description ?? undefined }
  if (!("type" in method) || method.type === undefined || String(method.type) === "agent")
    return [{ ...common, type: "agent" }]
  return method.type === "terminal"
    ? [{ ...common, type: "terminal", args: method.args ?? [], env: method.env ?? {} }]
    : []
}

const describe = (raw: V1.InitializeResponse): AgentInfo => {
  const { agentCapabilities: agent, agentInfo } = raw
  const session = agent?.sessionCapabilities
  return {
    protocolVersion: 1,
    name: agentInfo?.name,
    title: agentInfo?.title ?? undefined,
    version: agentInfo?.version,
    capabilities: {
      sessions: true,
      load: given(agent?.loadSession),
      resume: given(session?.resume),
      list: given(session?.list),
      close: given(session?.close),
      ...commonCapabilities(session, agent?.promptCapabilities),
      mcpStdio: true,
      mcpHttp: given(agent?.mcpCapabilities?.http),
      mcpSse: given(agent?.mcpCapabilities?.sse),
      authStatus: given(agent?.auth?.status),
      logout: given(agent?.auth?.logout),
    },
    authMethods: (raw.authMethods ?? []).flatMap(authMethod),
    raw,
  }
}

const workspace = ({ preface: _preface, ...place }: Workspace): V1.NewSessionRequest => ({
  ...place,
  mcpServers: place.mcpServers.map((server) => {
    if (server.type !== "stdio") return server
    const { type: _untagged, ...stdio } = server
    return stdio
  }),
})

export const adapter = (raw: V1.InitializeResponse): Adapter => ({
  info: describe(raw),
  reader: Change.reader(1),
  loginMethod: "authenticate",
  logoutMethod: "logout",
  promptsOverlap: false,
  marksReplayEnd: false,
  workspace,
  continuation: (sessionId, place, replay) => ({
    method: replay ? "session/load" : "session/resume",
    params: { sessionId, ...workspace(place) },
  }),
  setOption: (sessionId, configId, value) =>
    typeof value === "boolean" ? { sessionId, configId, type: "boolean", value } : { sessionId, configId, value },
  prompt: (prompt) => ({ prompt }),
  answer: ({ stopReason, usage }: V1.PromptResponse) => ({
    _tag: "Stopped",
    outcome: { stopReason, usage: usage ?? undefined },
  }),
  opening: (prompt) => [{ _tag: "TurnStarted" }, { _tag: "PromptRecorded", content: prompt }],
})
