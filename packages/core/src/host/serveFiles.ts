import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Semaphore from "effect/Semaphore"
import type * as Supervisor from "../permission/Supervisor.ts"
import type * as V1 from "../protocol/generated/V1.ts"
import type * as Files from "./Files.ts"
import { failure, notFound, permit } from "./refusals.ts"

/** A file was written for the agent. */
export interface FileWritten {
  readonly _tag: "FileWritten"
  readonly path: string
  readonly created: boolean
}

const toRpcError = (path: string) => (error: Files.FileError) =>
  error.reason === "NotFound" ? notFound(path) : failure(error.message)

/** The index just past `count` more lines. */
const skipLines = (text: string, from: number, count: number) => {
  let at = from
  for (let left = count; left > 0 && at < text.length; left--) at = text.indexOf("\n", at) + 1 || text.length
  return at
}

export const serveFiles = (
  files: Files.Service,
  session: Supervisor.Session,
  onEvent: (event: FileWritten) => void,
) => {
  const writing = Semaphore.makeUnsafe(1)
  const lastWrites = new Map<string, Deferred.Deferred<void>>()

  const read = Effect.fnUntraced(function* ({ path: named, line, limit }: V1.ReadTextFileRequest) {
    const { path } = yield* permit(session, named, Effect.succeed({ _tag: "Read", path: named }))
    const text = yield* Effect.mapError(files.read(path), toRpcError(named))
    const start = skipLines(text, 0, (line ?? 1) - 1)
    return { content: text.slice(start, typeof limit === "number" ? skipLines(text, start, limit) : undefined) }
  })

  /** Holds back a write until the earlier ones to that path are over, for as long as the Scope lasts. */
  const takeTurn = Effect.fnUntraced(function* (path: string) {
    const earlier = lastWrites.get(path)
    const over = Deferred.makeUnsafe<void>()
    lastWrites.set(path, over)
    yield* Effect.addFinalizer(() => {
      if (lastWrites.get(path) === over) lastWrites.delete(path)
      return Deferred.succeed(over, undefined)
    })
    if (earlier !== undefined) yield* Effect.interruptible(Deferred.await(earlier))
  }, Effect.uninterruptible)

  const write = Effect.fnUntraced(function* ({ path: named, content }: V1.WriteTextFileRequest) {
    let oldText: string | undefined
    const call = Effect.gen(function* () {
      yield* takeTurn(named)
      const target = yield* session.resolve(named)
      const before = target === undefined ? undefined : yield* Effect.result(files.read(target))
      oldText = before && Result.getOrUndefined(before)
      const hidden = before && Result.isFailure(before) && before.failure.reason !== "NotFound"
      const description = hidden ? `What it would replace cannot be shown: ${before.failure.message}` : undefined
      return { _tag: "Write", path: named, oldText, newText: content, description } as const
    })
    const { path, by } = yield* permit(session, named, call)
    yield* Effect.gen(function* () {
      const found = yield* Effect.result(files.read(path))
      const now = Result.getOrUndefined(found)
      if (by._tag === "Person" && now !== oldText && now !== content)
        return yield* Effect.fail(failure(`${named} changed while the write waited for permission; read it again`))
      // Some agents write the file themselves as well, and replacing it under their hands would gain nothing.
      if (now !== content) yield* Effect.mapError(files.write(path, content), toRpcError(named))
      onEvent({ _tag: "FileWritten", path, created: Result.isFailure(found) && found.failure.reason === "NotFound" })
    }).pipe(Effect.uninterruptible, writing.withPermits(1))
    return {}
  }, Effect.scoped)

  return { "fs/read_text_file": read, "fs/write_text_file": write }
}
