import { Agent, Profile } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Config from "../config/Config.ts"
import { print, printJson } from "../Stdio.ts"
import { columns } from "../terminal/layout.ts"
import { oneLine } from "../text.ts"
import type { Flags } from "../usage/parse.ts"

/** `acpe agents`. */
export const list = Effect.fnUntraced(function* (flags: Flags) {
  const { sources } = yield* Config.load(flags)
  const own = new Map(sources.toReversed().flatMap(({ values }) => Object.entries(values.agents ?? {})))
  const known = yield* Effect.forEach(Profile.known, (profile) =>
    Effect.map(Agent.installed(profile), (path) => {
      const { names, npm, program, tried } = profile
      const status = path ? "installed" : npm ? "via npx" : "missing"
      return { name: names[0], status, tried, runs: path ?? (npm ? `${npm.name}@${npm.version}` : program) }
    }),
  )
  const agents = [
    ...[...own].map(([name, entry]) => {
      return { name, status: "configured", tried: false, runs: typeof entry === "string" ? entry : entry.command }
    }),
    ...[{ name: "demo", status: "built in", tried: true, runs: "acpe sim" }, ...known].filter(
      ({ name }) => !own.has(name),
    ),
  ]
  if (flags.format === "json") return yield* printJson(...agents)
  const rows = agents.map(({ name, status, tried, runs }) => [oneLine(name), status, tried ? "yes" : "", oneLine(runs)])
  yield* print(columns([["NAME", "STATUS", "TRIED", "RUNS"], ...rows]))
})
