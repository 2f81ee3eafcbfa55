import { within } from "./home.ts"
import type { Profile } from "./model.ts"

const folder = "${CLINE_DIR:-~/.cline}"

export const cline: Profile = {
  names: ["cline"],
  program: "cline",
  npm: { name: "cline", version: "3.0.76" },
  args: ["--acp"],
  tried: false,

  home: { state: [folder], settings: within(folder, "hooks", "plugins", "data/settings/cline_mcp_settings.json") },
  checkout: {
    settings: [".clinerules/hooks", ".clinerules/plugins", ...within(".cline", "hooks", "plugins"), ".agents/plugins"],
  },
  // It asks unless it is told not to.
  ask: {},
}
