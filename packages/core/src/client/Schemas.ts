/**
 * Schemas of what an application sends on, for `HttpApi`, `Rpc` and `Schema.toCodecJson`. Each error is its own Schema.
 *
 * ```ts
 * HttpApiEndpoint.post("verdict", "/requests/:id", { payload: Schemas.Answer })
 * ```
 */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as SchemaGetter from "effect/SchemaGetter"
import * as SchemaIssue from "effect/SchemaIssue"
import { AgentError, InvalidRequest, InvalidResponse, TimedOut } from "../connection/errors.ts"
import type * as Permission from "../permission/model.ts"
import { BudgetExceeded, InvalidOutput, LoginRequired, UnpermittedChange, Unsupported } from "../session/errors.ts"
import * as Families from "../session/state/Family.ts"
import { fromJson, toJson } from "../session/state/portable.ts"
import type * as State from "../session/state/SessionState.ts"
import { toolKinds } from "../session/state/toolKinds.ts"
import { ConnectionClosed } from "../transport/errors.ts"
import type * as Session from "./Session.ts"

const {
  Array: List,
  Boolean: Flag,
  Finite,
  Literals,
  optional,
  optionalKey: maybe,
  String: Text,
  Struct,
  TaggedStruct,
  Union,
} = Schema

/** Data that the library has checked on arrival, or has made itself. It is passed on as JSON, and is not looked into. */
const plain = <A>(title: string, is: (value: unknown) => boolean = Predicate.isObjectKeyword) =>
  converted<A>(title, is, {
    decode: (json) => json as A,
    encode: (value) => JSON.parse(JSON.stringify(value) ?? "null"),
  })

function converted<A>(
  title: string,
  is: (value: unknown) => boolean,
  by: { decode: (json: unknown) => A; encode: (value: A) => unknown },
): Schema.Codec<A, Schema.Json> {
  const attempt = <From, To>(convert: (from: From) => To) =>
    SchemaGetter.transformEffect((from: From) =>
      Effect.try({
        try: () => convert(from),
        catch: () => new SchemaIssue.InvalidValue({ message: `Expected ${title}` }),
      }),
    )
  const declared = Schema.declare((value): value is A => is(value), { title })
  return Schema.decodeTo<typeof declared, typeof Schema.Json>(declared, {
    decode: attempt(by.decode),
    encode: attempt((value: A) => by.encode(value) as Schema.Json),
  })(Schema.Json)
}

/** A key that the type always has, and that JSON leaves out when it is undefined. */
const orUndefined = <S extends Schema.Top>(schema: S) => Schema.UndefinedOr(schema)

/** A session with its subagents, such that the fold can go on from it. */
export const Family = converted<Families.Family>("a family", (it) => Predicate.hasProperty(it, "rootId"), {
  decode: fromJson,
  encode: toJson,
})

/** One session's state, such that the fold can go on from it. */
export const SessionState = converted<State.SessionState>("a state", (it) => Predicate.hasProperty(it, "store"), {
  decode: (json) => fromJson(json).root,
  encode: (root) => toJson({ ...Families.make(""), root }),
})

const Kind = Literals(toolKinds)
const Option = Struct({ optionId: Text, name: Text, kind: Text })
const Target = Struct({ path: Text, named: Text, relative: maybe(Text), protected: Flag })
const Decider = plain<Permission.Decider>("a decider", (it) => Predicate.hasProperty(it, "_tag"))

/** Something that an agent wants to do. */
export const PermissionRequest: Schema.Codec<Permission.PermissionRequest, unknown> = Struct({
  id: Text,
  sessionId: Text,
  agent: Text,
  source: Literals(["agent", "file-read", "file-write", "terminal", "tool"]),
  toolCallId: maybe(Text),
  title: Text,
  description: maybe(Text),
  kind: Kind,
  kinds: List(Kind),
  paths: List(Target),
  cwd: Text,
  command: maybe(Text),
  steps: maybe(List(plain<Permission.Step>("a step"))),
  mentions: maybe(List(plain<Permission.Mention>("a mention"))),
  links: maybe(List(plain<Permission.Link>("a link"))),
  tool: maybe(Text),
  own: maybe(Schema.Literal(true)),
  env: maybe(Schema.Record(Text, Text)),
  diffs: List(Struct({ paths: List(Text), text: Text, fragment: Flag, omitted: maybe(Schema.Literal(true)) })),
  input: maybe(Text),
  content: maybe(Text),
  options: List(Option),
  allowOptionId: maybe(Text),
})

/** A person's answer to a request. */
export const Answer = Union([
  Literals(["allow", "always", "reject"]),
  Struct({ optionId: Text }),
  Struct({ reason: Text }),
]) satisfies Schema.Codec<Permission.Answer>

/** How a turn can fail. */
export const TurnError = Union([
  AgentError,
  InvalidRequest,
  InvalidResponse,
  TimedOut,
  ConnectionClosed,
  LoginRequired,
  UnpermittedChange,
  BudgetExceeded,
  InvalidOutput,
  Unsupported,
])

const output = {
  text: Text,
  finalText: Text,
  truncated: Flag,
  refused: List(
    Struct({
      title: Text,
      kind: Kind,
      paths: List(Text),
      command: maybe(Text),
      tool: maybe(Text),
      by: Decider,
      reason: maybe(Text),
    }),
  ),
  cutShort: Flag,
  usage: orUndefined(
    Struct({
      totalTokens: Finite,
      inputTokens: Finite,
      outputTokens: Finite,
      thoughtTokens: optional(Schema.NullOr(Finite)),
      cachedReadTokens: optional(Schema.NullOr(Finite)),
      cachedWriteTokens: optional(Schema.NullOr(Finite)),
      partial: optional(Schema.Literal(true)),
    }),
  ),
  cost: orUndefined(Struct({ amount: Finite, currency: Text })),
  background: orUndefined(List(plain<State.BackgroundWork>("background work"))),
  changes: List(Struct({ path: Text, status: Literals(["added", "modified", "deleted"]) })),
  changedFiles: List(Text),
  changesComplete: Flag,
  changesProblem: orUndefined(Text),
}

/** The result of a turn. For a typed answer, spread its `fields` and give `output` your own Schema. */
export const Settled = Struct({
  ...output,
  stopReason: Text,
  output: optional(plain<unknown>("an answer", () => true)),
})

/** What a turn did, however it ended. */
export const Report = Struct({
  ...output,
  permissions: Struct({ allowed: Finite, rejected: Finite, cancelled: Finite, unanswered: Finite }),
  firstUnanswered: orUndefined(PermissionRequest),
})

const number = maybe(Schema.Int)
const live = ["TurnEnded", "Disconnected", "Closed", "Snapshot"] as const

/** An event of a session. */
export const Event: Schema.Codec<Session.Event, unknown> = Union([
  TaggedStruct("TurnEnded", { number, turnId: Schema.Int, result: Schema.Result(Settled, TurnError), report: Report }),
  TaggedStruct("Disconnected", { number, error: ConnectionClosed }),
  TaggedStruct("Closed", { error: ConnectionClosed }),
  plain<Exclude<Session.Event, { readonly _tag: (typeof live)[number] }>>(
    "an event",
    (it) => Predicate.hasProperty(it, "_tag") && !live.some((tag) => tag === it._tag),
  ),
])

/** What a watcher gets. */
export const Sighting: Schema.Codec<Session.Sighting, unknown> = Union([
  TaggedStruct("Snapshot", { number: Schema.Int, family: Family }),
  Event,
])
