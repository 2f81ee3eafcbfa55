// @effect-diagnostics unstableApiUsage:off
/**
 * The store holds series. A series is a bare git folder with the snapshots of one root, and is only ever removed whole:
 *
 *     v1/ROOT-TIME-RANDOM/
 *       objects/                 content that we read
 *       borrowed/                objects linked from the user's repository
 *       snapshots/TIME-RANDOM/   record.json, and index unless an earlier snapshot's is the same
 *
 * Git touches an object that it is asked to write again, so `borrowed` must never be visible to a command that writes.
 * A snapshot is built in a folder of its own and renamed into place, so there are no locks and nothing is half written.
 */

import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Hash from "effect/Hash"
import * as Option from "effect/Option"
import * as Path from "effect/Path"
import * as UserDirectories from "effect/persistence/UserDirectories"
import * as Schema from "effect/Schema"
import { userFolder } from "../userFolder.ts"
import * as GitIndex from "./gitIndex.ts"
import type { Contents } from "./model.ts"
import { namesIn } from "./repository.ts"

/** The latest state of a series, which the next snapshot starts from. */
export interface Base {
  readonly series: string
  readonly contents: Contents
  /** When the index was last known to match the disk, in milliseconds. */
  readonly checkedAt: number
  /** The snapshot whose folder holds the index, if one does. */
  readonly indexIn: string | undefined
  /** How many snapshots the series has, and how many bytes were added after its first whole one. */
  readonly count: number
  readonly growth: number | undefined
}

const hour = 60 * 60 * 1000
const day = 24 * hour
const full = { age: 7 * day, count: 1000, growth: 256 * 1024 * 1024 }
const kept = { unusedFor: 14 * day, ofOneRoot: 2, inAll: 100, inUseFor: hour, entries: 100 }
const seriesName = /^(.+)-(\d{13})-\w+$/
const atOnce = { concurrency: "unbounded", discard: true } as const

/** The time even under a `TestClock`: the disk does not live in test time. */
export const now = (): number => Clock.Clock.defaultValue().currentTimeMillisUnsafe()

/** Ids sort by time. */
export const newId = (): string => `${now()}-${crypto.randomUUID().slice(0, 8)}`

/** The store that was named, or else the user's. */
export const locate = (given: string | undefined) =>
  given === undefined ? Effect.map(userFolder("state"), (state) => `${state}/snapshots`) : Effect.succeed(given)

/** The real path of the user's home folder, if there is one. */
export const homeFolder = FileSystem.FileSystem.use((fs) =>
  Effect.flatMap(UserDirectories.make().home, (home) => Effect.orElseSucceed(fs.realPath(home), () => home)),
).pipe(Effect.orElseSucceed(() => undefined))

/** These lead to the files that this process's output is redirected to. */
export const ownOutput = ["/dev/fd/1", "/dev/fd/2"]

export const historyIn = (store: string): string => `${store}/history/v1`
export const notesIn = (store: string): string => `${store}/notes/v1`
export const openTurnsIn = (store: string): string => `${store}/open`
export const journalIn = (store: string): string => `${store}/journal`

/** The folders that hold the content of a series. */
export const objectsOf = (series: string): Array<string> => [`${series}/objects`, `${series}/borrowed`]

const recordSchema = () =>
  Schema.fromJsonString(
    Schema.Struct({
      version: Schema.Literal(1),
      root: Schema.String,
      /** False for one that only saves work, and does not show the root as it was. */
      whole: Schema.Boolean,
      checkedAt: Schema.Finite,
      indexIn: Schema.String,
      indexLength: Schema.Finite,
      growth: Schema.optional(Schema.Finite),
      stamps: Schema.Array(Schema.Tuple([Schema.String, Schema.String])),
      modes: Schema.Array(Schema.Tuple([Schema.String, Schema.Finite])),
      folders: Schema.optional(Schema.Array(Schema.Tuple([Schema.String, Schema.Finite]))),
      leftOut: Schema.Array(Schema.String),
      repositories: Schema.Array(Schema.String),
    }),
  )

type StoredRecord = ReturnType<typeof recordSchema>["Type"]

export const keyOf = (path: Path.Path, root: string) =>
  `${path.basename(root).replace(/\W/g, "_").slice(0, 40)}-${(Hash.string(root) >>> 0).toString(36)}`

/** Whether the next snapshot should start a new series. */
export const isFull = ({ series, count, growth = 0 }: Base): boolean =>
  now() - Number(seriesName.exec(series)?.[2]) > full.age || count >= full.count || growth > full.growth

/** One snapshot of a series, or else its newest, unless that cannot be read or is of another root. */
export const read = Effect.fnUntraced(
  function* (series: string, root: string, id?: string) {
    const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
    const snapshots = (yield* namesIn(path.join(series, "snapshots"))).toSorted()
    const text = yield* fs.readFileString(path.join(series, "snapshots", id ?? snapshots.at(-1) ?? "", "record.json"))
    const record = yield* Schema.decodeEffect(recordSchema())(text)
    const index = yield* fs.readFile(path.join(series, "snapshots", record.indexIn, "index"))
    if (record.root !== root || index.length !== record.indexLength || index[0] === 0) return undefined
    const { checkedAt, indexIn, growth } = record
    const contents: Contents = {
      index,
      stamps: new Map(record.stamps),
      modes: new Map(record.modes),
      folders: record.folders && new Map(record.folders),
      leftOut: new Set(record.leftOut),
      repositories: new Set(record.repositories),
    }
    const base: Base = { series, contents, checkedAt, indexIn, growth, count: snapshots.length }
    return base
  },
  Effect.orElseSucceed(() => undefined),
)

