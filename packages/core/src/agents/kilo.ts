import type { Profile } from "./model.ts"
import { homeNamed } from "./opencode.ts"

export const kilo: Profile = {
  names: ["kilo", "kilocode"],
  reports: "Kilo",
  program: "kilo",
  args: ["acp"],
  tried: false,

  home: homeNamed("kilo"),
  checkout: { settings: ["kilo.json", "kilo.jsonc", "opencode.json", "opencode.jsonc", ".kilo", ".kilocode"] },
  ask: { env: { KILO_PERMISSION: '{"edit":"ask","bash":"ask"}' } },

  plainOptionIds: ["once"],
}
