import type { Elicitations, PermissionRequest, Supervisor } from "@acp-effect/core"
import type * as Effect from "effect/Effect"

/** A rejection, with what the agent should be told. */
export interface Objection {
  readonly reason: string
}

/** Someone who can be asked. A question that is interrupted goes away. */
export interface Person {
  readonly review: (request: PermissionRequest.PermissionRequest) => Effect.Effect<Supervisor.Answer | Objection>
  readonly elicit: (question: Elicitations.Elicitation) => Effect.Effect<Elicitations.Answer>
}
