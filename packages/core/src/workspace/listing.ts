/** The names of the files that a repository shows to a search. */
import * as Effect from "effect/Effect"
import type { ListFiles } from "../permission/commands/searches.ts"
import { withinRealTime } from "../transport/realTime.ts"
import { findGit } from "./snapshot/git.ts"
import { repositoryAround } from "./snapshot/repository.ts"

// These read only the index and trees, so no filter, hook or other program of the repository's runs.
const commands = {
  unignored: ["ls-files -z --cached --others --exclude-standard"],
  tracked: [
    "ls-files -z --recurse-submodules",
    "log -z --all --reflog --ignore-missing FETCH_HEAD --root --diff-merges=combined --no-renames --no-show-signature --format= --name-only --",
  ],
}
const offline = { config: { "protocol.allow": "never" }, env: { GIT_NO_LAZY_FETCH: "1" } }

/** Git does not list what is in another repository, and knows nothing of other programs' ignore files. */
const hidesMore = /\/$|(^|\/)\.(gitmodules|ignore|rgignore)$/

export const listFiles = Effect.fnUntraced(
  function* (...[folder, which]: Parameters<ListFiles>) {
    const repository = yield* repositoryAround(folder, undefined)
    // A search that starts in an ignored folder takes all that is in it.
    if (repository === undefined || (which === "unignored" && repository.top !== folder)) return undefined
    const { top, gitDir } = repository
    const git = yield* findGit
    const run = (line: string) => git({ gitDir, workTree: top, args: line.split(" "), ...offline })
    const outputs = yield* Effect.forEach(commands[which], run, { concurrency: "unbounded" })
    const names = new Set(outputs.flatMap(({ output }) => new TextDecoder().decode(output).split("\0")))
    names.delete("")
    if (which === "unignored" && [...names].some((name) => hidesMore.test(name))) return undefined
    return Array.from(names, (name) => `${top}/${name}`)
  },
  (listing) => withinRealTime(listing, "3 seconds"),
  Effect.orElseSucceed(() => undefined),
)
