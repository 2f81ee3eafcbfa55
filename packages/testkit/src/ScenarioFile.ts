import { parseConfig } from "@acp-effect/core/plumbing"
/** Scenarios as data, for clients in any language. */
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { allCapabilities } from "./agent/capabilities.ts"
import { FileError } from "./errors.ts"
import { readText, tooLarge } from "./files/readText.ts"
import { makeVerbs } from "./files/verbs.ts"
import { at, isTooDeep, maxDepth } from "./json.ts"
import type { Script } from "./script.ts"
import { Flag, List, Literals, maybe, Struct, Text, Union } from "./files/shorthand.ts"

const maxMebibytes = 4

const fileSchema = ({ steps, Count, Time }: ReturnType<typeof makeVerbs>) => {
  const capabilities = maybe(List(Literals(allCapabilities)))
  const Positive = Schema.Int.check(Schema.isGreaterThan(0))
  const terminal = Struct({ args: maybe(List(Text)), env: maybe(Schema.Record(Text, Text)) })
  const history = List(Union([Struct({ user: Text }), Struct({ agent: Text })]))
  return Struct({
    version: Schema.Literal(1),
    prompt: maybe(steps),
    turns: maybe(List(steps)),
    onConnect: maybe(steps),
    handlers: maybe(Schema.Record(Text, steps)),
    versions: maybe(Schema.NonEmptyArray(Literals([1, 2]))),
    name: maybe(Text),
    capabilities,
    without: capabilities,
    modes: maybe(List(Text)),
    configOptions: maybe(
      List(
        Struct({
          id: Text,
          name: maybe(Text),
          category: maybe(Text),
          value: Union([Text, Flag]),
          values: maybe(List(Text)),
        }),
      ),
    ),
    commands: maybe(List(Struct({ name: Text, description: Text }))),
    authMethods: maybe(List(Struct({ id: Text, name: maybe(Text), terminal: maybe(terminal) }))),
    loginRequired: maybe(Flag),
    sessions: maybe(List(Struct({ sessionId: Text, cwd: maybe(Text), title: maybe(Text), history: maybe(history) }))),
    adoptSessions: maybe(Flag),
    pageSize: maybe(Positive),
    stateFile: maybe(Text),
    whileBusy: maybe(Literals(["hold", "insert"])),
    linger: maybe(Time),
    seed: maybe(Schema.Int),
    verify: maybe(Flag),
    faults: maybe(
      Struct({
        splitWrites: maybe(Flag),
        mergedWrites: maybe(Flag),
        junkLines: maybe(Flag),
        earlyUpdate: maybe(Flag),
        lateUpdate: maybe(Flag),
        lateReplay: maybe(Flag),
        duplicateUpdates: maybe(Flag),
        duplicateResponses: maybe(Flag),
        flood: maybe(Count),
        ignoreCancel: maybe(Flag),
        stallAtFrame: maybe(Positive),
        stallFor: maybe(Time),
        crashAtFrame: maybe(Positive),
      }),
    ),
  })
}

/** Reads a scenario from JSON, which may have comments and trailing commas. `name` is for messages. At most 4 MiB. */
export const parse = Effect.fnUntraced(function* (
  text: string,
  name = "The scenario",
): Effect.fn.Return<Script, FileError> {
  const invalid = (cause: { readonly message: string }) =>
    new FileError({ message: `${name}: ${cause.message.replace(/\s*\n\s*/g, " ")}`, cause })
  if (text.length > maxMebibytes << 20) return yield* tooLarge(name, maxMebibytes)
  const json = yield* Effect.mapError(Effect.fromResult(parseConfig(text)), (why) => invalid({ message: `it ${why}` }))
  if (isTooDeep(json)) return yield* invalid({ message: `it nests deeper than ${maxDepth} levels` })
  if (at(json, "version") !== 1) return yield* invalid({ message: 'it needs "version": 1, the only format so far' })
  const verbs = makeVerbs()
  const decode = Schema.decodeUnknownEffect(fileSchema(verbs), { onExcessProperty: "error" })
  const {
    prompt,
    turns = [],
    onConnect = [],
    handlers = {},
    ...options
  } = yield* Effect.mapError(decode(json), invalid)
  return {
    ...options,
    prompt: [...turns, ...(prompt ? [prompt] : [])].map(verbs.scenario),
    onConnect: verbs.scenario(onConnect),
    handlers: Record.map(handlers, verbs.scenario),
  }
})

/**
 * Reads a scenario file.
 *
 * ```ts
 * const agent = Layer.unwrap(Effect.map(ScenarioFile.read("scenario.json"), SimAgent.layer))
 * ```
 */
export const read = (path: string): Effect.Effect<Script, FileError, FileSystem.FileSystem> =>
  Effect.flatMap(readText(path, maxMebibytes), (text) => parse(text, path))
