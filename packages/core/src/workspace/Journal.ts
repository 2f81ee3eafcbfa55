/** Every undo and every apply is written down before it touches a file, so that one which is killed can be rolled back. */
import * as Effect from "effect/Effect"
import type { Recovery } from "./change/transaction.ts"
import { failingTo, type WorkspaceError } from "./errors.ts"
import type { Services } from "./sandbox/model.ts"
import { namesIn } from "./snapshot/repository.ts"
import { journalIn, locate } from "./snapshot/store.ts"

export type { Recovery }

/**
 * Rolls back what was killed halfway, in any workspace. `History` and `Stage` do this before they write; call it when
 * your program starts. With nothing to do it reads one folder.
 */
export const recover = Effect.fn("Journal.recover")(function* (
  options: { readonly store?: string | undefined } = {},
): Effect.fn.Return<ReadonlyArray<Recovery>, WorkspaceError, Services> {
  const store = yield* Effect.orElseSucceed(locate(options.store), () => undefined)
  if (store === undefined || (yield* namesIn(journalIn(store))).length === 0) return []
  const { takeOver } = yield* Effect.promise(() => import("./change/transaction.ts"))
  return yield* failingTo("roll back an interrupted change")(Effect.scoped(takeOver(store)))
})
