import { Policy } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import type { Flags } from "../usage/parse.ts"
import { type Config, schemas, setting, type Source } from "./Config.ts"

type Rules = Pick<Policy.Document, "allow" | "ask" | "deny">

const policyOf = (mode: Policy.Mode, all: ReadonlyArray<Rules>) => {
  const gather = (verdict: keyof Rules) => all.flatMap((rules) => rules[verdict] ?? [])
  return Policy.fromDocument({ version: 1, mode, allow: gather("allow"), ask: gather("ask"), deny: gather("deny") })
}

const tightestFirst: ReadonlyArray<Policy.Mode> = ["deny-all", "read-only", "review", "allow-edits", "allow-all"]

const isTighter = (mode: Policy.Mode, than: Policy.Mode) => tightestFirst.indexOf(mode) < tightestFirst.indexOf(than)

/** Says where an untrusted file does not get its way, or gets it against the user's choice. */
const warningsAbout = ({ path, values }: Source, mode: Policy.Mode) => {
  const { version: _, permissions = mode, ask: _ask, deny: _deny, ...rest } = values
  const ignored = [...(isTighter(mode, permissions) ? ["permissions"] : []), ...Object.keys(rest)]
  return [
    ...(isTighter(permissions, mode) ? [`${path} limits permissions to ${permissions}`] : []),
    ...(ignored.length > 0
      ? [`Ignoring ${ignored.join(", ")} in ${path}, which is not trusted. Read it, then run \`acpe trust\`.`]
      : []),
  ]
}

/** The policy that the flags and the files add up to. */
export const resolvePermissions = Effect.fnUntraced(function* (flags: Flags, config: Config) {
  const files = yield* Effect.forEach(flags.policy ?? [], (path) =>
    Effect.flatMap(schemas, ({ readPolicy }) => readPolicy(path)),
  )
  const named = flags.permissions ?? files.findLast(({ mode }) => mode)?.mode
  const mode = named ?? setting(config, "permissions") ?? "review"
  // Whoever asks for a run that changes nothing does not mean "except what my config allows".
  const locked = named !== undefined && isTighter(named, "review")
  const standing = config.sources.map(({ values }) => (locked ? { ...values, allow: [] } : values))
  const policy = policyOf(mode, [...files, ...standing])
  if (config.untrusted === undefined) return { mode, policy, warnings: [] }

  const { values } = config.untrusted
  const limit = values.permissions ?? "allow-all"
  return {
    mode: isTighter(limit, mode) ? limit : mode,
    policy: Policy.stricter(policy, policyOf(limit, [{ ...values, allow: [] }])),
    warnings: warningsAbout(config.untrusted, mode),
  }
})
