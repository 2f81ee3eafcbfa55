import * as Effect from "effect/Effect"
import { isUrl } from "../config/Config.ts"
import { report } from "../Failure.ts"
import * as Store from "../saved/store.ts"
import { workspaceOf } from "../saved/workspace.ts"
import { stderr, stdout } from "../stdio.ts"
import { columns, styleFor } from "../terminal/layout.ts"
import { harmless, oneLine } from "../text.ts"
import type { Flags } from "../usage/parse.ts"
import { localTime } from "../verdicts/wording.ts"
import { writeJson } from "../views/json.ts"

// A URL's query can hold a token.
const agentOf = ({ agent: { name } }: Store.Saved) => (isUrl(name) ? name.replace(/[?#].*/s, "") : name)

const overview = (saved: Store.Saved) => {
  const { name, cwd, sessionId, updatedAt, turnCount } = saved
  return { name, cwd, agent: agentOf(saved), sessionId, updatedAt, turnCount }
}

export const list = Effect.fnUntraced(function* (flags: Flags) {
  const cwd = yield* workspaceOf(flags)
  const { sessions, unreadable } = yield* Store.list
  for (const failure of unreadable) stderr.write(report(failure))
  const found = sessions.filter((saved) => flags.all || saved.cwd === cwd).map(overview)
  if (flags.format === "json") return writeJson(found.map((saved) => `${JSON.stringify(saved)}\n`).join(""))
  if (found.length === 0) return stderr.write("No saved sessions. `--session NAME` starts one.\n")
  const rows = [
    ["NAME", "TURNS", "LAST USED", "WORKSPACE", "AGENT"],
    ...found.map((saved) => [saved.name, String(saved.turnCount), localTime(saved.updatedAt), saved.cwd, saved.agent]),
  ]
  stdout.write(columns(rows.map((row) => (flags.all ? row : row.toSpliced(3, 1)).map((cell) => oneLine(cell)))))
})

export const show = Effect.fnUntraced(function* (flags: Flags, name: string) {
  const saved = yield* Store.read(yield* workspaceOf(flags), name)
  if (flags.format === "json") return writeJson(`${JSON.stringify({ ...overview(saved), turns: saved.turns })}\n`)
  const { bold, dim } = styleFor(stdout)
  const facts = { Name: name, Workspace: saved.cwd, Agent: agentOf(saved), "Session id": saved.sessionId }
  stdout.write(
    columns(Object.entries({ ...facts, Turns: `${saved.turnCount}` }).map(([key, it]) => [key, oneLine(it)])),
  )
  for (const { startedAt, prompt, answer, exitCode } of saved.turns) {
    const ending = exitCode === undefined ? " · not finished" : exitCode === 0 ? "" : ` · exit ${exitCode}`
    const asked = bold(harmless(prompt.trim()).replace(/^/gm, "> "))
    stdout.write(`\n${dim(localTime(startedAt) + ending)}\n${asked}\n${answer ? `${harmless(answer.trim())}\n` : ""}`)
  }
})

export const remove = Effect.fnUntraced(function* (flags: Flags, name: string) {
  yield* Store.remove(yield* workspaceOf(flags), name)
  stdout.write(`Forgot ${JSON.stringify(name)}. The agent keeps its own copy of the conversation.\n`)
})
