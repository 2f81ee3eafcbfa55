import { within } from "./home.ts"
import type { Checkout, Dialect, Home, Profile } from "./model.ts"
import { at, objectAt } from "./settingsFile.ts"
import { type Family, mcp, tellOpenCode, web } from "./tell/opencode.ts"
import { toolOf } from "./toolNames.ts"

const code = ["agent", "mode", "plugin", "tool", "command"].flatMap((kind) => [kind, `${kind}s`])

/** The folders of OpenCode, or of an agent that is built on it. */
export const homeNamed = (name: string): Home => {
  const config = `\${XDG_CONFIG_HOME:-~/.config}/${name}`
  const data = "${XDG_DATA_HOME:-~/.local/share}"
  const others = [data, "${XDG_STATE_HOME:-~/.local/state}", "${XDG_CACHE_HOME:-~/.cache}"]
  return {
    state: [config, ...others.map((folder) => `${folder}/${name}`)],
    settings: within(config, `${name}.json`, `${name}.jsonc`, "config.json", ...code),
    notes: [`${data}/${name}/plans/*.md`],
  }
}

export const checkoutOf = ({ files, folders }: Family): Checkout => ({
  settings: [...files, ...folders.flatMap((folder) => within(folder, ...files, ...code))],
  ignoredBy: "launch",
  instructions: ["AGENTS.md", "CLAUDE.md"],
})

export const dialect: Dialect = {
  // Until a call has ended, its title is the name of the tool.
  call: ({ kind, title = "", locations, rawInput }, servers) => {
    if (kind === "think" && at(rawInput, "subagent_type") !== undefined) return { purpose: "delegation" }
    if (kind === "edit" && Array.isArray(at(rawInput, "files"))) {
      // Beside a list of files, this is for display.
      const { filepath, ...rest } = objectAt(rawInput)
      return { rawInput: rest, locations: locations.filter(({ path }) => path !== filepath) }
    }
    if (kind !== "other") return undefined
    if (/^todo(read|write)$/.test(title)) return { purpose: "bookkeeping" }
    const tool = toolOf(title, "_", servers)
    return tool === undefined ? undefined : { tool, rawInput: at(rawInput, "mcpInput") ?? rawInput }
  },
  counts: "last call",
  sharesMcpServers: true,
  stopsAtRefusal: true,
}

export const quirks = [
  "After an allowed edit it writes the file both itself and through the client.",
  "A rejection ends its turn.",
  "Its subagents cannot ask, so they only read unless the policy allows everything.",
]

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
  npm: { name: "opencode-ai", version: "1.19.5", needsScript: true },
  args: ["acp"],
  keyVariables: ["OPENCODE_API_KEY"],
  tried: true,

  home: homeNamed("opencode"),
  checkout: checkoutOf(family),
  tell: tellOpenCode(family),
  dialect,

  plainOptionIds: ["once"],
  quirks,
}
