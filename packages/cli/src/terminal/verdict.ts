/** The questions about a whole change: whether to apply a stage, and whether to undo. */
import type { ChangeSet, History, Stage } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { harmless, plural } from "../text.ts"
import { explained } from "../verdicts/failures.ts"
import { fileLine, omissionLines, pastOf, sizeOf } from "../verdicts/wording.ts"
import { diffOf, listRows } from "./changes.ts"
import { type Paint, wrap } from "./layout.ts"
import { askForWords, type Choice, choose } from "./menu.ts"
import type { Screen } from "./Screen.ts"

export type Verdict = "applied" | "kept" | "discarded" | "empty" | { readonly comment: string }

export const say = (screen: Screen, text: string, paint: Paint = (row) => row) => {
  screen.print(["", ...text.split("\n").flatMap((line) => wrap(harmless(line), screen.columns).map(paint))])
  screen.draw()
}

export const showDiff = (screen: Screen, changes: ChangeSet.ChangeSet) =>
  Effect.map(diffOf(changes), (rows) => {
    screen.print(["", ...rows(screen.style, screen.columns)])
    screen.draw()
  })

const listUnder =
  ({ style }: Screen, heading: string, changes: ChangeSet.ChangeSet) =>
  (columns: number) => [...wrap(heading, columns).map(style.bold), "", ...listRows(changes, style, columns)]

/** A stray Enter says no. */
export const confirm = (screen: Screen, question: string, yes: string, no: string) =>
  Effect.map(
    choose(screen, {
      body: (columns) => wrap(question, columns).map(screen.style.bold),
      choices: [
        { value: true, label: yes, key: "y" },
        { value: false, label: no, key: "n" },
      ],
      start: 1,
    }),
    (answer) => answer === true,
  )

const askComment = Effect.fnUntraced(function* (screen: Screen, about?: ChangeSet.ChangedFile) {
  const text = yield* askForWords(screen, "What should the agent do next?", "goes back", [""])
  if (text === undefined) return undefined
  return { comment: about ? `About ${JSON.stringify(about.path)}: ${text}` : text }
})

const commenting = {
  value: "comment",
  label: "Send a comment, and let the agent go on",
  key: "c",
  leadsToText: true,
} as const

/** Shows each file, the protected ones last. Gives those that were taken, or a comment. */
const walk = Effect.fnUntraced(function* (screen: Screen, changes: Stage.Changes, mayComment: boolean) {
  const { style } = screen
  const files = changes.files.toSorted((a, b) => Number(a.protected) - Number(b.protected))
  const taken: Array<ChangeSet.ChangedFile> = []
  for (let at = 0; at < files.length; at++) {
    const file = files[at]!
    const diff = yield* diffOf(changes, file)
    const pick = yield* choose<"take" | "leave" | "comment">(screen, {
      body: (columns) => [
        style.dim(`File ${at + 1} of ${files.length}`),
        ...(file.protected ? wrap("Protected: it can grant rights or run by itself", columns).map(style.yellow) : []),
        ...diff(style, columns),
      ],
      choices: [
        { value: "take", label: "Take it", key: "y" },
        { value: "leave", label: "Leave it in the stage", key: "n" },
        ...(mayComment ? [commenting] : []),
      ],
      caption: fileLine(file),
      start: 1,
      guarded: true,
      record: (it) => (it === "take" ? style.green("✓ Taken") : it === "leave" ? style.dim("– Left") : undefined),
    })
    if (pick === undefined) return []
    if (pick === "take") taken.push(file)
    const comment = pick === "comment" ? yield* askComment(screen, file) : undefined
    if (comment) return comment
    if (pick === "comment") at--
  }
  return taken
})

/** A conflict is shown, and the review goes on. */
const apply = (screen: Screen, changes: Stage.Changes, files: ReadonlyArray<ChangeSet.ChangedFile>) =>
  Effect.match(explained(changes.apply(files.map(({ path }) => path))), {
    onSuccess: () => (
      say(screen, `Applied ${plural(files.length, "file")}. \`acpe undo\` takes it back.`, screen.style.green),
      true
    ),
    onFailure: ({ message }) => (say(screen, message, screen.style.red), false),
  })

type Action = "walk" | "diff" | "ordinary" | "all" | "comment" | "keep" | "discard"

/** Goes on until nothing is left in the stage, or the person has had enough. */
export const reviewStage = Effect.fnUntraced(function* (screen: Screen, stage: Stage.Stage, mayComment: boolean) {
  const { style } = screen
  let applied = false
  while (true) {
    const changes = yield* explained(stage.changes)
    const { files } = changes
    if (files.length === 0) {
      if (!applied) say(screen, ["There is nothing to apply.", ...omissionLines(changes)].join("\n"), style.dim)
      return (applied ? "applied" : "empty") satisfies Verdict
    }
    const ordinary = files.filter((file) => !file.protected)
    const applying: ReadonlyArray<Choice<Action>> =
      ordinary.length === files.length
        ? [{ value: "all", label: "Apply all", key: "a" }]
        : [
            ...(ordinary.length > 0
              ? [{ value: "ordinary", label: "Apply all but the protected", key: "a" } as const]
              : []),
            { value: "all", label: "Apply all, the protected too", key: "p" },
          ]
    const action: Action | undefined = yield* choose<Action>(screen, {
      body: listUnder(screen, `${applied ? "Still in" : "In"} the stage ${stage.name}: ${sizeOf(files)}`, changes),
      choices: [
        { value: "walk", label: "Review file by file", key: "r" },
        { value: "diff", label: "Show the whole diff", key: "s" },
        ...applying,
        ...(mayComment ? [commenting] : []),
        { value: "keep", label: "Keep it for later", key: "k" },
        { value: "discard", label: "Discard it", key: "d" },
      ],
      guarded: true,
    })
    if (action === undefined || action === "keep") return (applied ? "applied" : "kept") satisfies Verdict
    if (action === "discard" && (yield* confirm(screen, `Discard ${sizeOf(files)} for good?`, "Discard", "Go back"))) {
      yield* stage.discard
      say(screen, `Discarded the stage ${stage.name}.`, style.dim)
      return (applied ? "applied" : "discarded") satisfies Verdict
    }
    if (action === "diff") yield* showDiff(screen, changes)

    const byAction = { all: files, ordinary, diff: [], discard: [] }
    const chosen: ReadonlyArray<ChangeSet.ChangedFile> | { readonly comment: string } =
      action === "walk"
        ? yield* walk(screen, changes, mayComment)
        : action === "comment"
          ? ((yield* askComment(screen)) ?? [])
          : byAction[action]
    if ("comment" in chosen) return chosen satisfies Verdict
    if (chosen.length === 0) continue
    if (yield* apply(screen, changes, chosen)) applied = true
  }
})

/** Lists what would be taken back, and asks. */
export const confirmUndo = Effect.fnUntraced(function* (screen: Screen, past: History.Past) {
  while (true) {
    const pick = yield* choose(screen, {
      body: listUnder(screen, `Take back ${pastOf(past)}?`, past),
      choices: [
        { value: "yes", label: "Take it back", key: "y" },
        { value: "diff", label: "Show what it changed", key: "s" },
        { value: "no", label: "Leave it", key: "n" },
      ],
      start: 2,
    })
    if (pick !== "diff") return pick === "yes"
    yield* showDiff(screen, past)
  }
})
