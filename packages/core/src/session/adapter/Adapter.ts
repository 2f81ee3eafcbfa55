import type * as Protocol from "../../protocol/Protocol.ts"
import type { AgentInfo } from "../AgentInfo.ts"
import type { Block } from "../Prompt.ts"
import type { Change, Reader } from "../state/Change.ts"
import type { Outcome, SessionState } from "../state/SessionState.ts"
import type { Workspace } from "../Workspace.ts"

/** Follows one prompt and says when the work that it started is over. Its fields are read after each call. */
export interface TurnTracker {
  /** The params of `session/prompt`, besides the session. They are the same each time that it is sent. */
  readonly params: { readonly prompt: ReadonlyArray<Block>; readonly idempotencyKey?: string }
  /** What sending the prompt does to the state. */
  readonly opening: ReadonlyArray<Change>
  /** The timeline position at which its output starts. */
  readonly from: number
  readonly accepted: { readonly messageId: string | undefined } | undefined
  readonly outcome: Outcome | undefined
  /** The work may be over, but the agent has not confirmed it. */
  readonly doubtful: boolean
  /** The connection is lost, and `resumed` has not been called since. */
  readonly disconnected?: boolean
  observe(before: SessionState, change: Change, after: SessionState): void
  respond(result: Protocol.Result<"session/prompt">): void
  /** The session is back on a new connection. Absent where a turn cannot outlive its connection. */
  resumed?(state: SessionState): void
}

/** All that differs between protocol versions. One is chosen after `initialize`. */
export interface Adapter {
  readonly info: AgentInfo
  readonly reader: Reader
  readonly loginMethod: "authenticate" | "auth/login"
  readonly logoutMethod: "logout" | "auth/logout"
  /** Whether a prompt may be sent during a turn. If not, a cancel also settles that turn's permission requests. */
  readonly promptsOverlap: boolean
  /** Whether a marker ends a replay. Without one, a replay can outlast its response. */
  readonly marksReplayEnd: boolean
  readonly workspace: (workspace: Workspace) => Protocol.Params<"session/new">
  readonly continuation: (
    sessionId: string,
    workspace: Workspace,
    replay: boolean,
  ) => {
    readonly method: "session/load" | "session/resume"
    readonly params: Protocol.Params<"session/load" | "session/resume">
  }
  readonly setOption: (
    sessionId: string,
    configId: string,
    value: string | boolean,
  ) => Protocol.Params<"session/set_config_option">
  readonly track: (prompt: ReadonlyArray<Block>, state: SessionState) => TurnTracker
}

/** What the application can do for an agent. */
export interface Offer {
  readonly info: { readonly name: string; readonly version: string; readonly title?: string | undefined }
  readonly files: boolean
  readonly terminals: boolean
  readonly terminalLogin: boolean
  readonly forms: boolean
  readonly urls: boolean
  readonly meta: Readonly<Record<string, unknown>> | undefined
}

export const elicitationCapability = ({ forms, urls }: Offer) =>
  forms || urls ? { form: forms ? {} : undefined, url: urls ? {} : undefined } : undefined

export const given = (capability: unknown): boolean =>
  capability !== undefined && capability !== null && capability !== false

interface SessionCapabilities {
  readonly delete?: unknown
  readonly title?: unknown
  readonly fork?: unknown
  readonly additionalDirectories?: unknown
  readonly systemPrompt?: { readonly mode?: { readonly override?: unknown } | null | undefined } | null | undefined
}

/** The capabilities that both versions spell alike. */
export const commonCapabilities = (
  session: SessionCapabilities | null | undefined,
  prompt: { readonly image?: unknown; readonly audio?: unknown; readonly embeddedContext?: unknown } | null | undefined,
) => ({
  delete: given(session?.delete),
  title: given(session?.title),
  fork: given(session?.fork),
  additionalDirectories: given(session?.additionalDirectories),
  systemPrompt: given(session?.systemPrompt),
  systemPromptOverride: given(session?.systemPrompt?.mode?.override),
  image: given(prompt?.image),
  audio: given(prompt?.audio),
  embeddedContext: given(prompt?.embeddedContext),
})
