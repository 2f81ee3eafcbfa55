/** Carries out a plan. At any moment each file is wholly as it was, or wholly as it is to be. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import { WorkspaceError } from "../errors.ts"
import { decodeName } from "../snapshot/names.ts"
import { namesIn } from "../snapshot/repository.ts"
import { fileOf, invert, type Kept, linkMode } from "./delta.ts"
import { fingerprintOf, foldersOf, hollow, lookAt, type Place, refusalOf, setTime } from "./disk.ts"
import type { Draft } from "./entries.ts"
import type { Folder } from "./folders.ts"
import { type Options, plan, type Slot } from "./plan.ts"
import type { Objects } from "./objects.ts"

const draftPrefix = (id: string) => `.acpe-${id}-`

const writesOf = (id: string, slots: ReadonlyArray<Slot>) =>
  slots.flatMap((slot, at) =>
    slot.after ? [{ slot, after: slot.after, file: `${slot.found.folder}/${draftPrefix(id)}${at}` }] : [],
  )

/** All the files that a `write` touches, its drafts included. */
export const touchedBy = (id: string, slots: ReadonlyArray<Slot>): ReadonlyArray<string> => [
  ...slots.map(fileOf),
  ...writesOf(id, slots).map(({ file }) => file),
]

const draft = Effect.fnUntraced(function* (file: string, source: string, { mode, time }: Kept, { found }: Slot) {
  const fs = yield* FileSystem.FileSystem
  if (mode === linkMode) return yield* fs.symlink(decodeName(yield* fs.readFile(source)), file)
  // The copy starts with the rights of its source.
  yield* fs.chmod(source, 0o600)
  yield* fs.copyFile(source, file)
  yield* Effect.scoped(Effect.flatMap(fs.open(file, { flag: "r+" }), (opened) => opened.sync))
  const { uid, gid } = found.info ?? (yield* fs.stat(found.folder))
  // Only root may give a file away.
  yield* Effect.ignore(fs.chown(file, Option.getOrUndefined(uid) ?? -1, Option.getOrUndefined(gid) ?? -1))
  yield* fs.chmod(file, mode)
  if (time !== undefined) yield* setTime(file, time)
})

/** Looks once more, at the last moment. */
const confirm = (slot: Slot) =>
  Effect.filterOrFail(
    lookAt(slot),
    ({ blocker, info }) => blocker === undefined && fingerprintOf(info) === fingerprintOf(slot.found.info),
    () =>
      new WorkspaceError({
        reason: { _tag: "Busy" },
        message: `${fileOf(slot)} changed while the files were being written`,
      }),
  )

/** All the content is put beside its place first, so a full disk stops it before anything has changed. */
export const write = Effect.fnUntraced(function* (
  id: string,
  slots: ReadonlyArray<Slot>,
  objects: Objects,
  folders: ReadonlyArray<Folder> = [],
) {
  const fs = yield* FileSystem.FileSystem
  const modes = new Map(folders.flatMap((it) => (it.mode === undefined ? [] : [[fileOf(it), it.mode]])))
  const made: Array<string> = []
  const makeFolder = (folder: string) =>
    Effect.map(fs.makeDirectory(folder, modes.has(folder) ? { mode: 0o700 } : {}), () => made.push(folder))
  const writes = writesOf(id, slots)
  yield* objects.extract(writes.map(({ after }) => after.id))
  // One that is interrupted could still make its file after the sweep.
  yield* Effect.forEach(
    writes,
    ({ slot, after, file }) => Effect.uninterruptible(draft(file, objects.fileOf(after.id), after, slot)),
    { concurrency: 16, discard: true },
  )

  const outermostFirst = folders
    .filter(({ name }) => !refusalOf(name))
    .toSorted((a, b) => a.name.length - b.name.length)
  for (const place of outermostFirst.filter(({ mode }) => mode === undefined).toReversed())
    if ((yield* lookAt(place)).info?.type === "Directory") yield* Effect.ignore(fs.remove(fileOf(place)))
  for (const slot of slots.filter(({ after }) => after === undefined)) {
    yield* confirm(slot)
    yield* fs.remove(fileOf(slot))
    for (const folder of foldersOf(slot).toReversed())
      if (modes.has(folder) || !(yield* Effect.isSuccess(fs.remove(folder)))) break
  }
  for (const { slot, file } of writes) {
    const { info, folder } = yield* confirm(slot)
    if (info?.type === "Directory")
      for (const empty of (yield* hollow(fileOf(slot), () => false)) ?? []) yield* fs.remove(empty)
    for (const missing of foldersOf(slot).filter(({ length }) => length > folder.length)) yield* makeFolder(missing)
    yield* fs.rename(file, fileOf(slot))
  }

  for (const place of outermostFirst.filter(({ bare, mode }) => bare && mode !== undefined)) {
    const { folder, info } = yield* lookAt(place)
    if (!info && folder === (foldersOf(place).at(-1) ?? place.root)) yield* Effect.ignore(makeFolder(fileOf(place)))
  }
  // Last, and the innermost first, since a folder's rights may not let us write in it.
  for (const folder of made.toReversed())
    if (modes.has(folder)) yield* Effect.ignore(fs.chmod(folder, modes.get(folder)!))
})

/** The folders that a `write` touches, as they are now. */
export const foldersAround = Effect.fnUntraced(function* (slots: ReadonlyArray<Slot>, folders: ReadonlyArray<Folder>) {
  const fs = yield* FileSystem.FileSystem
  const roots = new Map(
    slots.flatMap((slot) =>
      foldersOf(slot).flatMap((it) => (it.length > slot.found.folder.length ? [] : [[it, slot.root]])),
    ),
  )
  const present = yield* Effect.forEach(roots, ([folder, root]) =>
    Effect.map(fs.lstat(folder), ({ mode }): Folder => ({
      root,
      name: folder.slice(root.length + 1),
      mode: mode & 0o7777,
    })),
  )
  const alone = yield* Effect.forEach(
    folders.filter(({ bare, mode }) => bare || mode === undefined),
    ({ root, name }) =>
      Effect.map(lookAt({ root, name }), ({ info }): Folder =>
        info?.type === "Directory" ? { root, name, mode: info.mode & 0o7777, bare: true } : { root, name },
      ),
  )
  return [...present, ...alone]
})

const sweep = Effect.fnUntraced(function* (id: string, places: ReadonlyArray<Place>) {
  const fs = yield* FileSystem.FileSystem
  for (const folder of new Set(places.flatMap((place) => [place.root, ...foldersOf(place)])))
    for (const name of yield* namesIn(folder))
      if (name.startsWith(draftPrefix(id))) yield* fs.remove(`${folder}/${name}`)
})

/** Takes back however much of a `write` was done. Gives the files that someone has changed since, which it leaves. */
export const rollBack = Effect.fnUntraced(function* (
  id: string,
  { deltas, folders }: Pick<Draft, "deltas" | "folders">,
  options: Options,
) {
  yield* sweep(id, deltas)
  const { slots, conflicts } = yield* plan([invert(deltas)], { ...options, exact: true })
  yield* write(id, slots, options.objects, folders)
  return [...conflicts.keys()]
})
