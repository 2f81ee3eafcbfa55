import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { Talk } from "../conversation/Conversation.ts"
import { entriesOfState } from "../saved/Scribe.ts"
import * as Transcript from "../saved/transcript.ts"
import { clip } from "../terminal/layout.ts"
import type { Screen } from "../terminal/Screen.ts"
import { oneLine, plural } from "../text.ts"
import { localTime } from "../verdicts/wording.ts"
import type { PrettyView } from "../views/pretty.ts"

const recalledTurns = 3

const startOf = (text: string, count: number) => {
  const lines = text
    .trim()
    .slice(0, count * 80)
    .split("\n")
    .slice(0, count)
    .join("\n")
  return lines === text.trim() ? lines : `${lines.toWellFormed()} …`
}

/** Reminds the user where a conversation stood: its last prompts, and how each was answered. */
export const recap = Effect.fnUntraced(function* ({ session, terms }: Talk, screen: Screen, view: PrettyView) {
  const earlier = terms.claim?.earlier
  const entries = earlier
    ? Transcript.read(earlier)
    : Stream.fromIterable(entriesOfState(yield* session.state, session.cwd))
  const turns = yield* Transcript.latestTurns(entries, recalledTurns)
  const { dim } = screen.style
  const row = (text: string) => dim(clip(oneLine(text), screen.columns))
  if (turns.length === 0) return
  const extent = earlier
    ? `${plural(earlier.head.turnCount, "turn")} so far, the last at ${localTime(earlier.head.updatedAt)}`
    : "Earlier"
  view.print("recap", [row(`${extent}:`)])
  for (const turn of turns) {
    view.print("prompt", [row(`› ${turn.prompt}`)])
    view.recall(startOf(turn.closing || (turn.answer ?? ""), turn === turns.at(-1) ? 6 : 1))
  }
}, Effect.ignore())
