import { toolKinds } from "../session/state/toolKinds.ts"
import { parse, type Part } from "./commands/parse.ts"
import { commandsIn, runsCommand } from "./commands/started.ts"
import { isInert } from "./commands/variables.ts"
import {
  isChanging,
  isLooking,
  isOnWindows,
  isOrdinary,
  isRemoving,
  type Kind,
  type PermissionRequest,
  type Target,
} from "./model.ts"
import { coversTarget, readingsOf, restriction, type Setting, spell, type Spellings, spellPaths } from "./pathRules.ts"
import { fits, isCommand } from "./shell.ts"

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
  /** MCP and application tools, as `server/tool`. `*` stands for any text. */
  readonly tools?: ReadonlyArray<string>
}

type Variables = Iterable<readonly [string, string]>

const areKnown = (variables: Variables, names: ReadonlyArray<string> = []) =>
  [...variables].every(([name, value]) => isInert(name, value) || names.includes(name))

/** Whether a request sets no variables but these and the harmless ones. */
export const setsOnly = (request: PermissionRequest, names?: ReadonlyArray<string>): boolean =>
  areKnown(Object.entries(request.env ?? {}), names)

export const kindsOf = (match: Match): ReadonlyArray<Kind> | undefined =>
  match.kind === undefined ? undefined : [match.kind].flat()
const isAboutFiles = (kind: Kind) => isLooking(kind) || isChanging(kind)

/** Works something out once for a request, however many rules need it. */
const once = <A>(compute: (request: PermissionRequest) => A) => {
  const known = new WeakMap<PermissionRequest, { readonly value: A }>()
  return (request: PermissionRequest): A => {
    const found = known.get(request)
    if (found !== undefined) return found.value
    const value = compute(request)
    known.set(request, { value })
    return value
  }
}

/** The request's command, if that runs one program and does nothing else. */
const onlyPart = once((request): Part | undefined => {
  const [part, ...more] = parse(request.command ?? "", isOnWindows(request)) ?? []
  return more.length === 0 && part?.inputs.length === 0 ? part : undefined
})

const possibleCommands = once((request) => commandsIn(request.command ?? "", isOnWindows(request)))

/** An agent that states a command may call it a read, but it is judged as the command. */
const kindsToCover = once(({ kinds, command }) => kinds.filter((kind) => command === undefined || !isLooking(kind)))

const byStart = (spellFrom: (from: string | undefined) => Spellings) => {
  const known = new Map<string | undefined, Spellings>()
  return (from: string | undefined) => {
    const spellings = known.get(from) ?? spellFrom(from)
    known.set(from, spellings)
    return spellings
  }
}

const spellingsOf = once((request) => byStart((from) => spellPaths(request, from)))

/** Each mention as the request that it amounts to. */
const mentioned = once(({ mentions = [], ...request }) =>
  mentions.map((it): PermissionRequest => ({ ...request, ...it, kinds: ["execute", ...it.kinds] })),
)

/** Whether an allow rule is about this kind. Agents read a file before they edit it, so `edit` covers `read`. */
export const allowsKind = (match: Match, kind: Kind): boolean =>
  kindsOf(match)?.some((it) => it === kind || (it === "edit" && kind === "read")) ??
  // Agents give one and the same tool different kinds.
  (match.tools !== undefined || (match.commands === undefined ? isAboutFiles(kind) : kind === "execute"))

/** The narrow reading, for rules that allow: all that the request does must be covered. */
export const covers = (match: Match): ((request: PermissionRequest) => boolean) => {
  const { tools } = match
  const commands = match.commands?.map(isCommand)
  const paths = match.paths?.map((text) => coversTarget(text, match.from)) ?? [isOrdinary]
  const allowed = new Set(toolKinds.filter((kind) => allowsKind(match, kind)))
  return (request) => {
    const kinds = kindsToCover(request)
    if (!kinds.every((kind) => allowed.has(kind))) return false
    if (tools !== undefined && !tools.some((it) => request.tool !== undefined && fits(it, request.tool))) return false
    if (!request.paths.every((target) => paths.some((test) => test(target, request)))) return false
    if (request.paths.length === 0 && (match.paths !== undefined || (!tools && kinds.some(isAboutFiles)))) return false
    // A root holds the protected files, and would take them along.
    if (kinds.some(isRemoving) && request.paths.some(({ path, relative }) => relative === "." || path === match.from))
      return false
    if (commands === undefined) return true
    const part = onlyPart(request)
    if (part === undefined || !commands.some((test) => test(part.words, isOnWindows(request)))) return false
    return setsOnly(request, match.env) && areKnown(part.env, match.env)
  }
}

