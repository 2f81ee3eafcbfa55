import { Profile } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Config from "../config/Config.ts"
import { contentOf, grant, revoke } from "../config/trust.ts"
import { usage } from "../Failure.ts"
import { print } from "../Stdio.ts"
import { exact } from "../text.ts"
import type { Flags } from "../usage/parse.ts"

/** What the checkout holds for the known agents, each once, and who reads it. */
const agentSettings = Effect.fnUntraced(function* (cwd: string) {
  const found = yield* Effect.forEach(Profile.known, (profile) =>
    Effect.map(Profile.settingsOf(profile, [cwd], process.env), (settings) =>
      settings.map((setting) => ({ setting, reader: profile.names[0] })),
    ),
  )
  return Array.from(Map.groupBy(found.flat(), ({ setting }) => setting.path).values(), (group) => ({
    setting: group[0]!.setting,
    readers: group.map(({ reader }) => reader),
  }))
})

export const trust = Effect.fnUntraced(function* (flags: Flags) {
  const { cwd, project, untrusted } = yield* Config.load(flags)
  const settings = yield* agentSettings(cwd)
  const paths = [...(project ? [project.path] : []), ...settings.map(({ setting }) => setting.path)]
  if (paths.length === 0) return yield* usage(`There is no .acpe.json and no agent's settings in ${cwd} or above it`)
  if (flags.revoke) {
    // A file further up counts in full again for a run that starts in its own folder.
    const all = [...new Set([...paths, ...untrusted.map(({ path }) => path)])]
    yield* Effect.forEach(all, revoke)
    return yield* print(all.map((path) => `No longer trusting ${exact(path)}\n`).join(""))
  }
  // One that cannot be read leaves all as it was.
  const contents = yield* Effect.forEach(settings, ({ setting }) => contentOf(setting))
  yield* Effect.forEach([...(project ? [project] : []), ...contents], grant)
  if (project) {
    const values = Object.entries(project.values).map(([key, value]) => `  ${key}: ${exact(JSON.stringify(value))}\n`)
    yield* print(`Trusting ${exact(project.path)} until it changes:\n${values.join("")}`)
  }
  for (const { setting, readers } of settings)
    yield* print(`Trusting ${exact(setting.path)} until it changes; it is read by ${readers.join(", ")}\n`)
})
