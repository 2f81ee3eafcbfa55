import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Semaphore from "effect/Semaphore"
import { excludesFor } from "./excludes.ts"
import { findFolders } from "./folders.ts"
import type { Git } from "./git.ts"
import * as GitIndex from "./gitIndex.ts"
import { type Limits, NoSnapshot, type Picture } from "./model.ts"
import { concat, decodeName, encodeName, nameInside } from "./names.ts"
import { type Repository, repositoryAround, repositoryAt, stateOf } from "./repository.ts"
import { scan } from "./scan.ts"
import { seed } from "./seed.ts"
import * as Store from "./store.ts"

/** What the cameras of one witness share. Paths are real. */
export interface Setting {
  readonly git: Git
  readonly store: string
  readonly home: string | undefined
  /** Files and folders that are never looked at. */
  readonly ignore: ReadonlyArray<string>
  readonly limits: Limits
}

type Services = FileSystem.FileSystem | Path.Path | ChildProcessSpawner

/** Takes the pictures of one root. A stage has one of its own, which sees its copy in place of the root. */
export interface Camera {
  readonly root: string
  readonly take: Effect.Effect<Picture, unknown, Services>
  readonly warmUp?: Effect.Effect<void, unknown, Services>
}

const batchSize = 5000
const packFrom = 100
const bytesPerFolder = 50
// File times come from a coarser clock than ours, which can be a tick behind.
export const clockLagMillis = 50

/** Brings a series up to date with the disk. */
export const advance = Effect.fnUntraced(function* (
  setting: Setting,
  root: string,
  from: Store.Base,
  excludes: string,
) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const { git, limits } = setting
  const startedAt = Store.now() - clockLagMillis
  const scratch = yield* fs.makeTempDirectoryScoped({ directory: from.series, prefix: "scratch-" })
  const [indexFile, excludesFile] = [path.join(scratch, "index"), path.join(scratch, "exclude")]
  // Git trusts a file's size and time, to the second, only if that time is before the index's own.
  const writeIndex = (index: Uint8Array) =>
    Effect.andThen(
      fs.writeFile(indexFile, index),
      fs.utimes(indexFile, new Date(from.checkedAt), new Date(from.checkedAt)),
    )
  yield* Effect.all([writeIndex(from.contents.index), fs.writeFileString(excludesFile, excludes)], { concurrency: 2 })

  const call = { gitDir: from.series, workTree: root, env: { GIT_INDEX_FILE: indexFile } }
  const skipped = new Set(setting.ignore.flatMap((file) => nameInside(path, root, file) ?? []))
  const found = yield* scan(git, { ...call, config: { "core.excludesFile": excludesFile } }, skipped, limits)

  const finding = yield* Effect.forkScoped(findFolders(root, from.contents, from.checkedAt, found.leftOut))

  const modes = new Map(from.contents.modes)
  const repositories = new Set([...from.contents.repositories, ...found.repositories])
  const noteMode = (name: string, mode: number) =>
    void (mode === 0o644 || mode === 0o755 ? modes.delete(name) : modes.set(name, mode))
  let base = from
  const save = Effect.fnUntraced(function* (whole: boolean, bytesRead: number) {
    const read = yield* fs.readFile(indexFile)
    const same = GitIndex.isUntouched(base.contents.index, read)
    const folders = whole ? yield* Fiber.join(finding) : undefined
    const written = (same ? 0 : read.length) + (folders?.size ?? 0) * bytesPerFolder
    const next: Store.Base = {
      ...base,
      contents: {
        index: same ? base.contents.index : read,
        stamps: found.stamps,
        leftOut: found.leftOut,
        modes,
        folders,
        repositories,
      },
      checkedAt: whole ? startedAt : from.checkedAt,
      indexIn: same ? base.indexIn : undefined,
      growth: base.growth === undefined ? (whole ? 0 : undefined) : base.growth + bytesRead + written,
    }
    const saved = yield* Store.save(root, next, whole)
    base = saved.base
    return saved
  })

  if (found.toRemove.size > 0) {
    const entries = GitIndex.parse(yield* fs.readFile(indexFile))
    yield* writeIndex(GitIndex.serialize(entries.filter(({ name }) => !found.toRemove.has(decodeName(name)))))
    for (const name of found.toRemove) modes.delete(name)
  }
  const batches = Arr.chunksOf(found.toRead, batchSize)
  for (const batch of batches) {
    yield* git({
      ...call,
      args: ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"],
      // Files over this size go into one pack, which is faster and smaller than a loose object for each.
      config: batch.length < packFrom ? {} : { "core.bigFileThreshold": "1" },
      input: concat(batch.map(({ name }) => encodeName(`${name}\0`))),
    })
    for (const { name, mode } of batch) noteMode(name, mode)
    // If time runs out, the next snapshot goes on from here.
    if (batch !== batches.at(-1)) yield* save(false, 0)
  }

  // Git knows only whether a file may be run, so a seeded index and a `chmod` both leave its rights to be looked up.
  const since = from.growth === undefined ? 0 : Math.floor(from.checkedAt / 1000)
  const justRead = new Set(found.toRead.map(({ name }) => name))
  const unsure = GitIndex.parse(yield* fs.readFile(indexFile))
    .filter((entry) => GitIndex.changedAt(entry) >= since)
    .map(({ name }) => decodeName(name))
    .filter((name) => !justRead.has(name))
  const lookUp = (name: string) =>
    Effect.ignore(
      Effect.map(fs.lstat(`${root}/${name}`), (it) => it.type === "File" && noteMode(name, it.mode & 0o777)),
    )
  yield* Effect.forEach(unsure, lookUp, { concurrency: 32, discard: true })
  return yield* save(
    true,
    found.toRead.reduce((sum, { size }) => sum + size, 0),
  )
}, Effect.scoped)

