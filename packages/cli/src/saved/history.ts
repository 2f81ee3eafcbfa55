/** What the user has typed in chats, newest first. Losing it is no reason to stop a chat. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { join } from "node:path"
import { decodeJson, readIfPresent, userFolder, writeJson } from "../config/files.ts"

const maxEntries = 200
const maxEntryLength = 4000

const History = Schema.Struct({ version: Schema.Literal(1), entries: Schema.Array(Schema.String) })

const location = Effect.map(userFolder("state"), (state) => join(state, "history.json"))

const read = Effect.fnUntraced(function* (path: string) {
  const text = yield* readIfPresent(path, 8)
  return text === undefined ? [] : (yield* decodeJson(History, text, path)).entries
})

export const load = Effect.orElseSucceed(Effect.flatMap(location, read), (): ReadonlyArray<string> => [])

/** A line that starts with a space is left out, as shells do. */
export const add = Effect.fnUntraced(function* (entry: string) {
  if (entry.startsWith(" ") || entry.length > maxEntryLength) return
  const path = yield* location
  // Read again, since another chat may have added to it.
  const entries = [entry, ...(yield* read(path)).filter((other) => other !== entry)].slice(0, maxEntries)
  yield* writeJson(path, { version: 1, entries })
}, Effect.ignore())
