import { Lock } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { basename, dirname, join } from "node:path"
import { cannot, Failure } from "../Failure.ts"

/** Takes a saved session's file for this process, and removes what a dead holder was writing. */
export const lock = Effect.fnUntraced(function* (path: string, name: string) {
  const fs = yield* FileSystem.FileSystem
  const dead = yield* Effect.mapError(Lock.acquire(join(dirname(path), "locks"), basename(path, ".json")), (error) => {
    if (error._tag === "PlatformError") return cannot(`lock ${path}`)(error)
    const message = `The session ${JSON.stringify(name)} is busy: process ${error.pid} is using it`
    return new Failure({ kind: "session", message, hint: "Wait for it to end, or choose another name." })
  })
  for (const pid of dead) yield* Effect.ignore(fs.remove(`${path}.${pid}.tmp`))
})
