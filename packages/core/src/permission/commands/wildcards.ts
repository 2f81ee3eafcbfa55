/** What the shell makes of lists in braces and of wildcards. */
import * as Effect from "effect/Effect"
import { isMissing } from "../paths.ts"
import type { Disk } from "./repository.ts"

const maxListed = 64

/** The words that `a{b,c}` stands for, unless there are too many. */
export const spellOutLists = (text: string): ReadonlyArray<string> | undefined => {
  const [words, done] = [[text], Array<string>()]
  for (let word = words.pop(); word !== undefined; word = words.pop()) {
    const list = /\{([^{},]*,[^{}]*)\}/.exec(word)
    const [head, tail] = list ? [word.slice(0, list.index), word.slice(list.index + list[0].length)] : []
    if (list === null) done.push(word)
    else for (const item of list[1]!.split(",", maxListed + 1).toReversed()) words.push(`${head}${item}${tail}`)
    if (words.length + done.length > maxListed) return undefined
  }
  return done
}

/**
 * The paths that a glob leads to from a folder, or `undefined` past the limit. `**` stands for any depth, as in zsh, which
 * takes in the one level that it means elsewhere. `matcher` gives the test for the names at one level.
 */
export const walkGlob = Effect.fnUntraced(function* (
  { fs }: Disk,
  folder: string,
  glob: string,
  limit: number,
  matcher: (segment: string) => (name: string) => boolean,
) {
  const entriesIn = (parent: string) =>
    Effect.catchIf(fs.readDirectoryEntries(`${parent}/`), isMissing, () => Effect.succeed([]))
  let found = [glob.startsWith("/") ? "" : folder]
  for (const segment of glob.replace(/(^|\/)\*\*$/, "$&/*").split("/")) {
    if (!/[*?[]/.test(segment)) {
      if (segment !== "") found = found.map((it) => `${it}/${segment}`)
      continue
    }
    const [matches, deep] = [matcher(segment), segment === "**"]
    const [parents, next] = [[...found], deep ? [...found] : []]
    for (const parent of parents)
      for (const { name, type } of yield* entriesIn(parent)) {
        if (!matches(name) || (deep && type === "File")) continue
        if (next.push(`${parent}/${name}`) > limit) return undefined
        if (deep && type === "Directory") parents.push(`${parent}/${name}`)
      }
    found = next
  }
  return found
})
