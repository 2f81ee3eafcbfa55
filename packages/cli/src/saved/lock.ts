import { Lock } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { dirname, join } from "node:path"
import { cannot, Failure } from "../Failure.ts"
import type { Place } from "./head.ts"

/** Takes a saved conversation for this process, and removes what a dead holder was writing. */
export const lock = Effect.fnUntraced(function* ({ key, id, headFile }: Place, name = id) {
  const fs = yield* FileSystem.FileSystem
  const dead = yield* Effect.mapError(Lock.acquire(join(dirname(headFile), "locks"), key), (error) => {
    if (error._tag === "PlatformError") return cannot(`lock ${headFile}`)(error)
    const message = `The session ${JSON.stringify(name)} is busy: process ${error.pid} is using it`
    return new Failure({ kind: "session", message, hint: "Wait for it to end, or start another." })
  })
  for (const pid of dead) yield* Effect.ignore(fs.remove(`${headFile}.${pid}.tmp`))
})
