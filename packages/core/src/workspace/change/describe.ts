/** Deltas as people read them: a list of files, and a patch. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import { locate } from "../../permission/paths.ts"
import { byPath, statusOf } from "../account.ts"
import { type ChangedFile, type ChangeSet, filesAt, pathsOf } from "../ChangeSet.ts"
import { failingTo, WorkspaceError } from "../errors.ts"
import type { Services } from "../sandbox/model.ts"
import { concat, nameFrom, nameInside } from "../snapshot/names.ts"
import { repositoryAround } from "../snapshot/repository.ts"
import { homeFolder } from "../snapshot/store.ts"
import { type Delta, fileOf, isLarge } from "./delta.ts"
import { refusalOf } from "./disk.ts"
import { openObjects, type Pair } from "./objects.ts"

interface Source {
  readonly workspace: string
  readonly deltas: ReadonlyArray<Delta>
  readonly objects: ReadonlyArray<string>
  /** By absolute path. */
  readonly omitted: ReadonlyArray<readonly [file: string, reason: string]>
  /** More files and folders to count as protected. */
  readonly protect?: ReadonlyArray<string> | undefined
}

/** The deltas that can be played, and the others with their reasons. */
export const playable = (deltas: ReadonlyArray<Delta>, objection: (delta: Delta) => string | undefined) => {
  const judged = deltas.map((delta) => ({ delta, reason: refusalOf(delta.name) ?? objection(delta) }))
  return {
    deltas: judged.flatMap(({ delta, reason }) => (reason === undefined ? [delta] : [])),
    omitted: judged.flatMap(({ delta, reason }) => (reason === undefined ? [] : [[fileOf(delta), reason] as const])),
  }
}

export const makeChangeSet = Effect.fnUntraced(function* (source: Source) {
  const { workspace, deltas, protect = [] } = source
  const services = yield* Effect.context<Services>()
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const pathOf = (file: string) => nameFrom(path, workspace, file)
  const byName = new Map(deltas.map((delta) => [pathOf(fileOf(delta)), delta]))
  const pairsOf = (chosen: ReadonlyArray<Delta>, nameOf: (file: string) => string | undefined) =>
    chosen.flatMap(({ before, after, ...place }): Array<Pair> => {
      const name = nameOf(fileOf(place))
      return name === undefined || isLarge(before) || isLarge(after) ? [] : [{ name, before, after }]
    })

  const count = Effect.flatMap(openObjects(source.objects), (it) => it.count(pairsOf(deltas, (file) => file.slice(1))))
  const counts = deltas.length === 0 ? [] : yield* Effect.scoped(count)
  const place = { cwd: workspace, roots: [workspace, ...new Set(deltas.map(({ root }) => root))], protect }
  const targets = yield* locate({ fs, path }, place, deltas.map(fileOf), false)
  const guarded = new Set(targets.filter((target) => target.protected).map(({ named }) => pathOf(named)))
  const describe = (name: string, from?: string, lines?: ChangedFile["lines"]): ChangedFile => {
    const delta = byName.get(name)!
    return {
      path: name,
      status: from === undefined ? statusOf(delta) : "renamed",
      from,
      lines,
      protected: guarded.has(name) || guarded.has(from ?? name),
      large: isLarge(delta.before) || isLarge(delta.after),
    }
  }
  const files = [
    ...counts.map(({ name, from, lines }) => describe(pathOf(`/${name}`), from && pathOf(`/${from}`), lines)),
    ...[...byName.keys()].map((name) => describe(name)).filter(({ large }) => large),
  ].toSorted(byPath)

  const select: ChangeSet["select"] = Effect.fnUntraced(function* (paths) {
    const { found, unknown } = filesAt(
      files,
      paths.map((given) => pathOf(path.resolve(workspace, given))),
    )
    if (unknown !== undefined)
      return yield* new WorkspaceError({
        reason: { _tag: "NotFound" },
        message: `The change does not touch ${unknown || "."}`,
      })
    return found
  })
  const deltasAt = (paths: ReadonlyArray<string> | undefined) =>
    paths === undefined
      ? Effect.succeed(deltas)
      : Effect.map(select(paths), (chosen) => chosen.flatMap(pathsOf).map((name) => byName.get(name)!))

  const patch: ChangeSet["patch"] = Effect.fnUntraced(
    function* ({ paths, binary = true } = {}) {
      const chosen = yield* deltasAt(paths)
      const objects = yield* openObjects(source.objects)
      const top = (yield* repositoryAround(workspace, yield* homeFolder))?.top ?? workspace
      const format = ["--patch", ...(binary ? ["--binary"] : [])]
      const inside = (file: string) => nameInside(path, top, file)
      // No index can hold a name with `..`, so the way to another root goes in the prefix.
      const up = "../".repeat(top.split("/").length - 1)
      const outside = (file: string) => (inside(file) === undefined ? file.slice(1) : undefined)
      return concat([
        yield* objects.diff(pairsOf(chosen, inside), [...format, "-M"]),
        yield* objects.diff(pairsOf(chosen, outside), [...format, `--src-prefix=a/${up}`, `--dst-prefix=b/${up}`]),
      ])
    },
    Effect.scoped,
    failingTo("make the patch"),
    Effect.provideContext(services),
  )

  const omitted = Array.from(new Map(source.omitted), ([file, reason]) => ({ path: pathOf(file), reason }))
  const changeSet: ChangeSet = { files, omitted: omitted.toSorted(byPath), select, patch }
  return { changeSet, deltasAt }
})
