/** How far a copy has come from where it began. Its own `.git` is never read, and git never runs with it. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import * as Semaphore from "effect/Semaphore"
import { playable } from "../change/describe.ts"
import { between, compose, type Delta, fileOf, invert, isKept, isLarge } from "../change/delta.ts"
import { lookAt } from "../change/disk.ts"
import { foldersFor } from "../change/folders.ts"
import { openObjects } from "../change/objects.ts"
import { plan } from "../change/plan.ts"
import { write } from "../change/write.ts"
import { advance, type Setting } from "../snapshot/camera.ts"
import { type Contents, isUnder, NoSnapshot } from "../snapshot/model.ts"
import { namesIn } from "../snapshot/repository.ts"
import * as Store from "../snapshot/store.ts"
import { movedOut } from "./movedOut.ts"
import { type StageRecord, treeIn } from "./record.ts"
import { layersOf } from "./standIn.ts"

/** A `chmod` alone is no change, but would go into the workspace along with one. */
const formerModes = (old: Contents, now: Contents): ReadonlyArray<readonly [name: string, mode: number]> => [
  ...[...(old.folders ?? [])].filter(([name, mode]) => (now.folders?.get(name) ?? mode) !== mode),
  ...[...old.modes].filter(([name, mode]) => now.modes.get(name) !== mode),
  ...[...now.modes].flatMap(([name, mode]) =>
    old.modes.has(name) ? [] : [[name, mode & 0o100 ? 0o755 : 0o644] as const],
  ),
]

/** `setting.store` is the stage's folder. */
export const followProgress = (setting: Setting, record: StageRecord) => {
  const { workspace, excludes } = record
  const folder = setting.store
  const [tree, series] = [treeIn(folder), `${folder}/v1/${record.series}`]
  const [objects, into] = [Store.objectsOf(series), `${series}/objects`]
  const load = (id?: string) =>
    Effect.filterOrFail(
      Store.read(series, tree, id),
      (found) => found !== undefined,
      () => new NoSnapshot({ reason: `Its snapshots are damaged. Its files are in ${tree}` }),
    )

  let last: Store.Base | undefined
  const take = Effect.gen(function* () {
    const from = last ?? (yield* Effect.catch(load(), () => load(record.base)))
    const saved = yield* advance({ ...setting, ignore: [] }, tree, from, excludes)
    last = saved.base
    const contents = { ...last.contents, leftOut: new Set([...last.contents.leftOut, ...record.leftOut]) }
    return { series, id: (yield* Path.Path).basename(saved.folder), contents, repositories: [] }
  }).pipe((taking) => Semaphore.makeUnsafe(1).withPermit(taking))
  const look = Effect.map(take, ({ contents }) => contents)

  const since = (root: string, old: Contents, now: Contents) =>
    between(root, old, now, new Set([...old.leftOut, ...now.leftOut]))

  /** Snapshots pass over large files, but a verdict needs their content. */
  const keepLarge = Effect.fnUntraced(function* (deltas: ReadonlyArray<Delta>) {
    const large = deltas.filter(({ after, name }) => isLarge(after) && name.isWellFormed())
    if (large.length === 0) return deltas
    const found = yield* Effect.forEach(large, ({ name }) =>
      Effect.map(lookAt({ root: tree, name }), ({ info }) =>
        info?.type === "File" ? [{ name, mode: info.mode & 0o777 }] : [],
      ),
    )
    const files = found.flat()
    const ids = yield* (yield* openObjects([])).store(
      into,
      files.map(({ name }) => `${tree}/${name}`),
    )
    const kept = new Map(files.map(({ name, mode }, at) => [name, { id: ids[at]!, mode }]))
    return deltas.map((delta) => ({ ...delta, after: kept.get(delta.name) ?? delta.after }))
  }, Effect.scoped)

  /** What is yet to be applied, and what never will be. */
  const pending = Effect.fnUntraced(function* (applied: ReadonlyArray<Delta>) {
    const [{ contents: base }, now] = [yield* load(record.base), yield* look]
    const deltas = compose(invert(applied), yield* keepLarge(since(workspace, base, now)))
    const written = yield* Effect.filter(layersOf(folder, record), ({ upper }) =>
      Effect.map(namesIn(upper), (names) => names.length > 0),
    )
    const unseen = [...written.map(({ upper }) => upper), ...Array.from(now.leftOut, (name) => `${tree}/${name}`)]
    const moved = yield* movedOut(deltas, base, unseen)
    const parts = playable(deltas, ({ name, after }) =>
      isLarge(after)
        ? "is not a regular file"
        : moved.has(name)
          ? "was moved to where git ignores it, and stays"
          : undefined,
    )
    const known = new Set([...base.leftOut, ...record.leftOut])
    const ignored = [
      ...written.map(({ path }) => path),
      ...[...now.leftOut].filter((name) => !isUnder(known, name)).map((name) => fileOf({ root: workspace, name })),
    ].filter((file) => !/\/(\.git\/lfs|__pycache__)$/.test(file))
    const folders = foldersFor(workspace, parts.deltas, now, base).filter(
      ({ bare, mode }) => !bare && mode !== undefined,
    )
    return {
      deltas: parts.deltas,
      folders,
      omitted: [...parts.omitted, ...ignored.map((it) => [it, "is ignored"] as const)],
    }
  })

  /** Puts the copy back as it was. */
  const restore = Effect.fnUntraced(function* (old: Contents) {
    const fs = yield* FileSystem.FileSystem
    const [root, now] = [yield* fs.realPath(tree), yield* look]
    const changed = invert(since(root, old, now))
    const step = changed.filter(({ after }) => !after || isKept(after))
    const written = new Set([...changed.map(({ name }) => name), ...old.leftOut, ...now.leftOut])
    for (const [name, mode] of formerModes(old, now))
      if (!isUnder(written, name)) yield* Effect.ignore(fs.chmod(`${root}/${name}`, mode))
    if (step.length === 0) return
    const opened = yield* openObjects(objects)
    const { slots } = yield* plan([step], { objects: opened, into, exact: true })
    yield* write(Store.newId(), slots, opened, foldersFor(root, step, old, now))
  }, Effect.scoped)

  /** As `restore`, to a snapshot on the disk, and it fails rather than leave a file as it is. */
  const returnTo = Effect.fnUntraced(function* (id: string) {
    const old = /^\w[\w-]*$/.test(id) ? yield* Store.read(series, tree, id) : undefined
    if (old === undefined) return yield* new NoSnapshot({ reason: `It has no checkpoint ${JSON.stringify(id)}` })
    const contents = { ...old.contents, leftOut: new Set([...old.contents.leftOut, ...record.leftOut]) }
    const now = yield* look
    const changed = since(tree, contents, now)
    const lost = changed.find(({ before }) => isLarge(before))
    if (lost) return yield* new NoSnapshot({ reason: `${lost.name} has changed, and was too large to keep` })
    if (changed.length + formerModes(contents, now).length > 0) yield* restore(contents)
    // What the newer rules ignored has only now come into view.
    if (changed.some(({ name }) => name.endsWith(".gitignore"))) yield* restore(contents)
  })

  return { objects, take, look, pending, restore, returnTo }
}
