/** What the commands and the chat have in common about the history. */
import type { History } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { usage } from "../Failure.ts"
import { exact } from "../text.ts"
import { explained } from "./failures.ts"
import { omissionLines, pastOf } from "./wording.ts"

export const parseCount = (word = "1") =>
  /^[1-9]\d{0,5}$/.test(word)
    ? Effect.succeed(Number(word))
    : Effect.fail(usage(`The number of turns is a whole number from 1, not ${JSON.stringify(word)}`))

/** Exactly so many turns: with fewer, the user has something else in mind than we do. */
export const findTurns = (history: History.Service, selection: History.Selection & { readonly count: number }) =>
  Effect.filterOrFail(
    explained(history.turns(selection)),
    ({ entries }) => entries.length === selection.count,
    ({ entries: { length } }) =>
      usage(
        length === 0 ? "There is no turn with changes to go back to here" : `The history here goes back only ${length}`,
        "Each workspace has its own. If the agent worked in another folder, give that as --cwd.",
      ),
  )

export const findUndo = (history: History.Service, sessionId?: string) =>
  Effect.filterOrFail(
    explained(history.lastUndo({ sessionId })),
    ({ entries }) => entries.length > 0,
    () => usage("Nothing has been undone here"),
  )

const verbs = { added: "added   ", modified: "restored", deleted: "removed " }

/** Takes it back, and says what was done. */
export const takeBack = Effect.fnUntraced(function* (past: History.Past) {
  const changes = yield* explained(past.undo)
  const sequel =
    past.entries[0]?.kind === "undo"
      ? "What it had undone is in the history again."
      : "The next undo goes further back, unless you redo this one."
  const lines = [
    changes.length > 0 ? `Took back ${pastOf(past)}.` : `Nothing was left to take back of ${pastOf(past)}. ${sequel}`,
    ...changes.map(({ path, status }) => `${verbs[status]} ${exact(path)}`),
    ...omissionLines(past),
  ]
  return { changes, lines }
})
