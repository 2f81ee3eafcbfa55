/** `acpe sessions`. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import { isUrl } from "../config/Config.ts"
import { aboutLogin } from "../conversation/agent.ts"
import { visit } from "../conversation/visit.ts"
import { explain, Failure, report, usage } from "../Failure.ts"
import { findByWord, findLatest, workspacesAround } from "../saved/find.ts"
import * as Head from "../saved/head.ts"
import { lock } from "../saved/lock.ts"
import { code, markdownOf } from "../saved/markdown.ts"
import * as Transcript from "../saved/transcript.ts"
import { workspaceOf } from "../saved/workspace.ts"
import { print, printJson, remark, Stdio } from "../Stdio.ts"
import { clip, columns, styleFor } from "../terminal/layout.ts"
import { harmless, oneLine } from "../text.ts"
import type { Flags } from "../usage/parse.ts"
import { shortNameOf } from "../verdicts/staging.ts"
import { localTime } from "../verdicts/wording.ts"

const secretWord =
  /((?:^|\s)["']?(?:-+[\w-]*(?:key|token|secret|password)[= ]|\w*(?:key|token|secret|password)\w*=))("[^"]*"|'[^']*'|\S+)/gi

// A URL's query and a command's words can hold a token.
const agentOf = ({ agent: { name } }: Head.Head) =>
  isUrl(name) ? name.replace(/[?#].*/s, "").replace(/(?<=\/\/)[^/]*@/, "") : name.replace(secretWord, "$1…")

const overview = ({ id, head }: Head.Saved) => {
  const { name = null, title, cwd, sessionId, updatedAt, turnCount } = head
  return { id, name, title, cwd, agent: agentOf(head), sessionId, updatedAt, turnCount }
}

const foldersOf = (flags: Flags) => Effect.flatMap(workspaceOf(flags), (cwd) => workspacesAround(cwd, flags))

const missing = (word: string, [cwd]: ReadonlyArray<string>) =>
  new Failure({
    kind: "session",
    message: `No session with the name or id ${JSON.stringify(word)} is saved for ${cwd}`,
  })

const find = Effect.fnUntraced(function* (flags: Flags, word: string | undefined) {
  const folders = yield* foldersOf(flags)
  if (word === undefined) return yield* findLatest(folders, undefined)
  const named = yield* Head.readNamed(folders[0]!, word)
  return named ?? (yield* findByWord(word, folders)) ?? (yield* missing(word, folders))
})

const inScope = Effect.fnUntraced(function* (flags: Flags) {
  const [folders, { all, unreadable }, { stderr }] = [yield* foldersOf(flags), yield* Head.list, yield* Stdio]
  for (const failure of unreadable) stderr.write(report(failure))
  return all.filter(({ head }) => flags.all || folders.includes(head.cwd))
})

/** On a terminal, the last column is cut at its edge. */
const printTable = Effect.fnUntraced(function* (rows: ReadonlyArray<ReadonlyArray<string>>) {
  const { stdout } = yield* Stdio
  const table = columns(rows.map((row) => row.map((cell) => oneLine(cell))))
  const width = stdout.stream.columns
  stdout.write(width ? table.replace(/^.*$/gm, (line) => clip(line, width - 1)) : table)
})

const rowOf = (flags: Flags, { id, head }: Head.Saved) => [
  head.name ?? id,
  String(head.turnCount),
  localTime(head.updatedAt).slice(0, -3),
  shortNameOf(head.agent.name),
  ...(flags.all ? [head.cwd] : []),
]

const heading = (flags: Flags) => ["NAME OR ID", "TURNS", "LAST USED", "AGENT", ...(flags.all ? ["WORKSPACE"] : [])]

const listAtAgent = Effect.fnUntraced(function* (flags: Flags) {
  const { client, choice, cwd } = yield* visit(flags, "info")
  const found = yield* Stream.runCollect(Stream.take(client.listSessions(flags.all ? {} : { cwd }), 10_000)).pipe(
    Effect.mapError((error) => aboutLogin(explain(error), choice, client.profile)),
  )
  const all = found.map(({ sessionId, cwd, title = null, updatedAt = null }) => ({ sessionId, cwd, title, updatedAt }))
  if (flags.format === "json") return yield* printJson(...all)
  if (all.length === 0) return yield* remark("The agent lists no sessions")
  const rows = all.map((it) => [it.sessionId, it.updatedAt ? localTime(it.updatedAt) : "", it.cwd, it.title ?? ""])
  yield* printTable(
    [["ID", "LAST USED", "WORKSPACE", "TITLE"], ...rows].map((row) => (flags.all ? row : row.toSpliced(2, 1))),
  )
}, Effect.scoped)

export const list = Effect.fnUntraced(function* (flags: Flags) {
  if (flags.agent !== undefined) return yield* listAtAgent(flags)
  const found = yield* inScope(flags)
  if (flags.format === "json") return yield* printJson(...found.map(overview))
  if (found.length === 0) return yield* remark("No conversation is saved here")
  yield* printTable([[...heading(flags), "TITLE"], ...found.map((it) => [...rowOf(flags, it), it.head.title])])
})

