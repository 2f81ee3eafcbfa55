import type { Elicitations, PermissionRequest } from "@acp-effect/core"
import type * as Effect from "effect/Effect"
import type { Choice } from "../terminal/menu.ts"

/** Someone who can be asked. A question that is interrupted goes away. */
export interface Person {
  readonly review: (request: PermissionRequest.PermissionRequest) => Effect.Effect<PermissionRequest.Answer>
  readonly elicit: (question: Elicitations.Elicitation) => Effect.Effect<Elicitations.Answer>
  readonly choose: <A>(title: string, choices: ReadonlyArray<Choice<A>>, start?: number) => Effect.Effect<A | undefined>
}

/** The same person, with something around each question that the agent causes. */
export const around = (person: Person, wrap: <A>(question: Effect.Effect<A>) => Effect.Effect<A>): Person => ({
  review: (request) => wrap(person.review(request)),
  elicit: (question) => wrap(person.elicit(question)),
  choose: person.choose,
})
