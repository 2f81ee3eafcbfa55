// @effect-diagnostics experimentalApiUsage:off
/** Finds out whether a search would really come upon a file that a rule is about. */
import * as Effect from "effect/Effect"
import * as Glob from "effect/Glob"
import type { Target } from "../model.ts"
import { isMissing, within } from "../paths.ts"
import { fits } from "../shell.ts"
import type { Disk } from "./repository.ts"

/** Which of the files in its folders a search reads. */
export interface Extent {
  /** Those that git has ever tracked, or those that it does not ignore, in place of all on the disk. */
  readonly listed?: "tracked" | "unignored" | undefined
  /** Only those that match one of these globs, if there are any. */
  readonly only?: ReadonlyArray<string> | undefined
  /** Not those that match one of these. */
  readonly without?: ReadonlyArray<string> | undefined
  /** The names of folders that it stays out of. */
  readonly skips?: ReadonlyArray<string> | undefined
}

/** The absolute paths that the repository around a folder lists, or `undefined` if that is not certain. */
export type ListFiles = (
  folder: string,
  which: NonNullable<Extent["listed"]>,
) => Effect.Effect<ReadonlyArray<string> | undefined>

const maxEntries = 50_000

/** Whether a search could take a file. Only the last name of a glob is tried, and one that is hard to read takes all. */
export const takes = (only: ReadonlyArray<string> = []): ((name: string) => boolean) => {
  if (only.length === 0 || only.some((it) => /[[\\]|\{.*\//.test(it))) return () => true
  const globs = only.map((glob) => Glob.make(glob.slice(glob.lastIndexOf("/") + 1), { dot: true }))
  return (name) => globs.some(Glob.match(name))
}

/** True if it is certain that no file which the search reads in this folder is `guarded`. */
export const isClear = Effect.fnUntraced(
  function* (
    { fs, path }: Disk,
    list: ListFiles | undefined,
    folder: Target,
    { listed, only, without = [], skips = [] }: Extent,
    guarded: (files: ReadonlyArray<Target>) => boolean,
  ) {
    const targetOf = (name: string): Target => ({
      path: `${folder.path}/${name}`,
      named: `${folder.named}/${name}`,
      ...(folder.relative && { relative: folder.relative === "." ? name : `${folder.relative}/${name}` }),
      protected: false,
    })
    const files = listed && list && (yield* list(folder.path, listed))
    if (files) return !guarded(files.flatMap((file) => within(path, folder.path, file) ?? []).map(targetOf))
    if (listed === "tracked") return false

    const [isWanted, left] = [takes(only), without.filter((it) => /^[\w.*-]+$/.test(it))]
    const isTaken = (name: string) => isWanted(name) && !left.some((it) => fits(it, name))
    let room = maxEntries
    for (let level = [""]; level.length > 0;) {
      const below: Array<string> = []
      for (const start of level) {
        const entries = yield* Effect.catchIf(fs.readDirectoryEntries(`${folder.path}/${start}`), isMissing, () =>
          Effect.succeed([]),
        )
        const taken = entries.filter(({ name, type }) => type !== "Directory" && isTaken(name))
        if ((room -= entries.length) < 0 || guarded(taken.map(({ name }) => targetOf(start + name)))) return false
        for (const { name, type } of entries)
          if (type === "Directory" && name !== ".git" && !skips.includes(name)) below.push(`${start}${name}/`)
      }
      level = below
    }
    return true
  },
  Effect.orElseSucceed(() => false),
)
