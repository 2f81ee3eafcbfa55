/**
 * The history of each workspace in the store:
 *
 *     history/v1/WORKSPACE/TIME-RANDOM/   record.json, and objects/ for an undo or an apply
 */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import * as Schema from "effect/Schema"
import { replaceFile } from "../../transport/files.ts"
import { namesIn } from "../snapshot/repository.ts"
import { historyIn, keyOf, newId, trim } from "../snapshot/store.ts"
import { deltaSchema } from "./delta.ts"
import { folderSchema } from "./folders.ts"

const entrySchema = () =>
  Schema.fromJsonString(
    Schema.Struct({
      version: Schema.Literal(1),
      kind: Schema.Literals(["turn", "apply", "undo", "redo"]),
      workspace: Schema.String,
      label: Schema.String,
      sessions: Schema.Array(Schema.String),
      /** The ids of the entries that it takes back. */
      undoes: Schema.Array(Schema.String),
      deltas: Schema.Array(deltaSchema()),
      /** The folders around those files, as they were before. */
      folders: Schema.optional(Schema.Array(folderSchema())),
      /** Files that changed too, and of which snapshots hold no content, such as a repository's branches. */
      uncovered: Schema.Array(Schema.String),
      /** The object folders, besides its own, that hold its content. */
      objects: Schema.Array(Schema.String),
    }),
  )

export type Draft = Omit<ReturnType<typeof entrySchema>["Type"], "version">

export interface Stored extends Draft {
  readonly id: string
}

const folderOf = (store: string, workspace: string) =>
  Path.Path.useSync((path) => `${historyIn(store)}/${keyOf(path, workspace)}`)

export const writeRecord = Effect.fnUntraced(function* (folder: string, record: object) {
  const fs = yield* FileSystem.FileSystem
  const text = JSON.stringify({ ...record, version: 1 })
  yield* replaceFile(fs, `${folder}/record.json`, (draft) => fs.writeFileString(draft, text))
}, Effect.uninterruptible)

export const readEntry = Effect.fnUntraced(function* (parent: string, id: string) {
  const fs = yield* FileSystem.FileSystem
  const record = yield* Schema.decodeEffect(entrySchema())(yield* fs.readFileString(`${parent}/${id}/record.json`))
  const stored: Stored = { ...record, id, objects: [...record.objects, `${parent}/${id}/objects`] }
  return stored
})

/** Puts an entry in the history: `place` makes its folder, given the path. */
export const enter = Effect.fnUntraced(function* <E, R>(
  store: string,
  workspace: string,
  id: string,
  place: (folder: string) => Effect.Effect<void, E, R>,
) {
  const fs = yield* FileSystem.FileSystem
  const folder = yield* folderOf(store, workspace)
  yield* fs.makeDirectory(folder, { recursive: true, mode: 0o700 })
  yield* place(`${folder}/${id}`)
  yield* trim(folder)
})

export const hasEntry = (store: string, workspace: string, id: string) =>
  FileSystem.FileSystem.use((fs) => Effect.flatMap(folderOf(store, workspace), (it) => fs.exists(`${it}/${id}`)))

export const addEntry = (store: string, draft: Draft, id = newId()) =>
  enter(store, draft.workspace, id, (folder) =>
    FileSystem.FileSystem.use((fs) =>
      Effect.andThen(fs.makeDirectory(`${folder}/objects`, { recursive: true }), writeRecord(folder, draft)),
    ),
  )

/** Those that have not been taken back and whose content is still kept, the newest first. */
export const entriesInEffect = Effect.fnUntraced(function* (store: string, workspace: string) {
  const fs = yield* FileSystem.FileSystem
  const folder = yield* folderOf(store, workspace)
  const ids = (yield* namesIn(folder)).toSorted().toReversed()
  const [entries] = yield* Effect.partition(ids, (id) => readEntry(folder, id), { concurrency: 8 })
  const undone = new Set<string>()
  const standing = entries.filter(({ id, undoes, workspace: own }) => {
    if (own !== workspace || undone.has(id)) return false
    for (const other of undoes) undone.add(other)
    return true
  })
  return yield* Effect.filter(standing, ({ objects }) =>
    Effect.isSuccess(Effect.forEach(objects, (it) => fs.access(it))),
  )
})
