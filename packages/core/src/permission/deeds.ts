/** What a request or a tool call can do to files, as evidence for whose a change on the disk is. */
import * as Effect from "effect/Effect"
import { changesNothing } from "./commands/harmless.ts"
import { onlyLooks } from "./commands/looking.ts"
import { namingsIn } from "./commands/naming.ts"
import { parse } from "./commands/parse.ts"
import type { Look } from "./look.ts"
import { isChanging, type PermissionRequest } from "./model.ts"
import { anchor, follow } from "./paths.ts"
import { toLine, unknown } from "./shell.ts"

/** The files that something can change. Paths are real and absolute, and a folder stands for all that it holds. */
interface Footprint {
  readonly files: ReadonlyArray<string>
  /** It can change others too. */
  readonly anywhere: boolean
  /** Of those others, the ones that its words point at. `.git` stands for the files of any repository. */
  readonly likely?: ReadonlyArray<string> | undefined
}

/** Something that the agent did, or was allowed to do. */
export interface Deed extends Footprint {
  readonly toolCallId: string
  readonly title: string
  readonly allowed: boolean
  /** `edit` is one that the agent says it made. `attempt` is one that never finished, or that the disk did not show. */
  readonly kind: "edit" | "attempt" | "run"
}

const maxLikely = 64
const fileTools = /^(rm|rmdir|unlink|mv|cp|ln|touch|mkdir|tee|chmod|truncate)$/
// Such an option holds a file's name, or makes up one.
const optionWithFile = /^-(-(?!(force|recursive|parents|verbose)$).|[a-zA-Z]*[tbS])/

/** The words of a line that are files which it changes. Only the simplest programs are known to change no others. */
const targetsIn = (line: string): Footprint => {
  const parts = parse(line)
  if (parts === undefined || parts.some(({ words }) => words[0]?.text === "cd")) return { files: [], anywhere: true }
  const files: Array<string> = []
  let anywhere = false
  for (const { words, env } of parts) {
    if (env.length === 0 && changesNothing(words.map(({ source }) => source).join(" "))) continue
    const [program = "", ...args] = words.map(({ text }) => text)
    const simple = fileTools.test(program)
    if (simple || (program === "sed" && args.some((arg) => arg.startsWith("-i"))))
      files.push(...args.filter((arg) => !arg.startsWith("-")))
    anywhere ||=
      !simple ||
      env.length > 0 ||
      words.some(({ text, expands }) => expands !== undefined || text === "--" || optionWithFile.test(text))
  }
  return { files, anywhere }
}

const movesRefs =
  /^(commit|checkout|switch|branch|tag|stash|merge|rebase|reset|revert|cherry-pick|am|pull|config|remote)$/
const overwrites = /^(checkout|restore|rm|mv)$/
const sweeps = /^(clean\b|reset .*--hard|stash( (-.*|push|save)|$))/

/** What a line is likely to change, whatever its programs are: what it redirects to, and what git is told to touch. */
const pointedAt = (line: string): ReadonlyArray<string> =>
  namingsIn(line).flatMap(({ words: [program, verb = "", ...args], names }) => {
    const written = names.flatMap(({ text, use }) => (use === "read" || text.includes(unknown) ? [] : [text]))
    if (program !== "git" || onlyLooks(toLine([program, verb, ...args]))) return written
    const operands = overwrites.test(verb) ? args.filter((it) => !it.startsWith("-")) : []
    return [
      ...written,
      ...operands,
      ...(sweeps.test([verb, ...args].join(" ")) ? ["."] : []),
      ...(movesRefs.test(verb) ? [".git"] : []),
    ]
  })

/** A name stands for the link at its end, and for where that leads. */
const filesNamed = Effect.fnUntraced(function* (look: Look, cwd: string, names: ReadonlyArray<string>) {
  const { path } = look
  const files = new Set<string>()
  for (const name of new Set(names)) {
    const file = anchor(path, cwd, name)
    const [real, folder] = [yield* follow(look, file), yield* follow(look, path.dirname(file))]
    if (real !== undefined && folder !== undefined) files.add(real).add(path.join(folder, path.basename(file)))
  }
  return [...files]
})

/** `undefined` if it changes no file. */
const footprintOf = Effect.fnUntraced(function* (
  platform: Look,
  { kinds, paths, command, cwd, input, own, tool }: PermissionRequest,
): Effect.fn.Return<Footprint | undefined> {
  if (own) return undefined
  if (tool !== undefined) return { files: [], anywhere: true }
  const resolveAll = (names: ReadonlyArray<string>) => filesNamed(platform, cwd, names)
  if (kinds.some(isChanging)) {
    const named = paths.filter((target) => target.path !== cwd).map((target) => target.named)
    return { files: yield* resolveAll(named), anywhere: named.length === 0 }
  }
  if (command !== undefined) {
    if (changesNothing(command)) return undefined
    const { files, anywhere } = targetsIn(command)
    const pointed = anywhere ? pointedAt(command).slice(0, maxLikely) : []
    const likely = [...(yield* resolveAll(pointed)), ...pointed.filter((it) => it === ".git")]
    return { files: yield* resolveAll(files), anywhere, likely }
  }
  // Agents keep their to-do list with a tool of no particular kind.
  const isTool = kinds.includes("other") && !input?.startsWith("todos: ")
  return isTool || kinds.includes("execute") ? { files: [], anywhere: true } : undefined
})

/** What an allowed request can do to files, if anything. */
export const deedOf = (look: Look, request: PermissionRequest): Effect.Effect<Deed | undefined> =>
  Effect.map(footprintOf(look, request), (footprint) => {
    if (footprint === undefined) return undefined
    const { toolCallId = "", title, kinds } = request
    const { files, anywhere, likely } = footprint
    return { files, anywhere, likely, toolCallId, title, allowed: true, kind: kinds.some(isChanging) ? "edit" : "run" }
  })
