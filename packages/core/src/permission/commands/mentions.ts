// @effect-diagnostics experimentalApiUsage:off
/** Finds on the disk the files that a command line names, whatever its programs are. */
import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as Glob from "effect/Glob"
import type { Mention } from "../model.ts"
import { anchor, entryAt, type Platform } from "../paths.ts"
import { toLine, unknown, windowsReadings } from "../shell.ts"
import { filledIn, type Name, namingsIn, uses } from "./naming.ts"
import type { Start } from "./steps.ts"
import { spellOutLists, walkGlob } from "./wildcards.ts"

const maxPaths = 4096
const maxPathLength = 4096
const maxFolders = 16

/** As the shell would have it. Of a path that starts with a variable, only the rest is known. */
const resolved = Effect.fnUntraced(function* (text: string) {
  const atHome = /^(~|\0HOME|\0\{HOME\})(?=\/|$)/.exec(text)?.[0]
  const home = atHome && (yield* Effect.orElseSucceed(Config.String("HOME"), () => "~"))
  const full = home ? home + text.slice(atHome.length) : text
  if (!full.includes(unknown)) return full
  return full.slice(full.lastIndexOf(unknown) + 1).replace(/^(\{[^}]*\}|\w*)\/?/, "")
})

/** Of a path that goes on with a variable, the folder is known. */
const inKnownFolder = (name: Name): ReadonlyArray<Name> => {
  const folder = name.certain ? /^[^\0]*\/(?=[^/]*\0)/.exec(name.text)?.[0] : undefined
  return folder === undefined ? [] : [{ ...name, text: folder + filledIn }]
}

const matcher = (segment: string) => {
  const glob = Glob.make(segment.replace(/\*+/g, "*").replace(/[{}]/g, "\\$&"), { dot: true })
  // A walk through the dependencies would always pass the limit.
  const skipped = segment === "**" ? "node_modules" : undefined
  return (name: string) => (name[0] !== "." || segment[0] === ".") && name !== skipped && Glob.match(glob, name)
}

/** The files that a name stands for in any of these folders, or `undefined` if there are too many. */
const filesOf = Effect.fnUntraced(function* ({ fs, path }: Platform, folders: ReadonlyArray<string>, name: Name) {
  const text = yield* resolved(name.text)
  if (text === "" || text.length > maxPathLength) return []
  const listed = spellOutLists(text)
  if (listed === undefined && /^[\w./*{},-]+$/.test(text)) return undefined
  const words = [...new Set([text, ...(listed ?? [])])]
  const written = folders.flatMap((folder) => words.map((word) => anchor(path, folder, word)))
  if (fs === undefined) return name.certain || /^\S*[./]\S*$/.test(text) ? written : []
  const possible = [...written]
  // The shell passes over a folder that it may not read.
  const readDirectoryEntries = (folder: string) => Effect.orElseSucceed(fs.readDirectoryEntries(folder), () => [])
  const disk = { path, fs: { ...fs, readDirectoryEntries } }
  for (const glob of words.filter((it) => /[*?[]/.test(it)))
    for (const folder of folders) {
      const found = yield* Effect.orElseSucceed(walkGlob(disk, folder, glob, maxPaths, matcher), () => [])
      if (found === undefined) return undefined
      possible.push(...found)
    }
  const exists = (file: string) => Effect.orElseSucceed(Effect.map(entryAt(fs, file), Boolean), () => false)
  const existing = yield* Effect.filter(possible, exists, { concurrency: 16 })
  if (!name.certain) return existing
  // What is written need not exist yet, in whichever folder the command runs.
  return name.use === "write" || existing.length === 0 ? [...written, ...existing] : existing
})

export const mentionsOf = Effect.fnUntraced(function* (platform: Platform, start: Start, line: string) {
  const { fs, path } = platform
  const mentions: Array<Mention> = []
  let left = maxPaths
  for (const reading of path.sep === "/" ? [line] : new Set(windowsReadings(line))) {
    let folders = [start.folder]
    // In such a line nothing runs after a `cd` that has failed.
    const isChain = !/[;&|()`$\n]/.test(reading.replaceAll("&&", ""))
    let leads = isChain || /^\s*cd\s[^;&|()`$\n]+&&/.test(reading)
    for (const { words, names, enters } of namingsIn(reading)) {
      for (const [use, group] of Map.groupBy([...names, ...names.flatMap(inKnownFolder)], (it) => it.use)) {
        const found =
          group.length > left ? [undefined] : yield* Effect.forEach(group, (it) => filesOf(platform, folders, it))
        const files = found.flatMap((it) => it ?? [])
        const mention = { command: toLine(words), kinds: uses[use] }
        left -= Math.max(group.length, files.length)
        if (left >= 0 && files.length > 0) mentions.push({ ...mention, paths: yield* start.locate(files) })
        if (left < 0) return [...mentions, { command: line, kinds: Object.values(uses).flat(), paths: [] }]
        if (found.includes(undefined)) mentions.push({ ...mention, paths: [] })
      }
      if (enters === undefined) continue
      const target = yield* resolved(enters)
      const entered = folders.map((folder) => anchor(path, folder, target))
      // Any other `cd` may fail, be skipped or be in a subshell.
      const isSure: boolean =
        leads && words[0] === "cd" && fs !== undefined && (yield* Effect.isSuccess(fs.access(`${entered[0]}/.`)))
      folders = isSure ? entered : [...new Set([...folders, ...entered])].slice(0, maxFolders)
      leads = isSure && isChain
    }
  }
  return mentions
})
