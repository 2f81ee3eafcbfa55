/** Snapshots of a workspace, which show what really changed during a turn, whatever the agent says. */

import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { isPlatformError } from "effect/PlatformError"
import * as Path from "effect/Path"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import { follow } from "../permission/paths.ts"
import { sleepReal } from "../transport/realTime.ts"
import { byPath, type Change } from "./account.ts"
import type { Delta } from "./change/delta.ts"
import type { Folder } from "./change/folders.ts"
import { makeCamera, type Camera } from "./snapshot/camera.ts"
import { compare } from "./snapshot/compare.ts"
import { findGit } from "./snapshot/git.ts"
import { NoSnapshot, type Picture } from "./snapshot/model.ts"
import { nameFrom, nameInside } from "./snapshot/names.ts"
import { homeFolder, locate, now, objectsOf, ownOutput, prune } from "./snapshot/store.ts"

export type { Change }

/** What one snapshot of one root may cost. */
export interface Budget {
  /** 100,000 by default. */
  readonly files?: number | undefined
  /** Of files that have to be read, which are the new and the changed ones. 256 MiB by default. */
  readonly bytes?: number | undefined
  /** A larger file is known only by its size and time. 10 MiB by default. */
  readonly fileBytes?: number | undefined
  /** 10 seconds by default. */
  readonly time?: Duration.Input | undefined
}

/** How to watch. Paths are absolute, or from the workspace. */
export interface Settings {
  /** Files and folders to leave out, such as the application's logs. Its redirected stdout and stderr always are. */
  readonly ignore?: ReadonlyArray<string> | undefined
  /** Where snapshots are kept. By default `acpe/snapshots` in the user's state folder. */
  readonly store?: string | undefined
  readonly budget?: Budget | undefined
}

/** What to watch. */
export interface Options extends Settings {
  readonly cwd: string
  /** Roots besides `cwd`. */
  readonly roots?: ReadonlyArray<string> | undefined
  /** @internal */
  readonly standIn?: Camera | undefined
}

/** The workspace at one moment. */
export interface Snapshot {
  readonly _tag: "Snapshot"
  /** When it was begun, in milliseconds of real time. */
  readonly takenAt: number
  /** The real path of the store that holds it. */
  readonly store: string
  /** @internal One for each root that could be taken. */
  readonly pictures: ReadonlyArray<Picture>
  /** Why a root is missing, if one is. */
  readonly reason: string | undefined
}

/** No snapshot could be taken. */
export interface Unavailable {
  readonly _tag: "Unavailable"
  /** A sentence for the user. */
  readonly reason: string
}

/** A file that differs between two snapshots. */
export interface FileChange extends Change {
  /** Its real absolute path. */
  readonly file: string
}

/** What happened between two snapshots. */
export interface Comparison {
  /** In order of path. */
  readonly changes: ReadonlyArray<FileChange>
  /** Every root was seen both times. */
  readonly complete: boolean
  /** Why not, as a sentence for the user. */
  readonly reason: string | undefined
  /** Whether a change at this real absolute path would be in `changes`. */
  readonly covers: (file: string) => boolean
  /** @internal What it takes to undo them. */
  readonly content: {
    readonly deltas: ReadonlyArray<Delta>
    readonly folders: ReadonlyArray<Folder>
    readonly objects: ReadonlyArray<string>
  }
}

/** Watches one workspace. */
export interface Witness {
  /** Ends within the budget's time, and can be interrupted. */
  readonly snapshot: Effect.Effect<Snapshot | Unavailable>
  /** Compares in memory, so nothing that happens to the store can alter it. */
  readonly between: (before: Snapshot | Unavailable, after: Snapshot | Unavailable) => Comparison
  /** Takes a second snapshot and compares, unless there was no first. */
  readonly since: (before: Snapshot | Unavailable) => Effect.Effect<Comparison>
  /** @internal Does ahead of time what the first snapshot would have to. */
  readonly warmUp: Effect.Effect<void>
}

type Services = FileSystem.FileSystem | Path.Path | ChildProcessSpawner

const reasonOf = (cause: Cause.Cause<unknown>) => {
  const error = Cause.squash(cause)
  if (error instanceof NoSnapshot) return error.reason
  const why = isPlatformError(error) && error.reason.cause instanceof Error ? error.reason.cause : error
  return `The snapshot failed (${why instanceof Error ? why.message : String(why)}).`
}

/**
 * A witness of a workspace. It does nothing until the first snapshot.
 *
 * ```ts
 * const witness = yield* Witness.make({ cwd })
 * const before = yield* witness.snapshot
 * yield* work
 * const { changes, complete } = yield* witness.since(before)
 * ```
 */
