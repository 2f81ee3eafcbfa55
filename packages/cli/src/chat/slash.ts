/** The slash commands of `acpe chat`. */
import { Policy, SessionState } from "@acp-effect/core"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import { resolve } from "node:path"
import type { Talk } from "../conversation/Conversation.ts"
import { isPipe } from "../conversation/pipes.ts"
import { attach, type Message } from "../conversation/prompt.ts"
import { explain, usage } from "../Failure.ts"
import type { Suggestion } from "../terminal/ChatInput.ts"
import type { TerminalPerson } from "../terminal/index.ts"
import { clip, columns, wrap } from "../terminal/layout.ts"
import type { Screen } from "../terminal/Screen.ts"
import { oneLine } from "../text.ts"
import { nearest } from "../usage/nearest.ts"

const own = new Map([
  ["help", "List the commands and keys"],
  ["permissions", "Choose what the agent may do unasked"],
  ["model", "Choose the agent's model"],
  ["mode", "Choose the agent's own mode"],
  ["set", "Change another option: /set KEY=VALUE"],
  ["file", "Attach a file to the next prompt"],
  ["diff", "Show what the last turn changed: /diff [TURNS]"],
  ["undo", "Take back the last turn: /undo [TURNS]"],
  ["redo", "Take back the last undo"],
  ["exit", "Leave"],
])

const keys = [
  ["@ Tab", "Name a file; complete it or a command"],
  ["Alt-Enter", "Start a new line"],
  ["↑ ↓", "Earlier prompts"],
  ["Esc", "Interrupt the turn"],
  ["Ctrl-C", "The same, or clear the line; again, to leave"],
]

const agentsCommands = (state: SessionState.SessionState) =>
  SessionState.slashCommands(state)
    .filter(({ name }) => !own.has(name))
    .map(
      ({ name, description, hint }) =>
        [oneLine(name, 60), oneLine(hint ? `${description} (${hint})` : description, 200)] as const,
    )

export const commandSuggestions = (state: SessionState.SessionState, line: string): ReadonlyArray<Suggestion> =>
  /^\/\S*$/.test(line)
    ? [...own, ...agentsCommands(state)]
        .filter(([name]) => name.startsWith(line.slice(1)))
        .sort(([a], [b]) => Number(`/${b}` === line) - Number(`/${a}` === line))
        .map(([name, note]) => ({ text: `/${name} `, replaces: line.length, note }))
    : []

/** An agent can have a hundred commands, so they get the rows that ours leave. */
const helpRows = (state: SessionState.SessionState, screen: Screen) => {
  const table = columns([...Array.from(own, ([name, about]) => [`/${name}`, about]), ...keys]).trimEnd()
  const ours = table.split("\n").map((row) => clip(row, screen.columns))
  const names = agentsCommands(state).map(([name]) => `/${name}`)
  if (names.length === 0) return ours
  const theirs = wrap(`The agent's: ${names.join(" ")}`, screen.columns)
  const room = Math.max(screen.rows - ours.length - 5, 1)
  const more = clip(`… ${names.length} in all. Type / and a letter to find one.`, screen.columns)
  return [...ours, ...(theirs.length > room ? [...theirs.slice(0, room - 1), more] : theirs)]
}

/** What a line comes to. */
export type Meaning = Data.TaggedEnum<{
  Prompt: {}
  Exit: {}
  Shown: { readonly rows: ReadonlyArray<string> }
  Attached: { readonly message: Message }
  OptionSet: { readonly option: SessionState.ConfigOption }
  Permissions: { readonly mode: Policy.Mode }
}>

const Meaning = Data.taggedEnum<Meaning>()

