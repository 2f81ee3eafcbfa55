/**
 * Undo and apply, all or nothing. The entry, with every file's content before and after, is put in `journal/` before
 * the first write, and moved to the history after the last. One that is found there was interrupted.
 */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import type { PlatformError } from "effect/PlatformError"
import * as Result from "effect/Result"
import { byPath, type Change, statusOf } from "../account.ts"
import { Conflict, failingTo, WorkspaceError } from "../errors.ts"
import * as Lock from "../Lock.ts"
import { postNotice } from "../notices.ts"
import { nameFrom } from "../snapshot/names.ts"
import { namesIn } from "../snapshot/repository.ts"
import { journalIn, newId } from "../snapshot/store.ts"
import { type Delta, fileOf } from "./delta.ts"
import { removeTree } from "./disk.ts"
import { type Draft, enter, readEntry, writeRecord } from "./entries.ts"
import type { Folder } from "./folders.ts"
import { openObjects } from "./objects.ts"
import { plan } from "./plan.ts"
import { foldersAround, rollBack, touchedBy, write } from "./write.ts"

/** An undo or an apply that was killed halfway. */
export interface Recovery {
  readonly workspace: string
  readonly kind: Draft["kind"]
  /** Files that someone has changed since, and which were left as they are. */
  readonly left: ReadonlyArray<string>
  /** Why it could not be rolled back. It is tried again next time. */
  readonly problem: string | undefined
}

/** About half a minute. */
const lockTries = 1000

const recoverEntry = Effect.fnUntraced(function* (store: string, id: string) {
  const fs = yield* FileSystem.FileSystem
  const folder = `${journalIn(store)}/${id}`
  // Without a record it had not begun to write.
  if (!(yield* fs.exists(`${folder}/record.json`))) return yield* Effect.as(removeTree(folder), undefined)
  const entry = yield* Effect.orElseSucceed(readEntry(journalIn(store), id), () => undefined)
  // It is of a later version.
  if (entry === undefined) return undefined
  const outcome = yield* openObjects(entry.objects).pipe(
    Effect.flatMap((objects) => rollBack(id, entry, { objects, into: `${folder}/objects` })),
    Effect.tap(() => Effect.andThen(fs.remove(`${folder}/record.json`), removeTree(folder))),
    Effect.scoped,
    failingTo(`roll back the interrupted ${entry.kind} in ${entry.workspace}`),
    Effect.result,
  )
  const recovery: Recovery = {
    workspace: entry.workspace,
    kind: entry.kind,
    left: Result.getOrElse(outcome, () => []),
    problem: Result.isFailure(outcome) ? outcome.failure.message : undefined,
  }
  return recovery
})

/** Becomes the only one to write, until the Scope closes, and rolls back what others have left unfinished. */
export const takeOver = Effect.fnUntraced(function* (store: string) {
  yield* Effect.catchTag(Lock.acquire(`${store}/locks`, "journal", lockTries), "Held", ({ pid }) =>
    Effect.fail(
      new WorkspaceError({ reason: { _tag: "Busy" }, message: `Process ${pid} is still applying or undoing a change` }),
    ),
  )
  const found = yield* Effect.forEach(yield* namesIn(journalIn(store)), (id) => recoverEntry(store, id))
  return found.filter((recovery) => recovery !== undefined)
})

export interface Transaction extends Pick<Draft, "kind" | "workspace" | "label" | "sessions" | "undoes" | "objects"> {
  readonly store: string
  readonly steps: ReadonlyArray<ReadonlyArray<Delta>>
  /** The folders as they are to be. Any other goes once it is empty. */
  readonly folders: ReadonlyArray<Folder>
  /** Gets the id that the entry will have in the history, before the first write. */
  readonly announce?: (id: string) => Effect.Effect<void, PlatformError, FileSystem.FileSystem>
}

/** Gives the files that it wrote. */
export const transact = Effect.fnUntraced(
  function* ({ store, steps, folders, announce, ...about }: Transaction) {
    const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
    const { workspace } = about
    const stuck = (yield* takeOver(store)).find((it) => it.workspace === workspace && it.problem !== undefined)
    if (stuck?.problem) return yield* new WorkspaceError({ reason: { _tag: "Failed" }, message: stuck.problem })

    const id = newId()
    const folder = `${journalIn(store)}/${id}`
    const into = `${folder}/objects`
    // After a success there is nothing left in the journal.
    yield* Effect.acquireRelease(fs.makeDirectory(into, { recursive: true, mode: 0o700 }), () =>
      Effect.ignore(recoverEntry(store, id)),
    )
    const objects = yield* openObjects([...about.objects, into])
    const { slots, conflicts } = yield* plan(steps, { objects, into })
    const pathOf = (file: string) => nameFrom(path, workspace, file) || "."
    if (conflicts.size > 0)
      return yield* new Conflict({
        files: Array.from(conflicts, ([file, reason]) => ({ path: pathOf(file), reason })).toSorted(byPath),
      })

    // A turn that is under way in this workspace must not be blamed for these files.
    const notice = yield* postNotice(store, () => ({ files: touchedBy(id, slots), roots: [] }))
    notice.renew()

    // The entry outlives the stage or the snapshots that its content came from.
    const ids = slots.flatMap(({ after }) => after?.id ?? [])
    yield* objects.extract(ids)
    yield* objects.store(into, ids.map(objects.fileOf))
    const deltas = slots.map(({ root, name, before, after }) => ({ root, name, before, after }))
    const around = yield* foldersAround(slots, folders)
    yield* writeRecord(folder, { ...about, deltas, folders: around, uncovered: [], objects: [] } satisfies Draft)
    if (announce) yield* announce(id)
    yield* write(id, slots, objects, folders).pipe(
      Effect.andThen(enter(store, workspace, id, (place) => fs.rename(folder, place))),
      Effect.uninterruptible,
    )
    return deltas.map((delta): Change => ({ path: pathOf(fileOf(delta)), status: statusOf(delta) })).toSorted(byPath)
  },
  Effect.scoped,
  (effect, { kind }) => failingTo(`${kind} the change`)(effect),
)
