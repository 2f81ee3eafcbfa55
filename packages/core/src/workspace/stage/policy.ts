import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import { touches } from "../../permission/matching.ts"
import { isChanging, isLooking, isOrdinary, type PermissionRequest, type Target } from "../../permission/model.ts"
import { strictness } from "../../permission/outline.ts"
import { outlineOf, type Policy } from "../../permission/Policy.ts"
import { isWithin, moved } from "../sandbox/plan.ts"

/** Where only the mode would ask about a change to ordinary files in a folder, the change is allowed. Rules still hold. */
const editingFreely = <R>(policy: Policy<R>, folder: string): Policy<R> => {
  const outline = outlineOf(policy)
  const askRules = outline.ask.map(touches)
  const isFree = (request: PermissionRequest) =>
    request.paths.length > 0 &&
    request.paths.every((target) => isOrdinary(target) && isWithin(folder, target.path)) &&
    request.kinds.every((kind) => isChanging(kind) || isLooking(kind)) &&
    askRules.every((test) => test(request) === "no")
  const loosest = Record.map(outline.loosest, (verdict, kind) =>
    verdict === "ask" && isChanging(kind) ? "allow" : verdict,
  )
  return {
    ...policy,
    outline: { ...outline, loosest },
    judge: (request) =>
      Effect.map(policy.judge(request), (ruling) =>
        ruling.verdict === "ask" && ruling.by._tag === "Mode" && isFree(request)
          ? { verdict: "allow", by: { _tag: "Rule", rule: "edits in a stage" } }
          : ruling,
      ),
  }
}

/** A rule that names the workspace's files by their full paths restricts their copies as well. */
const alsoInCopy = <R>(policy: Policy<R>, copy: string, workspace: string): Policy<R> => {
  const back = (file: string) => moved(file, copy, workspace)
  const original = (target: Target): Target => ({ ...target, path: back(target.path), named: back(target.named) })
  const twinOf = ({ steps, mentions, ...request }: PermissionRequest): PermissionRequest => ({
    ...request,
    cwd: back(request.cwd),
    paths: request.paths.map(original),
    ...(mentions && { mentions: mentions.map((it) => ({ ...it, paths: it.paths.map(original) })) }),
    ...(steps && {
      steps: steps.map((it) => ({ ...it, reads: it.reads.map(original), searches: it.searches.map(original) })),
    }),
  })
  return {
    ...policy,
    judge: (request) =>
      Effect.zipWith(policy.judge(request), policy.judge(twinOf(request)), (own, twin) =>
        (strictness[twin.verdict] - strictness[own.verdict] || Number(own.by._tag === "Mode")) > 0 ? twin : own,
      ),
  }
}

/** The policy for sessions in a stage, whose `cwd` is the workspace's own path or the copy's. */
export const policyIn = <R>(cwd: string, workspace: string, policy: Policy<R>): Policy<R> =>
  editingFreely(cwd === workspace ? policy : alsoInCopy(policy, cwd, workspace), cwd)
