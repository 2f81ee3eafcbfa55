/** Decides what an agent may do without a person: a mode, and rules that take precedence over it. */

import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { toolKinds } from "../session/state/toolKinds.ts"
import { allowsKind, covers, guards, type Match, touches } from "./matching.ts"
import {
  type Decider,
  isChanging,
  isLooking,
  isOrdinary,
  type Kind,
  type PermissionRequest,
  type Step,
} from "./model.ts"
import * as Outlines from "./outline.ts"
import { type Declaration, type Outline, strictness, type Verdict } from "./outline.ts"
import { withSlashes } from "./pathRules.ts"
import { plainWords } from "./shell.ts"
import { asCommand, asRead, withoutDoubtful } from "./stepwise.ts"
import { describeFailure } from "./waitingRoom.ts"
import { parseConfig } from "./parseConfig.ts"

export type { Declaration, Match, Outline, Verdict }
export { mayWrite } from "./outline.ts"

/** The names of the five modes. */
export const modes = ["review", "read-only", "allow-edits", "allow-all", "deny-all"] as const

/** What happens to a request that no rule speaks of. */
export type Mode = (typeof modes)[number]

/** A verdict, and the rule or mode that gave it. */
export interface Ruling {
  readonly verdict: Verdict
  readonly by: Decider
}

/** Gives a verdict, or `undefined` for a request that is none of its business. */
export interface Rule<R = never> {
  readonly name: string
  readonly judge: (request: PermissionRequest) => Effect.Effect<Verdict | undefined, unknown, R>
  /** The rule as data, which `allow`, `ask` and `deny` set. Without it the rule could say anything. */
  readonly declared?: Declaration | undefined
}

/** A ruling for every request. */
export interface Policy<R = never> {
  readonly judge: (request: PermissionRequest) => Effect.Effect<Ruling, never, R>
  /** True only when it is certain that nothing is ever denied or asked. */
  readonly allowsEverything: boolean
  /** What is certain without running it. Read it with `outlineOf`. */
  readonly outline?: Outline | undefined
  /** Whether a step that looks may read a file that this policy restricts, without the policy seeing it. */
  readonly doubts?: ((request: PermissionRequest, step: Step) => boolean) | undefined
}

/** A policy's outline. One that was made by hand and has none may allow, ask about or deny anything. */
export const outlineOf = <R>(policy: Policy<R>): Outline => policy.outline ?? Outlines.unknown

/** A policy's text or data is not valid. */
export class PolicyError extends Schema.TaggedError<PolicyError>()("PolicyError", { message: Schema.String }) {}

const list = <S extends Schema.Top>(item: S) => Schema.Array(item).check(Schema.isMinLength(1))
const KindSchema = Schema.Literals(toolKinds)
// What is left of a letter that was saved in another encoding.
const isLegible = Schema.makeFilter(
  (text: string) => !text.includes("\uFFFD") || `${JSON.stringify(text)} would match nothing: save the file as UTF-8`,
)
const PathPattern = Schema.NonEmptyString.check(
  isLegible,
  Schema.makeFilter(
    (text) =>
      !/^[~!]|(^|\/)\.\.(\/|$)|\\\w/.test(withSlashes(text)) ||
      `${JSON.stringify(text)} would match nothing: write it from the workspace or in full, with "/" and without "~", "!" or ".."`,
  ),
)
const CommandPattern = Schema.String.check(
  isLegible,
  Schema.makeFilter(
    (text) =>
      plainWords(text) !== undefined ||
      `${JSON.stringify(text)} is not one command: it is empty, or it chains, redirects or substitutes`,
  ),
  Schema.makeFilter(
    (text) =>
      !text.trimEnd().endsWith(":*") ||
      `${JSON.stringify(text)} ends in ":*": write ${JSON.stringify(text.replace(/:\*\s*$/, " *"))} for any further arguments, or put the last word in single quotes if the colon is part of it`,
  ),
)
const ToolPattern = Schema.String.check(
  Schema.makeFilter(
    (text) =>
      /^(\*|[^/]+\/.+)$/.test(text) ||
      `${JSON.stringify(text)} would match nothing: write a tool as "server/tool", with "*" for any text`,
  ),
)
const MatchSchema = Schema.Struct({
  name: Schema.optionalKey(Schema.NonEmptyString),
  kind: Schema.optionalKey(Schema.Union([KindSchema, list(KindSchema)])),
  paths: Schema.optionalKey(list(PathPattern)),
  commands: Schema.optionalKey(list(CommandPattern)),
  env: Schema.optionalKey(list(Schema.NonEmptyString)),
  tools: Schema.optionalKey(list(ToolPattern)),
}).check(
  Schema.makeFilter(
    (match) =>
      (match.kind ?? match.paths ?? match.commands ?? match.tools) !== undefined ||
      `A rule needs "kind", "paths", "commands" or "tools"`,
  ),
)

