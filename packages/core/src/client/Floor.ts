import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Semaphore from "effect/Semaphore"
import type * as Session from "./Session.ts"

/**
 * Lets output and questions take turns on one screen. A question comes after all that preceded it has been shown, and
 * nothing is shown while it is open, so the agent cannot put its own text between a diff and the answer to it.
 */
export class Floor {
  private readonly turn = Semaphore.makeUnsafe(1)
  private readonly announcements = new Map<string, Latch.Latch>()

  /** Runs `output` while no question is open. Give it each of the session's events, with the output that shows them. */
  show<A, E, R>(output: Effect.Effect<A, E, R>, events: ReadonlyArray<Session.Event> = []): Effect.Effect<A, E, R> {
    return Effect.tap(this.turn.withPermit(output), () => Effect.sync(() => this.shown(events)))
  }

  /** Runs `question` with the screen to itself. One about a request waits until the events before it have been shown. */
  ask<A, E, R>(question: Effect.Effect<A, E, R>, about?: { readonly id: string }): Effect.Effect<A, E, R> {
    const inOrder = Effect.suspend(() => (about ? this.announcement(about.id).await : Effect.void))
    return Effect.andThen(inOrder, this.turn.withPermit(question))
  }

  private shown(events: ReadonlyArray<Session.Event>): void {
    for (const event of events) {
      if (event._tag === "PermissionAsked") this.announcement(event.request.id).openUnsafe()
      else if (event._tag === "PermissionDecided") this.announcements.delete(event.request.id)
    }
  }

  private announcement(id: string): Latch.Latch {
    const latch = this.announcements.get(id) ?? Latch.makeUnsafe()
    this.announcements.set(id, latch)
    return latch
  }
}
