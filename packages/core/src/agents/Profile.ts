/** What is known about particular agents: how to start each one, how to make it obey, and how to read it. */
import { claude } from "./claude.ts"
import { cline } from "./cline.ts"
import { codex } from "./codex.ts"
import { copilot } from "./copilot.ts"
import { gemini } from "./gemini.ts"
import { goose } from "./goose.ts"
import { kilo } from "./kilo.ts"
import { launchOnly } from "./launchOnly.ts"
import type { Profile } from "./model.ts"
import { opencode } from "./opencode.ts"
import { qwen } from "./qwen.ts"

export { essence, settingsOf } from "./checkout.ts"
export { filesBelow } from "./disk.ts"
export { homeOf } from "./home.ts"
export type * from "./model.ts"

/** The agents known by name. */
export const known: ReadonlyArray<Profile> = [
  claude,
  codex,
  gemini,
  opencode,
  qwen,
  copilot,
  cline,
  kilo,
  goose,
  ...launchOnly,
]

/** The profile with this name. */
export const byName = (name: string): Profile | undefined => known.find(({ names }) => names.includes(name))

/** The profile of the agent that reports this name. */
export const byReportedName = (name: string | undefined): Profile | undefined =>
  name === undefined ? undefined : known.find(({ reports }) => reports?.toLowerCase() === name.toLowerCase())

const basename = (path: string) => path.replace(/^.*[\\/]|\.(exe|cmd|bat)$/gi, "")
const launchers = new Set(["node", "npx", "bun", "bunx", "pnpx"])

/** The profile of the agent that a command line starts: by its program, or by the package that a launcher is given. */
export const byCommand = (command: string, args: ReadonlyArray<string> = []): Profile | undefined => {
  const program = basename(command)
  const target = launchers.has(program) ? args.find((arg) => !arg.startsWith("-"))?.replaceAll("\\", "/") : undefined
  const isPackage = (name: string) =>
    target !== undefined &&
    (target === name || target.startsWith(`${name}@`) || target.includes(`node_modules/${name}/`))
  return known.find((profile) => profile.program === program || (profile.npm && isPackage(profile.npm.name)))
}
