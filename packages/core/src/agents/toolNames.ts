/** Agents join the names of an MCP server and its tool into one, in which they replace what a model would not accept. */

/** `server/tool`, for a name that starts with just one of these servers. */
export const toolOf = (name: string, separator: string, servers: ReadonlyArray<string>): string | undefined => {
  const [server, ...others] = servers.filter((each) => name.startsWith(each.replace(/[^\w-]/g, "_") + separator))
  return server === undefined || others.length > 0
    ? undefined
    : `${server}/${name.slice(server.length + separator.length)}`
}

/** The same for `server__tool`, which can also be told apart for a server in the agent's own settings. */
export const doubledToolOf = (name: string, servers: ReadonlyArray<string>): string | undefined =>
  toolOf(name, "__", servers) ?? (name.match(/_(?=_)/g)?.length === 1 ? name.replace("__", "/") : undefined)

/** How a call named `mcp__server__tool` reads. Whatever kind the agent gives it rests on the server's own word. */
export const mcpCall = (name: unknown, servers: ReadonlyArray<string>) => {
  if (typeof name !== "string" || !name.startsWith("mcp__")) return undefined
  const tool = doubledToolOf(name.slice("mcp__".length), servers)
  return { kind: "other", ...(tool !== undefined && { tool }) } as const
}
