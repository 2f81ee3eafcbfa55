import { Profile } from "@acp-effect/core"
import { expect, it } from "vitest"

const homeOf = (name: string, env: Profile.Variables) => Profile.homeOf(Profile.byName(name)!, env)

it("an agent's folders are under the home, unless a variable moves them", () => {
  expect(homeOf("codex", { HOME: "/home/a/" }).state).toEqual(["/home/a/.codex"])
  expect(homeOf("codex", { HOME: "/home/a", CODEX_HOME: "/x" }).settings).toContain("/x/config.toml")
  expect(homeOf("gemini", { HOME: "/home/a", GEMINI_CLI_HOME: "/x" }).state).toEqual(["/x/.gemini"])
  expect(homeOf("opencode", { XDG_CACHE_HOME: "/c", XDG_DATA_HOME: "" }).state).toEqual(["/c/opencode"])
  expect(homeOf("goose", { HOME: "/home/a" })).toEqual({ state: [], settings: [] })
})