/** A policy as data. Decode it with `onExcessProperty: "error"`, as `parse` does, or a misspelled key goes unnoticed. */
export const Document = Schema.Struct({
  version: Schema.Literal(1),
  mode: Schema.optionalKey(Schema.Literals(modes)),
  allow: Schema.optionalKey(Schema.Array(MatchSchema)),
  ask: Schema.optionalKey(Schema.Array(MatchSchema)),
  deny: Schema.optionalKey(Schema.Array(MatchSchema)),
})

/** A policy as data. */
export type Document = typeof Document.Type

const decode = <A>(schema: Schema.Codec<A>, input: unknown) =>
  Result.mapError(
    Schema.decodeUnknownResult(schema)(input, { onExcessProperty: "error", errors: "all", reportInput: true }),
    ({ message }) => new PolicyError({ message: message.length > 2000 ? `${message.slice(0, 2000)}…` : message }),
  )

/** A rule that is any Effect. If it fails or dies, the request is rejected. */
export const rule = <R = never>(name: string, judge: Rule<R>["judge"]): Rule<R> => ({ name, judge })

type Test = (request: PermissionRequest) => Verdict | undefined

/** The plain function behind the `judge` of each declared rule, which costs far less than running an Effect. */
const tests = new WeakMap<object, Test>()

const declared = (verdict: Verdict, { from, ...input }: Match, testOf: (match: Match) => Test): Rule => {
  const given = Result.getOrThrow(decode(MatchSchema, input))
  const match = {
    ...given,
    ...(given.paths && { paths: given.paths.map(withSlashes) }),
    ...(from !== undefined && { from }),
  }
  const parts = [given.kind, given.paths, given.commands, given.tools]
  const summary = parts.flatMap((part) => (part ? [[part].flat().join(", ")] : []))
  const test = testOf(match)
  const judge = (request: PermissionRequest) => Effect.sync(() => test(request))
  tests.set(judge, test)
  return { name: match.name ?? `${verdict} ${summary.join(": ")}`, judge, declared: { verdict, match } }
}

const restricting = (verdict: "ask" | "deny", input: Match) =>
  declared(verdict, input, (match) => {
    const test = touches(match)
    const verdicts = { yes: verdict, maybe: "ask", no: undefined } as const
    return (request) => verdicts[test(request)]
  })

/** Allows a request when all that it does matches. Like `ask` and `deny`, it throws `PolicyError` on a bad pattern. */
export const allow = (match: Match): Rule =>
  declared("allow", match, (checked) => {
    const test = covers(checked)
    return (request) => (test(request) ? "allow" : undefined)
  })

/** Asks a person about a request, if any part of it matches, where it would otherwise be allowed. */
export const ask = (match: Match): Rule => restricting("ask", match)

/** Denies a request when any part of it matches, and asks when the request leaves that open. */
export const deny = (match: Match): Rule => restricting("deny", match)

const table: Record<Mode, readonly [look: Verdict, edit: Verdict, other: Verdict]> = {
  review: ["allow", "ask", "ask"],
  "read-only": ["allow", "deny", "deny"],
  "allow-edits": ["allow", "allow", "ask"],
  "allow-all": ["allow", "allow", "allow"],
  "deny-all": ["deny", "deny", "deny"],
}

