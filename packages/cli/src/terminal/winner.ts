/** The end of a comparison: the person looks at what each agent did, and applies one. */
import * as Effect from "effect/Effect"
import { lastLines, plural, shorten } from "../text.ts"
import { explained } from "../verdicts/failures.ts"
import { sizeOf } from "../verdicts/wording.ts"
import type { Finish } from "../views/lanes.ts"
import { clip } from "./layout.ts"
import { choose } from "./menu.ts"
import type { Screen } from "./Screen.ts"
import { confirm, reviewStage, say, showDiff } from "./verdict.ts"

/** Those whose stages still have changes. */
export const waiting = (all: ReadonlyArray<Finish>) =>
  Effect.forEach(all, ({ stage, ...finish }) =>
    stage && finish.changes?.files.length
      ? Effect.map(explained(stage.changes), (changes) =>
          changes.files.length > 0 ? [{ ...finish, stage, changes }] : [],
        )
      : Effect.succeed([]),
  ).pipe(Effect.map((found) => found.flat()))

export const pickWinner = Effect.fnUntraced(function* (screen: Screen, all: ReadonlyArray<Finish>) {
  const { style } = screen
  const offerToDiscard = Effect.fnUntraced(function* (rest: ReadonlyArray<Finish>, which: string) {
    const sure = rest.length > 0 && (yield* confirm(screen, `Discard ${which} for good?`, "Discard", "Keep"))
    for (const { stage } of sure ? rest : []) yield* stage?.discard ?? Effect.void
  })
  for (let rest = yield* waiting(all); rest.length > 0; rest = yield* waiting(all)) {
    const pick = yield* choose<(typeof rest)[number] | "keep" | "discard">(screen, {
      body: (columns) => [style.bold(clip("Whose change do you want to see?", columns))],
      choices: [
        ...rest.map((it) => ({ value: it, label: it.name, note: sizeOf(it.changes.files) })),
        { value: "keep", label: "Keep them for later", key: "k" },
        { value: "discard", label: "Discard them", key: "d" },
      ],
      guarded: true,
    })
    if (pick === undefined || pick === "keep") return
    if (pick === "discard") {
      yield* offerToDiscard(rest, plural(rest.length, "stage"))
      continue
    }
    const { name, summary, check, changes, stage } = pick
    say(screen, name, style.bold)
    if (summary.text.trim() !== "") say(screen, shorten(summary.text.trim(), 2000))
    if (check && check.exitCode !== 0)
      say(screen, ["The check failed:", ...lastLines(check.output, 20)].join("\n"), style.red)
    yield* showDiff(screen, changes)
    if ((yield* reviewStage(screen, stage, false)) !== "applied") continue
    const others = rest.filter((it) => it !== pick)
    return yield* offerToDiscard(others, `the ${plural(others.length, "other stage")}`)
  }
})
