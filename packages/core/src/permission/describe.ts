import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Types from "effect/Types"
import { readWithin } from "../transport/files.ts"
import { mentionsOf } from "./commands/mentions.ts"
import { type Extent, isClear, type ListFiles } from "./commands/searches.ts"
import { type Start, stepsOf, targetsOf } from "./commands/steps.ts"
import { linksOf } from "./links.ts"
import type { Look } from "./look.ts"
import { guards, seesMentions } from "./matching.ts"
import {
  type Diff,
  type Edit,
  type Input,
  isLooking,
  mayWrite,
  type Option,
  type PermissionRequest,
  type Target,
} from "./model.ts"
import { isAboutNotes, type Notes } from "./notes.ts"
import type { Outline } from "./outline.ts"
import { anchor, follow, locate, type Platform } from "./paths.ts"
import { unifiedDiff } from "./unifiedDiff.ts"

/** A session, as far as judging its requests goes. */
export interface Place {
  readonly sessionId: string
  readonly agent: string
  readonly cwd: string
  readonly roots: ReadonlyArray<string>
  readonly protect: ReadonlyArray<string>
  /** Of the policies that will judge, for the links that their rules go through. */
  readonly outlines: ReadonlyArray<Outline>
  readonly notes: Notes
  readonly plainOptionIds: ReadonlyArray<string>
  readonly read: ((path: string) => Effect.Effect<string | undefined>) | undefined
  readonly listFiles: ListFiles | undefined
  /** No write of ours can follow a request, so what its files hold need not be kept. */
  readonly hostless: boolean
}

/** An edit with its path resolved. `whole` when `newText` is known to be the entire new file. */
export interface ShownEdit extends Edit {
  readonly whole: boolean
}

export interface Described {
  readonly request: PermissionRequest
  readonly callKey: string | undefined
  readonly edits: ReadonlyArray<ShownEdit>
  /** What the files that the agent asks to write held when it asked; `undefined` for no text. */
  readonly held: ReadonlyMap<string, string | undefined>
  /** The diffs that hold nothing but the agent's own words. */
  readonly ownDiffs: ReadonlyArray<Diff>
  /** The disk as it was described. */
  readonly look: Look
}

const maxPaths = 4096
const maxPathLength = 4096
const maxCommandLength = 256 * 1024
const maxShownLength = 64 * 1024
const maxComparedBytes = 16 * 1024 * 1024

/** Why a request is too large to judge, if it is. */
export const pastLimit = ({ paths, edits = [], cwd = "", command = "", factsLost }: Input): string | undefined => {
  if (factsLost) return "Its paths or its command are too large to keep"
  if (Math.max(paths.length, edits.length) > maxPaths) return `It has more than ${maxPaths} paths or edits`
  if ([cwd, ...paths].some((it) => it.length > maxPathLength)) return `A path is over ${maxPathLength} characters long`
  return command.length > maxCommandLength ? `The command is over ${maxCommandLength} characters long` : undefined
}

/** The text without what editors and agents add or drop on their own: a byte order mark, and CR before LF. */
export const bare = (text: string): string => text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n")

/** Once before always. Among several of that kind, only the one that the agent's profile calls plain. */
const allowOption = (options: ReadonlyArray<Option>, plainIds: ReadonlyArray<string>) => {
  const once = options.filter(({ kind }) => kind === "allow_once")
  const wanted = once.length > 0 ? once : options.filter(({ kind }) => kind === "allow_always")
  return wanted.length === 1 ? wanted[0] : wanted.find(({ optionId }) => plainIds.includes(optionId))
}

/** The path has been followed, so a link is one that leads nowhere known. */
const textOnDisk = Effect.fnUntraced(
  function* ({ fs }: Platform, path: string, maxBytes = maxComparedBytes) {
    if (fs === undefined) return undefined
    return yield* readWithin(yield* fs.lstat(path), Math.min(maxBytes, maxComparedBytes), fs.readFileString(path))
  },
  Effect.orElseSucceed(() => undefined),
)

/** The text after an edit, without a byte order mark or CRs. */
export const applyEdit = (text: string, { oldText = "", newText, whole }: ShownEdit): string =>
  whole ? bare(newText) : bare(text).replace(bare(oldText), () => bare(newText))

/** An edit of a file that holds `text`, with a replacement throughout spelled out as the whole file. */
const spellOut = ({ oldText, newText, everywhere }: Edit, path: string, text: string | undefined): ShownEdit => {
  if (oldText === undefined || text === undefined) return { path, oldText, newText, whole: oldText === undefined }
  const [before, old] = [bare(text), bare(oldText)]
  const parts = everywhere && before !== old ? before.split(old) : []
  // One short replacement can multiply into more than any file that we would write.
  return parts.length > 2 && (parts.length - 1) * newText.length <= maxComparedBytes
    ? { path, oldText: before, newText: parts.join(bare(newText)), whole: true }
    : { path, oldText, newText, whole: before === old }
}

const encoder = new TextEncoder()

/** A file's text bears on a single replacement only if it may be all that is replaced. This is the size that it has then. */
const mostThatMatters = ({ oldText, everywhere }: Edit, { edits = [] }: Input) =>
  oldText === undefined || everywhere || edits.length > 1
    ? undefined
    : encoder.encode(`\uFEFF${oldText.replaceAll("\n", "\r\n")}`).length

const cut = (text: string) =>
  text.length <= maxShownLength
    ? text
    : `${text.slice(0, maxShownLength).toWellFormed()}\n… and ${text.length - maxShownLength} more characters`

const argumentLines = (rawInput: unknown) =>
  Predicate.isObject(rawInput)
    ? Object.entries(rawInput)
        .map(([name, value]) => `${JSON.stringify(name).slice(1, -1)}: ${JSON.stringify(value)}`)
        .join("\n")
    : Predicate.isNullish(rawInput)
      ? ""
      : JSON.stringify(rawInput)

