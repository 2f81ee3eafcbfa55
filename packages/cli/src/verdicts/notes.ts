import { History } from "@acp-effect/core"
import * as Effect from "effect/Effect"

/** What the agent should hear with its next prompt. Where there is no history there is nothing to tell. */
export const noteFor = (cwd: string, sessionId: string) =>
  History.make({ cwd }).pipe(
    Effect.flatMap((history) => history.noteFor(sessionId)),
    Effect.orElseSucceed(() => undefined),
  )
