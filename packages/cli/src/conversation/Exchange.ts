import type { Session } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"

/** The turn that is under way, with the prompts that have been inserted in it. It is over once its end has been shown. */
export class Exchange {
  private readonly over = Latch.makeUnsafe(true)
  private readonly sent = Latch.makeUnsafe()
  private readonly cancelAsked = Latch.makeUnsafe()
  private turns: Array<Session.Turn> = []
  private unended = 0

  readonly cancelled: Effect.Effect<void> = this.cancelAsked.await

  readonly underWay: Effect.Effect<void> = this.sent.await

  get isUnderWay(): boolean {
    return this.unended > 0
  }

  get isCancelled(): boolean {
    return this.cancelAsked.isOpen()
  }

  /** A cancel counts from here on, also one that comes before the prompt has gone. */
  begin(): void {
    this.cancelAsked.closeUnsafe()
  }

  add<E>(prompt: Effect.Effect<Session.Turn, E>): Effect.Effect<Session.Turn, E> {
    return Effect.suspend(() => {
      if (this.unended++ === 0) this.turns = []
      this.over.closeUnsafe()
      return prompt
    }).pipe(
      Effect.onError(() => Effect.sync(() => this.ended())),
      Effect.tap((turn) => {
        this.turns.push(turn)
        if (this.isUnderWay) this.sent.openUnsafe()
        return this.isCancelled ? turn.cancel : Effect.void
      }),
    )
  }

  ended(): void {
    if (--this.unended > 0) return
    this.sent.closeUnsafe()
    this.over.openUnsafe()
  }

  /** Awaiting `settled` instead would tell the connection to read on, however slow the output is. */
  readonly shown: Effect.Effect<void> = this.over.await

  readonly settled: Effect.Effect<void> = Effect.suspend(() =>
    Effect.forEach(this.turns, (turn) => Effect.ignore(turn.settled), { discard: true }),
  )

  readonly cancel: Effect.Effect<void> = Effect.suspend(() => {
    this.cancelAsked.openUnsafe()
    // The newest first, or a prompt that waits would go out as the work before it stops.
    return Effect.forEach(this.isUnderWay ? this.turns.toReversed() : [], (turn) => turn.cancel, { discard: true })
  })
}
