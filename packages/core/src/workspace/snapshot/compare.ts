import type * as Path from "effect/Path"
import { type Status, statusOf } from "../account.ts"
import { between } from "../change/delta.ts"
import { foldersFor } from "../change/folders.ts"
import { isUnder, type Picture } from "./model.ts"
import { nameInside } from "./names.ts"

export type { Status }

/** What changed in a root, by absolute path, and which paths a change would have been seen at. */
export const compare = (path: Path.Path, before: Picture, after: Picture) => {
  const { root } = before
  const [old, now] = [before.contents, after.contents]
  const leftOut = new Set([...old.leftOut, ...now.leftOut])
  const deltas = between(root, old, now, leftOut)
  const changes = new Map(deltas.map((delta) => [path.join(root, delta.name), statusOf(delta)]))

  const states = [...before.repositories, ...after.repositories]
  const foreign = new Set(states.flatMap((state) => state.foreign))
  const valuesOf = ({ repositories }: Picture) => new Map(repositories.flatMap(({ values }) => [...values]))
  const [oldValues, newValues] = [valuesOf(before), valuesOf(after)]
  for (const file of new Set([...oldValues.keys(), ...newValues.keys()])) {
    const sides = { before: oldValues.get(file), after: newValues.get(file) }
    if (sides.before !== sides.after && !foreign.has(file)) changes.set(file, statusOf(sides))
  }

  const covers = (file: string): boolean => {
    if (foreign.has(file)) return false
    if (states.some(({ watched }) => watched.some((it) => nameInside(path, it, file) !== undefined))) return true
    const name = nameInside(path, root, file)
    return name !== undefined && !/(^|\/)\.git(\/|$)/.test(name) && !isUnder(leftOut, name)
  }
  return { changes, deltas, folders: foldersFor(root, deltas, old, now), covers }
}
