/** A change to a workspace as people read it. `History` and `Stage` give these. */
import type * as Effect from "effect/Effect"
import type { WorkspaceError } from "./errors.ts"

/** One file of a change set. Paths are from the workspace, with `/` between names. */
export interface ChangedFile {
  readonly path: string
  readonly status: "added" | "modified" | "deleted" | "renamed"
  /** Its earlier path, if it was renamed. */
  readonly from: string | undefined
  /** Absent for a binary or a large file. */
  readonly lines: { readonly added: number; readonly removed: number } | undefined
  /** It can grant rights or run by itself, as a CI workflow or an agent's settings can. */
  readonly protected: boolean
  /** One side of it was too large to keep, so no patch has it. */
  readonly large: boolean
}

/** Something that changed too, and that no verdict touches. */
export interface Omission {
  readonly path: string
  /** It completes a sentence that starts with the path. */
  readonly reason: string
}

export interface PatchOptions {
  /** Files and folders to keep to. */
  readonly paths?: ReadonlyArray<string> | undefined
  /** `false` leaves out the content of binary files, which suits a reader but not `git apply`. */
  readonly binary?: boolean | undefined
}

/** A change to a workspace, fixed at the moment when this value was made. */
export interface ChangeSet {
  /** In order of path. */
  readonly files: ReadonlyArray<ChangedFile>
  readonly omitted: ReadonlyArray<Omission>
  /** The files at or under these paths. It fails on a path that has none. */
  readonly select: (paths: ReadonlyArray<string>) => Effect.Effect<ReadonlyArray<ChangedFile>, WorkspaceError>
  /** For `git apply`, with paths from the top of the repository as in `git diff`. At most 256 MiB. */
  readonly patch: (options?: PatchOptions) => Effect.Effect<Uint8Array, WorkspaceError>
}

type Named = Pick<ChangedFile, "path"> & { readonly from?: string | undefined }

/** @internal The paths that a file has and had. */
export const pathsOf = ({ path, from }: Named): ReadonlyArray<string> => (from === undefined ? [path] : [from, path])

/** @internal The files at or under these paths from the workspace, which is `""`, and the first path that has none. */
export const filesAt = <File extends Named>(files: ReadonlyArray<File>, paths: ReadonlyArray<string>) => {
  const wanted = new Set(paths)
  const matchesOf = (file: File) =>
    pathsOf(file)
      .flatMap((name) => ["", ...Array.from(name.matchAll(/\/|$/g), ({ index }) => name.slice(0, index))])
      .filter((name) => wanted.has(name))
  const matched = new Set(files.flatMap(matchesOf))
  return { found: files.filter((file) => matchesOf(file).length > 0), unknown: paths.find((it) => !matched.has(it)) }
}
