/** What is known about particular agents: how to start each one, and how to make it ask before it acts. */

/** One agent, as data. */
export interface Profile {
  /** Its short name, followed by any others that it goes by. */
  readonly names: readonly [string, ...Array<string>]
  /** The name that it reports in `initialize`, where known. */
  readonly reports?: string
  /** The program that an installed copy puts on `PATH`. */
  readonly program: string
  /** The npm package to run when none is installed. */
  readonly npm?: { readonly name: string; readonly version: string }
  readonly args?: ReadonlyArray<string>
  /** Variables to set, or with `undefined` to unset. */
  readonly env?: Readonly<Record<string, string | undefined>>
  /** What makes it ask. Absent where no way is known, so that it follows its own settings. */
  readonly ask?: { readonly mode?: string; readonly env?: Readonly<Record<string, string>> }
  /** Among several options that allow once, those that do nothing more. */
  readonly plainOptionIds?: ReadonlyArray<string>
  /** Whether the pinned version has been run against this library. */
  readonly tried: boolean
  readonly quirks?: ReadonlyArray<string>
}

/** The agents known by name. */
export const known: ReadonlyArray<Profile> = [
  {
    names: ["claude", "claude-acp"],
    reports: "@agentclientprotocol/claude-agent-acp",
    program: "claude-agent-acp",
    npm: { name: "@agentclientprotocol/claude-agent-acp", version: "0.117.1" },
    // With this set it takes itself for a nested session.
    env: { CLAUDECODE: undefined },
    ask: { mode: "default" },
    plainOptionIds: ["allow-once"],
    tried: true,
    quirks: ["In version 1 a diff holds only the changed fragment."],
  },
  {
    names: ["codex", "codex-acp"],
    reports: "@agentclientprotocol/codex-acp",
    program: "codex-acp",
    npm: { name: "@agentclientprotocol/codex-acp", version: "2.14.1" },
    ask: { mode: "read-only" },
    plainOptionIds: ["allow_once"],
    tried: true,
    quirks: [
      "It runs read-only commands in its own sandbox without asking.",
      "A rejection ends its turn as cancelled.",
      "In version 1 a model error arrives as ordinary text.",
    ],
  },
  {
    names: ["gemini"],
    reports: "gemini-cli",
    program: "gemini",
    npm: { name: "@google/gemini-cli", version: "0.72.0" },
    args: ["--acp"],
    ask: { mode: "default" },
    plainOptionIds: ["proceed_once"],
    tried: true,
    quirks: ["It gives a command only in the title, so command rules do not match."],
  },
  {
    names: ["opencode"],
    reports: "OpenCode",
    program: "opencode",
    npm: { name: "opencode-ai", version: "1.19.5" },
    args: ["acp"],
    ask: { env: { OPENCODE_PERMISSION: '{"edit":"ask","bash":"ask"}' } },
    plainOptionIds: ["once"],
    tried: true,
    quirks: ["After an allowed edit it writes the file both itself and through the client."],
  },
  {
    names: ["qwen", "qwen-code"],
    reports: "qwen-code",
    program: "qwen",
    npm: { name: "@qwen-code/qwen-code", version: "0.24.4" },
    args: ["--acp"],
    ask: { mode: "default" },
    plainOptionIds: ["proceed_once"],
    tried: true,
  },
  {
    names: ["copilot", "github-copilot-cli"],
    program: "copilot",
    npm: { name: "@github/copilot", version: "1.0.103" },
    args: ["--acp"],
    tried: false,
  },
  { names: ["cursor"], program: "cursor-agent", args: ["acp"], tried: false },
  { names: ["goose"], program: "goose", args: ["acp"], tried: false },
  { names: ["cline"], program: "cline", npm: { name: "cline", version: "3.0.73" }, args: ["--acp"], tried: false },
  {
    names: ["auggie"],
    program: "auggie",
    npm: { name: "@augmentcode/auggie", version: "0.36.0" },
    args: ["--acp"],
    env: { AUGMENT_DISABLE_AUTO_UPDATE: "1" },
    tried: false,
  },
  {
    names: ["droid", "factory-droid"],
    program: "droid",
    npm: { name: "droid", version: "0.249.0" },
    args: ["exec", "--output-format", "acp-daemon"],
    env: { DROID_DISABLE_AUTO_UPDATE: "true", FACTORY_DROID_AUTO_UPDATE_ENABLED: "false" },
    tried: false,
  },
  { names: ["kimi"], program: "kimi", args: ["acp"], tried: false },
]

/** The profile with this name. */
export const byName = (name: string): Profile | undefined => known.find(({ names }) => names.includes(name))

/** The profile of the agent that reports this name. */
export const byReportedName = (name: string | undefined): Profile | undefined =>
  name === undefined ? undefined : known.find(({ reports }) => reports?.toLowerCase() === name.toLowerCase())

const basename = (path: string) => path.replace(/^.*[\\/]|\.(exe|cmd)$/g, "")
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
