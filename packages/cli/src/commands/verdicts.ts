/** `diff`, `undo`, `redo`, `stages`, `apply` and `discard`. */
import { type ChangeSet, History, Stage } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { folder } from "../config/Config.ts"
import { Failure, usage } from "../Failure.ts"
import { workspaceOf } from "../saved/workspace.ts"
import { printJson, remark, Stdio } from "../Stdio.ts"
import { diffOf } from "../terminal/changes.ts"
import { columns } from "../terminal/layout.ts"
import { Screen } from "../terminal/Screen.ts"
import { confirm, confirmUndo, reviewStage } from "../terminal/verdict.ts"
import { exact, oneLine, plural } from "../text.ts"
import type { Flags } from "../usage/parse.ts"
import { explained, unconfirmed } from "../verdicts/failures.ts"
import { savePatch } from "../verdicts/patchFile.ts"
import { findTurns, findUndo, parseCount, takeBack } from "../verdicts/undo.ts"
import {
  fileJson,
  fileLine,
  gapLines,
  localTime,
  nameOf,
  omissionLines,
  pastOf,
  waitingLine,
} from "../verdicts/wording.ts"
import { listOf } from "../views/wording.ts"

const print = (lines: ReadonlyArray<string>) =>
  Stdio.useSync(({ stdout }) => stdout.write(lines.map((line) => `${line}\n`).join("")))

const screenFor = (action: string) =>
  Stdio.use(({ stderr }) => (stderr.canAsk ? Effect.succeed(new Screen(stderr)) : Effect.fail(unconfirmed(action))))

/** The one that is named, or else the only one. */
const chooseStage = Effect.fnUntraced(function* (cwd: string, name: string | undefined) {
  const names = name === undefined ? (yield* explained(Stage.list({ cwd }))).map((it) => it.name) : [name]
  if (names.length === 0) return yield* usage(`No stage waits for ${cwd}`, "`acpe run --stage` makes one.")
  if (names.length > 1) return yield* usage(`${names.length} stages wait, so name one: ${listOf(names, 10)}`)
  return yield* explained(Stage.open({ cwd, name: names[0]! }))
})

/** The stages that are newer than every turn in the workspace itself, and so hold what the user last saw happen. */
const newerStages = Effect.fnUntraced(function* (cwd: string, history: History.Service) {
  const [stages, { entries }] = yield* explained(Effect.all([Stage.list({ cwd }), history.turns()]))
  return stages.filter(({ usedAt, files }) => files !== undefined && usedAt > (entries[0]?.at ?? 0))
})

const show = Effect.fnUntraced(function* (flags: Flags, changes: ChangeSet.ChangeSet, subject: string) {
  const { stdout, stderr } = yield* Stdio
  if (flags.patch !== undefined) yield* savePatch(flags.patch, changes, (line) => stderr.write(`acpe: ${line}\n`))
  if (flags.format === "json") return yield* printJson({ files: changes.files.map(fileJson), omitted: changes.omitted })
  if (flags.patch !== undefined) return
  if (stdout.isTerminal) {
    const { style, columns } = new Screen(stdout)
    yield* print([style.dim(`The changes of ${subject}`), "", ...(yield* diffOf(changes))(style, columns)])
  } else stdout.write(yield* explained(changes.patch()))
  for (const line of stdout.isTerminal ? omissionLines(changes) : gapLines(changes)) yield* remark(line)
})

export const diff = Effect.fnUntraced(function* (flags: Flags, operand: string | undefined) {
  const cwd = yield* workspaceOf(flags)
  const history = yield* explained(History.make({ cwd }))
  const newer = operand === undefined ? yield* newerStages(cwd, history) : []
  const name = operand === undefined ? newer[0]?.name : /^\d+$/.test(operand) ? undefined : operand
  if (name === undefined) {
    const past = yield* findTurns(history, { count: yield* parseCount(operand), others: flags.others })
    return yield* show(flags, past, pastOf(past))
  }
  if (newer.length > 1) yield* remark(`This is ${name}, the newest of several stages. \`acpe stages\` lists them.`)
  yield* show(flags, yield* explained((yield* chooseStage(cwd, name)).changes), `the stage ${name}`)
}, Effect.scoped)

const revert = Effect.fnUntraced(function* (flags: Flags, past: History.Past, action: string) {
  if (!flags.yes && !(yield* confirmUndo(yield* screenFor(action), past))) return yield* remark("Left as it is")
  const { changes, lines } = yield* takeBack(past)
  if (flags.format === "json") yield* printJson({ changes, omitted: past.omitted })
  else yield* print(action === "undo" && changes.length > 0 ? [...lines, "`acpe redo` brings it back."] : lines)
})

