/** Claude takes settings in the `_meta` of each session. */
import * as Effect from "effect/Effect"
import { locate } from "../home.ts"
import type { Tell } from "../model.ts"
import { at, type Json, merge, objectAt, read, stringsAt } from "../settingsFile.ts"
import { toolRules } from "./toolRules.ts"

const tools = ["Bash", "PowerShell", "Monitor", "WebFetch", "WebSearch", "EnterWorktree", "mcp__*"]

export const tellClaude = (folder: string): Tell => ({
  reads: true,
  meta: Effect.fnUntraced(function* (situation, given = {}) {
    const { checkout, disk, env, roots } = situation
    const options = objectAt(given, "claudeCode", "options")
    const own =
      typeof options.settings === "string"
        ? yield* read(
            disk,
            /^([a-z]:)?[\\/]/i.test(options.settings) ? options.settings : `${roots[0]}/${options.settings}`,
          )
        : objectAt(options, "settings")

    // Outside the roots it writes its plans and notes. There it asks by itself, but for the user's allow rules.
    const trusted = checkout.use === "obey" ? checkout.settings.filter(({ name }) => /settings.*json$/.test(name)) : []
    const files = yield* Effect.forEach(
      [locate(`${folder}/settings.json`, env), ...trusted.map(({ path }) => path)],
      (path) => Effect.orElseSucceed(read(disk, path), (): Json => ({})),
    )
    const allowed = [...files, own].flatMap((file) => stringsAt(file, "permissions", "allow"))
    const edits = allowed.filter((rule) => /^(Edit|MultiEdit|Write|NotebookEdit)(\(|$)/.test(rule))

    const permissions = yield* toolRules(situation, [...tools, ...edits])
    const sources = at(options, "settingSources") === undefined ? ["user"] : stringsAt(options, "settingSources")
    const told = {
      ...options,
      settings: merge(own, { permissions }),
      ...(checkout.use === "ignore" && { settingSources: sources.filter((source) => source === "user") }),
    }
    return { ...given, claudeCode: { ...objectAt(given, "claudeCode"), options: told } }
  }),
})
