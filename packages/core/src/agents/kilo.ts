import type { Profile } from "./model.ts"
import { checkoutOf, dialect, homeNamed, quirks } from "./opencode.ts"
import { type Family, mcp, tellOpenCode, web } from "./tell/opencode.ts"

const working = { asks: ["edit", "bash", ...web, mcp], denies: ["plan_exit", "repo_clone", "repo_overview"] }
const delegated = { ...working, denies: [...working.denies, "plan_enter"] }
/** These have a short list of what they may do, which a rule that asks would lengthen. */
const limited = { asks: ["webfetch", "websearch"] }

const family: Family = {
  name: "kilo",
  files: ["kilo.json", "kilo.jsonc", "opencode.json", "opencode.jsonc"],
  folders: [".kilocode", ".kilo"],
  agents: {
    code: { ...working, alias: "build" },
    debug: working,
    general: { ...delegated, mode: "subagent" },
    plan: limited,
    ask: limited,
    orchestrator: limited,
    explore: { ...limited, mode: "subagent" },
  },
  custom: delegated,
}
const checkout = checkoutOf(family)

const home = homeNamed("kilo")
// With the first it skips a migration that would write `bash: allow` into settings that a strict sandbox keeps read-only.
const moreState = [
  `${home.state[0]}/.bash-permission-migrated`,
  "${XDG_STATE_HOME:-~/.local/state}/kilo-sandbox-policy",
]

export const kilo: Profile = {
  names: ["kilo", "kilocode"],
  reports: "Kilo",
  program: "kilo",
  npm: { name: "@kilocode/cli", version: "7.7.7" },
  args: ["acp"],
  keyVariables: ["KILO_API_KEY"],
  tried: true,

  home: { ...home, state: [...home.state, ...moreState] },
  checkout: { ...checkout, settings: [...checkout.settings, ".kilo/mcp.json", ".kilocode/mcp.json", ".kilocodemodes"] },
  tell: tellOpenCode(family),
  dialect,

  plainOptionIds: ["once"],
  quirks,
}
