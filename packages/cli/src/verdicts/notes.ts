/** What a continued conversation has to know of the verdicts since. */
import { History, Stage } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { View } from "../views/View.ts"

/** What the agent should hear with its next prompt. Where there is no history there is nothing to tell. */
export const noteFor = (cwd: string, sessionId: string) =>
  History.make({ cwd }).pipe(
    Effect.flatMap((history) => history.noteFor(sessionId)),
    Effect.orElseSucceed(() => undefined),
  )

export const warnOfStage = Effect.fnUntraced(function* (cwd: string, name: string) {
  const view = yield* View
  if ((yield* Stage.list({ cwd })).some((stage) => stage.name === name))
    view.warn(`The agent's earlier changes wait in the stage ${name}, which it cannot see without --stage`)
}, Effect.ignore())
