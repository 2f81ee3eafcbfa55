/** Reads the user's repositories as plain files. Git would run the programs that their configuration names. */

import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as Path from "effect/Path"
import { readWithin } from "../../transport/files.ts"
import { type RepositoryState, stamp } from "./model.ts"

export interface Repository {
  /** The top of the checkout. */
  readonly top: string
  /** Holds `HEAD` and the index. */
  readonly gitDir: string
  /** Holds what worktrees share: objects, branches, hooks and configuration. */
  readonly commonDir: string
}

const maxTextBytes = 16 * 1024 * 1024
const atOnce = { concurrency: 32 }

export const stampOf = ({ size, mtime }: FileSystem.File.Info): string =>
  stamp(ByteSize.toNumberUnsafe(size), Option.getOrUndefined(mtime)?.getTime() ?? 0)

/** A regular file's mode and text, or for a huge one its stamp. */
const look = Effect.fnUntraced(
  function* (file: string) {
    const fs = yield* FileSystem.FileSystem
    const info = yield* fs.stat(file)
    if (info.type !== "File") return undefined
    const text = (yield* readWithin(info, maxTextBytes, fs.readFileString(file))) ?? stampOf(info)
    return { mode: info.mode, text }
  },
  Effect.orElseSucceed(() => undefined),
)

export const textOf = (file: string) => Effect.map(look(file), (found) => found?.text)

export const namesIn = (
  folder: string,
  recursive = false,
): Effect.Effect<Array<string>, never, FileSystem.FileSystem> =>
  FileSystem.FileSystem.use((fs) => Effect.orElseSucceed(fs.readDirectory(folder, { recursive }), () => []))

/** The repository whose checkout starts exactly at a folder. */
export const repositoryAt = Effect.fnUntraced(function* (top: string) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const dotGit = path.join(top, ".git")
  const info = yield* Effect.orElseSucceed(fs.stat(dotGit), () => undefined)
  if (info === undefined) return undefined
  const pointer = info.type === "File" ? /^gitdir: (.+)/.exec((yield* textOf(dotGit)) ?? "")?.[1] : undefined
  const gitDir = path.resolve(top, pointer ?? dotGit)
  const shared = yield* textOf(path.join(gitDir, "commondir"))
  const repository: Repository = { top, gitDir, commonDir: path.resolve(gitDir, shared?.trim() ?? ".") }
  return repository
})

/** The repository that holds a folder. One that holds the whole home folder is no project, and does not count. */
export const repositoryAround = Effect.fnUntraced(function* (folder: string, home: string | undefined) {
  const path = yield* Path.Path
  for (let at = folder; at !== home && at !== path.dirname(at); at = path.dirname(at)) {
    const repository = yield* repositoryAt(at)
    if (repository !== undefined) return repository
  }
  return undefined
})

/** What can run programs or lose history: configuration, hooks, `HEAD`, branches and tags. */
export const stateOf = Effect.fnUntraced(function* ({ top, gitDir, commonDir }: Repository) {
  const path = yield* Path.Path
  const own = (name: string) => path.join(gitDir, name)
  const shared = (name: string) => path.join(commonDir, name)
  const below = (name: string, recursive: boolean) =>
    Effect.map(namesIn(shared(name), recursive), (names) => names.map((it) => shared(`${name}/${it}`)))
  const refFolders = ["refs/heads", "refs/tags"]
  const [hooks, worktrees, looseRefs, packedRefs] = yield* Effect.all(
    [
      below("hooks", true),
      below("worktrees", false),
      Effect.forEach(refFolders, (name) => below(name, true), atOnce),
      textOf(shared("packed-refs")),
    ],
    atOnce,
  )
  const single = [
    ...["HEAD", "config.worktree", "commondir"].map(own),
    ...["config", "info/attributes", "info/exclude", "refs/stash", "reftable/tables.list"].map(shared),
  ]
  const files = [path.join(top, ".git"), ...single, ...hooks.filter((file) => !file.endsWith(".sample"))]
  const refs = looseRefs.flat().filter((file) => !file.endsWith(".lock"))
  const others = [commonDir, ...worktrees].filter((folder) => folder !== gitDir)

  // A packed branch goes by the name of its loose file, so that packing it is no change.
  const values = new Map<string, string>()
  for (const [, id, ref] of (packedRefs ?? "").matchAll(/^(\w+) (refs\/(?:heads|tags)\/.+)/gm))
    values.set(shared(ref!), id!)
  const record = (names: ReadonlyArray<string>, value: (found: { mode: number; text: string }) => string) =>
    Effect.forEach(names, (file) => Effect.map(look(file), (it) => it && values.set(file, value(it))), atOnce)
  const [heads] = yield* Effect.all(
    [
      Effect.forEach(others, (folder) => textOf(path.join(folder, "HEAD")), atOnce),
      record(files, ({ mode, text }) => `${mode & 0o100} ${text}`),
      record(refs, ({ text }) => text.trim()),
    ],
    atOnce,
  )
  const foreign = heads
    .filter((head) => !values.get(own("HEAD"))?.endsWith(` ${head}`))
    .flatMap((head) => /^ref: (.+)/.exec(head ?? "")?.[1] ?? [])
  const state: RepositoryState = {
    values,
    watched: [...single, ...["hooks", ...refFolders].map(shared)],
    foreign: foreign.map(shared),
  }
  return state
})
