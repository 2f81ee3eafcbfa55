/** The folders around a change, which git's view of files leaves out. It is pure. */
import * as Schema from "effect/Schema"
import { type Contents, isUnder } from "../snapshot/model.ts"
import { fileOf } from "./delta.ts"
import { foldersOf, type Place } from "./disk.ts"

/** A folder as it is to be. */
export interface Folder extends Place {
  /** With these rights it stays although it becomes empty, and gets them if it is made. Without, it goes if it is empty. */
  readonly mode?: number | undefined
  /** No file brings it along, so it is made wherever its parent is there. */
  readonly bare?: boolean | undefined
}

export const folderSchema = () =>
  Schema.Struct({
    root: Schema.String,
    name: Schema.String,
    mode: Schema.optional(Schema.Int),
    bare: Schema.optional(Schema.Boolean),
  })

/** What it takes to bring the folders of a root from `now` to `wanted`, along with these files. */
export const foldersFor = (
  root: string,
  files: ReadonlyArray<Place>,
  wanted: Contents,
  now: Contents,
): Array<Folder> => {
  if (files.length === 0) return []
  const onTheWay = new Set(files.flatMap(foldersOf))
  const isExtra = (folder: string) => wanted.folders?.has(folder.slice(root.length + 1)) === false
  // An empty folder would keep the one around it, which came with the files, from going.
  const extra = Array.from(now.folders?.keys() ?? [], (name) => ({ root, name })).filter(
    (it) =>
      isExtra(fileOf(it)) &&
      !isUnder(wanted.leftOut, it.name) &&
      foldersOf(it).some((above) => onTheWay.has(above) && isExtra(above)),
  )
  const kept = [...(wanted.folders ?? [])].flatMap(([name, mode]): Array<Folder> => {
    if (onTheWay.has(fileOf({ root, name }))) return [{ root, name, mode }]
    const isMissing = now.folders?.has(name) === false && !isUnder(now.leftOut, name)
    return isMissing ? [{ root, name, mode, bare: true }] : []
  })
  return [...kept, ...extra]
}

/** The folders as they were before some changes, of which the newest comes first. */
export const foldersBefore = (
  changes: ReadonlyArray<{
    readonly deltas: ReadonlyArray<Place>
    readonly folders?: ReadonlyArray<Folder> | undefined
  }>,
): Array<Folder> => {
  const found = new Map<string, Folder>()
  for (const { deltas, folders = [] } of changes) {
    const later = new Map(found)
    const made = new Set(deltas.flatMap(foldersOf))
    for (const it of folders) if (it.mode !== undefined) made.delete(fileOf(it))
    for (const folder of made) if (found.get(folder)?.mode !== undefined) found.delete(folder)
    // One among files that stay, such as the user's own, stays too.
    const follows = (it: Folder) => it.mode !== undefined || foldersOf(it).some((above) => made.has(above))
    for (const it of folders.filter(follows))
      found.set(fileOf(it), { ...it, bare: it.bare ?? later.get(fileOf(it))?.bare })
  }
  return [...found.values()]
}
