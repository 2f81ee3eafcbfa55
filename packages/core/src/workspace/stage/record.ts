/**
 * The stages in the store:
 *
 *     stages/v1/WORKSPACE/NAME/
 *       record.json    written last and removed first, so a folder without it is litter
 *       tree/          the copy
 *       v1/            its own series of snapshots, which is never pruned
 *       upper/, work/  what the agent has written in ignored folders
 */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import * as Schema from "effect/Schema"
import { deltaSchema } from "../change/delta.ts"
import { removeTree } from "../change/disk.ts"
import type { Home } from "../change/home.ts"
import { WorkspaceError } from "../errors.ts"
import * as Lock from "../Lock.ts"
import { keyOf } from "../snapshot/store.ts"

const recordSchema = () =>
  Schema.fromJsonString(
    Schema.Struct({
      version: Schema.Literal(1),
      workspace: Schema.String,
      label: Schema.String,
      createdAt: Schema.Finite,
      usedAt: Schema.optional(Schema.Finite),
      /** Why the copy is not at the workspace's path, if it is not. */
      problem: Schema.optional(Schema.String),
      /** The names of its series, and of the snapshot of the fresh copy. */
      series: Schema.String,
      base: Schema.String,
      excludes: Schema.String,
      /** What it has of the workspace and never gives back. */
      leftOut: Schema.Array(Schema.String),
      overlays: Schema.Array(Schema.Struct({ name: Schema.String, source: Schema.String })),
      /** The object folders of the user's repository and of those within it. */
      objects: Schema.Array(Schema.String),
      protect: Schema.Array(Schema.String),
      /** What has been applied so far. */
      applied: Schema.Array(deltaSchema()),
      /** An apply that had begun. It took place if the history has an entry with this id. */
      applying: Schema.optional(Schema.Struct({ id: Schema.String, step: Schema.Array(deltaSchema()) })),
      sessions: Schema.Array(Schema.String),
      /** How many files waited when it was last closed. */
      files: Schema.optional(Schema.Int),
    }),
  )

export type StageRecord = Omit<ReturnType<typeof recordSchema>["Type"], "version">

export const stagesIn = (store: string): string => `${store}/stages/v1`

export const shelfOf = ({ store, workspace }: Home) =>
  Path.Path.useSync((path) => `${stagesIn(store)}/${keyOf(path, workspace)}`)

export const treeIn = (folder: string): string => `${folder}/tree`

export const checkName = (name: string) =>
  /^\w[\w-]{0,63}$/.test(name)
    ? Effect.void
    : Effect.fail(
        new WorkspaceError({
          reason: { _tag: "Invalid" },
          message: `A stage's name is up to 64 letters, digits, dashes and underscores, not ${JSON.stringify(name)}`,
        }),
      )

/** Takes a stage for this Scope alone. */
export const hold = (shelf: string, name: string, tries?: number) =>
  Effect.catchTag(Lock.acquire(`${shelf}/.locks`, name, tries), "Held", ({ pid }) =>
    Effect.fail(
      new WorkspaceError({ reason: { _tag: "Busy" }, message: `The stage ${name} is in use by process ${pid}` }),
    ),
  )

export const readRecord = Effect.fnUntraced(function* (folder: string) {
  const fs = yield* FileSystem.FileSystem
  if (!(yield* fs.exists(`${folder}/record.json`))) return undefined
  const text = yield* fs.readFileString(`${folder}/record.json`)
  const record: StageRecord = yield* Effect.mapError(Schema.decodeEffect(recordSchema())(text), () => {
    const message = `The stage in ${folder} is damaged, or was made by a later version`
    return new WorkspaceError({ reason: { _tag: "Failed" }, message })
  })
  return record
})

export const removeStage = (folder: string) =>
  FileSystem.FileSystem.use((fs) =>
    Effect.andThen(fs.remove(`${folder}/record.json`, { force: true }), removeTree(folder)),
  )
