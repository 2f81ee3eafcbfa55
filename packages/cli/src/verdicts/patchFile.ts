import { type ChangeSet, History } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Stream from "effect/Stream"
import { dirname } from "node:path"
import type { Summary } from "../conversation/Outcome.ts"
import { cannot, Failure, usage } from "../Failure.ts"
import { explained } from "./failures.ts"
import { gapLines } from "./wording.ts"

/** Only an earlier patch is replaced. A run checks this before its work too. */
export const checkPatchFile = Effect.fnUntraced(function* (file: string) {
  const fs = yield* FileSystem.FileSystem
  const found = yield* Effect.orElseSucceed(fs.stat(file), () => undefined)
  if (found?.type === "Directory") return yield* usage(`Cannot write the patch ${file}: it is a folder`)
  if (found?.type === "File" && found.size > 0n) {
    const start = yield* Effect.mapError(
      Stream.mkString(Stream.decodeText(fs.stream(file, { bytesToRead: 64 }))),
      cannot(`read ${file}`),
    )
    if (!start.startsWith("diff --git "))
      return yield* usage(
        `Cannot write the patch ${file}: it holds something else`,
        "Name another file, or remove that one.",
      )
  }
  const writable = fs.access(found ? file : `${dirname(file)}/`, { writable: true })
  yield* Effect.mapError(writable, cannot(`write the patch ${file}`))
})

export const savePatch = Effect.fnUntraced(function* (
  file: string,
  changes: ChangeSet.ChangeSet,
  warn: (message: string) => void,
) {
  const fs = yield* FileSystem.FileSystem
  yield* checkPatchFile(file)
  const patch = yield* explained(changes.patch())
  yield* Effect.mapError(fs.writeFile(file, patch), cannot(`write the patch ${file}`))
  if (/^diff --git "?a\/\.\.\//m.test(Buffer.from(patch).toString("latin1")))
    warn("The patch also changes files outside the repository, so `git apply` needs --unsafe-paths")
  for (const line of gapLines(changes)) warn(line)
})

/** The patch of what a run has done in the workspace itself. */
export const savePatchOfRun = Effect.fnUntraced(function* (
  file: string,
  cwd: string,
  { sessionId, changesProblem }: Summary,
  warn: (message: string) => void,
) {
  if (sessionId === undefined) return
  if (changesProblem !== undefined)
    return yield* new Failure({ kind: "output", message: `There is no patch to write. ${changesProblem}` })
  const turns = { sessionId, since: Math.floor(performance.timeOrigin), count: Infinity }
  yield* savePatch(file, yield* explained(Effect.flatMap(History.make({ cwd }), (it) => it.turns(turns))), warn)
})
