/** Which files an approval covers, and whether it may. */
import { type ChangedFile, RunError } from "./model.ts"

/** What to apply. */
export interface Selection {
  /** Files of the change, as it names them. Default: all. */
  readonly paths?: ReadonlyArray<string> | undefined
  /** Allows files that can grant rights or run by themselves. */
  readonly protected?: boolean | undefined
}

export const selected = ({ paths }: Selection, files: ReadonlyArray<ChangedFile>): ReadonlyArray<ChangedFile> => {
  const wanted = new Set(paths)
  return paths === undefined ? files : files.filter(({ path }) => wanted.has(path))
}

export const objectionTo = (selection: Selection, files: ReadonlyArray<ChangedFile>): RunError | undefined => {
  const known = new Set(files.map(({ path }) => path))
  const unknown = selection.paths?.find((path) => !known.has(path))
  if (unknown !== undefined)
    return new RunError({ reason: { _tag: "Invalid" }, message: `The change has no file ${unknown}` })
  if (selection.paths?.length === 0)
    return new RunError({ reason: { _tag: "Invalid" }, message: "The list of paths is empty" })
  const guarded = selection.protected ? undefined : selected(selection, files).find((file) => file.protected)
  return (
    guarded &&
    new RunError({
      reason: { _tag: "Protected" },
      message: `${guarded.path} can grant rights or run by itself. Leave it out, or approve protected files too`,
    })
  )
}
