/** MCP servers as editors and desktop apps save them. A key that we have no use for is no error, but one that we cannot honour is. */
import type { Session } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as CommandLine from "effect/process/CommandLine"
import * as Record from "effect/Record"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { homedir } from "node:os"
import { basename, dirname, resolve, sep } from "node:path"
import { parseEnv } from "node:util"
import { usage } from "../Failure.ts"
import { decodeJson, readText } from "./files.ts"

const maybe = Schema.optionalKey
const Name = Schema.NonEmptyString
const Word = Schema.Union([Schema.String, Schema.Finite, Schema.Boolean])
const Variables = Schema.Record(Schema.String, Schema.NullOr(Word))
const Names = Schema.Array(Schema.String)

const Server = Schema.Struct({
  type: maybe(Name),
  transportType: maybe(Name),
  command: maybe(Name),
  args: maybe(Schema.Array(Word)),
  env: maybe(Variables),
  envFile: maybe(Name),
  cwd: maybe(Name),
  url: maybe(Name),
  serverUrl: maybe(Name),
  httpUrl: maybe(Name),
  headers: maybe(Variables),
  disabled: maybe(Schema.Boolean),
  enabled: maybe(Schema.Boolean),
  // These narrow what a server may do or say how to log in to it, and ACP cannot pass them on.
  tools: maybe(Schema.Unknown),
  includeTools: maybe(Names),
  excludeTools: maybe(Names),
  disabledTools: maybe(Names),
  sandboxEnabled: maybe(Schema.Boolean),
  headersHelper: maybe(Name),
})

export const Servers = Schema.Record(Name, Server)

const File = Schema.Struct({
  mcpServers: maybe(Servers),
  servers: maybe(Servers),
  mcp: maybe(Schema.Struct({ servers: maybe(Servers) })),
})

const transports: Readonly<Record<string, string>> = { local: "stdio", streamablehttp: "http" }

const wordsOf = (line: string) =>
  Effect.map(Effect.fromResult(CommandLine.template(Object.assign([line], { raw: [line] }))), (words) =>
    words.map(String),
  )

/** The project that a file belongs to: that above an editor's folder, unless that is the home. */
const projectOf = (path: string, workspace: string) => {
  const folder = dirname(resolve(path))
  if (!basename(folder).startsWith(".")) return { base: folder, workspace }
  const project = dirname(folder) === homedir() ? workspace : dirname(folder)
  return /^\.(vscode|cursor|roo|gemini|qwen|kilocode)$/.test(basename(folder))
    ? { base: project, workspace: project }
    : { base: folder, workspace }
}

/** Fills in `${…}`, and notes what it cannot. */
const filler = (workspace: string, unfilled: Set<string>) => {
  const own = new Map(
    Object.entries({
      workspaceFolder: workspace,
      workspaceRoot: workspace,
      workspaceFolderBasename: basename(workspace),
      userHome: homedir(),
      pathSeparator: sep,
      "/": sep,
    }),
  )
  return (word: typeof Word.Type) =>
    String(word).replace(
      /\$\{(?:env:)?([\w/]+|(?:input|config|command|workspaceFolder):[^-}][^}]*)(?::-([^}]*))?\}/g,
      (all, name: string, fallback?: string) => {
        const value = own.get(name) ?? (process.env[name] || (fallback ?? process.env[name]))
        if (value === undefined) unfilled.add(all)
        return value ?? ""
      },
    )
}

