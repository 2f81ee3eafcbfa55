/** Makes the copy: the files of a snapshot, a repository of its own, and a way to the ignored folders. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import * as Result from "effect/Result"
import { entryAt } from "../../permission/paths.ts"
import { refusalOf } from "../change/disk.ts"
import { bubblewrap } from "../sandbox/bubblewrap.ts"
import { type Mode, SandboxUnavailable } from "../sandbox/model.ts"
import { isWithin, makePlan } from "../sandbox/plan.ts"
import { advance, checkRoot, clockLagMillis, type Setting } from "../snapshot/camera.ts"
import { excludesFor } from "../snapshot/excludes.ts"
import { reading } from "../snapshot/git.ts"
import type { Contents } from "../snapshot/model.ts"
import { namesIn, type Repository, repositoryAround, repositoryAt, textOf } from "../snapshot/repository.ts"
import { seed } from "../snapshot/seed.ts"
import * as Store from "../snapshot/store.ts"
import { type Copy, makeCopier } from "./copy.ts"
import { type StageRecord, treeIn } from "./record.ts"
import { objectsInSandbox, standInFor } from "./standIn.ts"

/** Each is a mount. The rest are copied. */
const maxOverlays = 100

const shared = ["config", "packed-refs", "refs", "reftable", "info", "hooks", "shallow"]

/** With a merge or a rebase that is under way. */
const ownState =
  /^((\w+_)?HEAD|index|sharedindex\..*|MERGE_\w+|AUTO_MERGE|rebase-(merge|apply)|sequencer|config\.worktree)$/

/** Git finds all that it would in the user's repository, and nothing that it does there reaches it. */
const copyRepository = Effect.fnUntraced(function* (copy: Copy, { gitDir, commonDir }: Repository, to: string) {
  const fs = yield* FileSystem.FileSystem
  const own = (yield* namesIn(gitDir)).filter((name) => ownState.test(name))
  yield* fs.makeDirectory(`${to}/objects/info`, { recursive: true })
  // Some people keep these elsewhere, and a link would lead the agent's writes there.
  const copyReal = (from: string) => (name: string) =>
    Effect.flatMap(
      Effect.orElseSucceed(fs.realPath(`${from}/${name}`), () => undefined),
      (real) => (real === undefined ? Effect.void : copy(real, `${to}/${name}`)),
    )
  yield* Effect.all([...shared.map(copyReal(commonDir)), ...own.map(copyReal(gitDir))], { concurrency: "unbounded" })
  // A linked worktree keeps its sparse patterns to itself.
  if (gitDir !== commonDir) yield* copyReal(gitDir)("info/sparse-checkout")
  for (const file of [`${to}/config`, `${to}/config.worktree`]) {
    const config = yield* textOf(file)
    const placed = config?.replace(/^\s*(worktree\s*=.*|bare\s*=\s*true\s*)$/gim, "")
    if (placed !== undefined && placed !== config) yield* fs.writeFileString(file, placed)
  }
})

/** Makes the folders that hold no file of the snapshot, such as an empty `logs`, and gives all of them their rights. */
const makeFolders = Effect.fnUntraced(function* (tree: string, { folders }: Contents) {
  const fs = yield* FileSystem.FileSystem
  const make = ([name, mode]: readonly [string, number]) =>
    Effect.andThen(fs.makeDirectory(`${tree}/${name}`, { recursive: true }), fs.chmod(`${tree}/${name}`, mode | 0o700))
  const wanted = [...(folders ?? [])].filter(([name]) => refusalOf(name) === undefined)
  yield* Effect.forEach(wanted, (it) => Effect.ignore(make(it)), { concurrency: 32, discard: true })
})

/** Writes the files of the workspace as they are now, and gives the start of the copy's own snapshots. */
const checkOut = Effect.fnUntraced(function* (
  setting: Setting,
  workspace: string,
  repository: Repository | undefined,
  excludes: string,
) {
  const fs = yield* FileSystem.FileSystem
  const { git, store: folder, limits } = setting
  const tree = treeIn(folder)
  const empty = yield* Store.begin(folder, tree)
  const seeded = repository && (yield* seed(git, empty.series, workspace, repository, limits))
  const { base } = yield* advance(setting, workspace, Store.seededWith(empty, seeded), excludes)
  const { series, contents } = base
  const [index, checkedAt] = [`${series}/checkout`, Store.now() - clockLagMillis]
  yield* fs.writeFile(index, contents.index)
  yield* git({
    gitDir: series,
    workTree: tree,
    args: ["checkout-index", "--all", "--index"],
    env: { GIT_INDEX_FILE: index, ...reading(Store.objectsOf(series)) },
  })
  yield* makeFolders(tree, contents)
  const restore = ([name, mode]: readonly [string, number]) => Effect.ignore(fs.chmod(`${tree}/${name}`, mode))
  yield* Effect.forEach(contents.modes, restore, { concurrency: 32, discard: true })
  const start: Store.Base = {
    ...base,
    contents: { ...contents, index: yield* fs.readFile(index) },
    checkedAt,
    indexIn: undefined,
  }
  return start
})

