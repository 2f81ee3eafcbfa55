/** What a caller is told about the way that a turn ended. A failure is an error in either version. */
import * as Arr from "effect/Array"
import * as Duration from "effect/Duration"
import * as Result from "effect/Result"
import { AgentError, TimedOut } from "../../connection/errors.ts"
import { ErrorCode } from "../../protocol/Protocol.ts"
import { type Fault, classify, type TurnError, UnpermittedChange } from "../errors.ts"
import type { Outcome } from "../state/SessionState.ts"
import type { Ending } from "./model.ts"

const method = "session/prompt"

const timedOut = (message: string) => Result.fail(new TimedOut({ deadline: "idle", method, message }))

export const outcomeOf = (ending: Ending, idle: Duration.Input | undefined): Result.Result<Outcome, TurnError> => {
  switch (ending._tag) {
    case "Failed":
      return Result.fail(ending.error)
    case "Silent":
      return timedOut(
        `The agent was silent for ${Duration.format(Duration.fromInputUnsafe(idle ?? 0))} during ${method}`,
      )
    case "Stuck":
      return timedOut("The agent has still not answered the prompt that was cancelled before this one")
    case "Stopped": {
      const { stopReason, usage, error } = ending.outcome
      if (stopReason !== "error") return Result.succeed({ stopReason, usage })
      const { code = ErrorCode.internalError, message = "The agent's work ended with an error", data } = error ?? {}
      return Result.fail(classify(new AgentError({ method, code, message, data })))
    }
  }
}

/** One error for all the faults of a turn: the first deed without permission, with the paths of the others. */
export const errorOf = (faults: ReadonlyArray<Fault>): Fault | undefined => {
  const deeds = faults.filter((fault) => fault._tag === "UnpermittedChange")
  return Arr.isArrayNonEmpty(deeds) && deeds.length > 1 ? UnpermittedChange.of(deeds) : (deeds[0] ?? faults[0])
}
