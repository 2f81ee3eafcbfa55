import type * as V2 from "../../protocol/generated/V2.ts"
import type { AgentInfo, AuthMethod } from "../agentInfo.ts"
import * as Change from "../state/Change.ts"
import type { Workspace } from "../workspace.ts"
import { type Adapter, commonCapabilities, elicitationCapability, given, type Offer } from "./adapter.ts"

export const offer = (ours: Offer): V2.InitializeRequest => ({
  protocolVersion: 2,
  info: ours.info,
  capabilities: {
    auth: ours.terminalLogin ? { terminal: {} } : undefined,
    elicitation: elicitationCapability(ours),
    _meta: ours.meta,
  },
})

const authMethod = (method: V2.AuthMethod): Array<AuthMethod> => {
  if (method.type !== "agent" && method.type !== "terminal") return []
  const common = { id: method.methodId, name: method.name, description: method.description ?? undefined }
  if (method.type === "agent") return [{ ...common, type: "agent" }]
  const env = Object.fromEntries((method.env ?? []).map(({ name, value }) => [name, value]))
  return [{ ...common, type: "terminal", args: method.args ?? [], env }]
}

const describe = (raw: V2.InitializeResponse): AgentInfo => {
  const session = raw.capabilities?.session
  const sessions = given(session)
  return {
    protocolVersion: 2,
    name: raw.info.name,
    title: raw.info.title ?? undefined,
    version: raw.info.version,
    capabilities: {
      sessions,
      load: sessions,
      resume: sessions,
      list: sessions,
      close: sessions,
      ...commonCapabilities(session, session?.prompt),
      mcpStdio: given(session?.mcp?.stdio),
      mcpHttp: given(session?.mcp?.http),
      mcpSse: false,
      authStatus: given(raw.capabilities?.auth?.status),
      logout: (raw.authMethods ?? []).length > 0,
    },
    authMethods: (raw.authMethods ?? []).flatMap(authMethod),
    raw,
  }
}

const workspace = ({ preface: _preface, ...place }: Workspace): V2.NewSessionRequest => ({
  ...place,
  mcpServers: place.mcpServers.filter((server) => server.type !== "sse"),
})

export const adapter = (raw: V2.InitializeResponse): Adapter => ({
  info: describe(raw),
  reader: Change.reader(2),
  loginMethod: "auth/login",
  logoutMethod: "auth/logout",
  promptsOverlap: true,
  marksReplayEnd: true,
  workspace,
  continuation: (sessionId, place, replay) => ({
    method: "session/resume",
    params: { sessionId, ...workspace(place), replayFrom: replay ? { type: "start" } : undefined },
  }),
  setOption: (sessionId, configId, value) =>
    typeof value === "boolean"
      ? { sessionId, configId, type: "boolean", value }
      : { sessionId, configId, type: "id", value },
  prompt: (prompt) => ({ prompt, idempotencyKey: crypto.randomUUID() }),
  answer: ({ messageId }: V2.PromptResponse) => ({ _tag: "Accepted", messageId }),
  opening: () => [{ _tag: "TurnStarted" }],
})
