import { within } from "./home.ts"
import type { Home, Profile } from "./model.ts"

/** The folders of OpenCode, or of an agent that is built on it. */
export const homeNamed = (name: string): Home => {
  const config = `\${XDG_CONFIG_HOME:-~/.config}/${name}`
  const others = [
    "${XDG_DATA_HOME:-~/.local/share}",
    "${XDG_STATE_HOME:-~/.local/state}",
    "${XDG_CACHE_HOME:-~/.cache}",
  ]
  const code = ["agent", "plugin", "tool", "command"].flatMap((kind) => [kind, `${kind}s`])
  return {
    state: [config, ...others.map((folder) => `${folder}/${name}`)],
    settings: within(config, `${name}.json`, `${name}.jsonc`, "config.json", ...code),
  }
}

export const opencode: Profile = {
  names: ["opencode"],
  reports: "OpenCode",
  program: "opencode",
  npm: { name: "opencode-ai", version: "1.19.5" },
  args: ["acp"],
  tried: true,

  home: homeNamed("opencode"),
  checkout: { settings: ["opencode.json", "opencode.jsonc", ".opencode"] },
  ask: { env: { OPENCODE_PERMISSION: '{"edit":"ask","bash":"ask"}' } },

  plainOptionIds: ["once"],
  quirks: ["After an allowed edit it writes the file both itself and through the client."],
}
