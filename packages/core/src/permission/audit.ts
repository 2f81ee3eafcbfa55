import * as Effect from "effect/Effect"
import type { ToolCall } from "../session/state/model.ts"
import type { Described } from "./describe.ts"
import type { makeGrants } from "./grants.ts"
import { fromToolCall } from "./inputs.ts"
import { type Input, isChanging, mayChangeFiles, type PermissionRequest } from "./model.ts"
import type { Ruling } from "./Policy.ts"

/** The agent changed files that nobody had allowed it to, or ran a command that a rule denies. */
export interface Violation {
  readonly toolCallId: string
  readonly title: string
  /** Empty for a command, and when the tool call named no file. */
  readonly paths: ReadonlyArray<string>
  /** The denied command, or the title of a tool call that does not state it. */
  readonly command?: string
}

interface Auditor {
  readonly cwd: string
  readonly grants: ReturnType<typeof makeGrants>
  readonly judge: (request: PermissionRequest) => Effect.Effect<Ruling>
  readonly describe: (input: Input) => Effect.Effect<Described>
}

/** Checks what a completed tool call did against the grants and the policy. */
export const makeAudit = ({ cwd, grants, judge, describe }: Auditor) => {
  const unallowedChange = Effect.fnUntraced(function* ({ cwd: _cwd, ...input }: Input) {
    if (!input.kinds.some(isChanging)) return undefined
    // A change that names no file is judged as one to the workspace.
    const described = yield* describe({ ...input, paths: input.paths.length === 0 ? [cwd] : input.paths })
    const { request } = described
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
  const deniedCommand = Effect.fnUntraced(function* (input: Input) {
    if (!input.kinds.includes("execute")) return undefined
    const described = yield* describe(input)
    if (grants.allowedToRun(described)) return undefined
    const { verdict, by } = yield* judge(described.request)
    return verdict === "deny" && by._tag === "Rule" ? { paths: [], command: input.command ?? input.title } : undefined
  })

  return Effect.fnUntraced(function* (toolCall: ToolCall): Effect.fn.Return<Violation | undefined> {
    const { edits: _edits, diffs: _diffs, omitted: _omitted, ...input } = fromToolCall(toolCall)
    // What it acted on is unknown, so nothing shows that it was allowed.
    const unknown = input.factsLost && input.kinds.some(mayChangeFiles) ? { paths: [] } : undefined
    const found = (yield* unallowedChange(input)) ?? (yield* deniedCommand(input)) ?? unknown
    return found && { toolCallId: toolCall.id, title: input.title, ...found }
  })
}
