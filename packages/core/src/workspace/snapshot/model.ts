import * as Data from "effect/Data"

/** Why there is no snapshot, as a sentence. */
export class NoSnapshot extends Data.TaggedError("NoSnapshot")<{ readonly reason: string }> {}

/** The limits of one snapshot of one root. */
export interface Limits {
  readonly files: number
  readonly bytes: number
  readonly fileBytes: number
}

/** What a root holds. Names are from the root, with `/` between the parts. */
export interface Contents {
  /** The files whose content is kept, as a git index. */
  readonly index: Uint8Array
  /** Files whose content is not kept, known by their `stamp` alone. */
  readonly stamps: ReadonlyMap<string, string>
  /** The permission bits of files for which git's 644 or 755 would be wrong. */
  readonly modes: ReadonlyMap<string, number>
  /** The permission bits of each folder that was looked at. Absent until a whole snapshot has found them. */
  readonly folders?: ReadonlyMap<string, number> | undefined
  /** Files and folders that were there and were not looked at. */
  readonly leftOut: ReadonlySet<string>
  /** Submodules and other repositories below the root. */
  readonly repositories: ReadonlySet<string>
}

/** A root at one moment. */
export interface Picture {
  /** The real path of the root. */
  readonly root: string
  /** The folder of its series in the store. */
  readonly series: string
  /** Its name in that series. */
  readonly id: string
  readonly contents: Contents
  readonly repositories: ReadonlyArray<RepositoryState>
}

/** What matters in a `.git` folder, by absolute path. */
export interface RepositoryState {
  readonly values: ReadonlyMap<string, string>
  /** Files, and folders with all below them, whose changes would show in `values`. */
  readonly watched: ReadonlyArray<string>
  /** Branches that other worktrees have checked out, and so move by themselves. */
  readonly foreign: ReadonlyArray<string>
}

/** Stands for the content of a file that is not read. */
export const stamp = (size: number, modifiedMillis: number): string => `${size % 2 ** 32} ${Math.round(modifiedMillis)}`

/** Whether a `/`-separated name, or a folder that holds it, is in the set. */
export const isUnder = (names: ReadonlySet<string>, name: string): boolean => {
  for (let end = name.length; end > 0; end = name.lastIndexOf("/", end - 1))
    if (names.has(name.slice(0, end))) return true
  return false
}
