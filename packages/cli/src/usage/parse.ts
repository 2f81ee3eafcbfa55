import { parseArgs } from "node:util"
import { type Failure, usage } from "../Failure.ts"
import { nearest } from "./nearest.ts"
import { type CommandName, commands, type CommandSpec, type FlagName, flags, type FlagSpec } from "./spec.ts"

type ValueOf<Spec> = Spec extends { multiple: true }
  ? ReadonlyArray<string>
  : Spec extends { choices: ReadonlyArray<infer Choice> }
    ? Choice
    : Spec extends { value: string }
      ? string
      : true

export type Flags = { readonly [Name in FlagName]?: ValueOf<(typeof flags)[Name]> }

/** A command line, read as far as it goes: even a wrong one says in which format to complain. */
export interface Invocation {
  readonly command: CommandName | undefined
  readonly flags: Flags
  readonly operands: ReadonlyArray<string>
  /** Every `--agent`, of which only `compare` takes more than one. */
  readonly agents: ReadonlyArray<string>
  readonly mistake: Failure | undefined
}

const specs: Readonly<Record<string, FlagSpec>> = flags

const isCommand = (name: string): name is CommandName => Object.hasOwn(commands, name)

const findCommand = (words: ReadonlyArray<string>): readonly [CommandName | undefined, ReadonlyArray<string>] => {
  if (words.length === 1 && words[0] === "sessions") return ["sessions list", []]
  for (const length of [2, 1]) {
    const name = words.slice(0, length).join(" ")
    if (isCommand(name)) return [name, words.slice(length)]
  }
  return [undefined, words]
}

/** What other agents' commands call the same flags. */
const elsewhere = new Map([
  ["output-format", "format"],
  ["json", "format json"],
  ["allowedTools", "allow"],
  ["disallowedTools", "deny"],
  ["permission-mode", "permissions"],
  ["append-system-prompt", "system-prompt"],
  ["json-schema", "output-schema"],
])

const aboutUnknown = ([first = "", second = ""]: ReadonlyArray<string>) => {
  const names = Object.keys(commands)
  const typed = nearest(first, ["sessions"]) && second ? `${first} ${second}` : first
  const meant = nearest(typed, ["sessions", ...names]) ?? (/\s|^exec$/.test(first) ? "run" : undefined)
  return `Unknown command ${JSON.stringify(typed)}${meant ? `; did you mean \`acpe ${meant}\`?` : ""}`
}

const checkOperands = (command: CommandName | undefined, operands: ReadonlyArray<string>) => {
  const [first] = operands
  if (command === undefined) return first === undefined ? undefined : aboutUnknown(operands)
  const { operand, choices }: CommandSpec = commands[command]
  const extra = operand?.endsWith("...]") ? undefined : operands[operand ? 1 : 0]
  if (extra !== undefined) return `Unexpected argument ${JSON.stringify(extra)}`
  if (first === undefined) return operand && !operand.startsWith("[") ? `${command} needs a ${operand}` : undefined
  return choices && !choices.includes(first) ? `${operand} is one of ${choices.join(", ")}` : undefined
}

/** No flag's name has whitespace, so `"- check the tests"` is text. `-H'Name: value'` is still a flag and its value. */
const isText = (arg: string) =>
  /^-[^=]*\s/.test(arg) &&
  !Object.values(specs).some(({ short, value }) => value && /^-(.)\S/.exec(arg)?.[1] === (short ?? ""))

// No argument can hold a NUL, so one in front hides the dash from `parseArgs`.
const hide = (arg: string) => (isText(arg) ? `\0${arg}` : arg)
const reveal = (arg: string) => arg.replace("\0", "")

export const parse = (args: ReadonlyArray<string>): Invocation => {
  const options = Object.fromEntries(
    Object.entries(specs).map(
      ([name, { value, short }]) => [name, { type: value ? "string" : "boolean", ...(short && { short }) }] as const,
    ),
  )
  const { tokens, positionals } = parseArgs({ args: args.map(hide), options, strict: false, tokens: true })
  const wantsHelp = positionals[0] === "help"
  const [command, operands] = findCommand(positionals.slice(wantsHelp ? 1 : 0).map(reveal))
  const allowed: ReadonlyArray<string> = ["help", ...(command ? commands[command].flags : ["version"])]
  const values: Record<string, string | true | ReadonlyArray<string>> = wantsHelp ? { help: true } : {}
  const mistakes: Array<string> = []
  const agents: Array<string> = []

  for (const token of tokens) {
    if (token.kind !== "option") continue
    const { name, rawName, inlineValue, index } = token
    const value = token.value && reveal(token.value)
    const spec = allowed.includes(name) ? specs[name] : undefined
    if (spec === undefined) {
      const near =
        elsewhere.get(name) ??
        (name.length > 2 ? nearest(name, allowed) : undefined) ??
        allowed.find((known) => name.length > 2 && known.startsWith(name.slice(0, 4)))
      const otherwise = command ? "put -- before words that start with a dash" : "did you mean `acpe run`?"
      const advice = near ? `did you mean --${near}?` : otherwise
      mistakes.push(`Unknown flag ${rawName.startsWith("--") ? rawName : args[index]}; ${advice}`)
    } else if (spec.value === undefined) {
      if (value === undefined) values[name] = true
      else mistakes.push(`${rawName} takes no value`)
    } else if (!value || (!inlineValue && /^--[a-z-]*$/.test(value))) mistakes.push(`${rawName} needs a value`)
    else if (spec.choices && !spec.choices.includes(value))
      mistakes.push(`${rawName} is one of ${spec.choices.join(", ")}, not ${JSON.stringify(value)}`)
    else {
      if (name === "agent" && agents.push(value) > 1 && command !== "compare")
        mistakes.push(`${command} takes one --agent; \`acpe compare\` gives a task to several`)
      const earlier = values[name]
      values[name] = spec.multiple ? [...(typeof earlier === "object" ? earlier : []), value] : value
    }
  }

  const aboutOperands = values.help && operands.length === 0 ? undefined : checkOperands(command, operands)
  const mistake = command ? (mistakes[0] ?? aboutOperands) : (aboutOperands ?? mistakes[0])
  return {
    command,
    // Each value has just been checked against its flag's spec.
    flags: values as Flags,
    operands,
    agents,
    mistake: mistake === undefined ? undefined : usage(mistake, `See \`acpe ${command ? `${command} ` : ""}--help\`.`),
  }
}
