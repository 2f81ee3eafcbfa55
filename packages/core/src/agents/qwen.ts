import { within } from "./home.ts"
import type { Dialect, Profile } from "./model.ts"
import { objectAt } from "./settingsFile.ts"
import { tellQwen } from "./tell/qwen.ts"
import { mcpCall } from "./toolNames.ts"

const folder = "${QWEN_HOME:-~/.qwen}"
const settings = ["settings.json", "agents", "extensions", ".env"]

const dialect: Dialect = {
  reportsNoCost: true,
  call: ({ meta }, servers) =>
    meta?.toolName === "todo_write" ? { purpose: "bookkeeping" } : mcpCall(meta?.toolName, servers),
  // Each call to its model is followed by an empty chunk.
  tokens: (update) => {
    if (update.sessionUpdate !== "agent_message_chunk" || !update._meta?.usage) return undefined
    const usage = objectAt(update._meta.usage)
    const count = (key: string) => (typeof usage[key] === "number" ? usage[key] : 0)
    return {
      totalTokens: count("totalTokens"),
      inputTokens: count("inputTokens"),
      outputTokens: count("outputTokens"),
      thoughtTokens: count("thoughtTokens"),
      cachedReadTokens: count("cachedReadTokens"),
    }
  },
  stopsAtRefusal: true,
}

export const qwen: Profile = {
  names: ["qwen", "qwen-code"],
  reports: "qwen-code",
  program: "qwen",
  npm: { name: "@qwen-code/qwen-code", version: "0.24.4" },
  args: ["--acp"],
  // Otherwise its model is never told of MCP tools.
  env: { QWEN_CODE_LEGACY_MCP_BLOCKING: "1" },
  keyVariables: ["OPENAI_API_KEY"],
  tried: true,

  home: {
    state: [folder],
    settings: within(folder, ...settings, "trustedFolders.json"),
    notes: within(folder, "plans/*.md", "projects/*/memory/*.md"),
  },
  checkout: {
    settings: [...within(".qwen", ...settings), ".qwen/skills", ".mcp.json", ".lsp.json", ".env"],
    ignoredBy: "launch",
    dropsMcpServers: true,
    instructions: ["QWEN.md", "AGENTS.md", ".qwen/QWEN.local.md", ".qwen/rules"],
  },
  ask: { mode: "default", stricterModes: ["plan"] },
  tell: tellQwen,
  dialect,

  plainOptionIds: ["proceed_once"],
  quirks: ["A rejection ends its turn."],
}
