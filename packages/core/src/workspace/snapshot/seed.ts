import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as Path from "effect/Path"
import type { Git } from "./git.ts"
import * as GitIndex from "./gitIndex.ts"
import type { Limits } from "./model.ts"
import { compareBytes, encodeName, nameFrom } from "./names.ts"
import { namesIn, type Repository } from "./repository.ts"

const atOnce = { concurrency: 16, discard: true } as const

/**
 * Hard-links the user's packs, and the loose objects among `ids`, so that their `git gc` takes nothing from us. Across
 * file systems it copies, up to a limit.
 */
const borrow = Effect.fnUntraced(function* (from: string, to: string, ids: ReadonlyArray<string>, maxBytes: number) {
  const fs = yield* FileSystem.FileSystem
  const wanted = new Set(ids)
  let bytesLeft = maxBytes
  const copy = Effect.fnUntraced(function* (name: string) {
    const { type, size } = yield* fs.stat(`${from}/${name}`)
    if (type !== "File" || ByteSize.toNumberUnsafe(size) > bytesLeft) return
    bytesLeft -= ByteSize.toNumberUnsafe(size)
    yield* fs.copyFile(`${from}/${name}`, `${to}/${name}`)
  })
  const take = (name: string) =>
    Effect.catch(fs.link(`${from}/${name}`, `${to}/${name}`), () => Effect.ignore(copy(name)))
  const takeFolder = Effect.fnUntraced(function* (folder: string) {
    const names = (yield* namesIn(`${from}/${folder}`)).filter((name) =>
      folder === "pack" ? /^pack-\w+\.(pack|idx)$/.test(name) : wanted.has(folder + name),
    )
    if (names.length > 0) yield* fs.makeDirectory(`${to}/${folder}`, { recursive: true })
    yield* Effect.forEach(names, (name) => take(`${folder}/${name}`), atOnce)
  })
  const prefixes = new Set(ids.map((id) => id.slice(0, 2)))
  const folders = (yield* namesIn(from)).filter((name) => name === "pack" || prefixes.has(name))
  yield* Effect.forEach(folders, takeFolder, atOnce)
})

/**
 * A first index made from the user's, so that files which git already has need not be read. An entry that might not
 * stand for the very bytes on the disk is dropped, and its file is then read like a new one.
 */
export const seed = Effect.fnUntraced(
  function* (git: Git, series: string, root: string, repository: Repository, limits: Limits) {
    const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
    const file = path.join(repository.gitDir, "index")
    const { type, mtime } = yield* fs.stat(file)
    if (type !== "File") return undefined
    const prefix = encodeName(root === repository.top ? "" : `${nameFrom(path, repository.top, root)}/`)
    const all = yield* Effect.flatMap(fs.readFile(file), (bytes) => Effect.try(() => GitIndex.parse(bytes)))
    // A split index has entries with no name.
    const plain = all.filter((entry) => entry.name.length > 0 && GitIndex.isPlain(entry))
    const entries =
      prefix.length === 0
        ? plain
        : plain
            .filter(({ name }) => compareBytes(name.subarray(0, prefix.length), prefix) === 0)
            .map((entry) => ({ ...entry, name: entry.name.subarray(prefix.length) }))
    if (entries.length === 0 || entries.length > limits.files) return undefined

    const ids = entries.map(GitIndex.idOf)
    const borrowed = path.join(series, "borrowed")
    yield* borrow(path.join(repository.commonDir, "objects"), borrowed, ids, limits.bytes)
    const { output } = yield* git({
      gitDir: series,
      workTree: root,
      args: ["cat-file", "--buffer", "--batch-check=%(objectsize)"],
      env: { GIT_OBJECT_DIRECTORY: borrowed },
      input: encodeName(`${ids.join("\n")}\n`),
    })
    // Line endings and filters make the blob differ from the file, and then so does its size.
    const sizes = new TextDecoder().decode(output).split("\n")
    return {
      index: GitIndex.serialize(entries.filter((entry, at) => sizes[at] === `${GitIndex.sizeOf(entry)}`)),
      checkedAt: Option.getOrThrow(mtime).getTime(),
    }
  },
  Effect.orElseSucceed(() => undefined),
)
