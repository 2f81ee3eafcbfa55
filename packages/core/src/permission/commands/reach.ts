/** Finds on the disk what a command that looks would read. Each function fails where that is not certain. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { anchor, entryAt, follow, isMissing, isProtected } from "../paths.ts"
import { fits } from "../shell.ts"
import type { GitSight } from "./git.ts"
import type { Sight } from "./looking.ts"
import type { Word } from "./parse.ts"
import { type Disk, quietRepository, unsure } from "./repository.ts"
import { type Extent, takes } from "./searches.ts"
import { spellOutLists, walkGlob } from "./wildcards.ts"

/** Absolute paths, with their links and `..` left alone. */
export interface Reach {
  readonly reads: ReadonlyArray<string>
  readonly searches: ReadonlyArray<string>
  readonly extent?: Extent | undefined
}

const maxMatches = 1024

const namesIn = ({ fs }: Disk, folder: string) =>
  Effect.catchIf(fs.readDirectory(folder), isMissing, () => Effect.succeed([]))

const realOf = (disk: Disk, absolute: string) => Effect.filterOrFail(follow(disk, absolute), Predicate.isString)

const typeOf = (disk: Disk, absolute: string) =>
  Effect.flatMap(realOf(disk, absolute), (real) => Effect.map(entryAt(disk.fs, real), (info) => info?.type))

/** All that a wildcard could match in any shell, or the word itself. */
const matchesOf = Effect.fnUntraced(function* (disk: Disk, folder: string, text: string) {
  const literal = anchor(disk.path, folder, text)
  if (!/[*?[]/.test(text)) return [literal]
  // `.*` matches `..` in some shells, and `***` follows links in zsh.
  if (/\[|[^/]\*\*|\*\*(?!\/)|(^|\/)\.[^/]*[*?]/.test(text)) return yield* unsure
  const found = yield* walkGlob(disk, folder, text, maxMatches, (segment) => {
    // To some shells `?` is a byte, to others a character.
    const pattern = segment.replaceAll("?", "*").toLowerCase()
    return (name) => name[0] !== "." && fits(pattern, name.toLowerCase())
  })
  const misleads = (file: string) =>
    file.includes("\uFFFD") || (/^[*?]/.test(text) && /^[-!(),]/.test(file.slice(folder.length + 1)))
  if (found === undefined || found.some(misleads)) return yield* unsure
  return found.length > 0 ? found : [literal]
})

const expand = Effect.fnUntraced(function* (disk: Disk, folder: string, { text, expands }: Word) {
  if (expands === undefined) return [anchor(disk.path, folder, text)]
  const listed = (expands === "names" ? spellOutLists(text) : undefined) ?? (yield* unsure)
  const found = (yield* Effect.forEach(listed, (it) => matchesOf(disk, folder, it))).flat()
  if (listed.length === 1) return found
  // dash knows no lists, and takes the braces for part of a name.
  const asWritten = yield* matchesOf(disk, folder, text)
  return [...found, ...(yield* Effect.filter(asWritten, (it) => Effect.map(entryAt(disk.fs, it), Boolean)))]
})

/** The protected files at the top of a folder that a search of hidden files would print. */
const protectedIn = Effect.fnUntraced(function* (disk: Disk, folder: string, { only, skips = [] }: Extent) {
  const isTaken = takes(only)
  const found: Array<string> = []
  for (const name of yield* namesIn(disk, folder)) {
    if (!isProtected(name, true)) continue
    const entry = `${folder}${disk.path.sep}${name}`
    if ((yield* entryAt(disk.fs, entry))?.type !== "Directory") found.push(...(name === ".git" ? [] : [entry]))
    else if (skips.includes(name)) continue
    else if (name === ".git") found.push(...(yield* quietRepository(disk, yield* realOf(disk, folder))).credentials)
    else found.push(...(yield* namesIn(disk, entry)).map((inner) => `${entry}${disk.path.sep}${inner}`))
  }
  return found.filter((file) => isTaken(disk.path.basename(file)))
})

const reachOfGit = Effect.fnUntraced(function* (disk: Disk, from: string, sight: GitSight) {
  const folder = anchor(disk.path, from, sight.folder)
  const { top, credentials } = yield* quietRepository(disk, yield* realOf(disk, folder))
  const at = (text: string) => anchor(disk.path, folder, text)
  // Git refuses a word that is both a revision and a file, so one that exists is a path, or else `--` follows.
  const existing = yield* Effect.filter(sight.operands, (text) => Effect.map(entryAt(disk.fs, at(text)), Boolean))
  const paths = sight.pathspecs.length > 0 ? sight.pathspecs : existing
  const stored = sight.operands.flatMap((text) => /^[^:]*:(?:\d:)?(.+)/.exec(text)?.[1] ?? [])
  const reads = [
    folder,
    ...[...existing, ...sight.pathspecs].map(at),
    ...stored.map((text) =>
      text.startsWith("./") || text.startsWith("../") ? at(text) : anchor(disk.path, top, text),
    ),
    ...(sight.shows === "config" ? credentials : []),
  ]
  if (sight.shows !== "contents") return { reads, searches: [] }
  const isPattern = (text: string) => /^:|[*?[\\]/.test(text)
  const narrowed = paths.length > 0 && !sight.strays && ![...paths, ...sight.operands].some(isPattern)
  const folders = yield* Effect.filter([...existing, ...sight.pathspecs].map(at), (it) =>
    Effect.map(typeOf(disk, it), (type) => type !== "File"),
  )
  // With a path outside its repository, `git diff` compares what is on the disk.
  const leaves = [...existing, ...sight.pathspecs].some((it) => /^\/|(^|\/)\.\.(\/|$)/.test(it))
  return { reads, searches: narrowed ? folders : [top], extent: leaves ? undefined : { listed: "tracked" as const } }
})

/** What a command that sees this would read if it ran in a folder. */
export const reachOf = Effect.fnUntraced(function* (
  disk: Disk,
  folder: string,
  sight: Sight,
): Effect.fn.Return<Reach, unknown> {
  if (sight.git !== undefined) return yield* reachOfGit(disk, folder, sight.git)
  const all = (words: ReadonlyArray<Word> = []) =>
    words.length > maxMatches
      ? unsure
      : Effect.map(
          Effect.forEach(
            words.filter(({ text }) => text !== "-"),
            (word) => expand(disk, folder, word),
          ),
          (found) => found.flat(),
        )
  const [reads, searched] = [yield* all(sight.reads), yield* all(sight.searches)]
  if (reads.length + searched.length > maxMatches) return yield* unsure
  for (const file of sight.filesOnly ? reads : []) if ((yield* typeOf(disk, file)) === "Directory") return yield* unsure
  const searches: Array<string> = []
  for (const path of searched) {
    const isFolder = (yield* typeOf(disk, path)) === "Directory"
    reads.push(path, ...(isFolder && sight.hidden ? yield* protectedIn(disk, path, sight.hidden) : []))
    if (isFolder) searches.push(path)
  }
  const extent: Extent = sight.hidden ?? { listed: sight.ignores ? "unignored" : undefined }
  return { reads, searches, extent }
})
