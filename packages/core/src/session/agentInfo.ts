import type * as Protocol from "../protocol/Protocol.ts"

/** What an agent has advertised, in the same words for either version. */
export interface Capabilities {
  readonly sessions: boolean
  /** Continuing a session with its history replayed. */
  readonly load: boolean
  /** Continuing a session without a replay. */
  readonly resume: boolean
  readonly list: boolean
  readonly close: boolean
  readonly delete: boolean
  readonly title: boolean
  readonly fork: boolean
  readonly additionalDirectories: boolean
  readonly systemPrompt: boolean
  readonly systemPromptOverride: boolean
  readonly image: boolean
  readonly audio: boolean
  readonly embeddedContext: boolean
  readonly mcpStdio: boolean
  readonly mcpHttp: boolean
  readonly mcpSse: boolean
  readonly authStatus: boolean
  readonly logout: boolean
}

/** A way to log in. */
export type AuthMethod = {
  readonly id: string
  readonly name: string
  readonly description: string | undefined
} & (
  | { readonly type: "agent" }
  /** The agent's own command, run with these additions for a person at a terminal. */
  | { readonly type: "terminal"; readonly args: ReadonlyArray<string>; readonly env: Readonly<Record<string, string>> }
)

/** Whether the agent has what it needs to work. */
export interface AuthStatus {
  readonly state: "authenticated" | "unauthenticated" | "not_required" | "unknown"
  /** For display only, and personal: keep them out of logs. */
  readonly accounts: NonNullable<Protocol.Result<"auth/status">["accounts"]>
}

/** What an agent said about itself in `initialize`. */
export interface AgentInfo {
  readonly protocolVersion: Protocol.Version
  readonly name: string | undefined
  readonly title: string | undefined
  readonly version: string | undefined
  readonly capabilities: Capabilities
  /** Those that this library can carry out. Being listed does not mean that a login is needed. */
  readonly authMethods: ReadonlyArray<AuthMethod>
  readonly raw: Protocol.Result<"initialize">
}

const knownStates = ["authenticated", "unauthenticated", "not_required"] as const

export const readAuthStatus = ({ state, accounts }: Protocol.Result<"auth/status">): AuthStatus => ({
  state: knownStates.find((known) => known === state) ?? "unknown",
  accounts: accounts ?? [],
})
