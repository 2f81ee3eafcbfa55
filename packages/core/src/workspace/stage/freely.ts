import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import { touches } from "../../permission/matching.ts"
import { isChanging, isLooking, isOrdinary, type PermissionRequest } from "../../permission/model.ts"
import { outlineOf, type Policy } from "../../permission/Policy.ts"
import { isWithin } from "../sandbox/plan.ts"

/** Where only the mode would ask about a change to ordinary files in a folder, the change is allowed. Rules still hold. */
export const editingFreely = <R>(policy: Policy<R>, folder: string): Policy<R> => {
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
