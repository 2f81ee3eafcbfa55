import { Effect, FileSystem, PlatformError } from "effect"

/** A file system in memory that does only what spilling needs, takes `delay` for each step, and counts what is left. */
export const fakeDisk = (delay: Effect.Effect<void>, failing: { writesAfter?: number; reads?: boolean } = {}) => {
  const state = { open: 0, folders: 0, opened: 0, writes: 0 }
  const broken = (method: string) =>
    PlatformError.systemError({ _tag: "Unknown", module: "FileSystem", method, description: "no space left on device" })
  const unused = Effect.die("not used by spilling")
  const file = (): FileSystem.File => {
    const bytes: Array<number> = []
    return {
      [FileSystem.FileTypeId]: FileSystem.FileTypeId,
      writeAll: (chunk) =>
        Effect.flatMap(delay, () => {
          if (state.writes++ >= (failing.writesAfter ?? Infinity)) return Effect.fail(broken("write"))
          for (const byte of chunk) bytes.push(byte)
          return Effect.void
        }),
      read: (buffer, options) =>
        Effect.flatMap(delay, () => {
          if (failing.reads) return Effect.fail(broken("read"))
          const start = Number(options?.position)
          const part = bytes.slice(start, start + Math.min(buffer.length, 300))
          buffer.set(part)
          return Effect.succeed(part.length)
        }),
      stat: unused,
      sync: unused,
      seek: () => unused,
      readAlloc: () => unused,
      truncate: () => unused,
      write: () => unused,
    }
  }
  const counted = <A>(key: "open" | "folders", make: () => A) =>
    Effect.acquireRelease(
      Effect.map(delay, () => (state[key]++, make())),
      () => Effect.sync(() => state[key]--),
    )
  const fs = FileSystem.makeNoop({
    makeTempDirectoryScoped: () => counted("folders", () => "/spill"),
    open: () => counted("open", () => (state.opened++, file())),
  })
  return { fs, state }
}
