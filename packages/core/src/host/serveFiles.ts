import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Semaphore from "effect/Semaphore"
import { bare } from "../permission/describe.ts"
import type * as Supervisor from "../permission/Supervisor.ts"
import type * as V1 from "../protocol/generated/V1.ts"
import { sleepReal } from "../transport/realTime.ts"
import type * as Files from "./Files.ts"
import { sliceLines } from "./lines.ts"
import { failure, type HostFailed, notFound, permit, reporting } from "./refusals.ts"

/** A file was written for the agent. */
export interface FileWritten {
  readonly _tag: "FileWritten"
  readonly path: string
  readonly created: boolean
}

const toRpcError = (path: string) => (error: Files.FileError) =>
  error.reason === "NotFound" ? notFound(path) : failure(error.message)

/** Whether the file could be `content` half written, perhaps up to the middle of a character. */
const isPartOf = (content: string, found: Result.Result<string, Files.FileError>) => {
  if (Result.isFailure(found)) return found.failure.reason === "NotText"
  const [whole, part] = [bare(content), bare(found.success)]
  return part.length < whole.length && whole.startsWith(part)
}

export const serveFiles = (
  files: Files.Service,
  session: Supervisor.Session,
  onEvent: (event: FileWritten | HostFailed) => void,
  missingIsEmpty = false,
) => {
  const writing = Semaphore.makeUnsafe(1)
  const lastWrites = new Map<string, Deferred.Deferred<void>>()

  const read = Effect.fnUntraced(function* ({ path: named, line, limit }: V1.ReadTextFileRequest) {
    const { path } = yield* permit(session, named, Effect.succeed({ _tag: "Read", path: named }))
    const window = { skip: Math.max((line ?? 1) - 1, 0), count: limit ?? Infinity }
    const isWhole = window.skip === 0 && window.count === Infinity
    const content =
      files.read.lines && !isWhole
        ? files.read.lines(path, window)
        : Effect.map(files.read(path), (text) => sliceLines(text, window))
    const orEmpty = Effect.catchIf(
      content,
      ({ reason }) => missingIsEmpty && reason === "NotFound",
      () => Effect.succeed(""),
    )
    return { content: yield* Effect.mapError(orEmpty, toRpcError(named)) }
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
    const failed = reporting(onEvent, "write", named)
    const { path, by, basis } = yield* permit(session, named, call, failed)
    const allowedOver = by._tag === "Person" ? { text: oldText } : basis
    const isChanged = (now: string | undefined) => allowedOver !== undefined && now !== allowedOver.text
    yield* Effect.gen(function* () {
      const look = Effect.result(files.read(path))
      let found = yield* look
      // Some agents write the file themselves as well, and may be halfway through.
      for (let tries = 0; tries < 10 && isChanged(Result.getOrUndefined(found)) && isPartOf(content, found); tries++)
        found = yield* Effect.andThen(sleepReal(25), look)
      const now = Result.getOrUndefined(found)
      if (isChanged(now)) {
        if (now === undefined || bare(now) !== bare(content))
          return yield* Effect.fail(failed(`${named} changed while the write waited for permission; read it again`))
      } else if (now !== content) yield* Effect.mapError(files.write(path, content), ({ message }) => failed(message))
      onEvent({ _tag: "FileWritten", path, created: Result.isFailure(found) && found.failure.reason === "NotFound" })
    }).pipe(Effect.uninterruptible, writing.withPermits(1))
    return {}
  }, Effect.scoped)

  return { "fs/read_text_file": read, "fs/write_text_file": write }
}
