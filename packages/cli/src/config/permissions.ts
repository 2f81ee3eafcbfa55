import { Policy } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { dirname, resolve } from "node:path"
import type { Flags } from "../usage/parse.ts"
import { type Config, setting, type Source } from "./Config.ts"
import { rulesInFlags } from "./ruleFlags.ts"

/** One file's rules, and the folder that their globs start from if that is not the workspace. */
type Rules = { readonly [V in Policy.Verdict]?: Policy.Document[V] | undefined } & {
  readonly from?: string | undefined
}

const policyOf = (mode: Policy.Mode, all: ReadonlyArray<Rules>) => {
  const gather = (verdict: Policy.Verdict) =>
    all.flatMap(({ from, [verdict]: matches = [] }) => matches.map((match) => Policy[verdict]({ ...match, from })))
  return Policy.make({ mode, rules: [...gather("deny"), ...gather("ask"), ...gather("allow")] })
}

const tightestFirst: ReadonlyArray<Policy.Mode> = ["deny-all", "read-only", "review", "allow-edits", "allow-all"]

const isTighter = (mode: Policy.Mode, than: Policy.Mode) => tightestFirst.indexOf(mode) < tightestFirst.indexOf(than)

/** Says where an untrusted file does not get its way, or gets it against the user's choice. */
const warningsAbout = ({ path, values }: Source, mode: Policy.Mode, nearest: boolean) => {
  const {
    version: _,
    permissions = mode,
    ask: _ask,
    deny: _deny,
    sandbox: _sandbox,
    writable: _writable,
    ...rest
  } = values
  const ignored = [...(isTighter(mode, permissions) ? ["permissions"] : []), ...Object.keys(rest)]
  return [
    ...(isTighter(permissions, mode) ? [`${path} limits permissions to ${permissions}`] : []),
    ...(nearest && ignored.length > 0
      ? [`Ignoring ${ignored.join(", ")} in ${path}, which is not trusted. Read it, then run \`acpe trust\`.`]
      : []),
  ]
}

const unusedIn = ({ path, values }: Source) => {
  const unused = (["agent", "agents", "mcpServers", "writable", "format"] as const).filter((key) => key in values)
  return unused.length > 0 ? [`Ignoring ${unused.join(", ")} in ${path}, which is given as a policy`] : []
}

/** The policy that the flags and the files add up to. */
export const resolvePermissions = Effect.fnUntraced(function* (flags: Flags, config: Config) {
  const files = [
    ...config.policies.map(({ values: { permissions, allow, ask, deny } }) => ({
      mode: permissions,
      allow,
      ask,
      deny,
    })),
    yield* rulesInFlags(flags),
  ]
  const named = flags.permissions ?? tightestFirst.find((mode) => files.some((file) => file.mode === mode))
  const mode = named ?? setting(config, "permissions") ?? "review"
  // Whoever asks for a run that changes nothing does not mean "except what my config allows".
  const locked = named !== undefined && isTighter(named, "review")
  const rulesOf = (source: Source, mayAllow: boolean): Rules => ({
    ...source.values,
    ...(!mayAllow && { allow: [] }),
    from: source === config.project || config.untrusted.includes(source) ? dirname(source.path) : undefined,
  })
  const standing = config.sources.map((source) => rulesOf(source, !locked))
  const from = config.startedIn
  const given = files.flatMap(({ allow = [], ask, deny }): ReadonlyArray<Rules> => [
    { allow: flags.permissions === "read-only" ? Policy.withoutChanges(allow) : allow, ask, deny },
    // The user may have meant a glob from either folder.
    ...(from === undefined ? [] : [{ ask, deny, from }]),
  ])
  const limitOf = (source: Source) => source.values.permissions ?? "allow-all"
  const { untrusted } = config
  return {
    mode: untrusted.map(limitOf).reduce((tightest, limit) => (isTighter(limit, tightest) ? limit : tightest), mode),
    policy: untrusted.reduce(
      (policy, source) => Policy.stricter(policy, policyOf(limitOf(source), [rulesOf(source, false)])),
      policyOf(mode, [...given, ...standing]),
    ),
    warnings: [
      ...untrusted.flatMap((source) => warningsAbout(source, mode, source === config.project)),
      ...config.policies.flatMap(unusedIn),
    ],
  }
})

/** The files that say what this run may do and start, which the agent must not rewrite for the next one. */
export const filesInUse = (flags: Flags, { sources }: Config): ReadonlyArray<string> =>
  [...(flags.policy ?? []), ...(flags["mcp-config"] ?? []), ...sources.map(({ path }) => path)].map((it) => resolve(it))