export const undo = Effect.fnUntraced(function* (flags: Flags, operand: string | undefined) {
  const cwd = yield* folder(flags.cwd ?? ".")
  const history = yield* explained(History.make({ cwd }))
  const [newer] = operand === undefined ? yield* newerStages(cwd, history) : []
  if (newer)
    return yield* usage(
      `The last turn is in the stage ${newer.name}, and has not been applied`,
      "`acpe discard` drops it. `acpe undo 1` takes back the turn before it.",
    )
  yield* revert(flags, yield* findTurns(history, { count: yield* parseCount(operand), others: flags.others }), "undo")
})

export const redo = Effect.fnUntraced(function* (flags: Flags) {
  yield* revert(
    flags,
    yield* findUndo(yield* explained(History.make({ cwd: yield* folder(flags.cwd ?? ".") }))),
    "redo",
  )
})

export const stages = Effect.fnUntraced(function* (flags: Flags) {
  const { stdout, stderr } = yield* Stdio
  const found = yield* explained(Stage.list({ cwd: yield* workspaceOf(flags), all: flags.all }))
  if (flags.format === "json")
    return yield* printJson(
      ...found.map((it) => ({
        ...it,
        createdAt: new Date(it.createdAt),
        usedAt: new Date(it.usedAt),
        files: it.files ?? null,
      })),
    )
  if (found.length === 0) return stderr.write("No stage waits. `acpe run --stage` makes one.\n")
  const rows = [
    ["NAME", "AGENT", "FILES", "LAST USED", "WORKSPACE"],
    ...found.map((it) => [it.name, it.label, `${it.files ?? "in use"}`, localTime(it.usedAt), it.workspace]),
  ]
  stdout.write(columns(rows.map((row) => row.slice(0, flags.all ? 5 : 4).map((cell) => oneLine(cell)))))
})

export const apply = Effect.fnUntraced(function* (flags: Flags, name: string | undefined) {
  const stage = yield* chooseStage(yield* folder(flags.cwd ?? "."), name)
  if (!flags.yes && flags.only === undefined) yield* reviewStage(yield* screenFor("apply"), stage, false)
  else {
    const changes = yield* explained(stage.changes)
    const files = flags.only ? yield* explained(changes.select(flags.only)) : changes.files
    const guarded = files.filter((file) => file.protected)
    if (guarded.length > 0 && !flags.protected)
      return yield* new Failure({
        kind: "permission",
        message: `Nothing was written, as these can grant rights or run by themselves: ${listOf(guarded.map(nameOf), 20)}`,
        hint: "Read them with `acpe diff`, then pass --protected, or choose other files with --only.",
      })
    const question = `Apply ${listOf(files.map(nameOf), 20)}?`
    if (!flags.yes && !(yield* confirm(yield* screenFor("apply"), question, "Apply", "Leave it"))) return
    const written = yield* explained(changes.apply(flags.only))
    const paths = new Set(written.map(({ path }) => path))
    const applied = files.filter(({ path, from = path }) => paths.has(path) || paths.has(from))
    const same =
      applied.length < files.length ? [`${plural(files.length - applied.length, "file")} had the change already.`] : []
    if (flags.format === "json") yield* printJson({ changes: written, omitted: changes.omitted })
    else
      yield* print([
        ...(applied.length > 0 ? [`Applied ${plural(applied.length, "file")}. \`acpe undo\` takes it back.`] : []),
        ...applied.map(fileLine),
        ...same,
        ...omissionLines(changes),
      ])
  }
  const { files } = yield* explained(stage.changes)
  if (files.length > 0) yield* remark(waitingLine(stage, files.length))
}, Effect.scoped)

export const discard = Effect.fnUntraced(function* (flags: Flags, name: string | undefined) {
  if (flags.every && name !== undefined) return yield* usage("Give a stage's name or --every, not both")
  const cwd = yield* workspaceOf(flags)
  const names = flags.every ? (yield* explained(Stage.list({ cwd }))).map((it) => it.name) : []
  const chosen = yield* Effect.forEach(names.length > 0 ? names : [name], (each) => chooseStage(cwd, each))
  const question = `Discard ${listOf(
    chosen.map((it) => it.name),
    10,
  )} for good?`
  const { stderr } = yield* Stdio
  // Unlike an apply or an undo it leaves the user's files alone, so a script need not confirm it.
  if (!flags.yes && stderr.canAsk && !(yield* confirm(new Screen(stderr), question, "Discard", "Keep"))) return
  for (const stage of chosen) yield* stage.discard
  yield* print(chosen.map((it) => `Discarded the stage ${exact(it.name)}.`))
}, Effect.scoped)
