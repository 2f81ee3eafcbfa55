import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { markPrefix } from "../../transport/guard.ts"
import { withinRealTime } from "../../transport/realTime.ts"
import { namesIn } from "./repository.ts"

const marksIn = (environment: string) => environment.split("\0").filter((it) => it.startsWith(markPrefix))

/**
 * Those of the files that a program which we did not start has open for writing, such as the log of a server or of `tee`.
 * Only Linux tells.
 */
export const writtenByOthers = Effect.fnUntraced(function* (files: ReadonlyArray<string>) {
  const fs = yield* FileSystem.FileSystem
  const [wanted, found] = [new Set(files), new Set<string>()]
  const marksOf = (pid: string) => Effect.map(fs.readFileString(`/proc/${pid}/environ`), marksIn)
  const check = Effect.fnUntraced(function* (pid: string, fd: string) {
    const link = `/proc/${pid}/fd/${fd}`
    const file = yield* fs.readLink(link)
    if (!wanted.has(file) || ((yield* fs.lstat(link)).mode & 0o200) === 0) return
    const inherited = yield* marksOf("self")
    if ((yield* marksOf(pid)).every((mark) => inherited.includes(mark))) found.add(file)
  })
  const checkAll = (pid: string) =>
    Effect.flatMap(namesIn(`/proc/${pid}/fd`), (fds) => Effect.forEach(fds, (fd) => Effect.ignore(check(pid, fd))))
  const pids = wanted.size === 0 ? [] : (yield* namesIn("/proc")).filter((name) => /^\d+$/.test(name))
  // The newest first, since a busy desktop has more open files than there is time for.
  const newestFirst = pids.toSorted((a, b) => Number(b) - Number(a))
  yield* withinRealTime(Effect.forEach(newestFirst, checkAll, { concurrency: 8 }), "1 second")
  return [...found]
})