const restrictionsOf = (match: Match) => match.paths?.flatMap(readingsOf).map(restriction)

/** Whether a deny or ask rule is about the files among a command's words. */
export const seesMentions = (match: Match): boolean =>
  match.paths !== undefined || (!match.commands && !match.tools && kindsOf(match)?.some(isChanging) === true)

const changesFiles = ({ kinds, paths }: PermissionRequest) =>
  kinds.some(isChanging) && paths.some(({ named }) => !named.startsWith("/dev/"))

/** The broad reading, for rules that deny or ask: any part of the request may match. `maybe` when it does not say. */
export const touches = (match: Match): ((request: PermissionRequest) => "yes" | "maybe" | "no") => {
  const runs = match.commands && runsCommand(match.commands)
  const paths = restrictionsOf(match)
  const tools = match.tools?.map((it) => it.toLowerCase())
  const given = kindsOf(match)
  // Whoever keeps a file from being edited does not mean to let it be deleted or moved away.
  const listed = paths && given?.includes("edit") ? [...given, "delete", "move"] : given
  const byPath = (request: PermissionRequest) => {
    if (paths === undefined) return "yes"
    if (request.paths.length === 0) return request.kinds.some((it) => it === "read" || isChanging(it)) ? "maybe" : "no"
    const [spellings, removes] = [spellingsOf(request)(match.from), request.kinds.some(isRemoving)]
    return paths.some((it) => it.touches(spellings, removes)) ? "yes" : "no"
  }
  const byCommand = (request: PermissionRequest) => {
    if (runs === undefined) return "yes"
    return request.command !== undefined
      ? runs(possibleCommands(request))
      : request.kinds.includes("execute")
        ? "maybe"
        : "no"
  }
  const byTool = ({ tool, kind, command }: PermissionRequest) => {
    if (tools === undefined) return "yes"
    if (tool !== undefined) return tools.some((it) => fits(it, tool.toLowerCase())) ? "yes" : "no"
    return kind === "other" || (kind === "execute" && command === undefined) ? "maybe" : "no"
  }
  const test = (request: PermissionRequest) => {
    if (listed !== undefined && !request.kinds.some((kind) => listed.includes(kind))) return "no"
    let found: "yes" | "maybe" = "yes"
    for (const by of [byTool, byPath, byCommand]) {
      const answer = by(request)
      if (answer === "no") return answer
      if (answer === "maybe") found = answer
    }
    return found
  }
  return (request) => {
    if (request.mentions === undefined || !seesMentions(match)) return test(request)
    const seen = mentioned(request).filter((it) => paths !== undefined || changesFiles(it))
    const answers = [request, ...seen].map(test)
    return answers.includes("yes") ? "yes" : answers.includes("maybe") ? "maybe" : "no"
  }
}

/** The files that these deny or ask rules keep from being read. */
export const guards = (matches: ReadonlyArray<Match>) => {
  const rules = matches
    .filter((match) => !match.commands && !match.tools && (kindsOf(match)?.some(isLooking) ?? true))
    .map((match) => ({ from: match.from, paths: restrictionsOf(match) ?? [] }))
  const some = (
    spellFrom: (from: string | undefined) => Spellings,
    test: (glob: ReturnType<typeof restriction>, spellings: Spellings) => boolean,
  ) => {
    const spellings = byStart(spellFrom)
    return rules.some(({ from, paths }) => paths.some((it) => test(it, spellings(from))))
  }
  return {
    couldBeIn: (setting: Setting, folders: ReadonlyArray<Target>): boolean =>
      some(
        (from) => spell(setting, folders, from, true),
        (glob, all) => glob.couldBeIn(all),
      ),
    areAmong: (setting: Setting, files: ReadonlyArray<Target>): boolean =>
      some(
        (from) => spell(setting, files, from, false),
        (glob, all) => glob.touches(all, false),
      ),
  }
}
