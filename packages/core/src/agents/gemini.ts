import { within } from "./home.ts"
import type { Profile } from "./model.ts"
import { tellGemini } from "./tell/gemini.ts"

const folder = "${GEMINI_CLI_HOME:-~}/.gemini"
const settings = ["settings.json", "policies", "agents", "extensions", ".env"]

export const gemini: Profile = {
  names: ["gemini"],
  reports: "gemini-cli",
  program: "gemini",
  npm: { name: "@google/gemini-cli", version: "0.72.0" },
  args: ["--acp"],
  tried: true,

  home: { state: [folder], settings: within(folder, ...settings, "trustedFolders.json") },
  checkout: {
    settings: [...within(".gemini", ...settings), ".env"],
    ignoredBy: "launch",
    dropsMcpServers: true,
    instructions: ["GEMINI.md", "AGENTS.md"],
  },
  ask: { mode: "default", stricterModes: ["plan"] },
  tell: tellGemini(folder),

  plainOptionIds: ["proceed_once"],
  quirks: ["It gives a command only in the title, so command rules do not match."],
}