const byMode = (mode: Mode, { source, kinds, paths }: PermissionRequest): Ruling => {
  // To give a tool is to allow it.
  if (source === "tool") return { verdict: "allow", by: { _tag: "Mode", mode } }
  const [look, edit, other] = table[mode]
  const ordinary = paths.length > 0 && paths.every(isOrdinary) && kinds.every((it) => it === "edit" || isLooking(it))
  return { verdict: !ordinary ? other : kinds.includes("edit") ? edit : look, by: { _tag: "Mode", mode } }
}

const loosestByMode = (mode: Mode) => (kind: Kind) => table[mode][isLooking(kind) ? 0 : kind === "edit" ? 1 : 2]

const stricterOf = (a: Ruling, b: Ruling) => (strictness[b.verdict] > strictness[a.verdict] ? b : a)

const consult = <R>(
  { name, judge }: Rule<R>,
  request: PermissionRequest,
): Effect.Effect<Ruling | undefined, never, R> =>
  Effect.suspend(() => judge(request)).pipe(
    Effect.flatMap((verdict) => {
      if (verdict === undefined) return Effect.undefined
      return Object.hasOwn(strictness, verdict)
        ? Effect.succeed<Ruling>({ verdict, by: { _tag: "Rule", rule: name } })
        : Effect.die(`${JSON.stringify(verdict)} is not "allow", "ask" or "deny"`)
    }),
    Effect.catchCause((cause) =>
      Effect.succeed<Ruling>({
        verdict: "deny",
        by: { _tag: "RuleFailed", rule: name, message: describeFailure(cause) },
      }),
    ),
  )

/** The first ruling of each verdict. The search ends at a denial. */
type Findings = Partial<Record<Verdict, Ruling | undefined>>

const consultAll = <R>(rules: ReadonlyArray<Rule<R>>) => {
  const all = rules.map((rule) => ({ rule, test: tests.get(rule.judge) }))
  return Effect.fnUntraced(function* (request: PermissionRequest) {
    const first: Findings = {}
    for (const { rule, test } of all) {
      const verdict = test?.(request)
      const ruling: Ruling | undefined = test
        ? verdict && { verdict, by: { _tag: "Rule", rule: rule.name } }
        : yield* consult(rule, request)
      if (ruling !== undefined) first[ruling.verdict] ??= ruling
      if (first.deny !== undefined) break
    }
    return first
  })
}

/**
 * Combines rules, in any order, over a mode (`review` by default). Deny beats everything. Otherwise an allow rule, or
 * else the mode, decides, and an ask rule turns an allow into a question. A command line is allowed if each step is.
 *
 * ```ts
 * const policy = Policy.make({
 *   mode: "allow-edits",
 *   rules: [Policy.deny({ paths: [".env"] }), Policy.allow({ commands: ["npm test"] })],
 * })
 * ```
 */