const statesOf = (repositories: ReadonlyArray<Repository | undefined>) =>
  Effect.forEach(
    repositories.filter((it) => it !== undefined),
    stateOf,
    { concurrency: 8 },
  )

const begin = Effect.fnUntraced(function* (setting: Setting, root: string, repository: Repository | undefined) {
  const empty = yield* Store.begin(setting.store, root)
  const seeded = repository && (yield* seed(setting.git, empty.series, root, repository, setting.limits))
  // Saved at once, so that a root which is then refused does not start a series on every try.
  return (yield* Store.save(root, Store.seededWith(empty, seeded), false)).base
})

/** Fails for a folder that no snapshot is taken of. */
export const checkRoot = Effect.fnUntraced(function* ({ home, ignore }: Setting, root: string) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  if (root === path.dirname(root) || (home !== undefined && nameInside(path, root, home) !== undefined))
    return yield* new NoSnapshot({ reason: `${root} is a home or root folder, not a project.` })
  if (ignore.some((folder) => nameInside(path, folder, root) !== undefined))
    return yield* new NoSnapshot({ reason: `${root} is inside a folder that snapshots leave out.` })
  if (!(yield* fs.exists(`${root}/.`))) return yield* new NoSnapshot({ reason: `${root} is not a folder.` })
})

/** It takes one picture at a time. `onNewSeries` runs when the store has grown by one. */
export const makeCamera = (setting: Setting, root: string, onNewSeries: Effect.Effect<unknown>): Camera => {
  let last: Store.Base | undefined
  const take = Effect.gen(function* () {
    const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
    const { home, store } = setting
    yield* checkRoot(setting, root)

    const known = last
    // After a failure the store knows best how far it got.
    last = undefined
    const stored = Effect.gen(function* () {
      return known && (yield* fs.exists(path.join(known.series, "HEAD"))) ? known : yield* Store.latest(store, root)
    })
    const [repository, found] = yield* Effect.all([repositoryAround(root, home), stored], { concurrency: 2 })
    const files = Effect.gen(function* () {
      const from =
        found === undefined || Store.isFull(found)
          ? yield* Effect.tap(begin(setting, root, repository), onNewSeries)
          : found
      const excludes = yield* excludesFor(root, repository, home)
      // A file that shrinks while git reads it fails the run.
      return yield* Effect.retry(advance(setting, root, from, excludes), {
        times: 1,
        while: (error) => error._tag === "NoSnapshot" && error.reason.startsWith("git update-index"),
      })
    })
    const [{ folder, base }, own] = yield* Effect.all([files, statesOf([repository])], { concurrency: 2 })
    last = base
    const nested = yield* Effect.forEach(base.contents.repositories, (name) => repositoryAt(path.join(root, name)))
    const picture: Picture = {
      root,
      series: base.series,
      id: path.basename(folder),
      contents: base.contents,
      repositories: [...own, ...(yield* statesOf(nested))],
    }
    return picture
  })
  // The first picture of a root is the slow one, and the next has only to look at what has changed since.
  const warmUp = Effect.gen(function* () {
    last ??= yield* Store.latest(setting.store, root)
    if (last === undefined || Store.isFull(last)) yield* take
  })
  const oneAtATime = Semaphore.makeUnsafe(1)
  return { root, take: oneAtATime.withPermit(take), warmUp: oneAtATime.withPermit(warmUp) }
}
