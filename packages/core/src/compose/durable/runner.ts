/** What the runs of one process share. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { identity } from "effect/Function"
import type * as Latch from "effect/Latch"
import * as RcMap from "effect/RcMap"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import type { SqlClient } from "effect/sql/SqlClient"
import { patiently } from "./tables.ts"

type Guard = <A, E, R>(effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>

/** What SQLite keeps beside a file, and the lock of the one runner. */
const companions = ["", "-wal", "-shm", "-journal", ".lock", ".lock-journal"]

/** Any number that is ours alone among the database's advisory locks. */
const storeLock = 0x61637065

/** Short steps, such as an apply, run beside the turns. This many run at once, however many verdicts arrive together. */
const maxShortSteps = 4

/**
 * The store's own locks know only the processes of one machine. Unguarded, a runner would take another machine's
 * half-made stage or half-written change for a dead one's, and undo it.
 */
const acrossMachines = (sql: SqlClient): Guard => {
  const lock = Effect.gen(function* () {
    const connection = yield* sql.reserve
    const run = (statement: string) => connection.executeRaw(statement, [])
    yield* Effect.addFinalizer(() => Effect.ignore(run("ROLLBACK")))
    yield* run("BEGIN")
    // A machine that has frozen or vanished leaves its connection open, so the server has to end a silent one.
    yield* run("SET LOCAL idle_in_transaction_session_timeout = '15s'")
    yield* run(`SELECT pg_advisory_xact_lock(${storeLock})::text`)
    const pulse = Effect.delay(Effect.uninterruptible(run("SELECT 1")), "2 seconds")
    yield* Effect.forkScoped(Effect.ignore(Effect.forever(pulse)))
  })
  // A try that fails must give its connection back.
  const lockIn = (scope: Scope.Scope) =>
    Effect.flatMap(Scope.fork(scope), (own) =>
      Effect.onError(Scope.provide(lock, own), (cause) => Scope.close(own, Exit.failCause(cause))),
    )
  return (effect) => Effect.scopedWith((scope) => Effect.andThen(patiently(lockIn(scope)), effect))
}

/**
 * `onWait` runs if no place is free. Only one new conversation is in the line at a time, so that those under way finish
 * ahead of a long list.
 */
const makePlaces = (count: number) => {
  const [places, door] = [Semaphore.makeUnsafe(count), Semaphore.makeUnsafe(1)]
  let wanted = 0
  const [arrive, leave] = [Effect.sync(() => wanted++), Effect.sync(() => wanted--)]
  return ({ isNew, onWait }: { readonly isNew: boolean; readonly onWait: Effect.Effect<unknown> }): Guard => {
    const take = Effect.gen(function* () {
      if ((yield* Effect.acquireRelease(arrive, () => leave)) >= count) yield* onWait
      yield* isNew ? door.withPermit(places.takeScoped(1)) : places.takeScoped(1)
    })
    return (effect) => Effect.scopedWith((scope) => Effect.andThen(Scope.provide(take, scope), effect))
  }
}

export const makeRunner = Effect.fnUntraced(function* (sql: SqlClient, concurrency: number) {
  const conversations = yield* RcMap.make({ lookup: () => Semaphore.make(1) })
  const databases = yield* sql.onDialectOrElse({
    sqlite: () => sql<{ file: string }>`PRAGMA database_list`,
    orElse: () => Effect.succeed([]),
  })
  const [disk, store] = [Semaphore.makeUnsafe(maxShortSteps), Semaphore.makeUnsafe(1)]
  const shared = sql.onDialectOrElse({ pg: () => acrossMachines(sql), orElse: (): Guard => identity })
  const withDisk: Guard = (effect) => disk.withPermit(effect)
  const withStore: Guard = (effect) => store.withPermit(shared(effect))
  return {
    sql,
    /** For turns and checks. */
    withPlace: makePlaces(concurrency),
    withDisk,
    /** For copying a workspace and for writing to one, so that no copy has half of a change. */
    withStore,
    /** The workflows whose Layers are being closed. */
    closing: new Set<object>(),
    /** Opened when this process stores a verdict or a cancel. */
    listeners: new Set<Latch.Latch>(),
    /** A database in the workspace is no part of a stage or of a turn's changes. */
    ownFiles: databases.flatMap(({ file }) => (file ? companions.map((end) => file + end) : [])),
    /** The engine does not wait for an activity that it has interrupted, whose agent may still be on its way out. */
    withConversation:
      (run: string, id: string): Guard =>
      (effect) =>
        Effect.scopedWith((scope) =>
          Effect.flatMap(Scope.provide(RcMap.get(conversations, `${run}/${id}`), scope), (it) => it.withPermit(effect)),
        ),
  }
})

export type Runner = Effect.Success<ReturnType<typeof makeRunner>>
