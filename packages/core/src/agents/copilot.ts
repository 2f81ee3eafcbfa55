import { within } from "./home.ts"
import type { Dialect, Profile } from "./model.ts"
import { asNotice } from "./notices.ts"
import { objectAt } from "./settingsFile.ts"

const folder = "${COPILOT_HOME:-~/.copilot}"

const dialect: Dialect = {
  call: ({ kind, title, rawInput }, _, earlier) => {
    // Beside the line, `commands` are only its own names for the parts.
    const { commands: _parts, ...input } = objectAt(rawInput)
    if (kind === "execute" && typeof input.command === "string") return { rawInput: input }
    // It announces `server-tool`, and then asks about `tool`.
    const announced = (earlier?.kind !== "execute" && earlier?.title) || ""
    return title && /^[\w.-]+$/.test(announced) && announced.endsWith(`-${title}`)
      ? { kind: "other", tool: `${announced.slice(0, -title.length - 1)}/${title}` }
      : undefined
  },
  update: asNotice(/^Info: (Operation cancelled by user)\s*$/, "$1"),
  counts: "session",
  stopsAtRefusal: true,
}

export const copilot: Profile = {
  names: ["copilot", "github-copilot-cli"],
  reports: "Copilot",
  program: "copilot",
  npm: { name: "@github/copilot", version: "1.0.102" },
  args: ["--acp"],
  env: { COPILOT_ALLOW_ALL: undefined },
  keyVariables: ["COPILOT_GITHUB_TOKEN", "GH_TOKEN"],
  tried: true,

  home: {
    // It unpacks itself into the cache.
    state: [folder, "${XDG_CACHE_HOME:-~/.cache}/copilot"],
    settings: within(folder, "settings.json", "mcp-config.json", "permissions-config.json", "hooks", "agents"),
    notes: [`${folder}/session-state/*/plan.md`],
  },
  checkout: {
    settings: [
      ...within(
        ".github",
        "hooks",
        "extensions",
        "copilot/settings.json",
        "copilot/settings.local.json",
        "mcp.json",
        "lsp.json",
      ),
      ...within(".claude", "settings.json", "settings.local.json"),
      ".mcp.json",
    ],
  },
  // It asks unless it is told not to.
  ask: {},
  dialect,

  quirks: ["A rejection ends its turn.", "It starts no stdio MCP server but those in its own settings."],
}
