import * as Hash from "effect/Hash"
import { keepNewest } from "../queue/keepNewest.ts"
import { unwrap } from "./commands/parse.ts"
import { applyEdit, bare, type Described, type ShownEdit } from "./describe.ts"
import { setsOnly } from "./matching.ts"
import {
  type Decision,
  type Input,
  isChanging,
  isRemoving,
  mayChangeFiles,
  type PermissionRequest,
  type Target,
} from "./model.ts"
import { plainWords, toLine } from "./shell.ts"

const lifetimeMillis = 10 * 60 * 1000
const maxGrants = 64
const maxHeldLength = 64 * 1024 * 1024
const maxRemembered = 16_384

/** What the agent was just allowed, and may now do through the files and terminals that we serve. */
interface Grant {
  readonly expires: number
  readonly request: Pick<PermissionRequest, "kinds" | "paths" | "cwd" | "env">
  readonly byPerson: boolean
  /** The files that may still be written, and what each held when the agent asked. */
  readonly unwritten: Map<string, string | undefined>
  /** Of those texts together, when it was given. */
  readonly length: number
  /** What was shown, where that came ready-made and not as `edits`. */
  readonly patch: string
  edits: ReadonlyArray<ShownEdit>
  command: string | undefined
}

type Run = Pick<Input, "callKey" | "command">

/** `exact` when this very thing was allowed; `implied` when a grant stands in for a person, and the policy may still deny. */
type Cover = "exact" | "implied" | undefined

/** A grant that covers a call, and for a write what the file must still hold. */
export interface Redeemed {
  readonly cover: NonNullable<Cover>
  readonly basis?: Basis | undefined
}

/** The text that a write was allowed to replace; `undefined` for a file that was absent or not text. */
export interface Basis {
  readonly text: string | undefined
}

/** Whether a ready-made patch accounts for every line that a write adds and removes. Agents re-indent their patches. */
const fitsPatch = (patch: string, before: string, after: string) => {
  const balance = new Map<string, number>()
  const count = (line: string, step: number) => balance.set(line.trim(), (balance.get(line.trim()) ?? 0) + step)
  for (const line of before.split("\n")) count(line, 1)
  for (const line of after.split("\n")) count(line, -1)
  for (const line of patch.replace(/^--- .*\n\+\+\+ .*$/gm, "").split("\n"))
    if (/^[+-]/.test(line)) count(line.slice(1), line.startsWith("+") ? 1 : -1)
  return [...balance].every(([line, surplus]) => line === "" || surplus === 0)
}

/** What the file held, if the write makes the change that was shown to that text. */
const basisOf = (grant: Grant, { path, oldText, newText }: ShownEdit): Basis | undefined => {
  if (!grant.unwritten.has(path)) return undefined
  const held = grant.unwritten.get(path)
  const edits = grant.edits.filter((edit) => edit.path === path)
  const yields = (text = "") =>
    edits.length > 0 ? edits.reduce(applyEdit, text) === bare(newText) : fitsPatch(grant.patch, text, newText)
  if (edits.length === 0 && grant.patch === "") return { text: grant.byPerson ? held : oldText }
  if (yields(held)) return { text: held }
  // A fragment that is replaced in the file as it is now loses nothing that has changed around it.
  return edits.every(({ whole }) => !whole) && yields(oldText) ? { text: oldText } : undefined
}

const isSameCommand = (granted: string, wanted: string) => {
  const words = plainWords(unwrap(granted))
  return unwrap(wanted).trim() === unwrap(granted).trim() || (words !== undefined && wanted === toLine(words))
}

const remember = (set: Set<string>, key: string) => keepNewest(set.add(key), maxRemembered)

const digestOf = (command: string | undefined) => (command === undefined ? undefined : Hash.string(unwrap(command)))

