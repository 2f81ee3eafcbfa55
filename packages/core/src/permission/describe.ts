// @effect-diagnostics experimentalApiUsage:off
import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import * as TextDiff from "effect/TextDiff"
import { type Diff, type Edit, type Input, isLooking, type Option, type PermissionRequest } from "./model.ts"
import { anchor, follow, locate, type Platform } from "./paths.ts"

/** A session, as far as judging its requests goes. */
export interface Place {
  readonly sessionId: string
  readonly agent: string
  readonly cwd: string
  readonly roots: ReadonlyArray<string>
  readonly plainOptionIds: ReadonlyArray<string>
}

/** An edit with its path resolved. `whole` when `newText` is known to be the entire new file. */
export interface ShownEdit extends Edit {
  readonly whole: boolean
}

export interface Described {
  readonly request: PermissionRequest
  readonly callKey: string | undefined
  readonly edits: ReadonlyArray<ShownEdit>
  /** The diffs that hold nothing but the agent's own words. */
  readonly ownDiffs: ReadonlyArray<Diff>
}

const maxPaths = 4096
const maxPathLength = 4096
const maxCommandLength = 256 * 1024
const maxComparedBytes = 16 * 1024 * 1024

/** Why a request is too large to judge, if it is. */
export const pastLimit = ({ paths, edits = [], cwd = "", command = "" }: Input): string | undefined => {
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

const textOnDisk = Effect.fnUntraced(
  function* ({ fs }: Platform, path: string) {
    if (fs === undefined) return undefined
    const { type, size } = yield* fs.stat(path)
    return type === "File" && ByteSize.toNumberUnsafe(size) <= maxComparedBytes
      ? yield* fs.readFileString(path)
      : undefined
  },
  Effect.orElseSucceed(() => undefined),
)

const unified = (path: string, before: string | undefined, after: string) => {
  // Past this much work the diff is still right, only longer than it need be.
  const maxEdits = Math.max(8, Math.floor(2e8 / ((before?.length ?? 0) + after.length + 1)))
  const name = /\p{Cc}/u.test(path) ? JSON.stringify(path) : path
  const files = { fromFile: before === undefined ? "/dev/null" : name, toFile: name }
  return TextDiff.unified(TextDiff.lines(before ?? "", after, { maxEdits }), files)
}

/** Resolves what the agent said into the request that rules and people judge. */
export const describe = Effect.fnUntraced(function* (
  platform: Platform,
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
  const paths = yield* locate(platform, { cwd: from, roots: place.roots }, texts, kinds.every(isLooking))

  const edits: Array<ShownEdit> = []
  const diffs = [...(input.diffs ?? [])]
  const ownDiffs = [...diffs]
  let last: { path: string; text: string | undefined } | undefined
  for (const { oldText, newText, ...edit } of input.edits ?? []) {
    const path = yield* resolve(from, edit.path)
    if (last?.path !== path) last = { path, text: source === "agent" ? yield* textOnDisk(platform, path) : oldText }
    const current = last.text
    const whole = oldText === undefined || (current !== undefined && bare(current) === bare(oldText))
    edits.push({ path, oldText, newText, whole })
    if (input.diffs?.length) continue
    // Some agents present overwriting a file as creating it; the reviewer must see what would be lost.
    const diff = { paths: [path], text: unified(path, oldText ?? current, newText), fragment: !whole }
    diffs.push(diff)
    if (current === undefined || (source === "agent" && oldText !== undefined)) ownDiffs.push(diff)
  }

  const allowOptionId = allowOption(options, place.plainOptionIds)?.optionId
  const request: PermissionRequest = {
    id,
    sessionId: place.sessionId,
    agent: place.agent,
    source,
    ...(toolCallId !== undefined && { toolCallId }),
    title: input.title,
    ...(description !== undefined && { description }),
    kind: kinds[0],
    kinds: [...new Set(kinds)],
    paths,
    cwd: yield* resolve(place.cwd, from),
    ...(command !== undefined && { command }),
    ...(env !== undefined && Object.keys(env).length > 0 && { env }),
    diffs,
    options,
    ...(allowOptionId !== undefined && { allowOptionId }),
  }
  return { request, callKey: input.callKey, edits, ownDiffs }
})
