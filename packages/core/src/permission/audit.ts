import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { ToolCall } from "../session/state/model.ts"
import { type Deed, footprintOf } from "./deeds.ts"
import type { Described } from "./describe.ts"
import type { makeGrants } from "./grants.ts"
import { type Input, isChanging, isLooking, mayChangeFiles, type PermissionRequest } from "./model.ts"
import type { Platform } from "./paths.ts"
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

/** A tool call as evidence. */
export interface Weighed {
  readonly deed?: Deed | undefined
  readonly command?: string | undefined
  /** Whether it was allowed when it asked, which may be after it was weighed. */
  readonly answer?: (() => boolean | undefined) | undefined
}

/** Judges what an agent has done, after the fact. */
export interface Audit {
  /** Checks a completed tool call. `undefined` if it changed only what it was allowed to, and did nothing that a rule denies. */
  readonly audit: (toolCall: ToolCall) => Effect.Effect<Violation | undefined>
  /** Whether a command that the agent did not ask about is one that the policy leaves to a person. */
  readonly needsPerson: (toolCall: ToolCall) => Effect.Effect<boolean>
  /** What an allowed request can do to files, if anything. */
  readonly deedOf: (request: PermissionRequest) => Effect.Effect<Deed | undefined>
  /** The same for a tool call. A completed edit counts as allowed here, since `audit` tells where it was not. */
  readonly weigh: (toolCall: ToolCall) => Effect.Effect<Weighed>
  /** Of these changes, the files of those that the policy lets through without a question. */
  readonly permitted: (
    changes: ReadonlyArray<{ readonly file: string; readonly status: string }>,
  ) => Effect.Effect<ReadonlySet<string>>
}

interface Auditor {
  readonly cwd: string
  readonly platform: Platform
  readonly grants: ReturnType<typeof makeGrants>
  readonly read: (toolCall: ToolCall) => Input
  readonly judge: (request: PermissionRequest) => Effect.Effect<Ruling>
  readonly describe: (input: Input) => Effect.Effect<Described>
}

const isDenial = ({ verdict, by }: Ruling) => verdict === "deny" && by._tag === "Rule"

/** Some agents close a refused call as completed. Only an exit code shows that it ran all the same. */
const hasExited = ({ rawOutput }: ToolCall) =>
  Predicate.isObject(rawOutput) &&
  Object.entries(rawOutput).some(([key, value]) => /^exit_?code$/i.test(key) && value === 0)

