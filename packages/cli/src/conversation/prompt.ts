import { Prompt } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { textOf } from "../config/files.ts"
import { cannot, usage } from "../Failure.ts"

export type Attachments = ReadonlyArray<Prompt.Block | Prompt.Attachment>

export const attach = (paths: ReadonlyArray<string> = []) =>
  Effect.forEach(paths, (path) => Effect.mapError(Prompt.file(path), cannot(`attach ${path}`)))

export const readStdin = Effect.suspend(() => {
  // Not the stream's own iterator, whose `return` would wait for input that may never come.
  const chunks = process.stdin[Symbol.asyncIterator]()
  const bytes = Stream.fromAsyncIterable<Uint8Array, ReturnType<typeof usage>>(
    { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) },
    (cause) => usage(`Cannot read stdin: ${String(cause)}`),
  )
  return textOf(bytes, "The prompt", 16)
})