const change = Effect.fnUntraced(function* ({ session }: Talk, person: TerminalPerson, key: string, given: string) {
  const find = Effect.map(
    session.state,
    ({ options }) => options.find(({ id }) => id === key) ?? options.find(({ category }) => category === key),
  )
  const pick = (option: SessionState.ConfigOption) => {
    const values =
      option.type === "select"
        ? option.choices
        : ["true", "false"].map((it) => ({ value: it, name: it, description: undefined }))
    const choices = values.map(({ value, name, description }) => ({ value, label: name, note: description }))
    return person.choose(
      option.name,
      choices,
      choices.findIndex((it) => it.value === String(option.value)),
    )
  }
  const before = yield* find
  const value = before && given === "" ? yield* pick(before) : given
  if (value === undefined) return Meaning.Shown({ rows: [] })
  yield* Effect.mapError(session.set(key, value), explain)
  const option = yield* find
  return option ? Meaning.OptionSet({ option }) : Meaning.Shown({ rows: [] })
})

const modeNotes: Readonly<Record<Policy.Mode, string>> = {
  review: "asks before each edit and command",
  "read-only": "changes nothing",
  "allow-edits": "edits the workspace, and asks about the rest",
  "allow-all": "never asks",
  "deny-all": "refuses all that it asks for",
}

const choosePermissions = Effect.fnUntraced(function* ({ terms }: Talk, person: TerminalPerson, given: string) {
  const choices = Policy.modes.map((mode) => ({ value: mode, label: mode, note: modeNotes[mode] }))
  const mode = given
    ? (Policy.modes.find((it) => it === given) ??
      (yield* usage(`/permissions takes one of ${Policy.modes.join(", ")}`)))
    : yield* person.choose("Permissions", choices, Policy.modes.indexOf(terms.mode))
  return mode === undefined || mode === terms.mode ? Meaning.Shown({ rows: [] }) : Meaning.Permissions({ mode })
})

export const isCommand = (line: string): boolean => /^\/[^\s/]+(\s|$)/.test(line)

/** Carries out a command of ours. The agent's own commands, and anything else, are prompts. */
export const interpret = Effect.fnUntraced(function* (talk: Talk, person: TerminalPerson, line: string) {
  const { screen } = person
  const shown = (rows: ReadonlyArray<string>): Meaning => Meaning.Shown({ rows: rows.map(screen.style.dim) })
  const [, name, rest = ""] = /^\/([^\s/]+)(?:\s+(.*))?$/s.exec(line.trimEnd()) ?? []
  const state = yield* talk.session.state
  const agentHas = SessionState.slashCommands(state).some((command) => command.name === name)
  const isOption = state.options.some(({ id, category }) => id === name || category === name)
  if (name === "exit" || name === "quit") return Meaning.Exit()
  if (name === "help") return shown(helpRows(state, screen))
  if (name === "permissions") return yield* choosePermissions(talk, person, rest)
  if ((name === "model" || name === "mode") && (isOption || !agentHas)) return yield* change(talk, person, name, rest)
  if (name === "diff" || name === "undo" || name === "redo") {
    const { lookBack } = yield* Effect.promise(() => import("../verdicts/inChat.ts"))
    return Meaning.Shown({ rows: yield* lookBack(name, rest, talk.session, screen) })
  }
  if (name === "set") {
    const [, key, value = ""] = /^([^\s=]+)[\s=]*(.*)$/s.exec(rest) ?? []
    if (key) return yield* change(talk, person, key, value)
    const all = state.options.map(({ id, value }) => oneLine(`${id}: ${value}`))
    return shown(all.length > 0 ? all : ["The agent has no options"])
  }
  if (name === "file") {
    const mentioned = /^@(?:"(.*)"|(.*))$/.exec(rest)
    const path = mentioned ? resolve(talk.session.cwd, mentioned[1] ?? mentioned[2] ?? "") : rest
    return path === "" || isPipe(path)
      ? yield* usage("/file needs the path of a file")
      : Meaning.Attached({ message: yield* attach([path]) })
  }
  if (name === undefined || agentHas) return Meaning.Prompt()
  const meant = nearest(name, [...own.keys()])
  return yield* usage(
    `There is no command /${name}. Try /${meant ?? "help"}, or start with a space to send it as it is.`,
  )
})
