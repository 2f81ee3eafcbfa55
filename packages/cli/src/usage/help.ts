import { Profile } from "@acp-effect/core"
import * as Completions from "effect/cli/Completions"
import type { Output } from "../Stdio.ts"
import { columns, styleFor } from "../terminal/layout.ts"
import { type CommandName, commands, type CommandSpec, type FlagName, flags, type FlagSpec, shells } from "./spec.ts"

const specs: Readonly<Record<string, CommandSpec>> = commands

const flagRow = (name: FlagName) => {
  const { about, value, choices, fallback, short, multiple }: FlagSpec = flags[name]
  return [
    `${short ? `-${short}, ` : "    "}--${name}${value ? ` ${value}` : ""}`,
    `${about}${choices ? `: ${choices.join(", ")}` : ""}${fallback ? ` (default: ${fallback})` : ""}${multiple ? " (repeatable)" : ""}`,
  ]
}

const exitCodes = [
  ["0", "The turn finished"],
  ["1", "The agent or the connection failed, or the outcome is unconfirmed"],
  ["2", "Wrong usage or configuration"],
  ["3", "Timed out"],
  ["4", "The saved session cannot be continued"],
  ["5", "Something needed a person and none was there, or the agent acted without asking"],
  ["6", "Login needed"],
  ["7", "The agent stopped early, or a budget is spent"],
]

const commandRows = (prefix = "") =>
  Object.entries(specs).flatMap(([name, { about }]) => (name.startsWith(prefix) ? [[name, about]] : []))

export const help = (command: CommandName | undefined, output: Output): string => {
  const section = (title: string, body: string) => `\n${styleFor(output).bold(title)}\n${body}`
  const examples = (lines: ReadonlyArray<string>) => section("Examples", lines.map((line) => `  ${line}\n`).join(""))
  const table = (rows: ReadonlyArray<ReadonlyArray<string>>) =>
    columns(rows, { indent: 2, width: output.stream.columns })
  if (command === undefined)
    return [
      "acpe runs coding agents that speak the Agent Client Protocol.\n",
      section("Usage", "  acpe COMMAND [flags]\n  acpe COMMAND --help\n  acpe --version\n"),
      section("Commands", table(commandRows())),
      examples([...commands.run.examples, commands.chat.examples[1]]),
    ].join("")
  const spec: CommandSpec = commands[command]
  return [
    `${spec.about}.\n`,
    section("Usage", `  acpe ${command} [flags]${spec.operand ? ` ${spec.operand}` : ""}\n`),
    command.startsWith("sessions") ? section("Commands", table(commandRows("sessions"))) : "",
    section("Flags", table([...spec.flags, "help" as const].map(flagRow))),
    command === "run" ? section("Exit codes", table(exitCodes)) : "",
    spec.examples ? examples(spec.examples) : "",
  ].join("")
}

const valueType = (value: string, choices: ReadonlyArray<string> | undefined): Completions.ArgumentType => {
  if (choices) return { _tag: "Choice", values: choices }
  if (value === "DIR") return { _tag: "Path", pathType: "directory" }
  return value.includes("FILE") ? { _tag: "Path", pathType: "file" } : { _tag: "String" }
}

export const completions = (name: string): string => {
  const shell = shells.find((known) => known === name) ?? "bash"
  const agents = ["demo", ...Profile.known.map(({ names }) => names[0])]
  const flag = (name: FlagName): Completions.FlagDescriptor => {
    const { about, value, choices = name === "agent" ? agents : undefined, short, multiple }: FlagSpec = flags[name]
    const type = value ? valueType(value, choices) : ({ _tag: "Boolean" } as const)
    return { name, aliases: short ? [short] : [], description: about, type, repeatable: multiple, negation: false }
  }
  const describe = (name: string, spec: CommandSpec, subcommands: Array<Completions.CommandDescriptor> = []) => ({
    name,
    description: spec.about,
    flags: [...spec.flags, "help" as const].map(flag),
    arguments: (spec.operand ? [spec.operand] : []).map((operand) => ({
      name: operand.replace(/\W/g, ""),
      description: undefined,
      required: !operand.startsWith("["),
      variadic: operand.includes("..."),
      type: valueType(operand, spec.choices),
    })),
    subcommands,
  })
  const under = (prefix: string) =>
    Object.entries(specs).flatMap(([path, spec]) => {
      const name = path.slice(prefix.length)
      return path.startsWith(prefix) && !name.includes(" ") ? [describe(name, spec)] : []
    })
  const sessions = describe(
    "sessions",
    { about: "List, search, export and forget saved conversations", flags: [] },
    under("sessions "),
  )
  const root = describe("acpe", { about: "Run ACP coding agents", flags: ["version"] }, [...under(""), sessions])
  return `${Completions.generate("acpe", shell, root)}\n`
}
