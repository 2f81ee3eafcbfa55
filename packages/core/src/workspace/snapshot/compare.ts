import type * as Path from "effect/Path"
import * as GitIndex from "./gitIndex.ts"
import { isUnder, type Picture } from "./model.ts"
import { nameInside } from "./names.ts"

export type Status = "added" | "modified" | "deleted"

const statusOf = (before: string | undefined, after: string | undefined): Status | undefined =>
  before === after ? undefined : before === undefined ? "added" : after === undefined ? "deleted" : "modified"

/** What changed in a root, by absolute path, and which paths a change would have been seen at. */
export const compare = (path: Path.Path, before: Picture, after: Picture) => {
  const { root } = before
  const [old, now] = [before.contents, after.contents]
  const changes = new Map<string, Status>()

  // A folder that only one side looked at must not pass for new, or for deleted.
  const leftOut = new Set([...old.leftOut, ...now.leftOut])
  const entries = GitIndex.differences(old.index, now.index)
  for (const name of new Set([...entries.keys(), ...old.stamps.keys(), ...now.stamps.keys()])) {
    const [a, b] = entries.get(name) ?? []
    const status =
      a && b
        ? "modified"
        : statusOf(a ? GitIndex.stampOf(a) : old.stamps.get(name), b ? GitIndex.stampOf(b) : now.stamps.get(name))
    if (status !== undefined && !isUnder(leftOut, name)) changes.set(path.join(root, name), status)
  }

  const states = [...before.repositories, ...after.repositories]
  const foreign = new Set(states.flatMap((state) => state.foreign))
  const valuesOf = ({ repositories }: Picture) => new Map(repositories.flatMap(({ values }) => [...values]))
  const [oldValues, newValues] = [valuesOf(before), valuesOf(after)]
  for (const file of new Set([...oldValues.keys(), ...newValues.keys()])) {
    const status = statusOf(oldValues.get(file), newValues.get(file))
    if (status !== undefined && !foreign.has(file)) changes.set(file, status)
  }

  const covers = (file: string): boolean => {
    if (foreign.has(file)) return false
    if (states.some(({ watched }) => watched.some((it) => nameInside(path, it, file) !== undefined))) return true
    const name = nameInside(path, root, file)
    return name !== undefined && !/(^|\/)\.git(\/|$)/.test(name) && !isUnder(leftOut, name)
  }
  return { changes, covers }
}