export const make = Effect.fnUntraced(function* (
  options: Options,
): Effect.fn.Return<Witness, never, Services | Scope.Scope> {
  const services = yield* Effect.context<Services>()
  const scope = yield* Effect.scope
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const { files = 100_000, bytes = 256 * 2 ** 20, fileBytes = 10 * 2 ** 20, time = "10 seconds" } = options.budget ?? {}
  const real = (name: string) => {
    const file = path.resolve(options.cwd, name)
    return Effect.catch(fs.realPath(file), () => Effect.map(follow({ fs, path }, file), (it) => it ?? file))
  }

  const prepare = Effect.gen(function* () {
    const [git, store, home, roots, ignored] = yield* Effect.all(
      [
        findGit,
        Effect.flatMap(locate(options.store), real),
        homeFolder,
        Effect.forEach([".", ...(options.roots ?? [])], real),
        Effect.forEach([...ownOutput, ...(options.ignore ?? [])], real),
      ],
      { concurrency: "unbounded" },
    )
    const setting = { git, store, home, ignore: [store, ...ignored], limits: { files, bytes, fileBytes } }
    // Pruning runs beside the turn, and closing the Scope waits for it.
    const pruning = Effect.forkIn(Effect.provideContext(prune(store), services), scope, { uninterruptible: true })
    const { standIn } = options
    const isStaged = (root: string) => standIn !== undefined && nameInside(path, standIn.root, root) !== undefined
    const cameras: ReadonlyArray<Camera> = [
      ...(standIn ? [standIn] : []),
      ...[...new Set(roots)].flatMap((root) => (isStaged(root) ? [] : [makeCamera(setting, root, pruning)])),
    ]
    return { cwd: roots[0]!, store, ignore: setting.ignore, cameras, isStaged }
  })
  let prepared: Effect.Success<typeof prepare> | undefined

  const inTime = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    Effect.raceFirst(
      effect,
      Effect.flatMap(sleepReal(time), () => {
        const reason = `The snapshot took more than ${Duration.format(Duration.fromInputUnsafe(time))}.`
        return Effect.fail(new NoSnapshot({ reason }))
      }),
    ).pipe(
      Effect.catchCause((cause) => Effect.fail(reasonOf(cause))),
      Effect.result,
    )

  const getReady = Effect.suspend(() =>
    prepared ? Effect.succeed(Result.succeed(prepared)) : inTime(Effect.map(prepare, (it) => (prepared ??= it))),
  )

  const warmUp = Effect.gen(function* () {
    yield* getReady
    for (const camera of prepared?.cameras ?? []) if (camera.warmUp) yield* inTime(camera.warmUp)
  }).pipe(Effect.provideContext(services))

  const snapshot = Effect.gen(function* (): Effect.fn.Return<Snapshot | Unavailable, never, Services> {
    const takenAt = now()
    const ready = yield* getReady
    if (Result.isFailure(ready)) return { _tag: "Unavailable", reason: ready.failure }
    const { cameras, store } = ready.success
    const results = yield* Effect.forEach(cameras, ({ take }) => inTime(take), { concurrency: "unbounded" })
    const pictures = results.filter(Result.isSuccess).map(({ success }) => success)
    const reason = results.find(Result.isFailure)?.failure
    return reason !== undefined && pictures.length === 0
      ? { _tag: "Unavailable", reason }
      : { _tag: "Snapshot", takenAt, store, pictures, reason }
  }).pipe(Effect.provideContext(services))

  const between: Witness["between"] = (before, after) => {
    const picturesOf = (it: Snapshot | Unavailable) => (it._tag === "Snapshot" ? it.pictures : [])
    const parts = picturesOf(before).flatMap((old) =>
      picturesOf(after).flatMap((next) => (next.root === old.root ? [compare(path, old, next)] : [])),
    )
    const { cwd = options.cwd, ignore = [], isStaged } = prepared ?? {}
    const isWatched = (file: string) =>
      isStaged?.(file) === true || ignore.every((own) => nameInside(path, own, file) === undefined)
    const changes = [...new Map(parts.flatMap((part) => [...part.changes]))]
      .filter(([file]) => isWatched(file))
      .map(([file, status]) => ({ path: nameFrom(path, cwd, file), file, status }))
      .toSorted(byPath)
    const reason = before.reason ?? after.reason
    const covers = (file: string) => isWatched(file) && parts.some((part) => part.covers(file))
    const series = new Set([before, after].flatMap(picturesOf).map((picture) => picture.series))
    const content = {
      deltas: parts.flatMap(({ deltas }) => deltas),
      folders: parts.flatMap(({ folders }) => folders),
      objects: [...series].flatMap(objectsOf),
    }
    return { changes, complete: reason === undefined, reason, covers, content }
  }

  return {
    snapshot,
    between,
    warmUp,
    since: (before) =>
      Effect.map(before._tag === "Snapshot" ? snapshot : Effect.succeed(before), (after) => between(before, after)),
  }
})
