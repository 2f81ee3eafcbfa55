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

  const read = Effect.fnUntraced(function* ({ path: named, line, limit }: V1.ReadTextFileRequest) {
    const { path } = yield* permit(session, { _tag: "Read", path: named })
    const text = yield* Effect.mapError(files.read(path), toRpcError(named))
    const start = skipLines(text, 0, (line ?? 1) - 1)
    return { content: text.slice(start, typeof limit === "number" ? skipLines(text, start, limit) : undefined) }
  })

  const write = Effect.fnUntraced(function* ({ path: named, content }: V1.WriteTextFileRequest) {
    const target = yield* session.resolve(named)
    const before = target === undefined ? undefined : yield* Effect.result(files.read(target))
    const oldText = before && Result.getOrUndefined(before)
    const problem = before && Result.isFailure(before) ? before.failure : undefined
    const created = problem?.reason === "NotFound"
    const description = problem && !created ? `What it would replace cannot be shown: ${problem.message}` : undefined
    const { path, by } = yield* permit(session, { _tag: "Write", path: named, oldText, newText: content, description })
    yield* Effect.gen(function* () {
      const now = yield* Effect.orElseSucceed(files.read(path), () => undefined)
      if (by._tag === "Person" && now !== oldText && now !== content)
        return yield* Effect.fail(failure(`${named} changed while the write waited for permission; read it again`))
      // One agent writes the file itself as well, and replacing it under its hands would gain nothing.
      if (now !== content) yield* Effect.mapError(files.write(path, content), toRpcError(named))
      onEvent({ _tag: "FileWritten", path, created })
    }).pipe(Effect.uninterruptible, writing.withPermits(1))
    return {}
  })

  return { "fs/read_text_file": read, "fs/write_text_file": write }
}
