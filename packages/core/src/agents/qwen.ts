import { within } from "./home.ts"
import type { Profile } from "./model.ts"
import { tellQwen } from "./tell/qwen.ts"

const folder = "${QWEN_HOME:-~/.qwen}"
const settings = ["settings.json", "agents", "extensions", ".env"]

export const qwen: Profile = {
  names: ["qwen", "qwen-code"],
  reports: "qwen-code",
  program: "qwen",
  npm: { name: "@qwen-code/qwen-code", version: "0.24.4" },
  args: ["--acp"],
  tried: true,

  home: { state: [folder], settings: within(folder, ...settings, "trustedFolders.json") },
  checkout: {
    settings: [...within(".qwen", ...settings), ".qwen/skills", ".mcp.json", ".lsp.json", ".env"],
    ignoredBy: "launch",
    dropsMcpServers: true,
    instructions: ["QWEN.md", "AGENTS.md", ".qwen/QWEN.local.md", ".qwen/rules"],
  },
  ask: { mode: "default", stricterModes: ["plan"] },
  tell: tellQwen,

  plainOptionIds: ["proceed_once"],
}
