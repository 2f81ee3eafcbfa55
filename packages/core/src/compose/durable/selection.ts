/** Which files an approval covers, and whether it may. */
import { filesAt } from "../../workspace/ChangeSet.ts"
import { type ChangedFile, RunError } from "./model.ts"

/** What to apply. */
export interface Selection {
  /** Files of the change, or folders of them, from the workspace. Default: all. */
  readonly paths?: ReadonlyArray<string> | undefined
  /** Allows files that can grant rights or run by themselves. */
  readonly protected?: boolean | undefined
}

// An empty path is a mistake, and does not stand for the whole workspace.
const plain = (path: string) => (path === "." ? "" : path.replace(/^(\.\/)+|\/+$/g, "") || "/")

export const selected = ({ paths }: Selection, files: ReadonlyArray<ChangedFile>): ReadonlyArray<ChangedFile> =>
  paths === undefined ? files : filesAt(files, paths.map(plain)).found

export const objectionTo = (selection: Selection, files: ReadonlyArray<ChangedFile>): RunError | undefined => {
  const { unknown } = filesAt(files, selection.paths?.map(plain) ?? [])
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
