/** The files that users write. Loaded only when there is one. */
import { Policy, Sandbox } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { usage } from "../Failure.ts"
import { formats } from "../usage/spec.ts"
import { decodeJson, readText } from "./files.ts"
import { Servers } from "./mcp.ts"

export { mcpServers, readMcpFile } from "./mcp.ts"

const maybe = Schema.optionalKey
const Name = Schema.NonEmptyString
const Text = Schema.String
const Variables = Schema.Record(Text, Text)
const Time = Schema.Union([Text, Schema.Finite])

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
  mcpServers: maybe(Servers),
})

export type ConfigFile = typeof ConfigFile.Type

const PolicyFile = Schema.Struct({ ...Policy.Document.fields, ...ConfigFile.fields })

export const decodeConfig = (text: string, path: string) => decodeJson(ConfigFile, text, path)

/** A policy file, or a config file in its place. */
export const readPolicy = Effect.fnUntraced(function* (path: string) {
  const text = yield* readText(path)
  const { mode, ...values } = yield* decodeJson(PolicyFile, text, path)
  if (mode && values.permissions && mode !== values.permissions)
    return yield* usage(`${path} gives two modes, as "mode" and as "permissions"`)
  return { path, text, values: { ...values, ...(mode && { permissions: mode }) } }
})
