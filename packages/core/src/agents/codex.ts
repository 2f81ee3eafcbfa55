import { within } from "./home.ts"
import type { Profile } from "./model.ts"
import { tellCodex } from "./tell/codex.ts"

const folder = "${CODEX_HOME:-~/.codex}"
const settings = ["config.toml", "rules", "hooks.json"]

export const codex: Profile = {
  names: ["codex", "codex-acp"],
  reports: "@agentclientprotocol/codex-acp",
  program: "codex-acp",
  npm: { name: "@agentclientprotocol/codex-acp", version: "2.14.1" },
  tried: true,

  home: { state: [folder], settings: within(folder, ...settings) },
  checkout: {
    settings: within(".codex", ...settings),
    ignoredBy: "launch",
    instructions: ["AGENTS.override.md", "AGENTS.md"],
  },
  ask: { mode: "read-only" },
  tell: tellCodex(folder),

  plainOptionIds: ["allow_once"],
  quirks: [
    "It runs read-only commands in its own sandbox without asking.",
    "A rejection ends its turn as cancelled.",
    "In version 1 a model error arrives as ordinary text.",
  ],
}
