import { within } from "./home.ts"
import type { Dialect, Profile } from "./model.ts"
import { stringAt } from "./settingsFile.ts"
import { tellClaude } from "./tell/claude.ts"
import { mcpCall } from "./toolNames.ts"

const folder = "${CLAUDE_CONFIG_DIR:-~/.claude}"
const settings = ["settings.json", "settings.local.json", "agents", "commands", "skills", "hooks"]

const call: Dialect["call"] = ({ meta, name = stringAt(meta, "claudeCode", "toolName") }, servers) => {
  if (/^(TodoWrite|Task(Create|Update|Get|List))$/.test(name ?? "")) return { purpose: "bookkeeping" }
  const server = stringAt(meta, "claudeCode", "mcpServer", "name")
  return mcpCall(name, server === undefined ? servers : [server])
}

export const claude: Profile = {
  names: ["claude", "claude-acp"],
  reports: "@agentclientprotocol/claude-agent-acp",
  program: "claude-agent-acp",
  npm: { name: "@agentclientprotocol/claude-agent-acp", version: "0.117.1" },
  // With this set it takes itself for a nested session.
  env: { CLAUDECODE: undefined },
  keyVariables: ["ANTHROPIC_API_KEY"],
  tried: true,

  home: {
    state: [folder],
    settings: [...within(folder, ...settings, "plugins"), "${CLAUDE_CONFIG_DIR:-~}/.claude.json"],
    notes: within(folder, "plans/*.md", "projects/*/memory/*.md"),
  },
  checkout: {
    settings: [...within(".claude", ...settings), ".mcp.json"],
    ignoredBy: "meta",
    instructions: ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules", "AGENTS.md"],
  },
  ask: { mode: "default", stricterModes: ["plan", "dontAsk"] },
  tell: tellClaude(folder),
  dialect: { call },

  plainOptionIds: ["allow-once"],
  quirks: ["In version 1 a diff holds only the changed fragment."],
}
