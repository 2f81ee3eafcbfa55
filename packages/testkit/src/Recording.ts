/** Records a connection to a file, and plays it back as an agent. */
import { Agent } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { FileError } from "./errors.ts"
import { readText, tooLarge } from "./files/readText.ts"
import { format, type Options, recorder } from "./files/recorder.ts"
import type { Recording } from "./files/replay.ts"
import type { Entry } from "./files/tape.ts"
import { isTooDeep, maxDepth, parseObject } from "./json.ts"

export type { Entry }

export { type Options, type Recorder, recorder } from "./files/recorder.ts"
export { type Recording, replay } from "./files/replay.ts"

const maxMebibytes = 256

/**
 * Records every connection to the `Agent` that it is given, and provides that agent again.
 *
 * ```ts
 * const recorded = Layer.provide(Recording.layer("run.ndjson"), Agent.layer("claude"))
 * ```
 */
export const layer = (
  path: string,
  options?: Options,
): Layer.Layer<Agent.Agent, FileError, Agent.Agent | FileSystem.FileSystem> =>
  Layer.effect(
    Agent.Agent,
    Effect.zipWith(recorder(path, options), Agent.Agent, ({ agent: record }, agent) => record(agent)),
  )

const entrySchema = () =>
  Schema.Struct({
    dir: Schema.Literals(["in", "out"]),
    conn: Schema.optionalKey(Schema.Int),
    // What an agent sent is played as it was, sound or not.
    msg: Schema.optionalKey(Schema.Record(Schema.String, Schema.Unknown)),
    raw: Schema.optionalKey(Schema.String),
    exit: Schema.optionalKey(Schema.Struct({ code: Schema.Int, stderr: Schema.optionalKey(Schema.String) })),
  })

/** Reads a recording, or plain `{"dir","msg"}` lines. `name` is for messages. At most 256 MiB. */
export const parse = Effect.fnUntraced(function* (
  text: string,
  name = "The recording",
): Effect.fn.Return<Recording, FileError> {
  if (text.length > maxMebibytes << 20) return yield* tooLarge(name, maxMebibytes)
  const decode = Schema.decodeUnknownResult(entrySchema())
  const lines = text
    .replace(/^\ufeff/, "")
    .trimEnd()
    .split("\n")
  const entries: Array<Entry> = []
  for (const [index, line] of lines.entries()) {
    if (line.trim() === "") continue
    const invalid = (why: string) =>
      new FileError({ message: `${name}, line ${index + 1}: ${why.replace(/\s*\n\s*/g, " ")}` })
    const json = parseObject(line)
    if (!json && index === lines.length - 1 && entries.length > 0) return { entries, cutOffAt: index + 1 }
    if (!json) return yield* invalid("not a complete JSON object")
    if (json.format === format.format) {
      if (json.version === format.version) continue
      return yield* invalid(`format version ${JSON.stringify(json.version)} is not known; this program reads version 1`)
    }
    if (isTooDeep(json.msg)) return yield* invalid(`it nests deeper than ${maxDepth} levels`)
    const entry = decode(json)
    if (Result.isFailure(entry)) return yield* invalid(entry.failure.message)
    entries.push(entry.success)
  }
  return entries.length > 0 ? { entries } : yield* new FileError({ message: `${name} holds no messages` })
})

/** Reads a recording from a file. */
export const read = (path: string): Effect.Effect<Recording, FileError, FileSystem.FileSystem> =>
  Effect.flatMap(readText(path, maxMebibytes), (text) => parse(text, path))
