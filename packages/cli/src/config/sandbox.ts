import { Sandbox, type Session } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { homedir } from "node:os"
import { dirname, isAbsolute, resolve } from "node:path"
import { usage } from "../Failure.ts"
import type { Flags } from "../usage/parse.ts"
import { type Config, folder } from "./Config.ts"

const isTighter = (mode: Sandbox.Mode, than: Sandbox.Mode) => Sandbox.modes.indexOf(mode) > Sandbox.modes.indexOf(than)

const fromEnvironment = Effect.suspend(() => {
  const given = process.env.ACPE_SANDBOX
  const mode = Sandbox.modes.find((it) => it === given)
  return given && !mode
    ? Effect.fail(usage(`ACPE_SANDBOX is one of ${Sandbox.modes.join(", ")}, not ${JSON.stringify(given)}`))
    : Effect.succeed(mode)
})

/** The sandbox that the user has chosen. A checkout's file can only tighten it, even once it is trusted. */
export const resolveSandbox = Effect.fnUntraced(function* (
  flags: Flags,
  config: Config,
  session: Session.Options = {},
) {
  const user = config.sources.find((source) => source !== config.project)
  let mode =
    flags.sandbox ??
    config.policies.reduce(
      (tightest, { values: { sandbox = tightest } }) => (isTighter(sandbox, tightest) ? sandbox : tightest),
      (yield* fromEnvironment) ?? user?.values.sandbox ?? "auto",
    )
  const warnings: Array<string> = []
  for (const { path, values } of new Set([...(config.project ? [config.project] : []), ...config.untrusted])) {
    const { sandbox = mode, writable } = values
    if (isTighter(sandbox, mode)) warnings.push(`${path} sets the sandbox to ${(mode = sandbox)}`)
    const ignored = [...(isTighter(mode, sandbox) ? ["sandbox"] : []), ...(writable ? ["writable"] : [])]
    if (ignored.length > 0)
      warnings.push(`Ignoring ${ignored.join(", ")} in ${path}: a checkout can only tighten the sandbox`)
  }
  const standing = (user?.values.writable ?? []).map((path) =>
    resolve(dirname(user?.path ?? ""), path.replace(/^~(?=\/|$)/, homedir)),
  )
  const programs = (session.mcpServers ?? []).flatMap((it) => ("command" in it ? [it.command, ...(it.args ?? [])] : []))
  const sandbox = {
    mode,
    writable: [...standing, ...(yield* Effect.forEach(flags.writable ?? [], folder))],
    readable: programs.filter((word) => isAbsolute(word)),
  }
  return { sandbox, warnings }
})