const serverOf = Effect.fnUntraced(function* (name: string, server: typeof Server.Type, path: string, cwd: string) {
  const fs = yield* FileSystem.FileSystem
  const wrong = (problem: string, hint?: string) => usage(`${path}: the MCP server ${name} ${problem}`, hint)
  const { base, workspace } = projectOf(path, cwd)
  const unfilled = new Set<string>()
  const fill = filler(workspace, unfilled)
  const locate = (file: string, from = base) => resolve(from, file.replace(/^~(?=\/|$)/, homedir))
  const secrets = (values: typeof Variables.Type = {}) =>
    Record.map(
      Record.filter(values, (it) => it !== null),
      (value) => Redacted.make(fill(value)),
    )
  const checkFilled = Effect.suspend(() =>
    unfilled.size === 0
      ? Effect.void
      : wrong(
          `uses what is not set: ${[...unfilled].join(", ")}`,
          "Only variables of the environment can be filled in, as ${env:NAME}.",
        ),
  )

  const { includeTools, excludeTools, disabledTools, sandboxEnabled, headersHelper } = server
  const tools = Array.isArray(server.tools) && !server.tools.includes("*")
  const limits = { tools, includeTools, excludeTools: excludeTools?.length, disabledTools: disabledTools?.length }
  const [limit] = Record.keys(Record.filter(limits, Boolean))
  if (limit)
    return yield* wrong(
      `has ${limit}, which cannot be passed to an agent`,
      "Remove it, and deny those tools with a `tools` rule.",
    )
  const [other] = Record.keys(Record.filter({ sandboxEnabled, headersHelper }, Boolean))
  if (other) return yield* wrong(`has ${other}, which cannot be passed to an agent`)

  const stated = (server.type ?? server.transportType)?.toLowerCase().replace(/[-_]/g, "")
  const type = stated && (transports[stated] ?? stated)
  const address = server.httpUrl ?? server.url ?? server.serverUrl
  if (type !== undefined && !["stdio", "http", "sse"].includes(type))
    return yield* wrong(`has the type ${stated}, not stdio, http or sse`)
  if (address !== undefined && server.command === undefined && type !== "stdio") {
    const [url, headers] = [fill(address), secrets(server.headers)]
    yield* checkFilled
    const isSse = type === "sse" || (type === undefined && !server.httpUrl && /\/sse\/?([?#]|$)/.test(url))
    return { name, type: isSse ? "sse" : "http", url, headers } satisfies Session.McpServer
  }
  if (server.command === undefined || address !== undefined || (type ?? "stdio") !== "stdio")
    return yield* wrong('needs either a "command" or a "url"')

  const [given, args, env] = [fill(server.command), (server.args ?? []).map(fill), secrets(server.env)]
  const [envFile, folder] = [server.envFile, server.cwd].map((it) => it && locate(fill(it)))
  yield* checkFilled
  const isLine = /\s/.test(given) && !(yield* Effect.orElseSucceed(fs.exists(locate(given, folder)), () => false))
  const [program = "", ...first] = isLine
    ? yield* Effect.mapError(wordsOf(given), ({ message }) => wrong(message))
    : [given]
  const words = [program.includes("/") ? locate(program, folder) : program, ...first, ...args]
  const fromFile = envFile ? Record.map(parseEnv(yield* readText(envFile)), (it = "") => Redacted.make(it)) : {}
  // ACP has no field for the folder. The words reach the shell as arguments, and are never read by it.
  const [command = "", ...rest] =
    folder && folder !== cwd ? ["/bin/sh", "-c", 'cd "$0" && exec "$@"', folder, ...words] : words
  return { name, command, args: rest, env: { ...fromFile, ...env } } satisfies Session.McpServer
})

/** The servers by name, as a session takes them, with `undefined` for a disabled one. `path` is the file that they stand in. */
export const mcpServers = (servers: typeof Servers.Type, path: string, cwd: string) =>
  Effect.forEach(Object.entries(servers), ([name, server]) =>
    Effect.map(
      server.disabled || server.enabled === false ? Effect.undefined : serverOf(name, server, path, cwd),
      (found): readonly [string, Session.McpServer | undefined] => [name, found],
    ),
  )

export const readMcpFile = Effect.fnUntraced(function* (path: string, cwd: string) {
  // A desktop app keeps its history in the same file.
  const file = yield* decodeJson(File, yield* readText(path, 16), path, "ignore")
  const servers = file.mcpServers ?? file.servers ?? file.mcp?.servers
  if (servers === undefined) return yield* usage(`${path} has neither "mcpServers" nor "servers"`)
  return yield* mcpServers({ ...file.servers, ...servers }, path, cwd)
})
