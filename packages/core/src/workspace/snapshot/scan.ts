import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import type { Call, Git } from "./git.ts"
import { isUnder, type Limits, NoSnapshot } from "./model.ts"
import { decodeName } from "./names.ts"
import { stampOf } from "./repository.ts"

/** How the disk differs from an index. */
export interface Scan {
  /** Files to read, with their permission bits and size. */
  readonly toRead: ReadonlyArray<{ readonly name: string; readonly mode: number; readonly size: number }>
  /** Entries of the index that must go. */
  readonly toRemove: ReadonlySet<string>
  readonly stamps: ReadonlyMap<string, string>
  readonly leftOut: ReadonlySet<string>
  /** Repositories that the index had no file of. */
  readonly repositories: ReadonlyArray<string>
}

interface Found {
  readonly name: string
  readonly state: "changed" | "deleted" | "new" | "ignored"
}

// Ignored files are settings such as `.env`, or else build output, which must not use up the budget.
const ignoredFiles = { count: 1000, bytes: 1024 * 1024 }
const inUnits = (bytes: number) => (bytes % 2 ** 20 === 0 ? `${bytes / 2 ** 20} MiB` : `${bytes} bytes`)
const code = (char: string) => char.charCodeAt(0)

/** Git refuses these names in an index. */
const isRefused = (name: string, isLink: boolean) =>
  /(^|\/)\.git(\/|$)/i.test(name) || (isLink && /(^|\/)\.gitmodules$/i.test(name))

/** Reads `git status --porcelain -z`. With no commit to compare with, it has a line for each file of the index too. */
const readStatus = (output: Uint8Array, prefix: string) => {
  const states = new Map<number | undefined, Found["state"]>([
    [code("?"), "new"],
    [code("!"), "ignored"],
    [code("D"), "deleted"],
  ])
  const found: Array<Found> = []
  let unchanged = 0
  for (let at = 0, end; (end = output.indexOf(0, at)) !== -1; at = end + 1) {
    if (output[at + 1] === code(" ")) unchanged++
    else
      found.push({
        name: prefix + decodeName(output.subarray(at + 3, end)),
        state: states.get(output[at + 1]) ?? "changed",
      })
  }
  return { found, unchanged }
}

/** Compares the disk with the index of `call`, and refuses before any new file is read if that would pass a limit. */
export const scan = Effect.fnUntraced(function* (
  git: Git,
  call: Omit<Call, "args">,
  skipped: ReadonlySet<string>,
  limits: Limits,
) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const root = call.workTree
  const toRead: Array<Scan["toRead"][number]> = []
  const toRemove = new Set<string>()
  const stamps = new Map<string, string>()
  const leftOut = new Set<string>()
  const repositories: Array<string> = []
  const files: Array<Found> = []
  const ignored: Array<Found> = []
  let [count, bytes] = [0, 0]

  // Git does not enter a repository of which the index has no file, so each of those gets a run of its own.
  for (const prefixes = [""]; prefixes.length > 0;) {
    const list = Effect.fnUntraced(function* (prefix: string) {
      const { output, warnings } = yield* git({
        ...call,
        ...(prefix !== "" && {
          workTree: path.join(root, prefix),
          env: { GIT_INDEX_FILE: path.join(call.gitDir, "none"), GIT_OPTIONAL_LOCKS: "0" },
        }),
        // To look into a submodule git would obey that repository's configuration.
        args: ["status", "--porcelain", "-z", "-uall", "--ignored=matching", "--no-renames", "--ignore-submodules=all"],
      })
      for (const [, name] of warnings.matchAll(/could not open directory '(.*)\/': /g)) leftOut.add(prefix + name)
      const { found, unchanged } = readStatus(output, prefix)
      count += unchanged
      for (const file of found) {
        const name = file.name.replace(/\/$/, "")
        if (file.state === "deleted") toRemove.add(name)
        else if (isUnder(skipped, name)) {
          leftOut.add(name)
          if (file.state === "changed") toRemove.add(name)
        } else if (name === file.name) (file.state === "ignored" ? ignored : files).push(file)
        else if (file.state === "ignored" || !name.isWellFormed()) leftOut.add(name)
        else {
          repositories.push(name)
          prefixes.push(file.name)
        }
      }
    })
    yield* Effect.forEach(prefixes.splice(0), list, { concurrency: 4, discard: true })
  }
  for (const file of ignored)
    if (ignored.length <= ignoredFiles.count || /(^|\/)\.[^/]*$/.test(file.name)) files.push(file)
    else leftOut.add(file.name)
  if (count + files.length > limits.files)
    return yield* new NoSnapshot({ reason: `${root} has more than ${limits.files.toLocaleString("en")} files.` })

  const inspect = Effect.fnUntraced(function* ({ name, state }: Found) {
    // Only git can open a file whose name is not UTF-8.
    if (!name.isWellFormed()) return void toRead.push({ name, mode: 0o644, size: 0 })
    const file = `${root}${path.sep}${name}`
    const info = yield* Effect.orElseSucceed(fs.lstat(file), () => undefined)
    if (info !== undefined && info.type !== "Directory") {
      const size = ByteSize.toNumberUnsafe(info.size)
      const isLink = info.type === "SymbolicLink"
      const fits = size <= Math.min(limits.fileBytes, state === "ignored" ? ignoredFiles.bytes : Infinity)
      const readable =
        isLink ||
        (info.type === "File" &&
          ((info.mode & 0o444) === 0o444 || (yield* Effect.isSuccess(fs.access(file, { readable: true })))))
      if (fits && readable && !isRefused(name, isLink)) {
        if ((bytes += size) > limits.bytes)
          return yield* new NoSnapshot({ reason: `${root} has more than ${inUnits(limits.bytes)} of files to read.` })
        return void toRead.push({ name, mode: isLink ? 0o644 : info.mode & 0o777, size })
      }
      stamps.set(name, stampOf(info))
    }
    if (state === "changed") toRemove.add(name)
  })
  yield* Effect.forEach(files, inspect, { concurrency: 32, discard: true })
  const result: Scan = { toRead, toRemove, stamps, leftOut, repositories }
  return result
})
