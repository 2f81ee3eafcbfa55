/**
 * A lock that dies with its process. Each contender leaves a marker and then looks for others', so two can never both
 * win, and a dead one's marker can be removed without a race.
 */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Random from "effect/Random"
import * as Result from "effect/Result"
import { basename, dirname, join } from "node:path"
import { cannot, Failure } from "../Failure.ts"

/** Tells a living process from a dead one, and where there is a `/proc`, from a later one with the same id. */
const identify = (fs: FileSystem.FileSystem, pid: number) =>
  fs.readFileString(`/proc/${pid}/stat`).pipe(
    Effect.map((stat) => {
      const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ")
      return fields[0] === "Z" ? undefined : `${pid}-${fields[19]}`
    }),
    Effect.orElseSucceed(() => (Result.isSuccess(Result.try(() => process.kill(pid, 0))) ? `${pid}-0` : undefined)),
  )

export const lock = Effect.fnUntraced(
  function* (path: string, name: string) {
    const fs = yield* FileSystem.FileSystem
    const folder = join(dirname(path), "locks")
    const prefix = `${basename(path, ".json")}.`
    const own = `${prefix}${yield* identify(fs, process.pid)}`
    const remove = (marker: string) => Effect.ignore(fs.remove(join(folder, marker)))
    yield* fs.makeDirectory(folder, { recursive: true, mode: 0o700 })
    yield* Effect.addFinalizer(() => remove(own))

    for (let attempt = 1; ; attempt++) {
      yield* fs.writeFileString(join(folder, own), "", { mode: 0o600 })
      let holder: number | undefined
      for (const marker of yield* fs.readDirectory(folder)) {
        if (marker === own || !marker.startsWith(prefix)) continue
        const pid = Number.parseInt(marker.slice(prefix.length))
        if (marker === `${prefix}${yield* identify(fs, pid)}`) holder = pid
        else yield* Effect.andThen(Effect.ignore(fs.remove(`${path}.${pid}.tmp`)), remove(marker))
      }
      if (holder === undefined) return
      yield* remove(own)
      if (attempt === 4) {
        const message = `The session ${JSON.stringify(name)} is busy: process ${holder} is using it`
        return yield* new Failure({ kind: "session", message, hint: "Wait for it to end, or choose another name." })
      }
      // Two that started together have each seen the other.
      yield* Effect.sleep(yield* Random.nextIntBetween(5, 60))
    }
  },
  (locking, path) => Effect.catchTag(locking, "PlatformError", (error) => cannot(`lock ${path}`)(error)),
)
