import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Path from "effect/Path"
import * as Redacted from "effect/Redacted"
import { InvalidRequest } from "../connection/errors.ts"
import { findExecutable } from "../transport/findExecutable.ts"
import type { Capabilities } from "./agentInfo.ts"
import { Unsupported } from "./errors.ts"
import type { Block } from "./Prompt.ts"

type Secrets = Readonly<Record<string, string | Redacted.Redacted>>

/** An MCP server for the agent to use. */
export type McpServer =
  | {
      readonly type?: "stdio" | undefined
      readonly name: string
      /** A bare name is looked up on `PATH`. */
      readonly command: string
      readonly args?: ReadonlyArray<string> | undefined
      readonly env?: Secrets | undefined
    }
  | {
      readonly type: "http" | "sse"
      readonly name: string
      readonly url: string
      readonly headers?: Secrets | undefined
    }

/** Where a session works and with what. Give the same again when you continue it. */
export interface WorkspaceOptions {
  /** Default: the current folder. It and relative paths need the `Path` service. */
  readonly cwd?: string | undefined
  readonly additionalDirectories?: ReadonlyArray<string> | undefined
  readonly mcpServers?: ReadonlyArray<McpServer> | undefined
  /** Added to the agent's own, or with `override` put in its place. */
  readonly systemPrompt?: string | { readonly override: string } | undefined
  /** Sent as `_meta`. */
  readonly meta?: Readonly<Record<string, unknown>> | undefined
}

type Pairs = ReadonlyArray<{ readonly name: string; readonly value: string }>

/** The options checked against the agent's capabilities, with every path absolute. */
export interface Workspace {
  readonly cwd: string
  readonly additionalDirectories: ReadonlyArray<string> | undefined
  readonly mcpServers: ReadonlyArray<
    | {
        readonly type: "stdio"
        readonly name: string
        readonly command: string
        readonly args: ReadonlyArray<string>
        readonly env: Pairs
      }
    | { readonly type: "http"; readonly name: string; readonly url: string; readonly headers: Pairs }
    | { readonly type: "sse"; readonly name: string; readonly url: string; readonly headers: Pairs }
  >
  readonly systemPrompt:
    | {
        readonly mode: "append" | "override"
        readonly content: ReadonlyArray<{ readonly type: "text"; readonly text: string }>
      }
    | undefined
  readonly _meta: Readonly<Record<string, unknown>> | undefined
  /** Text that goes with the first prompt. */
  readonly preface?: string
}

const invalid = (message: string) => new InvalidRequest({ method: "session/new", message })

/** Fails unless the agent has advertised the feature. */
export const need = (advertised: boolean, feature: string): Effect.Effect<void, Unsupported> =>
  advertised ? Effect.void : Effect.fail(new Unsupported({ feature }))

// In any syntax, since the agent's machine may not be ours.
const isAbsolute = (path: string) => /^(\/|[A-Za-z]:[\\/]|\\\\)/.test(path)

export const absolute = Effect.fnUntraced(function* (path: string) {
  if (isAbsolute(path)) return path
  const paths = yield* Effect.serviceOption(Path.Path)
  if (Option.isSome(paths)) return paths.value.resolve(path)
  return yield* invalid(
    `The path ${JSON.stringify(path)} is not absolute: give an absolute cwd, or provide the Path service`,
  )
})

const pairs = (secrets: Secrets = {}): Pairs =>
  Object.entries(secrets).map(([name, value]) => ({
    name,
    value: typeof value === "string" ? value : Redacted.value(value),
  }))

const mcpServer = Effect.fnUntraced(function* (server: McpServer, can: Capabilities) {
  const { name } = server
  if ("url" in server) {
    yield* need(server.type === "http" ? can.mcpHttp : can.mcpSse, `MCP servers over ${server.type}, such as ${name}`)
    return { type: server.type, name, url: server.url, headers: pairs(server.headers) }
  }
  yield* need(can.mcpStdio, `MCP servers over stdio, such as ${name}`)
  const command = /[\\/]/.test(server.command) ? yield* absolute(server.command) : yield* findExecutable(server.command)
  if (command === undefined)
    return yield* invalid(`The command of the MCP server ${name} is not on PATH: ${server.command}`)
  return { type: "stdio" as const, name, command, args: server.args ?? [], env: pairs(server.env) }
})

const systemPrompt = Effect.fnUntraced(function* (given: WorkspaceOptions["systemPrompt"], can: Capabilities) {
  if (given === undefined) return undefined
  const [mode, text] =
    typeof given === "string" ? (["append", given] as const) : (["override", given.override] as const)
  yield* need(can.systemPrompt, "a system prompt")
  yield* need(mode === "append" || can.systemPromptOverride, "replacing its system prompt")
  if (text === "") return yield* invalid("The system prompt is empty")
  return { mode, content: [{ type: "text" as const, text }] }
})

export const resolveWorkspace = Effect.fnUntraced(function* (
  options: WorkspaceOptions,
  can: Capabilities,
): Effect.fn.Return<Workspace, Unsupported | InvalidRequest> {
  const { additionalDirectories: extra = [], mcpServers = [] } = options
  yield* need(can.sessions, "sessions")
  yield* need(extra.length === 0 || can.additionalDirectories, "additional directories")
  const repeated = mcpServers.find(({ name }, index) => mcpServers.findIndex((other) => other.name === name) < index)
  if (repeated) return yield* invalid(`Two MCP servers are named ${repeated.name}`)
  return {
    cwd: yield* absolute(options.cwd ?? "."),
    additionalDirectories: extra.length > 0 ? yield* Effect.forEach(extra, (path) => absolute(path)) : undefined,
    mcpServers: yield* Effect.forEach(mcpServers, (server) => mcpServer(server, can)),
    systemPrompt: yield* systemPrompt(options.systemPrompt, can),
    _meta: options.meta,
  }
})

/** Texts of ours as a block for this prompt. After a slash command it would be taken for an argument. */
export const prefaceFor = (texts: ReadonlyArray<string>, [first]: ReadonlyArray<Block>) =>
  texts.length === 0 || (first?.type === "text" && String(first.text).startsWith("/"))
    ? undefined
    : { type: "text" as const, text: texts.join("\n\n") }
