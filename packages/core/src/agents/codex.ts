import { ErrorCode } from "../protocol/Protocol.ts"
import { within } from "./home.ts"
import type { Dialect, Profile } from "./model.ts"
import { at, stringAt } from "./settingsFile.ts"
import { tellCodex } from "./tell/codex.ts"

const folder = "${CODEX_HOME:-~/.codex}"
const settings = ["config.toml", "rules", "hooks.json"]

const dialect: Dialect = {
  reportsNoCost: true,
  call: ({ meta, rawInput }) => {
    const [server, tool] = [stringAt(rawInput, "server"), stringAt(rawInput, "tool")]
    return meta?.is_mcp_tool_call === true && server !== undefined && tool !== undefined
      ? { kind: "other", tool: `${server}/${tool}`, rawInput: at(rawInput, "arguments") }
      : undefined
  },
  failure: ({ meta }, text) =>
    at(meta, "codex", "threadStatus", "type") === "systemError"
      ? { code: ErrorCode.internalError, message: text.trim() || "The turn failed" }
      : undefined,
}

export const codex: Profile = {
  names: ["codex", "codex-acp"],
  reports: "@agentclientprotocol/codex-acp",
  program: "codex-acp",
  npm: { name: "@agentclientprotocol/codex-acp", version: "2.14.1" },
  keyVariables: ["CODEX_API_KEY", "OPENAI_API_KEY"],
  keyLogin: "api-key",
  tried: true,

  home: { state: [folder], settings: within(folder, ...settings) },
  checkout: {
    settings: within(".codex", ...settings),
    ignoredBy: "launch",
    instructions: ["AGENTS.override.md", "AGENTS.md"],
  },
  ask: { mode: "read-only", ownSandbox: true },
  tell: tellCodex(folder),
  dialect,

  plainOptionIds: ["allow_once", "allow_permissions_turn"],
  quirks: [
    "It tries commands in its own read-only sandbox without asking.",
    "A rejection ends its turn as cancelled.",
    "It does not ask about an MCP tool that its server marks as read-only.",
    "It saves the key that it logs in with in its own folder.",
  ],
}
