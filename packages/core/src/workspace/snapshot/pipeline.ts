import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import { namesIn } from "./repository.ts"
import { ownOutput } from "./store.ts"

const atOnce = { concurrency: 16 }

/** The files that are open in the programs that our output is piped to, such as the log of `tee`. Only Linux tells. */
export const filesDownstream = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const targetOf = (link: string) => Effect.orElseSucceed(fs.readLink(link), () => "")
  const isPipe = (target: string) => target.startsWith("pipe:")
  const pipes = new Set((yield* Effect.forEach(ownOutput, targetOf)).filter(isPipe))
  const pids = pipes.size === 0 ? [] : (yield* namesIn("/proc")).filter((name) => /^\d+$/.test(name))
  const inputs = yield* Effect.forEach(pids, (pid) => targetOf(`/proc/${pid}/fd/0`), atOnce)
  const files: Array<string> = []
  for (const pipe of pipes)
    for (const pid of pids.filter((_, at) => inputs[at] === pipe))
      for (const fd of yield* namesIn(`/proc/${pid}/fd`)) {
        const target = yield* targetOf(`/proc/${pid}/fd/${fd}`)
        if (isPipe(target)) pipes.add(target)
        else if (Option.exists(yield* Effect.option(fs.stat(target)), ({ type }) => type === "File")) files.push(target)
      }
  return files
})