/** `setting.store` is the stage's folder. */
export const build = Effect.fnUntraced(function* (setting: Setting, workspace: string, mode: Mode) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const folder = setting.store
  const tree = treeIn(folder)
  yield* checkRoot(setting, workspace)
  yield* fs.makeDirectory(tree, { recursive: true })
  const copy = yield* makeCopier
  const around = yield* repositoryAround(workspace, setting.home)
  const excludes = yield* excludesFor(workspace, around, setting.home)
  const start = yield* checkOut(setting, workspace, around, excludes)

  const { stamps, leftOut, repositories } = start.contents
  // Submodules get a repository of their own too, as their pointers would lead back to the user's.
  const tops = [workspace, ...Array.from(repositories, (name) => `${workspace}/${name}`)]
  const found = yield* Effect.forEach(tops, (top) => Effect.map(repositoryAt(top), (it) => (it ? [it] : [])))
  const repos = found.flat().map((it) => ({ ...it, name: `${it.top}/.git`.slice(workspace.length + 1) }))
  yield* Effect.forEach(repos, (it) => copyRepository(copy, it, `${tree}/${it.name}`), { concurrency: 4 })
  const isWanted = (name: string) =>
    !/(^|\/)__pycache__$/.test(name) &&
    !isWithin(`${workspace}/${name}`, folder) &&
    !setting.ignore.some((it) => isWithin(it, `${workspace}/${name}`))
  const rest = [
    ...[...stamps.keys(), ...leftOut].filter(isWanted).map((name) => ({ name, source: `${workspace}/${name}` })),
    ...repos.map(({ name, commonDir }) => ({ name: `${name}/lfs`, source: `${commonDir}/lfs` })),
  ]
  const isFolder = ({ source }: { source: string }) => Effect.map(entryAt(fs, source), (it) => it?.type === "Directory")
  const folders = (yield* Effect.filter(rest, isFolder, { concurrency: 32 })).slice(0, maxOverlays)
  yield* Effect.forEach(folders, ({ name }) => fs.makeDirectory(`${tree}/${name}`, { recursive: true }))

  const objects = repos.map(({ commonDir }) => `${commonDir}/objects`)
  const tryWith = Effect.fnUntraced(function* (overlays: StageRecord["overlays"]) {
    const standIn = yield* standInFor(folder, { workspace, overlays, objects })
    yield* bubblewrap.prepare(makePlan({ strict: true, roots: [workspace], mayWrite: true, masks: [], standIn }))
    return overlays
  })
  // Overlays need bubblewrap 0.11, and a file system that can hold their upper layer.
  const mounted = yield* Effect.result(
    mode === "off"
      ? Effect.fail(new SandboxUnavailable({ message: "The sandbox is off." }))
      : Effect.catchTag(tryWith(folders), "SandboxUnavailable", (error) => (folders.length > 0 ? tryWith([]) : error)),
  )
  if (Result.isFailure(mounted) && (mode === "strict" || mounted.failure._tag !== "SandboxUnavailable"))
    return yield* mounted.failure
  const overlays = Result.getOrElse(mounted, (): StageRecord["overlays"] => [])
  const problem = Result.isFailure(mounted) ? mounted.failure.message : undefined

  const copied = rest.filter((it) => !overlays.includes(it))
  yield* Effect.forEach(copied, ({ name, source }) => copy(source, `${tree}/${name}`), { concurrency: 8 })
  for (const [at, { name }] of repos.entries())
    yield* fs.writeFileString(
      `${tree}/${name}/objects/info/alternates`,
      `${problem ? objects[at] : objectsInSandbox(at)}\n`,
    )
  const first = yield* advance({ ...setting, ignore: [] }, tree, start, excludes)
  return {
    workspace,
    problem,
    series: path.basename(start.series),
    base: path.basename(first.folder),
    excludes,
    leftOut: [...leftOut],
    overlays,
    objects,
  } satisfies Partial<StageRecord>
})
