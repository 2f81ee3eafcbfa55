/** All that was said and done in a conversation: a line of JSON for each entry, only ever added to. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { cannot, Failure } from "../Failure.ts"
import { shorten } from "../text.ts"
import type { Place, Saved, Turn } from "./head.ts"

const maybe = Schema.optional
const Text = Schema.String
const entry = <const Type extends string, Fields extends Schema.Struct.Fields>(type: Type, fields: Fields) =>
  Schema.Struct({ type: Schema.Literal(type), ...fields })

const Entry = Schema.Union([
  entry("format", { version: Schema.Int }),
  /** One that is `inserted` joined the turn before it. One from an agent's replay has an empty `at`. */
  entry("prompt", { at: Text, text: Text, files: maybe(Schema.Array(Text)), inserted: maybe(Schema.Boolean) }),
  /** Those that follow each other are one text. */
  entry("text", { text: Text }),
  /** A tool call that has ended, or a decision about one. */
  entry("step", { title: Text, outcome: Text, diff: maybe(Text), output: maybe(Text) }),
  entry("end", { at: Text, exitCode: Schema.Int, problem: maybe(Text), changedFiles: maybe(Schema.Array(Text)) }),
])

export type Entry = typeof Entry.Type

const decodeLine = Schema.decodeUnknownOption(Schema.fromJsonString(Entry))

export const formatEntry: Entry = { type: "format", version: 1 }

export const entriesOfTurns = (turns: ReadonlyArray<Turn>): ReadonlyArray<Entry> =>
  turns.flatMap(({ startedAt, prompt, answer, endedAt, exitCode }): Array<Entry> => [
    { type: "prompt", at: startedAt, text: prompt },
    ...(answer ? [{ type: "text", text: answer } as const] : []),
    ...(endedAt === undefined || exitCode === undefined ? [] : [{ type: "end", at: endedAt, exitCode } as const]),
  ])

/** Each starts its own line, so one that was cut off by a kill or a full disk spoils no other. */
export const encode = (entries: ReadonlyArray<Entry>): Uint8Array =>
  new TextEncoder().encode(entries.map((it) => `\n${JSON.stringify(it)}`).join(""))

export const write = ({ transcriptFile }: Place, bytes: Uint8Array, flag: "w" | "a") =>
  FileSystem.FileSystem.use((fs) => fs.writeFile(transcriptFile, bytes, { flag, mode: 0o600 })).pipe(
    Effect.mapError(cannot(`write ${transcriptFile}`)),
    Effect.uninterruptible,
  )

export const read = ({ transcriptFile, turns }: Saved): Stream.Stream<Entry, Failure, FileSystem.FileSystem> =>
  turns
    ? Stream.fromIterable(entriesOfTurns(turns))
    : Stream.unwrap(FileSystem.FileSystem.useSync((fs) => fs.stream(transcriptFile))).pipe(
        Stream.catchReason("PlatformError", "NotFound", () => Stream.empty),
        Stream.mapError(cannot(`read ${transcriptFile}`)),
        Stream.decodeText(),
        Stream.splitLines,
        Stream.flatMap((line) => Stream.fromIterable(Option.toArray(decodeLine(line)))),
        Stream.tap((it) =>
          it.type === "format" && it.version !== 1
            ? new Failure({ kind: "session", message: `${transcriptFile} has the unknown version ${it.version}` })
            : Effect.void,
        ),
      )

const maxTextLength = 4000

/** The latest turns in short. `closing` is what the agent said after its last step. */
export const latestTurns = <E, R>(entries: Stream.Stream<Entry, E, R>, count: number) =>
  Stream.runFold(
    entries,
    (): ReadonlyArray<Turn & { readonly closing?: string }> => [],
    (turns, it) => {
      const [last, add] = [turns.at(-1), (text = "", more = "") => shorten((text + more).trimStart(), maxTextLength)]
      if (it.type === "prompt" && it.inserted && last)
        return turns.with(-1, { ...last, prompt: add(last.prompt, `\n\n${it.text}`) })
      if (it.type === "prompt") return [...turns, { startedAt: it.at, prompt: add(it.text) }].slice(-count)
      if (last === undefined || it.type === "format") return turns
      if (it.type === "step") return turns.with(-1, { ...last, closing: "" })
      if (it.type === "end")
        return turns.with(-1, { ...last, answer: add(last.answer), endedAt: it.at, exitCode: it.exitCode })
      return turns.with(-1, { ...last, answer: add(last.answer, it.text), closing: add(last.closing, it.text) })
    },
  )