/** One session's memory of what was allowed. A grant is `redeemable` only where we serve files or terminals. */
export const makeGrants = (redeemable: boolean) => {
  let grants: Array<Grant> = []
  /** Tool calls and the paths that they were allowed to change; an empty path stands for any. */
  const permitted = new Set<string>()
  /** Tool calls and the paths that they were told to leave alone. */
  const refused = new Set<string>()
  /** Paths whose allowed change no finished tool call has accounted for yet. */
  const unclaimed = new Set<string>()
  /** Tool calls that were asked about, with their commands. */
  const answered = { allow: new Set<string>(), refuse: new Set<string>() }
  /** The latest answer to each tool call. A command that only mentions a call is known by the call's bare id. */
  const latest = new Map<string, { readonly allowed: boolean; readonly command: number | undefined }>()

  const key = (callKey: string | undefined, path: string) => `${callKey?.length} ${callKey} ${path}`
  const runKey = ({ callKey, command = "" }: Run) => key(callKey, `${Hash.string(command)}`)

  const record = (described: Described, { verdict, by }: Decision, now: number) => {
    const { request, callKey, edits, held } = described
    const { kinds, cwd, env, command } = request
    // Once a link has been deleted or moved, its name no longer leads where it did.
    const removes = kinds.some(isRemoving)
    const paths = request.paths.flatMap(({ path, named }) => (removes ? [path, named] : [path]))
    if (callKey !== undefined)
      remember(verdict === "allow" ? answered.allow : answered.refuse, runKey({ callKey, command }))
    if (request.toolCallId !== undefined) {
      latest.set(callKey ?? request.toolCallId, { allowed: verdict === "allow", command: digestOf(command) })
      keepNewest(latest, maxRemembered)
    }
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
      const named = paths.length === 0 && (by._tag === "Person" || by._tag === "Always") ? [""] : paths
      for (const path of named) remember(permitted, key(callKey, path))
    }
    if (!redeemable) return
    let heldLength = grants.reduce((sum, { length }) => sum + length, 0)
    while (grants[0] && (grants.length >= maxGrants || grants[0].expires <= now || heldLength > maxHeldLength))
      heldLength -= grants.shift()!.length
    grants.push({
      expires: now + lifetimeMillis,
      request: { kinds, paths: request.paths, cwd, ...(env && { env }) },
      byPerson: by._tag === "Person",
      unwritten: new Map(held),
      length: [...held.values()].reduce((sum: number, text = "") => sum + text.length, 0),
      patch: edits.length > 0 ? "" : request.diffs.map(({ text }) => text).join("\n"),
      edits,
      command,
    })
  }

  /** Uses up the grant that covers a call to a host service. */
  const redeem = ({ request, edits }: Described, now: number): Redeemed | undefined => {
    const [target] = request.paths
    const [write] = edits
    if (target === undefined) return undefined
    let basis: Basis | undefined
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
      basis = basisOf(grant, write)
      if (basis === undefined) return false
      grant.unwritten.delete(write.path)
      grant.edits = grant.edits.filter(({ path }) => path !== write.path)
      return true
    }
    const grant = grants.findLast((it) => it.expires > now && use(it))
    return grant && { cover: grant.request.kinds.includes(request.kind) ? "exact" : "implied", basis }
  }

  /** How a finished tool call's change to one path was allowed, if it was. */
  const account = ({ callKey }: Described, target: Target): Cover | "refused" => {
    if (unclaimed.delete(target.path)) remember(permitted, key(callKey, target.path))
    if (permitted.has(key(callKey, target.path))) return "exact"
    if (refused.has(key(callKey, target.path))) return "refused"
    return permitted.has(key(callKey, "")) ? "implied" : undefined
  }

  /** What a tool call was told about this very command, if it asked. */
  const answerTo = (run: Run) => (["allow", "refuse"] as const).find((answer) => answered[answer].has(runKey(run)))

  /** Whether a tool call was allowed or refused. Leave to run one command says nothing of another. */
  const wasAllowed = ({
    callKey = "",
    toolCallId = "",
    command,
  }: Pick<Input, "callKey" | "toolCallId" | "command">) => {
    const answer = latest.get(callKey) ?? latest.get(toolCallId)
    if (answer === undefined) return undefined
    const same = command === undefined || answer.command === undefined || answer.command === digestOf(command)
    return same || (!answer.allowed && latest.has(callKey)) ? answer.allowed : undefined
  }

  const revoke = () => void (grants = [])

  /** What was allowed and not yet used stands for nothing more. A call that was allowed may still finish. */
  const lapse = () => (revoke(), unclaimed.clear())

  return { record, redeem, account, answerTo, wasAllowed, revoke, lapse }
}

export type Grants = ReturnType<typeof makeGrants>
