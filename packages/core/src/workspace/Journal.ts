/** Every undo and every apply is written down before it touches a file, so that one which is killed can be rolled back. */
import * as Effect from "effect/Effect"
import type { Recovery } from "./change/transaction.ts"
import { failingTo, type WorkspaceError } from "./errors.ts"
import type { Services } from "./sandbox/model.ts"
import { namesIn } from "./snapshot/repository.ts"
import { journalIn, locate, openTurnsIn } from "./snapshot/store.ts"

export type { Recovery }

/**
 * Rolls back an undo or an apply that was killed halfway, in any workspace, and adds killed turns to the history.
 * `History.make` and `Stage.make` do this too. With nothing to do it reads two folders.
 */
export const recover = Effect.fn("Journal.recover")(function* (
  options: { readonly store?: string | undefined } = {},
): Effect.fn.Return<ReadonlyArray<Recovery>, WorkspaceError, Services> {
  const store = yield* Effect.orElseSucceed(locate(options.store), () => undefined)
  if (store === undefined) return []
  const [changes, turns] = yield* Effect.all([namesIn(journalIn(store)), namesIn(openTurnsIn(store))], {
    concurrency: 2,
  })
  if (turns.length > 0) yield* (yield* Effect.promise(() => import("./change/killedTurns.ts"))).recordKilledTurns(store)
  if (changes.length === 0) return []
  const { takeOver } = yield* Effect.promise(() => import("./change/transaction.ts"))
  return yield* failingTo("roll back an interrupted change")(Effect.scoped(takeOver(store)))
})
