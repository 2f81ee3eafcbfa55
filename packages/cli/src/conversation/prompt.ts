import { Prompt } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { cannot } from "../Failure.ts"
import { isPipe, readPipe } from "./pipes.ts"

/** What the user has to say. */
export interface Message {
  readonly text: string
  readonly attachments: ReadonlyArray<Prompt.Block | Prompt.Attachment>
  /** Where those came from. */
  readonly files: ReadonlyArray<string>
}

export const words = (text: string): Message => ({ text, attachments: [], files: [] })

/** A blank line comes between the texts. */
export const joined = (...messages: ReadonlyArray<Message>): Message => ({
  text: messages.flatMap(({ text }) => text || []).join("\n\n"),
  attachments: messages.flatMap(({ attachments }) => attachments),
  files: messages.flatMap(({ files }) => files),
})

const attachOne = Effect.fnUntraced(function* (path: string) {
  if (isPipe(path)) return words(yield* readPipe(path))
  const attachment = yield* Effect.mapError(Prompt.file(path), cannot(`attach ${path}`))
  return { text: "", attachments: [attachment], files: [path] }
})

/** Files become attachments, and pipes text. */
export const attach = (paths: ReadonlyArray<string> = []) =>
  Effect.map(Effect.forEach(paths, attachOne), (all) => joined(...all))
