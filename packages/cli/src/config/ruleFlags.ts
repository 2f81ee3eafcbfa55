/** `--allow` and `--deny`: one rule each, in short or as JSON. */
import { Policy } from "@acp-effect/core"
import { parseConfig } from "@acp-effect/core/plumbing"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { usage } from "../Failure.ts"
import type { Flags } from "../usage/parse.ts"
import { problemOf } from "./problems.ts"

const forms = "Write a rule as `edit`, `edit:src/**`, `path:.env`, `run:npm test`, `tool:server/name`, or in JSON."

const fields: Readonly<Record<string, string>> = { run: "commands", execute: "commands", tool: "tools", path: "paths" }

const expand = (rule: string): unknown => {
  const [, head = "", pattern] = /^([^:]*)(?::\s*(.*))?$/s.exec(rule) ?? []
  if (pattern === undefined) return { kind: head === "run" ? "execute" : head }
  return Object.hasOwn(fields, head) ? { [fields[head]!]: [pattern] } : { kind: head, paths: [pattern] }
}

const parseRule = Effect.fnUntraced(function* (verdict: "allow" | "deny", rule: string) {
  const refuse = (why: string) => usage(`--${verdict} ${JSON.stringify(rule)} is no rule: ${why}`, forms)
  const isJson = rule.trimStart().startsWith("{")
  // As a pattern it would be valid, and match nothing.
  if (!isJson && rule.replace(/\{[^}]*\}|'[^']*'|"[^"]*"/g, "").includes(","))
    return yield* refuse(`it is a list. Repeat --${verdict} for each, or use JSON if the comma is part of it`)
  if (/^(?!run:|execute:)\w+:\s*["']/.test(rule)) return yield* refuse("the quotes belong around the whole rule")
  const given = isJson ? parseConfig(rule) : Result.succeed(expand(rule))
  if (Result.isFailure(given)) return yield* refuse(`it ${given.failure}`)
  const input: unknown = { version: 1, [verdict]: [given.success] }
  const decoding = Schema.decodeUnknownEffect(Policy.Document)(input, { onExcessProperty: "error" })
  const document = yield* Effect.mapError(decoding, (error) => refuse(problemOf(error, 2).sentence))
  return (document[verdict] ?? []).map((match) => ({ name: `--${verdict} ${rule}`, ...match }))
})

export const rulesInFlags = Effect.fnUntraced(function* (flags: Flags) {
  const allow = (yield* Effect.forEach(flags.allow ?? [], (rule) => parseRule("allow", rule))).flat()
  const deny = (yield* Effect.forEach(flags.deny ?? [], (rule) => parseRule("deny", rule))).flat()
  const futile = allow.find(
    ({ kind }) =>
      flags.permissions === "read-only" &&
      [kind].flat().some((it) => it === "edit" || it === "move" || it === "delete"),
  )
  if (futile) return yield* usage(`${futile.name} cannot go with --permissions read-only, which lets nothing change`)
  return { mode: undefined, allow, ask: undefined, deny }
})
