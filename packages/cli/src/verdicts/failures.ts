import type { Conflict, Sandbox, WorkspaceError } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { explain, Failure, usage } from "../Failure.ts"
import { exact } from "../text.ts"

type Refusal = Conflict | WorkspaceError | Sandbox.SandboxUnavailable | Failure

const failureOf = (error: Refusal): Failure => {
  if (error._tag === "Failure" || error._tag === "SandboxUnavailable") return explain(error)
  const message = exact(error.message)
  if (error._tag === "Conflict")
    return new Failure({ kind: "conflict", message, hint: "Put those files right, and try again." })
  return error.reason._tag === "NotFound" || error.reason._tag === "Invalid"
    ? usage(message)
    : new Failure({ kind: "output", message })
}

/** Puts the errors of stages and of the history in the words that the user gets. */
export const explained = <A, R>(effect: Effect.Effect<A, Refusal, R>): Effect.Effect<A, Failure, R> =>
  Effect.mapError(effect, failureOf)

export const unconfirmed = (action: string) =>
  new Failure({ kind: "permission", message: `Nobody was there to confirm the ${action}`, hint: "Pass --yes." })
