import type { PermissionRequest, Session, Supervisor, Elicitations } from "@acp-effect/core"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import { drained } from "../stdio.ts"
import type { View } from "../views/View.ts"

/** A rejection, with what the agent should be told. */
export interface Objection {
  readonly reason: string
}

/** Someone who can be asked. A question that is interrupted goes away. */
export interface Person {
  readonly review: (request: PermissionRequest.PermissionRequest) => Effect.Effect<Supervisor.Answer | Objection>
  readonly elicit: (question: Elicitations.Elicitation) => Effect.Effect<Elicitations.Answer>
}

/**
 * Output and questions take turns. A question comes after all that preceded it has been shown, and nothing is shown
 * while it is open, so the agent cannot put its own text between a diff and the answer to it.
 */
export class Floor {
  private readonly turn = Semaphore.makeUnsafe(1)
  private readonly announced = new Map<string, Deferred.Deferred<void>>()
  private readonly view: View

  constructor(view: View) {
    this.view = view
  }

  /** Completes once the output has taken it, which is how a slow reader slows the agent. */
  show(write: () => void): Effect.Effect<void> {
    return Effect.andThen(this.turn.withPermit(Effect.sync(write)), drained)
  }

  /** Call it for each event that has been shown. */
  shown(event: Session.Event): void {
    if (event._tag === "PermissionAsked") Deferred.doneUnsafe(this.announcement(event.request.id), Effect.void)
    else if (event._tag === "PermissionDecided") this.announced.delete(event.request.id)
  }

  ask<A>(question: Effect.Effect<A>, requestId?: string): Effect.Effect<A> {
    const inOrder = requestId === undefined ? Effect.void : Deferred.await(this.announcement(requestId))
    const endLine = Effect.sync(() => this.view.endLine())
    return Effect.andThen(inOrder, this.turn.withPermit(Effect.andThen(endLine, question)))
  }

  private announcement(id: string): Deferred.Deferred<void> {
    const deferred = this.announced.get(id) ?? Deferred.makeUnsafe<void>()
    this.announced.set(id, deferred)
    return deferred
  }
}
