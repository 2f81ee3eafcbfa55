/** The copy at the workspace's own path: what the sandbox mounts, and the same view for our own eyes. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import { badArgument, type PlatformError } from "effect/PlatformError"
import * as Stream from "effect/Stream"
import { entryAt, follow } from "../../permission/paths.ts"
import { isWithin, moved, runtimeFolder, type StandIn } from "../sandbox/plan.ts"
import { type StageRecord, treeIn } from "./record.ts"

type Layout = Pick<StageRecord, "workspace" | "overlays" | "objects">

/** The copy hides the user's repositories, so their objects are shown here. */
export const objectsInSandbox = (at: number): string => `${runtimeFolder}/acpe-objects/${at}`

export const layersOf = (folder: string, { workspace, overlays }: Layout) =>
  overlays.map(({ name, source }, at) => ({ path: `${workspace}/${name}`, source, upper: `${folder}/upper/${at}` }))

/** For one sandbox, since no two mounts can share their working folders. */
export const standInFor = Effect.fnUntraced(function* (folder: string, layout: Layout) {
  const fs = yield* FileSystem.FileSystem
  const { workspace, objects } = layout
  const id = crypto.randomUUID()
  const layers = layersOf(folder, layout).map((layer, at) => ({ ...layer, work: `${folder}/work/${id}-${at}` }))
  const isThere = ({ source }: { readonly source: string }) => fs.exists(source)
  const overlays = yield* Effect.filter(layers, isThere, { concurrency: 16 })
  const needed = overlays.flatMap(({ upper, work }) => [upper, work])
  yield* Effect.forEach(needed, (it) => fs.makeDirectory(it, { recursive: true }), { concurrency: 16 })
  const standIn: StandIn = {
    root: workspace,
    source: treeIn(folder),
    overlays,
    shown: yield* Effect.filter(
      objects.map((source, at) => ({ source, path: objectsInSandbox(at) })),
      isThere,
    ),
  }
  return standIn
})

/** A file system that reads what the agent would. Its writes are not redirected. */
export const viewOf = Effect.fnUntraced(function* (folder: string, layout: Layout) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const { workspace } = layout
  const layers = layersOf(folder, layout)

  /** Where a path is kept, given that no link is on its way. A folder in both layers reads as the lower one. */
  const backing = Effect.fnUntraced(function* (file: string) {
    const layer = layers.find((it) => isWithin(it.path, file))
    if (layer === undefined) return moved(file, workspace, treeIn(folder))
    const [upper, lower] = [moved(file, layer.path, layer.upper), moved(file, layer.path, layer.source)]
    const written = yield* entryAt(fs, upper)
    return written && (written.type !== "Directory" || !(yield* entryAt(fs, lower))) ? upper : lower
  })
  const stepwise: FileSystem.FileSystem = {
    ...fs,
    lstat: (file) => Effect.flatMap(backing(file), fs.lstat),
    readLink: (file) => Effect.flatMap(backing(file), fs.readLink),
  }
  const resolve = (file: string) =>
    Effect.filterOrFail(
      follow({ fs: stepwise, path }, path.isAbsolute(file) ? file : path.resolve(file)),
      (real) => real !== undefined,
      () => badArgument({ module: "FileSystem", method: "realPath", description: `Cannot follow ${file}` }),
    )
  const through = (file: string) => Effect.flatMap(resolve(file), backing)
  const upTo = (file: string) =>
    Effect.flatMap(resolve(path.dirname(file)), (parent) => backing(path.join(parent, path.basename(file))))
  const at =
    <Rest extends Array<unknown>, A>(
      find: typeof through,
      read: (file: string, ...rest: Rest) => Effect.Effect<A, PlatformError>,
    ) =>
    (file: string, ...rest: Rest) =>
      Effect.flatMap(find(file), (found) => read(found, ...rest))

  const view: FileSystem.FileSystem = {
    ...fs,
    lstat: at(upTo, fs.lstat),
    readLink: at(upTo, fs.readLink),
    access: at(through, fs.access),
    exists: at(through, fs.exists),
    stat: at(through, fs.stat),
    readFile: at(through, fs.readFile),
    readFileString: at(through, fs.readFileString),
    readDirectory: at(through, fs.readDirectory),
    readDirectoryEntries: at(through, fs.readDirectoryEntries),
    stream: (file, options) => Stream.unwrap(Effect.map(through(file), (found) => fs.stream(found, options))),
    realPath: (file) => Effect.tap(resolve(file), (real) => Effect.flatMap(backing(real), fs.stat)),
  }
  return view
})
