/** An agent's own plans and notes, which are no change to the user's work. */
import * as Effect from "effect/Effect"
import type * as Path from "effect/Path"
import type { Pattern } from "../agents/model.ts"
import { touches } from "./matching.ts"
import { isChanging, isLooking, type PermissionRequest } from "./model.ts"
import type { Outline } from "./outline.ts"
import { follow, type Platform, within } from "./paths.ts"
import { fits } from "./shell.ts"

export type Notes = ReadonlyArray<Required<Pattern>>

/** Whether a path is among the notes, going by its text. */
export const isNote = (path: Path.Path, notes: Notes, file: string): boolean =>
  notes.some(({ folder, glob }) => {
    const [names = [], wanted] = [within(path, folder, file)?.split("/"), glob.split("/")]
    return names.length === wanted.length && wanted.every((pattern, index) => fits(pattern, names[index] ?? ""))
  })

/** Whether a request only reads or changes notes, where its paths really lead, and no rule names them. */
export const isAboutNotes = Effect.fnUntraced(function* (
  platform: Platform,
  { notes, outlines }: { readonly notes: Notes; readonly outlines: ReadonlyArray<Outline> },
  request: PermissionRequest,
) {
  const { kinds, paths } = request
  if (paths.length === 0 || !kinds.every((kind) => isChanging(kind) || isLooking(kind))) return false
  if (!paths.every(({ named }) => isNote(platform.path, notes, named))) return false
  const real = yield* Effect.forEach(notes, ({ folder, glob }) =>
    Effect.map(follow(platform, folder), (found = folder) => ({ folder: found, glob })),
  )
  const rules = outlines.flatMap(({ deny, ask }) => [...deny, ...ask]).filter((match) => match.paths)
  return (
    paths.every(({ path }) => isNote(platform.path, real, path)) && rules.every((it) => touches(it)(request) === "no")
  )
})
