import { within } from "./home.ts"
import type { Checkout, Home, Profile } from "./model.ts"
import { type Family, mcp, tellOpenCode, web } from "./tell/opencode.ts"

const code = ["agent", "mode", "plugin", "tool", "command"].flatMap((kind) => [kind, `${kind}s`])

/** The folders of OpenCode, or of an agent that is built on it. */
export const homeNamed = (name: string): Home => {
  const config = `\${XDG_CONFIG_HOME:-~/.config}/${name}`
  const others = [
    "${XDG_DATA_HOME:-~/.local/share}",
    "${XDG_STATE_HOME:-~/.local/state}",
    "${XDG_CACHE_HOME:-~/.cache}",
  ]
  return {
    state: [config, ...others.map((folder) => `${folder}/${name}`)],
    settings: within(config, `${name}.json`, `${name}.jsonc`, "config.json", ...code),
  }
}

export const checkoutOf = ({ files, folders }: Family): Checkout => ({
  settings: [...files, ...folders.flatMap((folder) => within(folder, ...files, ...code))],
  ignoredBy: "launch",
  instructions: ["AGENTS.md", "CLAUDE.md"],
})

const asks = ["edit", "bash", ...web, mcp]

const family: Family = {
  name: "opencode",
  files: ["opencode.json", "opencode.jsonc"],
  folders: [".opencode"],
  agents: {
    build: { asks, denies: ["plan_exit"] },
    plan: { asks: ["bash", ...web, mcp], denies: ["plan_enter"] },
    general: { asks, denies: ["plan_enter", "plan_exit"], mode: "subagent" },
    explore: { asks: ["bash", "webfetch", "websearch"], mode: "subagent" },
  },
  custom: { asks, denies: ["plan_enter", "plan_exit"] },
}

export const opencode: Profile = {
  names: ["opencode"],
  reports: "OpenCode",
  program: "opencode",
  npm: { name: "opencode-ai", version: "1.19.5" },
  args: ["acp"],
  tried: true,

  home: homeNamed("opencode"),
  checkout: checkoutOf(family),
  tell: tellOpenCode(family),

  plainOptionIds: ["once"],
  quirks: ["After an allowed edit it writes the file both itself and through the client."],
}
