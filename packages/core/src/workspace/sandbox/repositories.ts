/** What belongs to the repository of a root, and lies outside that root: the rest of the checkout, and git's own folders. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { repositoryAround, textOf } from "../snapshot/repository.ts"
import { parentOf } from "./plan.ts"

export const surroundingsOf = Effect.fnUntraced(
  function* (root: string, home: string) {
    const fs = yield* FileSystem.FileSystem
    const repository = yield* repositoryAround(root, home)
    if (repository === undefined) return undefined
    const { top } = repository
    const [gitDir, commonDir] = [yield* fs.realPath(repository.gitDir), yield* fs.realPath(repository.commonDir)]
    // A checkout can point anywhere, so a folder is its own only if it is in the checkout, or points back.
    const isLinked =
      parentOf(gitDir) === `${commonDir}/worktrees` && (yield* textOf(`${gitDir}/gitdir`))?.trim() === `${top}/.git`
    const isOwn = isLinked || (gitDir === `${top}/.git` && commonDir === gitDir)
    return {
      all: [top, ...(isOwn ? [commonDir] : [])],
      git: isOwn ? [commonDir] : [],
      /** What makes git run programs, or look elsewhere. */
      obeyed: [
        ...["hooks", "config"].map((name) => `${commonDir}/${name}`),
        ...(isLinked ? [`${top}/.git`, `${gitDir}/commondir`, `${gitDir}/config.worktree`] : []),
      ],
    }
  },
  Effect.orElseSucceed(() => undefined),
)
