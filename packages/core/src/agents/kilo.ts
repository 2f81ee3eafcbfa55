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

export const kilo: Profile = {
  names: ["kilo", "kilocode"],
  reports: "Kilo",
  program: "kilo",
  npm: { name: "@kilocode/cli", version: "7.7.7" },
  args: ["acp"],
  tried: true,

  home: homeNamed("kilo"),
  checkout: { ...checkout, settings: [...checkout.settings, ".kilo/mcp.json", ".kilocode/mcp.json", ".kilocodemodes"] },
  tell: tellOpenCode(family),
  dialect,

  plainOptionIds: ["once"],
  quirks,
}
