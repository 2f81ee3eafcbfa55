/** The files that users write. Loaded only when there is one. */
import { Policy, Sandbox, type Session } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { dirname, resolve } from "node:path"
import { usage } from "../Failure.ts"
import { formats } from "../usage/spec.ts"
import { decodeJson, invalidFile, readText } from "./files.ts"

const maybe = Schema.optionalKey
const Name = Schema.NonEmptyString
const Text = Schema.String
const Variables = Schema.Record(Text, Text)
const Time = Schema.Union([Text, Schema.Finite])

const McpServers = Schema.Record(
  Name,
  Schema.Struct({
    type: maybe(Schema.Literals(["stdio", "http", "streamable-http", "sse"])),
    command: maybe(Name),
    args: maybe(Schema.Array(Text)),
    env: maybe(Variables),
    url: maybe(Name),
    headers: maybe(Variables),
    disabled: maybe(Schema.Boolean),
  }),
)

const { allow, ask, deny } = Policy.Document.fields

const ConfigFile = Schema.Struct({
  version: maybe(Schema.Literal(1)),
  agent: maybe(Name),
  agents: maybe(
    Schema.Record(
      Name,
      Schema.Union([
        Name,
        Schema.Struct({ command: Name, env: maybe(Variables), model: maybe(Name), mode: maybe(Name) }),
      ]),
    ),
  ),
  permissions: maybe(Schema.Literals(Policy.modes)),
  allow,
  ask,
  deny,
  sandbox: maybe(Schema.Literals(Sandbox.modes)),
  writable: maybe(Schema.Array(Name)),
  format: maybe(Schema.Literals(formats)),
  timeout: maybe(Time),
  idleTimeout: maybe(Time),
  mcpServers: maybe(McpServers),
})

export type ConfigFile = typeof ConfigFile.Type

export const decodeConfig = (text: string, path: string) => decodeJson(ConfigFile, text, path)

export const readPolicy = (path: string) =>
  Effect.flatMap(readText(path), (text) => Effect.mapError(Policy.parse(text), invalidFile(path)))

/** The servers as a session takes them, with `${VARIABLE}` and `${VARIABLE:-default}` filled in. */
export const mcpServers = Effect.fnUntraced(function* (servers: typeof McpServers.Type, path: string) {
  const unset = new Set<string>()
  const fill = (text: string) =>
    text.replace(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback: string | undefined) => {
      const value = process.env[name] || (fallback ?? process.env[name])
      if (value === undefined) unset.add(name)
      return value ?? ""
    })
  const secrets = (values: typeof Variables.Type = {}) => Record.map(values, (value) => Redacted.make(fill(value)))
  const found: Array<Session.McpServer> = []
  for (const [name, { type, command, args, env, url, headers, disabled }] of Object.entries(servers)) {
    if (disabled) continue
    if (command !== undefined && (type ?? "stdio") === "stdio" && !url && !headers) {
      const program = fill(command)
      const located = program.includes("/") ? resolve(dirname(path), program) : program
      found.push({ name, command: located, args: args?.map(fill), env: secrets(env) })
    } else if (url !== undefined && type !== "stdio" && !command && !args && !env)
      found.push({ name, type: type === "sse" ? type : "http", url: fill(url), headers: secrets(headers) })
    else return yield* usage(`${path}: the MCP server ${name} needs "command" (with args, env) or "url" (with headers)`)
  }
  if (unset.size > 0) return yield* usage(`${path} uses variables that are not set: ${[...unset].join(", ")}`)
  return found
})

const McpFile = Schema.Struct({ $schema: maybe(Text), mcpServers: McpServers })

export const readMcpFile = Effect.fnUntraced(function* (path: string) {
  const file = yield* decodeJson(McpFile, yield* readText(path), path)
  return yield* mcpServers(file.mcpServers, path)
})
