/**
 * Gemini takes policy files in place of the user's. The rule with the highest priority decides, so a rule that asks about
 * everything would beat the user's denials too. Each of their allow rules gets a twin that asks, just above it.
 */
import * as Effect from "effect/Effect"
import * as RegExp from "effect/RegExp"
import { locate, systemFolders } from "../home.ts"
import type { Pattern, Situation, Tell } from "../model.ts"
import { at, type Json, objectAt, read, stringsAt, withheld } from "../settingsFile.ts"

const reading = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
const changing = ["write_file", "replace"]
const outsidePlans = ["default", "autoEdit", "yolo"]

const toml = (rules: ReadonlyArray<Json>) =>
  rules
    .flatMap((rule) => ["[[rule]]", ...Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}`)])
    .join("\n")

/** A tool as the settings name it: `tool`, or `run_shell_command(prefix)`. */
const named = (entry: string): Json => {
  const [, tool = entry, commandPrefix] = /^([\w-]+)\((.*)\)$/.exec(entry) ?? []
  if (tool !== "run_shell_command" && tool !== "ShellTool") return { toolName: tool }
  return { toolName: "run_shell_command", ...(commandPrefix && { commandPrefix }) }
}

const twins = (settings: Json) => {
  const server = (mcpName: string) => ({ toolName: "*", mcpName, modes: outsidePlans })
  const trusted = Object.entries(objectAt(settings, "mcpServers")).filter(([, entry]) => at(entry, "trust") === true)
  return [
    ...stringsAt(settings, "tools", "allowed").map((entry) => ({ ...named(entry), priority: 301 })),
    ...stringsAt(settings, "tools", "core").map((entry) => ({ ...named(entry), modes: outsidePlans, priority: 251 })),
    ...trusted.map(([name]) => ({ ...server(name), priority: 201 })),
    ...stringsAt(settings, "mcp", "allowed").map((name) => ({ ...server(name), priority: 101 })),
  ].map((rule) => ({ ...rule, decision: "ask_user" }))
}

const slash = String.raw`(?:/|\\\\)+`
const literal = (text: string) => text.split(/[\\/]/).map(RegExp.escape).join(slash)
const wildcards: Readonly<Record<string, string>> = {
  "**/": `(?:[^"]*${slash})?`,
  "**": '[^"]*',
  "*": '[^"/]*',
  "?": '[^"/]',
}

/** It matches rules against the JSON of a tool's arguments. */
const naming = ({ folder, glob }: Pattern) => {
  const path = glob.replace(/\*\*\/?|[*?]|\[[^\]]+\]|\\?[^]/g, (token) => {
    return wildcards[token] ?? (/^\[.+\]$/.test(token) ? token.replace(/^\[!/, "[^") : literal(token.slice(-1)))
  })
  const start = folder === undefined ? `(?:\\.${slash})?` : literal(`${folder.replace(/[\\/]$/, "")}/`)
  return `"(?:file_path|dir_path|include)":(?:\\[[^\\]]*)?"${start}${path}(?:${slash}[^"]*)?"`
}

const about = (toolName: ReadonlyArray<string>, patterns: ReadonlyArray<Pattern>, rule: Json) =>
  patterns.map((pattern) => ({ toolName, ...(pattern.glob !== "**" && { argsPattern: naming(pattern) }), ...rule }))

/** Copies of the user's policy files that ask where those allow. */
const tightened = Effect.fnUntraced(function* ({ disk, env }: Situation, places: ReadonlyArray<string>) {
  const texts: Array<string> = []
  for (const place of places.flatMap((path) => locate(path, env) ?? [])) {
    const files = place.endsWith(".toml")
      ? [place]
      : (yield* disk.list(place)).filter((name) => /^[^\\/]+\.toml$/.test(name)).map((name) => `${place}/${name}`)
    for (const file of files) texts.push((yield* disk.read(file)) ?? "")
  }
  const asking = texts.map((text) => text.replace(/(\bdecision["']?\s*=\s*)(["']+)allow\2/g, '$1"ask_user"'))
  return { texts: asking, differ: asking.some((text, index) => text !== texts[index]) }
})

export const tellGemini = (home: string): Tell => ({
  reads: true,
  launch: Effect.fnUntraced(function* (situation) {
    const { checkout, disk, env, terms } = situation
    const distrust = checkout.use === "ignore" ? { GEMINI_CLI_TRUST_WORKSPACE: "false" } : {}
    const trusted = checkout.settings.filter(({ name }) => checkout.use === "obey" && name.endsWith("settings.json"))
    const machine = systemFolders(env, "gemini-cli", "GeminiCli").map((folder) => `${folder}/settings.json`)
    const paths = [locate(`${home}/settings.json`, env), ...trusted.map(({ path }) => path), ...machine]
    const settings = yield* Effect.forEach([...paths, env.GEMINI_CLI_SYSTEM_SETTINGS_PATH], (path) => read(disk, path))

    const excluded = (yield* withheld(situation, /settings\.json$/)).flatMap(({ values }) =>
      stringsAt(values, "tools", "exclude"),
    )
    const denial = { decision: "deny", priority: 999, denyMessage: "The user's policy denies this." }
    const rules = [
      ...(terms.allowsEverything ? [] : settings.flatMap(twins)),
      ...about(reading, terms.askToRead, { decision: "ask_user", priority: 0 }),
      ...about(reading, terms.unreadable, denial),
      ...about(changing, terms.unchangeable, denial),
      ...excluded.map((entry) => ({ ...named(entry), ...denial })),
    ]
    const chosen = settings.flatMap((file) => stringsAt(file, "policyPaths"))
    const places = chosen.length > 0 ? chosen : [`${home}/policies`]
    const own = terms.allowsEverything ? undefined : yield* tightened(situation, places)
    if (rules.length === 0 && !own?.differ) return { env: distrust }

    const theirs = own?.differ
      ? yield* Effect.forEach(own.texts, (text, index) => disk.write(`user-${index}.toml`, text))
      : places.flatMap((path) => locate(path, env) ?? [])
    const ours = rules.length > 0 ? [yield* disk.write("policy.toml", toml(rules))] : []
    return { env: distrust, args: [...theirs, ...ours].map((path) => `--policy=${path}`) }
  }),
})
