import type { Floor, PermissionRequest, Session } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { subjectOf } from "../views/wording.ts"
import type { Person } from "./Person.ts"

/** A rejection with a reason ends the turn once the agent has its answer, and the reason is the next prompt. */
export class Objections {
  private pending: { readonly requestId: string; readonly text: string } | undefined
  private readonly floor: Floor
  private readonly cwd: string
  /** Whether there is a turn that a reason can follow. */
  private readonly canSend: () => boolean

  constructor(floor: Floor, cwd: string, canSend: () => boolean) {
    this.floor = floor
    this.cwd = cwd
    this.canSend = canSend
  }

  /** Asks the person, and keeps the reason if they give one. */
  review(person: Person, request: PermissionRequest.PermissionRequest): Effect.Effect<PermissionRequest.Answer> {
    const question = Effect.suspend(() => (this.pending ? Effect.undefined : person.review(request)))
    return Effect.flatMap(this.floor.ask(question, request), (answer) => {
      // The turn is about to be cancelled, and this request with it.
      if (answer === undefined) return Effect.never
      if (typeof answer === "string" || !("reason" in answer)) return Effect.succeed(answer)
      const text = `I rejected this: ${subjectOf(request, this.cwd)}\n\n${answer.reason}`
      if (this.canSend()) this.pending = { requestId: request.id, text }
      return Effect.succeed("reject" as const)
    })
  }

  /** Whether this event is the rejection after which the turn is to be cancelled. */
  endsTurn(event: Session.Event): boolean {
    return event._tag === "PermissionDecided" && event.request.id === this.pending?.requestId
  }

  /** The next prompt, which is empty if nobody objected. */
  take(): Array<string> {
    const prompt = this.pending ? [this.pending.text] : []
    this.pending = undefined
    return prompt
  }
}
