import * as Effect from "effect/Effect"
import * as Config from "../config/Config.ts"
import { grant, revoke } from "../config/trust.ts"
import { usage } from "../Failure.ts"
import { stdout } from "../stdio.ts"
import { exact } from "../text.ts"
import type { Flags } from "../usage/parse.ts"

export const trust = Effect.fnUntraced(function* (flags: Flags) {
  const { cwd, project } = yield* Config.load(flags)
  if (project === undefined) return yield* usage(`There is no .acpe.json in ${cwd} or above it`)
  if (flags.revoke) {
    yield* revoke(project)
    return stdout.write(`No longer trusting ${exact(project.path)}\n`)
  }
  yield* grant(project)
  const settings = Object.entries(project.values).map(([key, value]) => `  ${key}: ${exact(JSON.stringify(value))}\n`)
  stdout.write(`Trusting ${exact(project.path)} until it changes:\n${settings.join("")}`)
})
