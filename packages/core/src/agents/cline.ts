import { within } from "./home.ts"
import type { Dialect, Profile } from "./model.ts"
import { doubledToolOf } from "./toolNames.ts"

const folder = "${CLINE_DIR:-~/.cline}"

// A title is the name of the tool, and then its arguments.
const call: Dialect["call"] = ({ title = "" }, servers) => {
  const name = title.replace(/: .*/s, "")
  if (name === "apply_patch") return { kind: "edit" }
  if (name === "search_codebase") return { kind: "search", locations: [{ path: "." }] }
  const tool = doubledToolOf(name, servers)
  return tool === undefined ? undefined : { kind: "other", tool }
}

export const cline: Profile = {
  names: ["cline"],
  reports: "cline",
  program: "cline",
  npm: { name: "cline", version: "3.0.76" },
  args: ["--acp"],
  keyVariables: ["CLINE_API_KEY"],
  tried: true,

  home: { state: [folder], settings: within(folder, "hooks", "plugins", "data/settings/cline_mcp_settings.json") },
  checkout: {
    settings: [".clinerules/hooks", ".clinerules/plugins", ...within(".cline", "hooks", "plugins"), ".agents/plugins"],
  },
  // It asks unless it is told not to.
  ask: {},
  dialect: { call },

  quirks: ["It starts no MCP server but those in its own settings.", "It reports no usage."],
}