const wordsIn = (entry: Transcript.Entry) =>
  entry.type === "step"
    ? `\n${entry.title}\n${entry.diff ?? ""}\n${entry.output ?? ""}\n`
    : entry.type === "prompt"
      ? `\n${entry.text}\n`
      : entry.type === "text"
        ? entry.text
        : ""

/** The first place that has the phrase, with some words around it. */
const excerptOf = (saved: Head.Saved, phrase: RegExp) =>
  Stream.make(`${saved.head.name ?? ""}\n`).pipe(
    Stream.concat(Stream.map(Transcript.read(saved), wordsIn)),
    // A long text is stored in pieces.
    Stream.scan(
      () => "",
      (before, text) => before.slice(-1000) + text,
    ),
    Stream.map((text) => phrase.exec(text)),
    Stream.filter((match) => match !== null),
    Stream.map(({ input, index }) => {
      const from = Math.max(input.lastIndexOf("\n", index) + 1, index - 15)
      return oneLine(
        input
          .slice(from, index + 200)
          .trim()
          .split("\n", 1)[0] ?? "",
      ).toWellFormed()
    }),
    Stream.runHead,
  )

export const search = Effect.fnUntraced(function* (flags: Flags, words: ReadonlyArray<string>) {
  const wanted = words.join(" ").trim()
  if (wanted === "" || wanted.length > 1000) return yield* usage("Give up to 1,000 characters to search for")
  const phrase = new RegExp(wanted.replace(/[^\w\s\P{ASCII}]/gu, "\\$&").replace(/\s+/g, "\\s+"), "i")
  const matchIn = (saved: Head.Saved) =>
    Effect.map(excerptOf(saved, phrase), (found) => Option.toArray(found).map((excerpt) => ({ saved, excerpt })))
  const [hits, unreadable] = yield* Effect.partition(yield* inScope(flags), matchIn, { concurrency: 8 })
  for (const { message } of unreadable) yield* remark(harmless(message))
  const found = hits.flat()
  if (flags.format === "json")
    return yield* printJson(...found.map(({ saved, excerpt }) => ({ ...overview(saved), excerpt })))
  if (found.length === 0) return yield* remark(`No conversation ${flags.all ? "" : "here "}has that`)
  yield* printTable([
    [...heading(flags), "FOUND"],
    ...found.map(({ saved, excerpt }) => [...rowOf(flags, saved), excerpt]),
  ])
})

export const show = Effect.fnUntraced(function* (flags: Flags, word: string | undefined) {
  const saved = yield* find(flags, word)
  const turns = (yield* Transcript.latestTurns(Transcript.read(saved), 50)).map((turn) => ({
    ...turn,
    closing: undefined,
  }))
  if (flags.format === "json") return yield* printJson({ ...overview(saved), turns })
  const { bold, dim } = styleFor((yield* Stdio).stdout)
  const { id, name, cwd, agent, sessionId, turnCount } = overview(saved)
  const facts = { Id: id, Name: name, Workspace: cwd, Agent: agent, "Session id": sessionId, Turns: `${turnCount}` }
  yield* print(columns(Object.entries(facts).flatMap(([key, it]) => (it === null ? [] : [[key, oneLine(it)]]))))
  for (const { startedAt, prompt, answer, exitCode } of turns) {
    const ending = exitCode === undefined ? " · not finished" : exitCode === 0 ? "" : ` · exit ${exitCode}`
    const when = startedAt ? localTime(startedAt) + ending : "Earlier"
    const asked = bold(harmless(prompt.trim()).replace(/^/gm, "> "))
    yield* print(`\n${dim(when)}\n${asked}\n${answer ? `${harmless(answer.trim())}\n` : ""}`)
  }
})

export const exportAll = Effect.fnUntraced(function* (flags: Flags, word: string | undefined) {
  const [saved, { stdout }] = [yield* find(flags, word), yield* Stdio]
  const { head } = saved
  const title = `# ${head.name ?? head.title}\n\nWith ${code(agentOf(head))} in ${code(head.cwd)}.`
  const all = Stream.concat(Stream.concat(Stream.make(title), markdownOf(Transcript.read(saved))), Stream.make("\n"))
  yield* Stream.runForEachArray(all, (texts) => {
    stdout.write(stdout.isTerminal ? harmless(texts.join("")) : texts.join(""))
    return stdout.drained
  })
})

export const remove = Effect.fnUntraced(function* (flags: Flags, word: string) {
  const folders = yield* foldersOf(flags)
  const key = yield* Head.keyOf(folders[0]!, word)
  // One that cannot be read is found by its file's name.
  const all = yield* Head.places
  const place =
    all.find((it) => it.key === key) ??
    (yield* findByWord(word, folders)) ??
    all.find(({ id }) => id === word) ??
    (yield* missing(word, folders))
  yield* lock(place, word)
  yield* Head.remove(place)
  yield* print(`Forgot ${JSON.stringify(word)}. The agent keeps its own copy of the conversation.\n`)
}, Effect.scoped)
