import type { Session } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { usage } from "../Failure.ts"
import type { Flags } from "../usage/parse.ts"
import { type Config, schemas, workspaceFolder } from "./Config.ts"

const keyAndValue = (pair: string) => {
  const at = pair.indexOf("=")
  return at > 0
    ? Effect.succeed([pair.slice(0, at), pair.slice(at + 1)] as const)
    : Effect.fail(usage(`--set takes KEY=VALUE, not ${JSON.stringify(pair)}`))
}

/** What the flags and the files say about the session. Of two MCP servers with one name, the stronger source's counts. */
export const sessionOptions = Effect.fnUntraced(function* (flags: Flags, config: Config) {
  const servers: Array<readonly [name: string, server: Session.McpServer | undefined]> = []
  for (const { path, values } of config.sources.toReversed())
    if (values.mcpServers) servers.push(...(yield* (yield* schemas).mcpServers(values.mcpServers, path, config.cwd)))
  for (const path of flags["mcp-config"] ?? []) servers.push(...(yield* (yield* schemas).readMcpFile(path, config.cwd)))
  const options: Session.Options = {
    cwd: config.cwd,
    additionalDirectories: yield* Effect.forEach(flags["add-dir"] ?? [], (path) => workspaceFolder(path, flags)),
    mcpServers: [...new Map(servers).values()].filter((server) => server !== undefined),
    systemPrompt: flags["system-prompt"],
    config: Object.fromEntries(yield* Effect.forEach(flags.set ?? [], keyAndValue)),
  }
  return options
})
