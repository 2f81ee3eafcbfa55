import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { ToolCall } from "../session/state/model.ts"
import type { Court } from "./court.ts"
import { type Deed, deedOf } from "./deeds.ts"
import { describe, type Described } from "./describe.ts"
import { factsOf } from "./inputs.ts"
import { type Look, lookAt } from "./look.ts"
import { type Input, isChanging, isLooking, mayChangeFiles, type PermissionRequest } from "./model.ts"
import type { Ruling } from "./Policy.ts"

/** The agent changed files that nobody had allowed it to, or ran a command or read a file that a rule denies. */
export interface Violation {
  readonly toolCallId: string
  readonly title: string
  /** The files that it changed, as far as they are known. */
  readonly paths: ReadonlyArray<string>
  /** The denied command or tool, or the title of a tool call that does not state it. */
  readonly command?: string
  /** The denied files that it read. */
  readonly reads?: ReadonlyArray<string>
}

/** What a tool call can do to files. A completed edit counts as allowed here, since the audit tells where it was not. */
export interface Weighed {
  readonly deed?: Deed | undefined
  readonly command?: string | undefined
  /** Whether it was allowed when it asked, which may be after it was weighed. */
  readonly answer?: (() => boolean | undefined) | undefined
}

/** One report of a tool call. An Effect is absent where the call and the policy alone show that it would find nothing. */
export interface Examination {
  /** Its command, if it does no more than run the one that it asked for and was allowed. */
  readonly granted: string | undefined
  /** For a completed call: what it changed without permission, or did although a rule denies it. */
  readonly audit: Effect.Effect<Violation | undefined> | undefined
  readonly weigh: Effect.Effect<Weighed> | undefined
}

/** Judges what an agent has done, after the fact. */
export interface Audit {
  readonly examine: (toolCall: ToolCall, completed?: boolean) => Examination
  /** Whether a command that the agent did not ask about is one that the policy leaves to a person. */
  readonly needsPerson: (toolCall: ToolCall) => Effect.Effect<boolean>
  /** Of these changes, the files of those that the policy lets through without a question. */
  readonly permitted: (
    changes: ReadonlyArray<{ readonly file: string; readonly status: string }>,
  ) => Effect.Effect<ReadonlySet<string>>
}

/** Describes a call with some of its input changed, or as it is. */
type Describe = (changed?: Partial<Input>) => Effect.Effect<Described>

const isDenial = ({ verdict, by }: Ruling) => verdict === "deny" && by._tag === "Rule"

/** Some agents close a refused call as completed. Only an exit code shows that it ran all the same. */
const hasExited = ({ rawOutput }: ToolCall) =>
  Predicate.isObject(rawOutput) &&
  Object.entries(rawOutput).some(([key, value]) => /^exit_?code$/i.test(key) && value === 0)

const isRun = ({ kinds, tool }: Input) => kinds.includes("execute") || tool !== undefined
const isRead = ({ kinds, paths }: Input) => isLooking(kinds[0]) && paths.length > 0

