/**
 * OpenCode takes configuration in a variable. The last rule that matches decides, and those of each of its agents come
 * last. So every agent is given rules that ask, followed by the user's own again, with each allow turned into an ask.
 */
import * as Effect from "effect/Effect"
import * as RegExp_ from "effect/RegExp"
import type { Pattern, Situation, Tell } from "../model.ts"
import { at, type Json, merge, objectAt, withheld } from "../settingsFile.ts"
import { type Naming, readConfig, type Rule, rulesOf } from "./opencodeConfig.ts"

/** One of the agents that are built in. */
export interface BuiltIn {
  /** The tools that it may use unasked by default, and must not. */
  readonly asks: ReadonlyArray<string>
  /** The tools with an underscore that it may not use by default. */
  readonly denies?: ReadonlyArray<string>
  readonly mode?: "subagent"
  /** Another name under which it may be configured. */
  readonly alias?: string
}

export interface Family extends Naming {
  readonly agents: Readonly<Record<string, BuiltIn>>
  /** What holds for an agent that the user defines. */
  readonly custom: BuiltIn
}

/** The tools of MCP servers, which are named `server_tool`. */
export const mcp = "*_*"
export const web = ["webfetch", "websearch", "codesearch"]

const harmless =
  /^(read|glob|grep|list|lsp|skill|task|todo(read|write)|question|doom_loop|plan_(enter|exit)|external_directory)$/
const isWild = (tool: string) => /[*?]/.test(tool)
const matches = (wildcard: string, text: string) =>
  new RegExp(`^${RegExp_.escape(wildcard).replaceAll("\\*", ".*").replaceAll("\\?", ".")}$`, "s").test(text)

/** It names a file from the top of the repository, or in full. Its `*` also crosses folders. */
const spellings = ({ folder, glob }: Pattern, { checkout }: Situation) => {
  const start = folder === undefined ? "" : `${folder.replaceAll("\\", "/").replace(/\/$/, "")}/`
  const tops = ["", ...checkout.folders.map((top) => top.replaceAll("\\", "/"))].map((top) => `${top}/`)
  const starts = [start, ...tops.filter((top) => start.startsWith(top)).map((top) => start.slice(top.length))]
  const plain = glob.replace(/\\(.)|\[[^\]]+\]/g, (_, escaped: string | undefined) => escaped ?? "?")
  const globs = [plain.replaceAll("**/", ""), plain].map((each) => each.replaceAll("**", "*"))
  return starts.flatMap((each) => globs.flatMap((path) => [each + path, `${each}${path}/*`]))
}

/** The denials of a checkout that it ignores, but for those that later rules make exceptions to. It asks about these. */
const denials = (rules: ReadonlyArray<Rule>) =>
  rules.filter(({ tool, pattern, action }, index) => {
    const isException = (later: Rule) =>
      later.action !== "deny" && matches(tool, later.tool) && matches(pattern, later.pattern)
    return action === "deny" && ((tool === "read" && pattern !== "*") || !rules.slice(index + 1).some(isException))
  })

/** Rules as configuration. A key that ends in ` *` means the same tool, and is new, so it lands after the user's keys. */
const asConfig = (rules: ReadonlyArray<Rule>, change: (tool: string, action: string) => string): Json => {
  const tools = [...new Set(rules.map(({ tool }) => tool).toReversed())].toReversed().filter((tool) => tool !== "*")
  const entry = (tool: string) => {
    const patterns = new Map<string, string>()
    for (const { pattern, action } of rules.filter((rule) => matches(rule.tool, tool))) {
      patterns.delete(pattern)
      patterns.set(pattern, change(tool, action))
    }
    return [`${tool} *`, Object.fromEntries(patterns)]
  }
  return Object.fromEntries([...tools.filter(isWild), ...tools.filter((tool) => !isWild(tool))].map(entry))
}

/** It would fill in `{env:…}` and `{file:…}` wherever they stand. */
const inert = (rule: Rule): Rule => ({
  ...rule,
  tool: rule.tool.replaceAll("{", "?"),
  pattern: rule.pattern.replaceAll("{", "?"),
})

export const tellOpenCode = (family: Family): Tell => ({
  reads: true,
  overridesCheckout: true,
  launch: Effect.fnUntraced(function* (situation) {
    const { checkout, terms } = situation
    const prefix = family.name.toUpperCase()
    const ignore = checkout.use === "ignore"
    if (terms.allowsEverything && !ignore) return {}
    const { config, inline } = yield* readConfig(situation, family)
    const ignored = yield* withheld(situation, /\.jsonc?$/)
    const every = (tool: string, action: string, pattern = "*"): Rule => ({ tool, pattern, action })
    const paths = (tool: string, action: string, patterns: ReadonlyArray<Pattern>) =>
      patterns.flatMap((each) => spellings(each, situation)).map((pattern) => every(tool, action, pattern))

    const aliases = Object.values(family.agents).map(({ alias }) => alias)
    const configured = Object.keys(objectAt(config, "agent")).filter(
      (name) => !/^(title|summary|compaction)$/.test(name),
    )
    const names = [...new Set([...Object.keys(family.agents), ...configured])].filter((name) => !aliases.includes(name))
    const modeOf = (name: string) =>
      at(config, "agent", name, "mode") ??
      (Object.hasOwn(family.agents, name) ? (family.agents[name]?.mode ?? "primary") : "all")

    const forAgent = (name: string) => {
      const { asks, denies = [], alias } = (Object.hasOwn(family.agents, name) && family.agents[name]) || family.custom
      const key = alias !== undefined && configured.includes(alias) && !configured.includes(name) ? alias : name
      const rulesIn = (file: Json) => [...rulesOf(file), ...rulesOf(at(file, "agent", key))]
      const own = rulesIn(config)
      const kept = ignored.flatMap(({ values }) => denials(rulesIn(values))).map(inert)
      // A tool that it asks about has the pattern `*`, which `?` matches, and a folder outside the project does not.
      const asking = [
        ...asks.map((tool) => every(tool, "ask", tool === mcp ? "?" : "*")),
        ...denies.map((tool) => every(tool, "deny")),
      ]
      const ownDenials = own.filter(({ tool, action }) => action === "deny" && matches(tool, "read"))
      const ours = [
        ...paths("read", "ask", terms.askToRead).map(inert),
        ...(terms.askToRead.length > 0
          ? denials(own)
              .filter((rule) => ownDenials.includes(rule))
              .map((rule) => ({ ...rule, tool: "read" }))
          : []),
        ...[...paths("read", "deny", terms.unreadable), ...paths("edit", "deny", terms.unchangeable)].map(inert),
        // The questions of a subagent never reach the client, so it would wait for ever.
        ...names.filter((other) => modeOf(other) === "all").map((other) => every("task", "deny", other)),
      ]
      const question = modeOf(name) === "subagent" ? "deny" : "ask"
      const change = (tool: string, action: string) =>
        terms.allowsEverything || action === "deny" || (action === "allow" && harmless.test(tool)) ? action : question
      const rules = terms.allowsEverything ? [...own, ...kept] : [...asking, ...own, ...kept, ...ours]
      return [key, { permission: asConfig(rules, change) }] as const
    }
    const content = merge(inline, { agent: Object.fromEntries(names.map(forAgent)) })
    return {
      env: {
        [`${prefix}_CONFIG_CONTENT`]: JSON.stringify(content),
        ...(ignore && { [`${prefix}_DISABLE_PROJECT_CONFIG`]: "1" }),
      },
    }
  }),
})