const restrictsPaths = ({ opaque, deny, ask }: Outline) => opaque || [...deny, ...ask].some(seesMentions)

const areClear = Effect.fnUntraced(function* (
  look: Look,
  place: Place,
  folders: ReadonlyArray<Target>,
  extent: Extent,
) {
  const { fs, path } = look
  if (fs === undefined || path.sep !== "/" || place.outlines.some(({ opaque }) => opaque)) return false
  const guarded = guards(place.outlines.flatMap(({ deny, ask }) => [...deny, ...ask]))
  const setting = { cwd: (yield* follow(look, place.cwd)) ?? place.cwd, links: yield* linksOf(look, place, folders) }
  if (!guarded.couldBeIn(setting, folders)) return false
  for (const folder of folders)
    if (!(yield* isClear({ fs, path }, place.listFiles, folder, extent, (files) => guarded.areAmong(setting, files))))
      return false
  return true
})

/** Resolves what the agent said into the request that rules and people judge. */
export const describe = Effect.fnUntraced(function* (
  platform: Look,
  place: Place,
  id: string,
  input: Input,
): Effect.fn.Return<Described> {
  const { source, toolCallId, description, command, env, kinds, options } = input
  const resolve = (from: string, text: string) => {
    const absolute = anchor(platform.path, from, text)
    return Effect.map(follow(platform, absolute), (real) => real ?? absolute)
  }
  const from = input.cwd === undefined ? place.cwd : anchor(platform.path, place.cwd, input.cwd)
  const texts = input.cwd === undefined ? input.paths : [...input.paths, input.cwd.startsWith("~") ? input.cwd : from]
  const paths = yield* locate(
    platform,
    { cwd: from, roots: place.roots, protect: place.protect },
    texts,
    kinds.every(isLooking),
  )
  const start: Start = {
    folder: from,
    locate: (all) => locate(platform, place, all, true),
    isClear: (folders, extent) => areClear(platform, place, folders, extent),
  }
  const steps = yield* stepsOf(platform, start, input)
  const mayRun = command !== undefined && (steps?.some(({ does }) => does === "run") ?? true)
  const mentions = mayRun && place.outlines.some(restrictsPaths) ? yield* mentionsOf(platform, start, command) : []
  const links = yield* linksOf(platform, place, [
    ...paths,
    ...(steps ?? []).flatMap(targetsOf),
    ...mentions.flatMap((it) => it.paths),
  ])

  const { read = (path) => textOnDisk(platform, path) } = place
  const held = new Map<string, string | undefined>()
  let heldLength = 0
  for (const { path } of source === "agent" && !place.hostless && options.length > 0 && mayWrite(kinds) ? paths : []) {
    if (heldLength > maxComparedBytes) break
    held.set(path, yield* read(path))
    heldLength += held.get(path)?.length ?? 0
  }

  const edits: Array<ShownEdit> = []
  const diffs = [...(input.diffs ?? [])]
  const ownDiffs = [...diffs]
  let last: { path: string; text: string | undefined } | undefined
  for (const given of input.edits ?? []) {
    const path = yield* resolve(from, given.path)
    if (last?.path !== path)
      last = {
        path,
        text:
          source === "agent"
            ? (held.get(path) ?? (yield* textOnDisk(platform, path, mostThatMatters(given, input))))
            : given.oldText,
      }
    const current: string | undefined = last.text
    const edit = spellOut(given, path, current)
    edits.push(edit)
    if (current !== undefined) last.text = applyEdit(current, edit)
    if (input.diffs?.length) continue
    // Some agents present overwriting a file as creating it; the reviewer must see what would be lost.
    const before = edit.oldText ?? current
    const diff = { paths: [path], text: unifiedDiff(path, before, edit.newText), fragment: !edit.whole }
    diffs.push(diff)
    if (current === undefined || (source === "agent" && before === given.oldText)) ownDiffs.push(diff)
  }

  for (const named of new Set(input.omitted)) {
    const path = yield* resolve(from, named)
    const text = `--- ${path}\n+++ ${path}\n\\ This change is too large to show\n`
    const diff: Diff = { paths: [path], text, fragment: false, omitted: true }
    diffs.push(diff)
    ownDiffs.push(diff)
  }

  const args = argumentLines(input.rawInput)
  const allowOptionId = allowOption(options, place.plainOptionIds)?.optionId
  const request: Types.Mutable<PermissionRequest> = {
    id,
    sessionId: place.sessionId,
    agent: place.agent,
    source,
    title: input.title,
    kind: kinds[0],
    kinds: [...new Set(kinds)],
    paths,
    cwd: yield* resolve(place.cwd, from),
    diffs,
    options,
  }
  if (toolCallId !== undefined) request.toolCallId = toolCallId
  if (description !== undefined) request.description = description
  if (command !== undefined) request.command = command
  if (steps !== undefined) request.steps = steps
  if (mentions.length > 0) request.mentions = mentions
  if (links.length > 0) request.links = links
  if (input.tool !== undefined) request.tool = input.tool
  if (env !== undefined && Object.keys(env).length > 0) request.env = env
  if (args) request.input = cut(args)
  if (input.content) request.content = cut(input.content)
  if (allowOptionId !== undefined) request.allowOptionId = allowOptionId
  const isBare = paths.length === 0 && command === undefined
  const own =
    (isBare && (input.purpose === "bookkeeping" || input.purpose === "application")) ||
    (!input.incomplete && place.notes.length > 0 && (yield* isAboutNotes(platform, place, request)))
  return { request: own ? { ...request, own } : request, callKey: input.callKey, edits, held, ownDiffs, look: platform }
})
