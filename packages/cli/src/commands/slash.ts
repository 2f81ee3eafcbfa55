/** The slash commands of `acpe chat`. */
import { type Session, SessionState } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { attach, type Attachments } from "../conversation/prompt.ts"
import { explain, usage } from "../Failure.ts"
import type { TerminalPerson } from "../terminal/index.ts"
import { columns } from "../terminal/layout.ts"
import type { Suggestion } from "../terminal/lineEditor.ts"
import { oneLine } from "../text.ts"

const own = new Map([
  ["help", "List the commands and keys"],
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
  ["Alt-Enter", "Start a new line"],
  ["↑ ↓", "Earlier prompts"],
  ["Tab", "Complete a command"],
  ["Ctrl-C", "Cancel the turn; again, to leave"],
]

const commandsOf = (state: SessionState.SessionState): ReadonlyArray<readonly [name: string, about: string]> => [
  ...own,
  ...SessionState.slashCommands(state)
    .filter(({ name }) => !own.has(name))
    .map(
      ({ name, description, hint }) =>
        [oneLine(name, 60), oneLine(hint ? `${description} (${hint})` : description, 200)] as const,
    ),
]

export const suggestions = (state: SessionState.SessionState, line: string): ReadonlyArray<Suggestion> =>
  /^\/\S*$/.test(line)
    ? commandsOf(state)
        .filter(([name]) => name.startsWith(line.slice(1)))
        .sort(([a], [b]) => Number(`/${b}` === line) - Number(`/${a}` === line))
        .map(([name, note]) => ({ text: `/${name} `, note }))
    : []

export interface Chat {
  readonly session: Session.Session
  readonly person: TerminalPerson
  readonly width: number
}

/** What a line comes to. */
export type Outcome =
  | { readonly _tag: "Prompt" | "Exit" }
  | { readonly _tag: "Done"; readonly rows: ReadonlyArray<string>; readonly attachments?: Attachments }

const change = Effect.fnUntraced(function* ({ session, person }: Chat, key: string, given: string) {
  const find = Effect.map(session.state, ({ options }) => ({
    options,
    option: options.find(({ id }) => id === key) ?? options.find(({ category }) => category === key),
  }))
  const { option } = yield* find
  let value: string | undefined = given
  if (option && given === "") {
    const values =
      option.type === "select"
        ? option.choices
        : ["true", "false"].map((it) => ({ value: it, name: it, description: undefined }))
    const choices = values.map(({ value, name, description }) => ({ value, label: name, note: description }))
    value = yield* person.choose(
      option.name,
      choices,
      choices.findIndex((it) => it.value === String(option.value)),
    )
  }
  if (value !== undefined) yield* Effect.mapError(session.set(key, value), explain)
  return [oneLine(`${key}: ${(yield* find).option?.value}`)]
})

/** Carries out a command of ours. The agent's own commands, and anything else, are prompts. */
export const interpret = Effect.fnUntraced(function* (chat: Chat, line: string) {
  const done = (rows: ReadonlyArray<string>, attachments: Attachments = []): Outcome => ({
    _tag: "Done",
    rows: rows.map(chat.person.screen.style.dim),
    attachments,
  })
  const [, name, rest = ""] = /^\/([^\s/]+)(?:\s+(.*))?$/s.exec(line.trimEnd()) ?? []
  const state = yield* chat.session.state
  const agentHas = SessionState.slashCommands(state).some((command) => command.name === name)
  const isOption = state.options.some(({ id, category }) => id === name || category === name)
  if (name === "exit" || name === "quit") return { _tag: "Exit" } satisfies Outcome
  if (name === "help") {
    const rows = [...commandsOf(state).map(([command, about]) => [`/${command}`, about]), ...keys]
    return done(columns(rows, { width: chat.width }).trimEnd().split("\n"))
  }
  if ((name === "model" || name === "mode") && (isOption || !agentHas)) return done(yield* change(chat, name, rest))
  if (name === "diff" || name === "undo" || name === "redo") {
    const { lookBack } = yield* Effect.promise(() => import("../verdicts/inChat.ts"))
    const shown: Outcome = { _tag: "Done", rows: yield* lookBack(name, rest, chat.session, chat.person.screen) }
    return shown
  }
  if (name === "set") {
    const [, key, value = ""] = /^([^\s=]+)[\s=]*(.*)$/s.exec(rest) ?? []
    const all = state.options.map(({ id, value }) => oneLine(`${id}: ${value}`))
    return done(key ? yield* change(chat, key, value) : all.length > 0 ? all : ["The agent has no options"])
  }
  if (name === "file")
    return rest === "" ? yield* usage("/file needs a path") : done([oneLine(`Attached ${rest}`)], yield* attach([rest]))
  if (name === undefined || agentHas) return { _tag: "Prompt" } satisfies Outcome
  return yield* usage(`There is no command /${name}. Try /help, or start with a space to send it as it is.`)
})
