/** The same path in a repository's other worktrees. It reads git's files and runs nothing. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { dirname, join, relative, resolve } from "node:path"
import { readIfPresent } from "./files.ts"

const pointerIn = (file: string) =>
  Effect.map(readIfPresent(file), (text) => text && resolve(dirname(file), text.replace(/^gitdir:/, "").trim()))

/** The folder that all of a checkout's worktrees share. */
const commonFolderOf = Effect.fnUntraced(function* (top: string) {
  const fs = yield* FileSystem.FileSystem
  const entry = join(top, ".git")
  const own = (yield* fs.stat(entry)).type === "Directory" ? entry : ((yield* pointerIn(entry)) ?? entry)
  return yield* fs.realPath((yield* pointerIn(join(own, "commondir"))) ?? own)
})

/** A checkout can claim any repository, and a repository any worktree, so only those count that name each other. */
const worktreesWith = Effect.fnUntraced(function* (top: string) {
  const fs = yield* FileSystem.FileSystem
  const common = yield* commonFolderOf(top)
  const names = yield* Effect.orElseSucceed(fs.readDirectory(join(common, "worktrees")), () => [])
  const entries = yield* Effect.forEach(names, (name) => pointerIn(join(common, "worktrees", name, "gitdir")))
  const claimed = [common, ...entries].flatMap((entry) => (entry ? [dirname(entry)] : []))
  const mutual = yield* Effect.filter(claimed, (other) =>
    Effect.match(commonFolderOf(other), { onFailure: () => false, onSuccess: (it) => it === common }),
  )
  return mutual.includes(top) ? mutual : []
})

export const twinsOf = Effect.fnUntraced(
  function* (path: string) {
    const fs = yield* FileSystem.FileSystem
    for (let top = dirname(path); top !== dirname(top); top = dirname(top)) {
      if (!(yield* fs.exists(join(top, ".git")))) continue
      const inside = relative(top, path)
      return (yield* worktreesWith(top)).map((other) => join(other, inside)).filter((twin) => twin !== path)
    }
    return []
  },
  Effect.orElseSucceed((): Array<string> => []),
)
