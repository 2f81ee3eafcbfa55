/** Which files an approval covers, and whether it may. */
import { type ChangedFile, RunError } from "./model.ts"

/** What to apply. */
export interface Selection {
  /** Files of the change, or folders of them, from the workspace. Default: all. */
  readonly paths?: ReadonlyArray<string> | undefined
  /** Allows files that can grant rights or run by themselves. */
  readonly protected?: boolean | undefined
}

const plain = (path: string) => path.replace(/^(\.\/)+|\/+$/g, "")

/** The file, and each folder that it is in. */
const namesOf = ({ path }: ChangedFile) => path.split("/").map((_, at, names) => names.slice(0, at + 1).join("/"))

export const selected = ({ paths }: Selection, files: ReadonlyArray<ChangedFile>): ReadonlyArray<ChangedFile> => {
  const wanted = new Set(paths?.map(plain))
  return paths === undefined ? files : files.filter((file) => namesOf(file).some((name) => wanted.has(name)))
}

export const objectionTo = (selection: Selection, files: ReadonlyArray<ChangedFile>): RunError | undefined => {
  const known = new Set(files.flatMap(namesOf))
  const unknown = selection.paths?.find((path) => !known.has(plain(path)))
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