export const makeAudit = (court: Court): Audit => {
  const { platform, grants } = court
  const judge = (request: PermissionRequest) => court.panel.policy.judge(request)
  const inputOf = (toolCall: ToolCall) => factsOf(toolCall, court.interpret(toolCall))
  const describeIn = (look: Look, input: Input) => describe(look, court.panel.place, crypto.randomUUID(), input)

  const describer = (input: Input): Describe => {
    let look: Look | undefined
    let whole: Described | undefined
    return (changed) => {
      look ??= lookAt(platform)
      if (changed) return describeIn(look, { ...input, ...changed })
      return whole ? Effect.succeed(whole) : Effect.map(describeIn(look, input), (it) => (whole = it))
    }
  }

  const unallowedChange = Effect.fnUntraced(function* (input: Input, describe: Describe) {
    const named = input.paths.length > 0
    // A change that names no file is judged as one to the workspace.
    const described = yield* named && input.cwd === undefined
      ? describe()
      : describe({ cwd: undefined, paths: named ? input.paths : [court.panel.place.cwd] })
    const { request } = described
    if (request.own) return undefined
    const unallowed = new Set<string>()
    for (const target of request.paths) {
      const grant = grants.account(described, target)
      if (grant === "exact") continue
      const verdict = grant === "refused" ? "deny" : (yield* judge({ ...request, paths: [target] })).verdict
      if (verdict === "deny" || (verdict === "ask" && grant === undefined)) unallowed.add(target.path)
    }
    return unallowed.size === 0 ? undefined : { paths: named ? [...unallowed] : [] }
  })

  // Agents run harmless commands unasked in every mode, so only a rule counts against one.
  const deniedCommand = Effect.fnUntraced(function* (input: Input, describe: Describe, toolCall: ToolCall) {
    const answer = grants.answerTo(input)
    if (answer === "allow" || (answer === "refuse" && !hasExited(toolCall))) return undefined
    const { request } = yield* describe()
    const command = input.tool ?? input.command ?? input.title
    return !request.own && isDenial(yield* judge(request)) ? { command } : undefined
  })

  // They read unasked too.
  const deniedRead = Effect.fnUntraced(function* ({ callKey, kinds }: Input, describe: Describe) {
    const { request } = yield* describe({ cwd: undefined, command: undefined, kinds: [kinds[0]] })
    if (request.own || grants.answerTo({ callKey }) === "refuse") return undefined
    const denied = yield* Effect.filter(request.paths, (it) => Effect.map(judge({ ...request, paths: [it] }), isDenial))
    return denied.length === 0 ? undefined : { reads: [...new Set(denied.map(({ path }) => path))] }
  })

  const findViolation = Effect.fnUntraced(function* (
    toolCall: ToolCall,
    input: Input,
    describe: Describe,
    { changes, denies, unknown }: Record<"changes" | "denies" | "unknown", boolean | undefined>,
  ) {
    const change = changes ? yield* unallowedChange(input, describe) : undefined
    const command = denies && isRun(input) ? yield* deniedCommand(input, describe, toolCall) : undefined
    const reads = denies && isRead(input) ? yield* deniedRead(input, describe) : undefined
    if (!(change ?? command ?? reads ?? unknown)) return undefined
    return { toolCallId: toolCall.id, title: input.title, paths: [], ...change, ...command, ...reads }
  })

  const audit = (toolCall: ToolCall, input: Input, describe: Describe): Examination["audit"] => {
    const changes = input.kinds.some(isChanging)
    const denies = (isRun(input) || isRead(input)) && court.panel.authorities.some((it) => it.hasDenials)
    // What it acted on is unknown, so nothing shows that it was allowed.
    const unknown = input.factsLost && input.kinds.some(mayChangeFiles)
    return changes || denies || unknown
      ? findViolation(toolCall, input, describe, { changes, denies, unknown })
      : undefined
  }

  // Made here, so that it holds on to nothing else of the call.
  const answerFor = (call: Parameters<typeof grants.wasAllowed>[0]) => () => grants.wasAllowed(call)

  // Where it is not free to do anything, a subagent that cannot ask was told to change nothing.
  const weighDelegation = Effect.fnUntraced(function* (
    describe: Describe,
    answer: Weighed["answer"],
  ): Effect.fn.Return<Weighed> {
    const { request, look } = yield* describe({ kinds: ["other"] })
    return (yield* judge(request)).verdict === "allow" ? { deed: yield* deedOf(look, request), answer } : {}
  })

  const weighWork = Effect.fnUntraced(function* (
    describe: Describe,
    asked: Omit<Weighed, "deed">,
    kind: Deed["kind"],
  ): Effect.fn.Return<Weighed> {
    const { request, look } = yield* describe()
    const deed = yield* deedOf(look, request)
    if (deed === undefined || kind === "edit") return { deed }
    return { deed: { ...deed, allowed: (yield* judge(request)).verdict === "allow", kind }, ...asked }
  })

  const weigh = ({ status }: ToolCall, input: Input, describe: Describe): Examination["weigh"] => {
    const { callKey, toolCallId, command } = input
    const answer = answerFor({ callKey, toolCallId, command })
    if (input.purpose === "delegation") return weighDelegation(describe, answer)
    const isEdit = input.kinds.some(isChanging)
    // An edit fails when the user has just saved the file, so one that failed is no evidence.
    if (isEdit ? status === "failed" : !input.kinds.some((it) => it === "execute" || it === "other")) return undefined
    return weighWork(describe, { command, answer }, isEdit ? (status === "completed" ? "edit" : "attempt") : "run")
  }

  const examine: Audit["examine"] = (toolCall, completed = toolCall.status === "completed") => {
    const input = inputOf(toolCall)
    const describe = describer(input)
    const onlyRuns = input.tool === undefined && input.kinds.every((kind) => kind === "execute")
    const granted = onlyRuns && grants.wasAllowed(input) ? input.command : undefined
    const isAudited = completed && !court.panel.policy.allowsEverything
    return {
      granted,
      audit: isAudited ? audit(toolCall, input, describe) : undefined,
      weigh: weigh(toolCall, input, describe),
    }
  }

  const needsPerson: Audit["needsPerson"] = Effect.fnUntraced(function* (toolCall) {
    const input = inputOf(toolCall)
    if (input.command === undefined || grants.answerTo(input)) return false
    return (yield* judge((yield* describer(input)()).request)).verdict === "ask"
  })

  const permitted: Audit["permitted"] = Effect.fnUntraced(function* (changes) {
    const allowed = new Set<string>()
    for (const [kind, group] of Map.groupBy(changes, ({ status }) => (status === "deleted" ? "delete" : "edit"))) {
      const paths = group.map(({ file }) => file)
      const { request } = yield* describer({ source: "agent", title: kind, kinds: [kind], paths, options: [] })()
      for (const target of request.paths)
        if ((yield* judge({ ...request, paths: [target] })).verdict === "allow") allowed.add(target.named)
    }
    return allowed
  })

  return { examine, needsPerson, permitted }
}