/** Where the root's newest series stands, unless there is none that can be read. */
export const latest = Effect.fnUntraced(function* (store: string, root: string) {
  const path = yield* Path.Path
  const key = keyOf(path, root)
  const names = (yield* namesIn(path.join(store, "v1"))).filter((name) => seriesName.exec(name)?.[1] === key)
  const name = names.toSorted().at(-1)
  return name === undefined ? undefined : yield* read(path.join(store, "v1", name), root)
})

/** Makes a folder a bare repository that converts no content, with some more folders in it. */
export const initGitDir = Effect.fnUntraced(function* (gitDir: string, more: ReadonlyArray<string>) {
  const fs = yield* FileSystem.FileSystem
  yield* Effect.forEach(["objects", "refs", "info", ...more], (name) => fs.makeDirectory(`${gitDir}/${name}`), atOnce)
  yield* fs.writeFileString(`${gitDir}/info/attributes`, "* -text -filter -ident -working-tree-encoding\n")
  yield* fs.writeFileString(`${gitDir}/HEAD`, "ref: refs/heads/none\n")
})

/** Starts an empty series that only its owner can enter. */
export const begin = Effect.fnUntraced(function* (store: string, root: string) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const directory = path.join(store, "v1")
  yield* fs.makeDirectory(directory, { recursive: true, mode: 0o700 })
  const series = yield* fs.makeTempDirectory({ directory, prefix: `${keyOf(path, root)}-${now()}-` })
  yield* initGitDir(series, ["borrowed", "snapshots"])
  const contents: Contents = {
    index: GitIndex.serialize([]),
    stamps: new Map(),
    modes: new Map(),
    leftOut: new Set(),
    repositories: new Set(),
  }
  const base: Base = { series, contents, checkedAt: now(), indexIn: undefined, count: 0, growth: undefined }
  return base
})

export const seededWith = (
  empty: Base,
  seed: { readonly index: Uint8Array; readonly checkedAt: number } | undefined,
): Base => (seed ? { ...empty, checkedAt: seed.checkedAt, contents: { ...empty.contents, index: seed.index } } : empty)

/** Adds a snapshot to its series. Gives its folder, and the base for the next. */
export const save = Effect.fnUntraced(function* (root: string, next: Base, whole: boolean) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const { series, contents, checkedAt, growth } = next
  const draft = yield* fs.makeTempDirectory({ directory: series, prefix: `${now()}-` })
  const id = path.basename(draft)
  const record: StoredRecord = {
    version: 1,
    root,
    whole,
    checkedAt,
    indexIn: next.indexIn ?? id,
    indexLength: contents.index.length,
    growth,
    stamps: [...contents.stamps],
    modes: [...contents.modes],
    folders: contents.folders && [...contents.folders],
    leftOut: [...contents.leftOut],
    repositories: [...contents.repositories],
  }
  if (next.indexIn === undefined) yield* fs.writeFile(path.join(draft, "index"), contents.index)
  yield* fs.writeFileString(path.join(draft, "record.json"), JSON.stringify(record))
  const folder = path.join(series, "snapshots", id)
  yield* fs.rename(draft, folder)
  const base: Base = { ...next, indexIn: record.indexIn, count: next.count + 1 }
  return { folder, base }
})

/** Keeps the newest of what a folder holds under ids, and removes the folder once it is empty. */
export const trim = Effect.fnUntraced(
  function* (folder: string) {
    const fs = yield* FileSystem.FileSystem
    const ids = (yield* namesIn(folder)).toSorted().toReversed()
    const old = ids.filter((id, rank) => rank >= kept.entries || now() - Number.parseInt(id) > kept.unusedFor)
    for (const id of old) yield* fs.remove(`${folder}/${id}`, { recursive: true, force: true })
    if (old.length > 0 && old.length === ids.length) yield* fs.remove(folder)
  },
  (trimming) => Effect.ignore(trimming),
)

/** Removes the series, the history and the notes that are no longer kept. A stage has a series of its own, elsewhere. */
export const prune = Effect.fnUntraced(function* (store: string) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const names = (yield* namesIn(path.join(store, "v1"))).filter((name) => seriesName.test(name))
  const [all] = yield* Effect.partition(
    names,
    Effect.fnUntraced(function* (name) {
      const folder = path.join(store, "v1", name)
      const usedAt = Option.getOrUndefined((yield* fs.stat(folder)).mtime)?.getTime() ?? now()
      return { folder, key: seriesName.exec(name)?.[1], unused: now() - usedAt }
    }),
    { concurrency: 16 },
  )
  const seen = new Map<string | undefined, number>()
  for (const [rank, { folder, key, unused }] of all.toSorted((a, b) => a.unused - b.unused).entries()) {
    seen.set(key, (seen.get(key) ?? 0) + 1)
    const surplus = rank >= kept.inAll || seen.get(key)! > kept.ofOneRoot
    if (unused > (surplus ? kept.inUseFor : kept.unusedFor))
      yield* Effect.ignore(fs.remove(folder, { recursive: true, force: true }))
  }
  for (const parent of [historyIn(store), notesIn(store)])
    for (const name of yield* namesIn(parent)) yield* trim(`${parent}/${name}`)
})