export const makeAudit = ({ cwd, platform, grants, read, judge, describe }: Auditor): Audit => {
  const inputOf = (toolCall: ToolCall): Input => {
    const { edits: _edits, diffs: _diffs, omitted: _omitted, ...input } = read(toolCall)
    return input
  }

  const unallowedChange = Effect.fnUntraced(function* ({ cwd: _cwd, ...input }: Input) {
    if (!input.kinds.some(isChanging)) return undefined
    // A change that names no file is judged as one to the workspace.
    const described = yield* describe({ ...input, paths: input.paths.length === 0 ? [cwd] : input.paths })
    const { request } = described
    if (request.own) return undefined
    const unallowed = new Set<string>()
    for (const target of request.paths) {
      const grant = grants.account(described, target)
      if (grant === "exact") continue
      const verdict = grant === "refused" ? "deny" : (yield* judge({ ...request, paths: [target] })).verdict
      if (verdict === "deny" || (verdict === "ask" && grant === undefined)) unallowed.add(target.path)
    }
    return unallowed.size === 0 ? undefined : { paths: input.paths.length === 0 ? [] : [...unallowed] }
  })

  // Agents run harmless commands unasked in every mode, so only a rule counts against one.
  const deniedCommand = Effect.fnUntraced(function* (input: Input, toolCall: ToolCall) {
    if (!input.kinds.includes("execute") && input.tool === undefined) return undefined
    const described = yield* describe(input)
    const answer = grants.answerTo(described)
    if (described.request.own || answer === "allow" || (answer === "refuse" && !hasExited(toolCall))) return undefined
    const command = input.tool ?? input.command ?? input.title
    return isDenial(yield* judge(described.request)) ? { command } : undefined
  })

  // They read unasked too.
  const deniedRead = Effect.fnUntraced(function* ({ cwd: _cwd, command: _command, ...input }: Input) {
    if (!isLooking(input.kinds[0]) || input.paths.length === 0) return undefined
    const described = yield* describe({ ...input, kinds: [input.kinds[0]] })
    const { request } = described
    if (request.own || grants.answerTo(described) === "refuse") return undefined
    const denied = yield* Effect.filter(request.paths, (it) => Effect.map(judge({ ...request, paths: [it] }), isDenial))
    return denied.length === 0 ? undefined : { reads: [...new Set(denied.map(({ path }) => path))] }
  })

  const audit: Audit["audit"] = Effect.fnUntraced(function* (toolCall) {
    const input = inputOf(toolCall)
    const [change, command, reads] = [
      yield* unallowedChange(input),
      yield* deniedCommand(input, toolCall),
      yield* deniedRead(input),
    ]
    // What it acted on is unknown, so nothing shows that it was allowed.
    const found = change ?? command ?? reads ?? (input.factsLost && input.kinds.some(mayChangeFiles) ? {} : undefined)
    return found && { toolCallId: toolCall.id, title: input.title, paths: [], ...change, ...command, ...reads }
  })

  const needsPerson: Audit["needsPerson"] = Effect.fnUntraced(function* (toolCall) {
    const described = yield* describe(inputOf(toolCall))
    const { request } = described
    return request.command !== undefined && !grants.answerTo(described) && (yield* judge(request)).verdict === "ask"
  })

  const deedOf: Audit["deedOf"] = (request) =>
    Effect.map(footprintOf(platform, request), (footprint) => {
      const { toolCallId = "", title, kinds } = request
      return (
        footprint && { ...footprint, toolCallId, title, allowed: true, kind: kinds.some(isChanging) ? "edit" : "run" }
      )
    })

  const weigh: Audit["weigh"] = Effect.fnUntraced(function* (toolCall) {
    const input = inputOf(toolCall)
    const { callKey, toolCallId, command } = input
    const answer = () => grants.wasAllowed({ callKey, toolCallId, command })
    if (input.purpose === "delegation") {
      // Where it is not free to do anything, a subagent that cannot ask was told to change nothing.
      const { request } = yield* describe({ ...input, kinds: ["other"] })
      return (yield* judge(request)).verdict === "allow" ? { deed: yield* deedOf(request), answer } : {}
    }
    const isEdit = input.kinds.some(isChanging)
    // An edit fails when the user has just saved the file, so one that failed is no evidence.
    if (isEdit ? toolCall.status === "failed" : !input.kinds.some((it) => it === "execute" || it === "other")) return {}
    const { request } = yield* describe(input)
    const deed = yield* deedOf(request)
    if (deed === undefined || (isEdit && toolCall.status === "completed")) return { deed }
    const allowed = (yield* judge(request)).verdict === "allow"
    return { deed: { ...deed, allowed, kind: isEdit ? "attempt" : "run" }, command, answer }
  })

  const permitted: Audit["permitted"] = Effect.fnUntraced(function* (changes) {
    const allowed = new Set<string>()
    for (const [kind, group] of Map.groupBy(changes, ({ status }) => (status === "deleted" ? "delete" : "edit"))) {
      const paths = group.map(({ file }) => file)
      const { request } = yield* describe({ source: "agent", title: kind, kinds: [kind], paths, options: [] })
      for (const target of request.paths)
        if ((yield* judge({ ...request, paths: [target] })).verdict === "allow") allowed.add(target.named)
    }
    return allowed
  })

  return { audit, needsPerson, deedOf, weigh, permitted }
}
