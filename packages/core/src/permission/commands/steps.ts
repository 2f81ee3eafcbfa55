/** Takes a request's command apart into the steps that a policy judges one by one. */
import * as Effect from "effect/Effect"
import { type Input, isLooking, type Step, type Target } from "../model.ts"
import { anchor, entryAt, type Platform } from "../paths.ts"
import { type Sight, sightOf } from "./looking.ts"
import { parse, type Part, timedIn, type Word } from "./parse.ts"
import { type Reach, reachOf } from "./reach.ts"
import { topOf, unsure } from "./repository.ts"
import type { Extent } from "./searches.ts"
import { isInert } from "./variables.ts"

/** Where a command starts. */
export interface Start {
  /** Absolute. */
  readonly folder: string
  /** Resolves absolute paths against the session's roots. */
  readonly locate: (paths: ReadonlyArray<string>) => Effect.Effect<ReadonlyArray<Target>>
  /** Whether it is certain that a search of these folders reads no file that a rule is about. */
  readonly isClear: (folders: ReadonlyArray<Target>, extent: Extent) => Effect.Effect<boolean>
}

const maxFolders = 8

// After one of these, a name may no longer mean the usual program, or the shell may be somewhere else.
const changesTheShell =
  /^(\.|source|eval|exec|command|builtin|time|export|declare|typeset|local|readonly|set|unset|shopt|setopt|alias|hash|enable|trap|read|printf|let)$/
const movesTheShell = /^(cd|chdir|pushd|popd|sl|set-location|push-location|pop-location)$/i

const nameOf = (part: Part) => part.words[0]?.text ?? ""

const lineOf = (words: ReadonlyArray<Word>) => words.map(({ source }) => source).join(" ")

/** Without the disk, only the paths that a command names outright are known. */
const reachAsText = ({ path }: Platform, folder: string, { reads = [], searches, filesOnly, git }: Sight) =>
  (git ?? searches ?? filesOnly) || reads.some(({ expands }) => expands)
    ? unsure
    : Effect.succeed<Reach>({ reads: reads.map(({ text }) => anchor(path, folder, text)), searches: [] })

const reachOfPart = Effect.fnUntraced(
  function* (
    platform: Platform,
    folder: string,
    part: Part,
    assumed: string | undefined,
  ): Effect.fn.Return<Reach, unknown> {
    const { fs, path } = platform
    const sight = sightOf(part) ?? (yield* unsure)
    if (fs === undefined) return yield* path.sep === "/" ? reachAsText(platform, folder, sight) : unsure
    if (path.sep !== "/") {
      // There `ls`, `find` and `sort` are other programs in each shell, and cmd runs a `git.cmd` that lies in the folder.
      const shadowed = (yield* fs.readDirectory(folder)).some((name) => /^git\.[^.]*$/i.test(name))
      if (nameOf(part) !== "git" || shadowed || part.words.some(({ text }) => text.includes("\\"))) return yield* unsure
    }
    const reach = yield* reachOf({ fs, path }, folder, sight)
    // An agent's shell may have stayed where an earlier `cd` left it, so a file that is not here could be anywhere below.
    if (assumed !== undefined && sight.git?.shows !== "names")
      for (const file of reach.reads)
        if (!(yield* entryAt(fs, file)))
          return { reads: reach.reads, searches: [...reach.searches, assumed], extent: sight.git && reach.extent }
    return reach
  },
  Effect.orElseSucceed(() => undefined),
)

/** Where a `cd` leads. It fails if shells differ on that, or if git would find a bare repository there. */
const enter = Effect.fnUntraced(function* ({ fs, path }: Platform, start: Start, folder: string, part: Part) {
  const [word] = sightOf(part)?.reads ?? []
  if (word === undefined || nameOf(part) !== "cd" || part.env.length + part.inputs.length > 0) return yield* unsure
  // Git Bash reads `.\.` as `..`, and `D:` or `env:` is no folder here.
  if (path.sep !== "/" && /\\\.|:/.test(word.text.replace(/^[a-z]:[\\/]/i, ""))) return yield* unsure
  const entered = anchor(path, folder, word.text)
  const [target, ...otherReadings] = yield* start.locate([entered])
  if (target === undefined || otherReadings.length > 0) return yield* unsure
  if (fs !== undefined) yield* topOf({ fs, path }, target.path)
  return { entered, target }
})

/** `undefined` if the request is no shell line that we can follow to its end. */
export const stepsOf = Effect.fnUntraced(
  function* (platform: Platform, start: Start, { command, kinds, tool, env = {}, cwd }: Input) {
    // What an MCP tool does with an argument called `command` is its own business.
    if (command === undefined || tool !== undefined || !kinds.every((it) => it === "execute" || isLooking(it)))
      return undefined
    const parts = parse(command, platform.path.sep !== "/") ?? (yield* unsure)
    const steps: Array<Step> = []
    let usual = Object.entries(env).every(([name, value]) => isInert(name, value))
    // A `cd` may fail or be skipped, so a step is judged in every folder that it could run in.
    const visited = new Set([start.folder])
    let folders = [start.folder]
    for (const [index, part] of parts.entries()) {
      if (part.after === ";" || part.after === "||") folders = [...visited]
      const moves = movesTheShell.test(nameOf(part))
      if (moves && [part.after, parts[index + 1]?.after].includes("|")) return undefined
      // Windows has another program of that name.
      const timed = platform.path.sep === "/" ? timedIn(part.words) : undefined
      const next = part.after === "||" ? [...folders] : []
      for (const folder of folders) {
        const [place] = folder === start.folder ? [] : yield* start.locate([folder])
        const step = {
          command: lineOf(part.words),
          ...(timed && { timed: lineOf(timed) }),
          ...(part.env.length > 0 && { env: Object.fromEntries(part.env) }),
          ...(place && { folder: place }),
        }
        if (moves) {
          const { entered, target } = yield* usual ? enter(platform, start, folder, part) : unsure
          steps.push({ ...step, does: "enter", reads: [target], searches: [] })
          next.push(entered)
          continue
        }
        if (part.inputs.some(({ expands }) => expands)) return undefined
        const inputs = part.inputs.map(({ text }) => anchor(platform.path, folder, text))
        const reach = usual
          ? yield* reachOfPart(platform, folder, part, cwd === undefined ? start.folder : undefined)
          : undefined
        const searches = yield* start.locate(reach?.searches ?? [])
        const clear = searches.length > 0 && reach?.extent && (yield* start.isClear(searches, reach.extent))
        steps.push({
          ...step,
          does: reach ? "look" : "run",
          ...(inputs.length > 0 && { fed: true }),
          reads: yield* start.locate([...inputs, ...(reach?.reads ?? [])]),
          searches,
          ...(clear && { clear }),
        })
      }
      if (moves) for (const folder of (folders = next)) visited.add(folder)
      if (visited.size > maxFolders) return undefined
      usual &&= !changesTheShell.test(nameOf(part)) || sightOf(part) !== undefined
    }
    return steps
  },
  Effect.orElseSucceed(() => undefined),
)

export const targetsOf = ({ folder, reads, searches }: Step): ReadonlyArray<Target> => [
  ...(folder ? [folder] : []),
  ...reads,
  ...searches,
]
