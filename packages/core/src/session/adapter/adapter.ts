import type * as Protocol from "../../protocol/Protocol.ts"
import type { AgentInfo } from "../agentInfo.ts"
import type { Block } from "../Prompt.ts"
import type { Change, Reader } from "../state/Change.ts"
import type { Answer } from "../turn/model.ts"
import type { Workspace } from "../workspace.ts"

export interface PromptParams {
  readonly prompt: ReadonlyArray<Block>
  readonly idempotencyKey?: string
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
  /** The params of `session/prompt`, besides the session. The same ones go out if it is sent again. */
  readonly prompt: (prompt: ReadonlyArray<Block>) => PromptParams
  /** A method, so that each version's may take the result that its connection decoded. */
  answer(result: Protocol.Result<"session/prompt">): Answer
  /** What sending a prompt does to the state. */
  readonly opening: (prompt: ReadonlyArray<Block>) => ReadonlyArray<Change>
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
