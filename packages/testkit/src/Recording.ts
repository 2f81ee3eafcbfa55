/** Records a connection to a file, and plays it back as an agent. */
import { Agent } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { FileError } from "./errors.ts"
import { streamText, tooLarge } from "./files/readText.ts"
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

/** Line by line, so that the text is never held beside what it says. */
const fromText = Effect.fnUntraced(function* <R>(
  text: Stream.Stream<string, FileError, R>,
  name: string,
): Effect.fn.Return<Recording, FileError, R> {
  const decode = Schema.decodeUnknownResult(entrySchema())
  const entries: Array<Entry> = []
  let number = 0
  /** The last line may have been cut off. */
  let incomplete: number | undefined
  const invalid = (at: number, why: string) =>
    new FileError({ message: `${name}, line ${at}: ${why.replace(/\s*\n\s*/g, " ")}` })
  const unfinished = (at: number) => invalid(at, "not a complete JSON object")
  const add = (line: string): FileError | undefined => {
    number++
    if (line.trim() === "") return undefined
    if (incomplete !== undefined) return unfinished(incomplete)
    const json = parseObject(line)
    if (!json) return entries.length > 0 ? void (incomplete = number) : unfinished(number)
    if (json.format === format.format) {
      const unknown = `format version ${JSON.stringify(json.version)} is not known; this program reads version 1`
      return json.version === format.version ? undefined : invalid(number, unknown)
    }
    if (isTooDeep(json.msg)) return invalid(number, `it nests deeper than ${maxDepth} levels`)
    const entry = decode(json)
    return Result.isFailure(entry) ? invalid(number, entry.failure.message) : void entries.push(entry.success)
  }
  yield* Stream.runForEach(Stream.splitLines(text), (line) => add(line) ?? Effect.void)
  if (entries.length === 0) return yield* new FileError({ message: `${name} holds no messages` })
  return incomplete === undefined ? { entries } : { entries, cutOffAt: incomplete }
})

/** Reads a recording, or plain `{"dir","msg"}` lines. `name` is for messages. At most 256 MiB. */
export const parse = (text: string, name = "The recording"): Effect.Effect<Recording, FileError> =>
  text.length > maxMebibytes << 20
    ? Effect.fail(tooLarge(name, maxMebibytes))
    : fromText(Stream.succeed(text.replace(/^\ufeff/, "")), name)

/** Reads a recording from a file. */
export const read = (path: string): Effect.Effect<Recording, FileError, FileSystem.FileSystem> =>
  fromText(streamText(path, maxMebibytes), path)
