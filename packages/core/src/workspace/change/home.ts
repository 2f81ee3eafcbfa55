import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import { follow } from "../../permission/paths.ts"
import { failingTo } from "../errors.ts"
import { locate } from "../snapshot/store.ts"

/** A workspace, and the store that holds its past. Both are real paths. */
export interface Home {
  readonly store: string
  readonly workspace: string
}

export const homeOf = Effect.fnUntraced(function* (options: { cwd: string; store?: string | undefined }) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  // Neither need exist, as when a workspace has been deleted and its stage still waits.
  const real = (name: string) => Effect.map(follow({ fs, path }, path.resolve(name)), (it) => it ?? path.resolve(name))
  const workspace = yield* real(options.cwd)
  const home: Home = { workspace, store: yield* real(path.resolve(workspace, yield* locate(options.store))) }
  return home
}, failingTo("find the store of snapshots"))
