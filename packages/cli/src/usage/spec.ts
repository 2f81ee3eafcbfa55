/**
 * The commands and flags, as data for the parser, the help and the completions. `effect/cli` would do the same, but
 * loading it takes a tenth of a whole short run.
 */
import { Policy, Sandbox } from "@acp-effect/core"

export interface FlagSpec {
  readonly about: string
  /** What to call its value. A flag without one is a switch. */
  readonly value?: string
  readonly choices?: ReadonlyArray<string>
  /** What holds without it, in words. */
  readonly fallback?: string
  readonly short?: string
  readonly multiple?: true
}

export const formats = ["pretty", "text", "json"] as const

export const flags = {
  agent: { short: "a", value: "AGENT", about: "A name from `acpe agents`, a command line, or a ws(s) or http(s) URL" },
  cwd: { short: "C", value: "DIR", about: "The workspace", fallback: "the current folder" },
  permissions: { short: "p", value: "MODE", choices: Policy.modes, about: "What the agent may do", fallback: "review" },
  policy: { value: "FILE", multiple: true, about: "Rules that allow, ask about or deny paths and commands" },
  allow: { value: "RULE", multiple: true, about: "Allow `edit:src/**`, `run:npm test`, `tool:server/name` or a kind" },
  deny: { value: "RULE", multiple: true, about: "Deny the same, or all use of a `path:.env`" },
  sandbox: { value: "MODE", choices: Sandbox.modes, about: "What the operating system enforces", fallback: "auto" },
  writable: { value: "DIR", multiple: true, about: "Another folder that a strict sandbox lets the agent write" },
  session: { short: "s", value: "NAME", about: "Start the conversation of that name here, or continue it" },
  continue: { short: "c", about: "Continue the latest conversation of this workspace" },
  resume: { short: "r", value: "ID", about: "Continue a conversation by its name, our id or the agent's" },
  "no-save": { about: "Keep no record of this conversation" },
  "output-schema": { value: "FILE", about: "A JSON Schema that the answer must fit" },
  "max-tool-calls": { value: "N", about: "Stop the agent past this many tool calls" },
  "max-tokens": { value: "N", about: "Fail past this many tokens, which agents report when they stop" },
  "max-cost": { value: "AMOUNT", about: "Stop the agent past this cost, in its own currency" },
  retries: { value: "N", about: "Try again after a rate limit or an outage, if the agent has done nothing yet" },
  format: { value: "FORMAT", choices: formats, about: "The output", fallback: "pretty on a terminal, else text" },
  timeout: { value: "TIME", about: "A deadline for the whole run: 90s, 5m, 1h30m, or bare seconds" },
  "idle-timeout": { value: "TIME", about: "The longest that the agent may stay silent in a turn" },
  model: { short: "m", value: "MODEL", about: "One of the agent's models" },
  mode: { value: "MODE", about: "One of the agent's own modes, in place of the one in which it asks" },
  set: { value: "KEY=VALUE", multiple: true, about: "Any other option of the agent's" },
  file: { short: "f", value: "FILE", multiple: true, about: "Attach a file, an image or a pipe; `-` waits for stdin" },
  "add-dir": { value: "DIR", multiple: true, about: "Another folder that counts as the workspace" },
  "mcp-config": { value: "FILE", multiple: true, about: "MCP servers for the agent, as `mcpServers` JSON" },
  "system-prompt": { value: "TEXT", about: "Added to the agent's own system prompt" },
  header: { short: "H", value: "'NAME: VALUE'", multiple: true, about: "A header for an agent behind a URL" },
  protocol: { value: "VERSION", choices: ["auto", "1", "2"], about: "The version of ACP", fallback: "auto" },
  record: { value: "FILE", about: "Record the connection, for `acpe sim --replay`" },
  verbose: { short: "v", about: "Also show the agent's stderr and protocol diagnostics" },
  stage: { about: "Work on a private copy, whose changes wait for your verdict" },
  patch: { value: "FILE", about: "Write the changes as a patch for `git apply`" },
  check: { value: "COMMAND", about: "A shell line to run in each stage, such as the tests" },
  yes: { short: "y", about: "Do not ask" },
  others: { about: "Include what changed during the turn and is not the agent's work" },
  only: { value: "FILE", multiple: true, about: "Apply just this file or folder, from the workspace" },
  protected: { about: "With --yes or --only, also apply files that can grant rights or run by themselves" },
  all: { about: "Those of every workspace" },
  every: { about: "Every stage of this workspace" },
  revoke: { about: "Withdraw the trust" },
  replay: { value: "FILE", about: "Play a recording" },
  strict: { about: "With --replay, fail on a request that the recording lacks" },
  help: { short: "h", about: "Show this help" },
  version: { short: "V", about: "Show the version" },
} as const satisfies Record<string, FlagSpec>

export type FlagName = keyof typeof flags

