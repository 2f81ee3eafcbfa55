// @effect-diagnostics experimentalApiUsage:off
/** Rules of the form `Tool(specifier)`, which Claude and Qwen share. Deny comes first, then ask, then allow. */
import * as Effect from "effect/Effect"
import * as Glob from "effect/Glob"
import type { Pattern, Situation } from "../model.ts"
import { stringsAt, withheld } from "../settingsFile.ts"

/** Two slashes start an absolute path, and a drive is a folder. */
const absolute = (folder: string) =>
  `/${Glob.escape(folder.replace(/^([a-z]):.*/i, (path, drive: string) => `/${drive.toLowerCase()}${path.slice(2).replaceAll("\\", "/")}`).replace(/\/$/, ""))}`

const about = (tool: string, patterns: ReadonlyArray<Pattern>) =>
  patterns.flatMap(({ folder, glob }) => {
    const path = `${folder === undefined ? "." : absolute(folder)}/${glob}`
    return glob === "**" ? [`${tool}(${path})`] : [`${tool}(${path})`, `${tool}(${path}/**)`]
  })

/** The deny and ask rules for these terms. `tools` are the rules that cover what it must always ask about. */
export const toolRules = Effect.fnUntraced(function* (situation: Situation, tools: ReadonlyArray<string>) {
  const { terms, roots } = situation
  const files = yield* withheld(situation, /settings(\.local)?\.json$/)
  // One slash starts from the project that the rule was written in.
  const kept = (...keys: ReadonlyArray<string>) =>
    files.flatMap(({ folder, values }) =>
      stringsAt(values, ...keys).map((rule) =>
        rule.replace(/(?<=^(Read|Edit|Write)\()(?=\/[^/])/, () => absolute(folder)),
      ),
    )
  const everything = [{ glob: "**" }, ...roots.map((folder) => ({ folder, glob: "**" }))]
  const asked = [...tools, ...about("Edit", everything), ...about("Read", terms.askToRead)]
  const denied = [...about("Read", terms.unreadable), ...about("Edit", terms.unchangeable)]
  return {
    deny: [...denied, ...kept("permissions", "deny"), ...kept("tools", "exclude")],
    ask: [...(terms.allowsEverything ? [] : asked), ...kept("permissions", "ask")],
  }
})
