/**
 * A lock that dies with its process. Each contender leaves a marker and then looks for others', so two can never both
 * win, and a dead one's marker can be removed without a race.
 */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { sleepReal } from "../transport/realTime.ts"

/** A living process has the lock. It may be this one. */
export class Held extends Schema.TaggedError<Held>()("Held", { pid: Schema.Int }) {}

/** The markers of this process, whose fibers the disk cannot tell apart. */
const ours = new Set<string>()

/** Tells a living process from a dead one, and where there is a `/proc`, from a later one with the same id. */
const identify = (fs: FileSystem.FileSystem, pid: number) =>
  fs.readFileString(`/proc/${pid}/stat`).pipe(
    Effect.map((stat) => {
      const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ")
      return fields[0] === "Z" ? undefined : `${pid}-${fields[19]}`
    }),
    Effect.orElseSucceed(() => (Result.isSuccess(Result.try(() => process.kill(pid, 0))) ? `${pid}-0` : undefined)),
  )

/**
 * Holds the lock of that name, among those in a folder, until the Scope closes. It tries about 30 times a second. Gives
 * the ids of the processes that died while they held it.
 */
export const acquire = Effect.fnUntraced(function* (given: string, name: string, tries = 4) {
  const fs = yield* FileSystem.FileSystem
  yield* fs.makeDirectory(given, { recursive: true, mode: 0o700 })
  const folder = yield* fs.realPath(given)
  const own = `${name}.${yield* identify(fs, process.pid)}`
  const remove = (marker: string) => Effect.ignore(fs.remove(`${folder}/${marker}`))
  const release = Effect.map(remove(own), () => ours.delete(`${folder}/${own}`))
  const dead: Array<number> = []

  const attempt = Effect.gen(function* () {
    if (ours.has(`${folder}/${own}`)) return yield* new Held({ pid: process.pid })
    ours.add(`${folder}/${own}`)
    yield* Effect.gen(function* () {
      yield* fs.writeFileString(`${folder}/${own}`, "", { mode: 0o600 })
      for (const marker of yield* fs.readDirectory(folder)) {
        if (marker === own || marker.slice(0, marker.lastIndexOf(".")) !== name) continue
        const pid = Number.parseInt(marker.slice(name.length + 1))
        if (marker === `${name}.${yield* identify(fs, pid)}`) return yield* new Held({ pid })
        dead.push(pid)
        yield* remove(marker)
      }
    }).pipe(Effect.onError(() => release))
  })

  for (let left = tries - 1; ; left--) {
    const outcome = yield* Effect.result(Effect.acquireRelease(attempt, () => release))
    if (Result.isSuccess(outcome)) return dead
    if (left <= 0 || outcome.failure._tag !== "Held") return yield* outcome.failure
    // Two that started together have each seen the other. A seeded `Random` would keep them in step.
    yield* sleepReal(5 + (crypto.getRandomValues(new Uint8Array(1))[0]! % 55))
  }
})