export interface CommandSpec {
  readonly about: string
  /** `NAME` is required, `[NAME]` is optional, and `[NAME...]` takes any number. */
  readonly operand?: string
  readonly choices?: ReadonlyArray<string>
  readonly flags: ReadonlyArray<FlagName>
  readonly examples?: ReadonlyArray<string>
}

const connecting = ["header", "protocol", "verbose"] as const
const governing = ["agent", "cwd", "permissions", "policy", "allow", "deny", "sandbox", "writable"] as const
const talking = [
  ...governing,
  "session",
  "continue",
  "no-save",
  "model",
  "mode",
  "set",
  "file",
  "add-dir",
  "mcp-config",
  "system-prompt",
  "idle-timeout",
  "max-tool-calls",
  "max-tokens",
  "max-cost",
  "retries",
] as const

const running = [...talking, "timeout", "format", "output-schema", "record", "stage", "patch"] as const

export const shells = ["bash", "zsh", "fish", "powershell"] as const

export const commands = {
  run: {
    about: "Send one prompt, with what is piped in, and show the answer",
    operand: "[PROMPT...]",
    flags: [...running, "resume", ...connecting],
    examples: [
      'acpe run --agent demo "hello"',
      "acpe run -a claude --allow 'run:npm test' \"make the failing test pass\"",
      'acpe run --continue "now add a test for it"',
      'git diff | acpe run -a codex -p read-only --timeout 5m "review this"',
    ],
  },
  chat: {
    about: "Talk to an agent, turn after turn",
    operand: "[PROMPT...]",
    flags: [...talking, "resume", "record", ...connecting],
    examples: ["acpe chat --agent demo", "acpe chat --agent gemini --session refactor"],
  },
  compare: {
    about: "Give one task to several agents, each in a stage, and apply the best",
    operand: "[PROMPT...]",
    flags: [...running, "check", "protocol", "verbose"],
    examples: ['acpe compare -a claude -a codex -a gemini --check "npm test" "make the failing test pass"'],
  },
  diff: {
    about: "Show what the last turn changed, or the last few, or what waits in a stage",
    operand: "[TURNS|STAGE]",
    flags: ["cwd", "patch", "others", "format"],
    examples: ["acpe diff", "acpe diff 3 --patch work.patch"],
  },
  undo: {
    about: "Take back the last turn, or the last few, and keep your own later edits",
    operand: "[TURNS]",
    flags: ["cwd", "yes", "others", "format"],
    examples: ["acpe undo", "acpe undo 3 --yes"],
  },
  redo: { about: "Take back the last undo", flags: ["cwd", "yes", "format"] },
  stages: { about: "List the stages that wait for a verdict", flags: ["cwd", "all", "format"] },
  apply: {
    about: "Review a stage and write its changes to the workspace",
    operand: "[STAGE]",
    flags: ["cwd", "yes", "only", "protected", "format"],
    examples: ['acpe run --agent claude --stage "fix the build"', "acpe apply", "acpe apply --yes --only src"],
  },
  discard: { about: "Drop a stage and its changes", operand: "[STAGE]", flags: ["cwd", "yes", "every"] },
  "sessions list": {
    about: "List the saved conversations; with --agent, those that the agent has",
    flags: ["cwd", "all", "agent", "format"],
  },
  "sessions search": {
    about: "Find the conversations that have a phrase",
    operand: "[PHRASE...]",
    flags: ["cwd", "all", "format"],
  },
  "sessions show": { about: "Show a conversation's latest turns", operand: "[NAME|ID]", flags: ["cwd", "format"] },
  "sessions export": { about: "Print a whole conversation as Markdown", operand: "[NAME|ID]", flags: ["cwd"] },
  "sessions rm": { about: "Forget a conversation", operand: "NAME|ID", flags: ["cwd"] },
  agents: { about: "List the agents known by name, and which are installed", flags: ["cwd", "format"] },
  info: {
    about: "Show what an agent can do, and what keeps it to a policy on this machine",
    flags: [...governing, "timeout", "format", ...connecting],
    examples: ["acpe info --agent demo", "acpe info --agent claude --permissions read-only"],
  },
  login: {
    about: "Log in to an agent",
    operand: "[METHOD]",
    flags: ["agent", "cwd", "timeout", ...connecting],
    examples: ["acpe login --agent codex"],
  },
  trust: {
    about: "Let this checkout's .acpe.json and agent settings grant rights and run programs",
    flags: ["cwd", "revoke"],
  },
  sim: {
    about: "Be a simulated agent on stdio, for any ACP client; without a file, the demo",
    operand: "[FILE]",
    flags: ["replay", "strict"],
    examples: ['acpe run --agent "acpe sim scenario.json" hello', "acpe sim --replay run.ndjson"],
  },
  completions: {
    about: "Print a completion script for bash, zsh, fish or powershell",
    operand: "SHELL",
    choices: shells,
    flags: [],
    examples: ["source <(acpe completions bash)"],
  },
} as const satisfies Record<string, CommandSpec>

export type CommandName = keyof typeof commands
