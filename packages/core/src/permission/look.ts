/**
 * One look at the disk, for the requests and reports that came in together. It asks about each path once, and asks
 * nothing until the last of them has joined, so none is judged on what the disk held before it arrived.
 */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type { Platform } from "../transport/platform.ts"

export interface Look extends Platform {
  /** Where the paths that have been followed lead. */
  readonly followed?: Map<string, string | undefined>
  /** Begins to ask about a path and the folders above it. A round trip to the disk costs more than a few more names. */
  readonly expect?: (absolute: string, options?: { readonly list: boolean }) => void
}

const maxExpectedDepth = 32

/** The looks that have yet to ask anything. */
const forming = new WeakMap<FileSystem.FileSystem, Look>()

const begin = (fs: FileSystem.FileSystem, path: Platform["path"]): Look => {
  let held: Array<() => void> | undefined = []
  queueMicrotask(() => {
    const questions = held ?? []
    forming.delete(fs)
    held = undefined
    for (const ask of questions) ask()
  })
  const once = <A, E>(ask: (file: string) => Effect.Effect<A, E>) => {
    const answers = new Map<string, Deferred.Deferred<A, E>>()
    const start = (file: string) => {
      const answer = Deferred.makeUnsafe<A, E>()
      // On a fiber of its own, since whoever asked first may be interrupted.
      const run = () => Effect.runFork(ask(file)).addObserver((exit) => Deferred.doneUnsafe(answer, exit))
      answers.set(file, answer)
      if (held) held.push(run)
      else run()
      return answer
    }
    return (file: string) => Deferred.await(answers.get(file) ?? start(file))
  }
  const [lstat, readLink, readDirectoryEntries] = [once(fs.lstat), once(fs.readLink), once(fs.readDirectoryEntries)]
  const expected = new Set<string>()
  return {
    path,
    fs: { ...fs, lstat, readLink, readDirectoryEntries },
    followed: new Map(),
    expect: (absolute, options) => {
      if (absolute.includes("..") || absolute.includes("\0")) return
      let at = path.resolve(absolute)
      if (options?.list) void readDirectoryEntries(at)
      for (let left = maxExpectedDepth; left > 0 && !expected.has(at); left--) {
        const above = path.dirname(at)
        expected.add(at)
        if (above !== at) void lstat(at)
        at = above
      }
    },
  }
}

/** Joins the look that is forming, or begins one. */
export const lookAt = (platform: Platform): Look => {
  const { fs, path } = platform
  if (fs === undefined) return platform
  const joined = forming.get(fs)
  const look = joined?.path === path ? joined : begin(fs, path)
  forming.set(fs, look)
  return look
}