export const make = <R = never>(
  options: { readonly mode?: Mode | undefined; readonly rules?: ReadonlyArray<Rule<R>> | undefined } = {},
): Policy<NoInfer<R>> => {
  const { mode = "review", rules = [] } = options
  const outline = Outlines.make(
    loosestByMode(mode),
    rules.map((it) => it.declared),
  )
  const byRules = consultAll(rules)
  const guarded = guards([...outline.deny, ...outline.ask])
  const doubts = (request: PermissionRequest, { searches, clear }: Step) =>
    searches.length > 0 && (outline.opaque || (!clear && guarded.couldBeIn(request, searches)))

  /** What the rules object to in a step, and what else would become of it. A `cd` within the roots needs nothing. */
  const judgeStep = Effect.fnUntraced(function* (request: PermissionRequest, step: Step, whole: Findings) {
    const [command, read] = [asCommand(request, step), asRead(request, step)]
    const ran = step.command === request.command ? whole : yield* byRules(command)
    const looked: Findings = step.does === "run" && step.reads.length === 0 ? {} : yield* byRules(read)
    const timed: Findings = step.timed === undefined ? {} : yield* byRules({ ...command, command: step.timed })
    const objections = [ran, timed, ...(step.reads.length > 0 ? [looked] : [])]
    const [asRun, asLook] = [ran.allow ?? timed.allow ?? byMode(mode, command), looked.allow ?? byMode(mode, read)]
    if (step.does === "enter" && read.paths.every(isOrdinary) && request.steps?.some((it) => it.does !== "enter"))
      return { objections, ruling: undefined }
    if (step.does !== "run" && asLook.verdict === "allow") return { objections, ruling: ran.allow ?? asLook }
    return { objections, ruling: step.fed ? stricterOf(asRun, asLook) : asRun }
  })

  const policy: Policy<R> = {
    allowsEverything: mode === "allow-all" && rules.length === 0,
    outline,
    doubts,
    judge: Effect.fnUntraced(function* (given) {
      const request = withoutDoubtful(given, (step) => doubts(given, step))
      const whole = yield* byRules(request)
      if (whole.deny !== undefined) return whole.deny
      let { ask } = whole
      let bySteps: Ruling | undefined
      for (const step of request.steps ?? []) {
        const { objections, ruling } = yield* judgeStep(request, step, whole)
        for (const found of objections) {
          if (found.deny !== undefined) return found.deny
          ask ??= found.ask
        }
        if (ruling !== undefined) bySteps = stricterOf(bySteps ?? ruling, ruling)
      }
      const ruling = whole.allow ?? bySteps ?? byMode(mode, request)
      return ask === undefined ? ruling : stricterOf(ask, ruling)
    }),
  }
  if (!outline.opaque && outline.deny.length === 0) Outlines.withoutDenials.add(policy.judge)
  return policy
}

// A policy that was made by hand does not know that a command can be a read.
const doubtsOf = <R>(policy: Policy<R>) =>
  policy.doubts ?? ((_: PermissionRequest, step: Step) => step.reads.length > 0)

/** Gives each request the stricter of two rulings, so that neither policy can widen the other. A rule's denial is kept. */
export const stricter = <R1, R2>(self: Policy<R1>, that: Policy<R2>): Policy<R1 | R2> => {
  const doubts = (request: PermissionRequest, step: Step) =>
    doubtsOf(self)(request, step) || doubtsOf(that)(request, step)
  const policy: Policy<R1 | R2> = {
    allowsEverything: self.allowsEverything && that.allowsEverything,
    outline: Outlines.stricter(outlineOf(self), outlineOf(that)),
    doubts,
    judge: (given) => {
      // Else one policy could allow as a read what the other, which guards the file, allows as a command.
      const request = withoutDoubtful(given, (step) => doubts(given, step))
      return Effect.zipWith(self.judge(request), that.judge(request), (a, b) =>
        a.by._tag === "Mode" && b.by._tag === "Rule" && b.verdict === "deny" ? b : stricterOf(a, b),
      )
    },
  }
  if ([self, that].every(({ judge }) => Outlines.withoutDenials.has(judge))) Outlines.withoutDenials.add(policy.judge)
  return policy
}

/** What is left of allow rules when they may not let an edit, a move or a deletion through. */
export const withoutChanges = (matches: ReadonlyArray<Match>): ReadonlyArray<Match> =>
  matches.flatMap((match) => {
    const allowed = toolKinds.filter((kind) => allowsKind(match, kind))
    const kind = allowed.filter((it) => !isChanging(it))
    return kind.length === allowed.length ? [match] : kind.length === 0 ? [] : [{ ...match, kind }]
  })

/** The policy that a document describes. Spread another `mode` over the document to replace its own. */
export const fromDocument = (document: Document): Policy =>
  make({
    mode: document.mode,
    rules: [...(document.deny ?? []).map(deny), ...(document.ask ?? []).map(ask), ...(document.allow ?? []).map(allow)],
  })

/** The most that `parse` reads, in characters. */
export const maxLength = 1024 * 1024

/** Reads the text of a policy file: JSON, with comments and trailing commas if you like. */
export const parse = Effect.fn("Policy.parse")(function* (text: string) {
  if (text.length > maxLength)
    return yield* new PolicyError({ message: "The policy is larger than the limit of 1 MiB" })
  const json = parseConfig(text)
  if (Result.isFailure(json)) return yield* new PolicyError({ message: `The policy ${json.failure}` })
  return yield* Effect.fromResult(decode(Document, json.success))
})
