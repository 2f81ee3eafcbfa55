import { bare, type Described, type ShownEdit } from "./describe.ts"
import { setsOnly } from "./matching.ts"
import {
  type Decision,
  isChanging,
  isOrdinary,
  isRemoving,
  type Kind,
  type PermissionRequest,
  type Target,
} from "./model.ts"
import { plainWords, toLine, unwrap } from "./shell.ts"

const lifetimeMillis = 10 * 60 * 1000
const maxGrants = 64
const maxRemembered = 16_384

/** What the agent was just allowed, and may now do through the files and terminals that we serve. */
interface Grant {
  readonly expires: number
  readonly request: Pick<PermissionRequest, "kinds" | "paths" | "cwd" | "env">
  readonly unwritten: Set<string>
  edits: ReadonlyArray<ShownEdit>
  command: string | undefined
}

/** `exact` when this very thing was allowed; `implied` when a grant stands in for a person, and the policy may still deny. */
type Cover = "exact" | "implied" | undefined

/** Whether writing `newText` over `oldText` is the change that was shown. */
const isAsShown = (shown: ReadonlyArray<ShownEdit>, write: ShownEdit) => {
  const before = bare(write.oldText ?? "")
  const after = bare(write.newText)
  const apply = (method: "replace" | "replaceAll") =>
    shown.reduce((text, { oldText = "", newText, whole }) => {
      const replacement = bare(newText)
      return whole ? replacement : text[method](bare(oldText), () => replacement)
    }, before)
  return shown.length === 0 || after === apply("replace") || after === apply("replaceAll")
}

const isSameCommand = (granted: string, wanted: string) => {
  const words = plainWords(unwrap(granted))
  return unwrap(wanted) === unwrap(granted) || (words !== undefined && wanted === toLine(words))
}

const remember = (set: Set<string>, key: string) => {
  set.add(key)
  for (const oldest of set) if (set.size <= maxRemembered || !set.delete(oldest)) break
}

const mayChangeFiles = (kind: Kind) => isChanging(kind) || kind === "other" || kind === "execute"

/** One session's memory of what was allowed. */
export const makeGrants = () => {
  let grants: Array<Grant> = []
  /** Tool calls and the paths that they were allowed to change; an empty path stands for any. */
  const permitted = new Set<string>()
  /** Tool calls and the paths that they were told to leave alone. */
  const refused = new Set<string>()
  /** Paths whose allowed change no finished tool call has accounted for yet. */
  const unclaimed = new Set<string>()
  /** What a person's "always" covers: the agent will not ask again, so we must not expect it to. */
  const alwaysKinds = new Set<Kind>()
  const alwaysPaths = new Set<string>()

  const key = (callKey: string | undefined, path: string) => JSON.stringify([callKey, path])
  const isAlways = (kinds: ReadonlyArray<Kind>, target: Target) =>
    kinds.every((kind) => alwaysKinds.has(kind)) && (isOrdinary(target) || alwaysPaths.has(target.path))

  const record = ({ request, callKey, edits }: Described, { verdict, option, by }: Decision, now: number) => {
    const { kinds, cwd, env, command } = request
    // Once a link has been deleted or moved, its name no longer leads where it did.
    const removes = kinds.some(isRemoving)
    const paths = request.paths.flatMap(({ path, named }) => (removes ? [path, named] : [path]))
    if (verdict !== "allow") {
      if (request.source !== "agent") return
      for (const path of [...paths, ""]) permitted.delete(key(callKey, path))
      for (const path of kinds.some(isChanging) ? paths : []) {
        remember(refused, key(callKey, path))
        unclaimed.delete(path)
        for (const grant of grants) grant.unwritten.delete(path)
      }
      for (const grant of grants) if (grant.command === command) grant.command = undefined
      return
    }
    if (by._tag === "Grant") return
    if (kinds.some(isChanging)) for (const path of paths) remember(unclaimed, path)
    if (request.source !== "agent") return
    if (kinds.some(mayChangeFiles)) {
      const named = paths.length === 0 && by._tag === "Person" ? [""] : paths
      for (const path of named) remember(permitted, key(callKey, path))
    }
    if (by._tag === "Person" && option?.kind === "allow_always" && kinds.some(isChanging)) {
      for (const kind of kinds) alwaysKinds.add(kind)
      for (const path of paths) remember(alwaysPaths, path)
    }
    const unwritten = new Set(kinds.includes("edit") || request.kind === "other" ? paths : [])
    const granted = { kinds, paths: request.paths, cwd, ...(env && { env }) }
    grants = grants.filter(({ expires }) => expires > now).slice(1 - maxGrants)
    grants.push({ expires: now + lifetimeMillis, request: granted, unwritten, edits, command })
  }

  /** Uses up the grant that covers a call to a host service. */
  const redeem = ({ request, edits }: Described, now: number): Cover => {
    const [target] = request.paths
    const [write] = edits
    if (target === undefined) return undefined
    const use = (grant: Grant) => {
      if (request.command !== undefined) {
        if (grant.command === undefined || !isSameCommand(grant.command, request.command)) return false
        const same = Object.entries(grant.request.env ?? {}).filter(([name, value]) => request.env?.[name] === value)
        if (
          grant.request.cwd !== request.cwd ||
          !setsOnly(
            request,
            same.map(([name]) => name),
          )
        )
          return false
        grant.command = undefined
        return true
      }
      if (write === undefined) {
        const looks = grant.request.kinds.some((kind) => kind === "read" || kind === "edit")
        return looks && grant.request.paths.some(({ path }) => path === target.path)
      }
      const shown = grant.edits.filter(({ path }) => path === target.path)
      if (!isAsShown(shown, write) || !grant.unwritten.delete(target.path)) return false
      grant.edits = grant.edits.filter((edit) => !shown.includes(edit))
      return true
    }
    const grant = grants.findLast((it) => it.expires > now && use(it))
    if (grant !== undefined) return grant.request.kinds.includes(request.kind) ? "exact" : "implied"
    return write !== undefined && isAlways(["edit"], target) ? "implied" : undefined
  }

  /** How a finished tool call's change to one path was allowed, if it was. */
  const account = ({ request: { kinds }, callKey }: Described, target: Target): Cover | "refused" => {
    if (unclaimed.delete(target.path)) remember(permitted, key(callKey, target.path))
    if (permitted.has(key(callKey, target.path))) return "exact"
    if (refused.has(key(callKey, target.path))) return "refused"
    return permitted.has(key(callKey, "")) || isAlways(kinds, target) ? "implied" : undefined
  }

  return { record, redeem, account, revoke: () => void (grants = []) }
}
