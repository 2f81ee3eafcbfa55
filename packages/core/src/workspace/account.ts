export type Status = "added" | "modified" | "deleted"

export const statusOf = ({ before, after }: { readonly before?: unknown; readonly after?: unknown }): Status =>
  before === undefined ? "added" : after === undefined ? "deleted" : "modified"

/** A file that is not as it was. */
export interface Change {
  /** From the workspace, with `/` between names. */
  readonly path: string
  readonly status: Status
}

/** What changed during a turn. */
export interface Account {
  /** Whoever changed it, in order of path. */
  readonly changes: ReadonlyArray<Change>
  /** Those that may be the agent's work, as absolute paths. */
  readonly changedFiles: ReadonlyArray<string>
  /** False when a snapshot is missing. The lists then rest on what the agent reported. */
  readonly changesComplete: boolean
  /** Why it is missing, as a sentence. */
  readonly changesProblem: string | undefined
}

export const byPath = (a: Pick<Change, "path">, b: Pick<Change, "path">): number => (a.path < b.path ? -1 : 1)

/** What two changes to a file, one after the other, come to. */
export const followedBy = (first: Status | undefined, second: Status): Status | undefined => {
  if (first === "added") return second === "deleted" ? undefined : "added"
  return first !== undefined && second === "added" ? "modified" : second
}
