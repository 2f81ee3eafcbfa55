// @effect-diagnostics experimentalApiUsage:off
import * as Glob from "effect/Glob"
import {
  isChanging,
  isLooking,
  isOrdinary,
  isRemoving,
  type Kind,
  type PermissionRequest,
  type Target,
} from "./model.ts"
import { foldCase, isProtected } from "./paths.ts"
import { isCommand, plainWords, runsCommand } from "./shell.ts"

/** Which requests a rule is about. Every field given must match; within a field, any entry may. */
export interface Match {
  /** What decisions call the rule; by default, a summary of it. */
  readonly name?: string
  readonly kind?: Kind | ReadonlyArray<Kind>
  /** Globs, from a root of the session or absolute. */
  readonly paths?: ReadonlyArray<string>
  /** The real path of a folder that the globs start from, in place of the session's roots. */
  readonly from?: string | undefined
  /** Commands such as `npm test`, or `git diff *` for any further arguments. */
  readonly commands?: ReadonlyArray<string>
  /** Variables that the agent may set for allowed `commands`. */
  readonly env?: ReadonlyArray<string>
}

const inertVariables = new Set(["CI", "NO_COLOR", "FORCE_COLOR", "TERM", "LANG", "LC_ALL", "CLAUDECODE"])

/** Variables such as `PATH` and `NODE_OPTIONS` change what a command runs, so only known ones pass. */
export const setsOnly = (request: PermissionRequest, names: ReadonlyArray<string> = []): boolean =>
  Object.keys(request.env ?? {}).every((name) => inertVariables.has(name) || names.includes(name))

const slashed = (path: string) => (path.startsWith("/") ? path : path.replaceAll("\\", "/"))
const isAbsolute = (pattern: string) => /^([a-z]:)?\//i.test(pattern)
const tidy = (pattern: string) => pattern.replace(/^(\.\/)+/, "").replace(/\/$/, "/**")
export const kindsOf = (match: Match): ReadonlyArray<Kind> | undefined =>
  match.kind === undefined ? undefined : [match.kind].flat()
const wordsOf = (match: Match) => match.commands?.map((command) => plainWords(command) ?? [])
const isAboutFiles = (kind: Kind) => isLooking(kind) || isChanging(kind)

/** The path from a folder, if it is inside. */
const below = (folder: string, path: string) => {
  const [start, full] = [`${slashed(folder).replace(/\/$/, "")}/`, `${slashed(path)}/`]
  return full.startsWith(start) ? full.slice(start.length, -1) || "." : undefined
}

const coversTarget = (text: string, from: string | undefined) => {
  const pattern = tidy(text)
  const globs = [pattern, pattern.replace(/\/\*\*$/, "")].map((it) => Glob.make(it, { dot: true }))
  const namesProtected = isProtected(pattern, false)
  return (target: Target) => {
    const relative = from === undefined ? target.relative : below(from, target.path)
    const path = isAbsolute(pattern) ? slashed(target.path) : relative
    if (path === undefined || (target.protected && !namesProtected && path !== pattern)) return false
    return path === "." ? pattern === "**" || pattern === "." : globs.some(Glob.match(path))
  }
}

/** Whether an allow rule is about this kind. Agents read a file before they edit it, so `edit` covers `read`. */
export const allowsKind = (match: Match, kind: Kind): boolean =>
  kindsOf(match)?.some((it) => it === kind || (it === "edit" && kind === "read")) ??
  (match.commands === undefined ? isAboutFiles(kind) : kind === "execute")

/** The narrow reading, for rules that allow: all that the request does must be covered. */
export const covers = (match: Match): ((request: PermissionRequest) => boolean) => {
  const commands = wordsOf(match)
  const paths = match.paths?.map((text) => coversTarget(text, match.from)) ?? [isOrdinary]
  const coversKind = (kind: Kind) => allowsKind(match, kind)
  return (request) => {
    const { command } = request
    const kinds = request.kinds.filter((kind) => command === undefined || !isLooking(kind))
    if (!kinds.every(coversKind) || !request.paths.every((target) => paths.some((test) => test(target)))) return false
    if (request.paths.length === 0 && (match.paths !== undefined || kinds.some(isAboutFiles))) return false
    // A root holds the protected files, and would take them along.
    if (kinds.some(isRemoving) && request.paths.some(({ path, relative }) => relative === "." || path === match.from))
      return false
    if (commands === undefined) return true
    // Windows shells quote differently, so there an operator counts even inside quotes.
    if (command === undefined || (!request.cwd.startsWith("/") && /[&|<>^%;()\n]/.test(command))) return false
    return setsOnly(request, match.env) && commands.some((pattern) => isCommand(pattern, command))
  }
}

/** What a glob's author may have meant: its brackets and braces as part of a name, and a leading `/` as the root. */
const readingsOf = (text: string) =>
  new Set(
    (text.startsWith("/") ? [text, `.${text}`] : [text]).flatMap((glob) => [
      glob,
      glob.replace(/(?<!\\)[[\]]/g, "\\$&"),
      glob.replace(/(?<!\\)[[\]{}]/g, "\\$&"),
    ]),
  )

const touchesTarget = (text: string, from: string | undefined) => {
  const pattern = foldCase(tidy(text)).replace(/\/\*\*$/, "")
  const anywhere = text.replace(/\/$/, "").includes("/") ? pattern : `**/${pattern}`
  const globs = [anywhere, `${anywhere}/**`].map((it) => Glob.make(it, { dot: true }))
  return (target: Target, request: PermissionRequest) => {
    const relative = (from === undefined ? undefined : below(from, target.path)) ?? target.relative
    const spell = (path: string) => below(from ?? request.cwd, path) ?? relative ?? slashed(path).replace(/^\//, "")
    const spellings = isAbsolute(pattern)
      ? [target.path, target.named].map(slashed)
      : [relative ?? spell(target.path), spell(target.named)]
    // Removing a folder removes what is in it.
    const takesContents = request.kinds.some(isRemoving)
    return spellings
      .map(foldCase)
      .some(
        (path) => globs.some(Glob.match(path)) || (takesContents && (path === "." || pattern.startsWith(`${path}/`))),
      )
  }
}

/** The broad reading, for rules that deny or ask: any part of the request may match. `maybe` when it does not say. */
export const touches = (match: Match): ((request: PermissionRequest) => "yes" | "maybe" | "no") => {
  const commands = wordsOf(match)
  const paths = match.paths?.flatMap((text) => [...readingsOf(text)].map((glob) => touchesTarget(glob, match.from)))
  const listed = kindsOf(match)
  const byPath = (request: PermissionRequest) => {
    if (paths === undefined || request.paths.some((target) => paths.some((test) => test(target, request)))) return "yes"
    return request.paths.length === 0 && request.kinds.some((it) => it === "read" || isChanging(it)) ? "maybe" : "no"
  }
  const byCommand = ({ command, kinds }: PermissionRequest) => {
    if (commands === undefined) return "yes"
    return command !== undefined ? runsCommand(commands, command) : kinds.includes("execute") ? "maybe" : "no"
  }
  return (request) => {
    if (listed !== undefined && !request.kinds.some((kind) => listed.includes(kind))) return "no"
    const found = [byPath(request), byCommand(request)]
    return found.includes("no") ? "no" : found.includes("maybe") ? "maybe" : "yes"
  }
}
