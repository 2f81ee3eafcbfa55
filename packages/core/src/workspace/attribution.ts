/** Says whose each change on the disk is. It is pure. */
import type { Deed } from "../permission/deeds.ts"

/** What is known of a turn besides its changes. Paths are real and absolute. */
export interface Evidence {
  readonly deeds: ReadonlyArray<Deed>
  /** What other sessions were allowed to change meanwhile: by name, and whole roots by a command or a tool. */
  readonly others: { readonly files: ReadonlyArray<string>; readonly roots: ReadonlyArray<string> }
  /** The files that were deleted. */
  readonly gone: ReadonlySet<string>
  /** False where the sandbox kept the agent from writing. */
  readonly canChange: (file: string) => boolean
  /** Whether the policy lets this change through without a question. */
  readonly permits: (file: string) => boolean
}

/** A change is not the agent's, or may be and was allowed, or is blamed on a deed. */
export type Attribution = "foreign" | "allowed" | Deed

/** A path and the folders above it. */
const upwards = (file: string) => [...file.matchAll(/[\\/]|$/g)].map(({ index }) => file.slice(0, index || 1))

/** Gives the deeds that name one of some places. */
const index = (deeds: ReadonlyArray<Deed>, filesOf: (deed: Deed) => ReadonlyArray<string>) => {
  const byFile = Map.groupBy(
    deeds.flatMap((deed) => filesOf(deed).map((file) => ({ file, deed }))),
    ({ file }) => file,
  )
  return (places: ReadonlyArray<string>) => places.flatMap((place) => byFile.get(place) ?? []).map(({ deed }) => deed)
}

export const attribute = ({ deeds, others, gone, canChange, permits }: Evidence): ((file: string) => Attribution) => {
  const byFile = index(deeds, ({ files }) => files)
  const byLikely = index(deeds, ({ likely = [] }) => likely)
  const [allowedBroad, unaskedBroad] = [true, false].map((it) =>
    deeds.find((deed) => deed.anywhere && deed.allowed === it),
  )
  const [othersFiles, othersRoots] = [new Set(others.files), new Set(others.roots)]

  // The more exactly a deed names the file, the more it counts. Between equals, the one that was allowed explains it.
  return (file) => {
    const places = upwards(file)
    const naming = byFile(places)
    const unasked = (kind: Deed["kind"]) => naming.find((deed) => !deed.allowed && deed.kind === kind)
    // An allowed edit may be a write of ours, which no sandbox stops.
    if (!canChange(file)) return naming.some(({ allowed, kind }) => allowed && kind !== "run") ? "allowed" : "foreign"
    const edit = unasked("edit")
    if (edit !== undefined) return edit
    // Leave to edit a file does not explain its deletion, if a command that names it does.
    const explains = ({ allowed, kind }: Deed) => allowed && !(kind === "edit" && gone.has(file) && unasked("run"))
    if (naming.some(explains)) return "allowed"
    if (places.some((place) => othersFiles.has(place))) return "foreign"
    const pointing = byLikely(/[\\/]\.git[\\/]/.test(file) ? [...places, ".git"] : places)
    const run = unasked("run") ?? (pointing.some(({ allowed }) => allowed) ? undefined : pointing[0])
    if (run === undefined && allowedBroad !== undefined) return "allowed"
    const suspect = run ?? unasked("attempt") ?? unaskedBroad
    if (suspect === undefined) return "foreign"
    const excused = permits(file) || (run === undefined && places.some((place) => othersRoots.has(place)))
    return excused ? "allowed" : suspect
  }
}
