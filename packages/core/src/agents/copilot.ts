import { within } from "./home.ts"
import type { Profile } from "./model.ts"

const folder = "${COPILOT_HOME:-~/.copilot}"

export const copilot: Profile = {
  names: ["copilot", "github-copilot-cli"],
  program: "copilot",
  npm: { name: "@github/copilot", version: "1.0.102" },
  args: ["--acp"],
  tried: false,

  home: {
    // It unpacks itself into the cache.
    state: [folder, "${XDG_CACHE_HOME:-~/.cache}/copilot"],
    settings: within(folder, "settings.json", "mcp-config.json", "permissions-config.json", "hooks", "agents"),
  },
}
