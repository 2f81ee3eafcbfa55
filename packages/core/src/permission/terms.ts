/** A policy in the words that profiles take. */
import type { Pattern, Terms } from "../agents/model.ts"
import { kindsOf, type Match } from "./matching.ts"
import type { Kind } from "./model.ts"
import { outlineOf, type Policy } from "./Policy.ts"

const maxAlternatives = 64

const expandBraces = (glob: string): ReadonlyArray<string> => {
  let globs = [glob]
  while (true) {
    const next = globs.flatMap((each) => {
      const [, before, list, after] = /^(.*)(?<!\\)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(each) ?? []
      return list === undefined ? [each] : list.split(",").map((one) => `${before}${one}${after}`)
    })
    if (next.length === globs.length || next.length > maxAlternatives) return globs
    globs = next
  }
}

/** A glob as the rules that deny or ask read it. */
const patternsOf = (text: string, from: string | undefined, roots: ReadonlyArray<string>): ReadonlyArray<Pattern> => {
  const [, drive, rest = ""] = /^((?:[a-z]:)?\/)?(?:\.\/)*(.*?)(?:\/\*\*|\/)?$/is.exec(text) ?? []
  const anchored = rest === "" || rest === "." || rest === "**" ? "**" : rest
  const glob = anchored === "**" || text.replace(/\/$/, "").includes("/") ? anchored : `**/${anchored}`
  const starts =
    from === undefined ? [undefined, ...roots] : [from, ...roots.filter((root) => !`${root}/`.startsWith(`${from}/`))]
  // Brackets may be part of a name, and a leading slash may mean the root.
  const globs = new Set([...expandBraces(glob), ...expandBraces(glob.replace(/(?<!\\)[[\]]/g, "\\$&"))])
  return [...(drive ? [drive] : []), ...(drive && drive !== "/" ? [] : starts)].flatMap((folder) =>
    [...globs].map((each) => (folder === undefined ? { glob: each } : { folder, glob: each })),
  )
}

/** The paths of the rules that are about nothing else than paths and kinds. */
const pathsOf = (matches: ReadonlyArray<Match>, kind: Kind, roots: ReadonlyArray<string>) =>
  matches.flatMap((match) => {
    const { name: _name, kind: _kind, paths, from, ...conditions } = match
    const applies =
      (kindsOf(match)?.includes(kind) ?? true) && Object.values(conditions).every((it) => it === undefined)
    return applies ? (paths ?? []).flatMap((text) => patternsOf(text, from, roots)) : []
  })

/** What an agent that works in these folders is to be told. */
export const termsOf = (policy: Policy, roots: ReadonlyArray<string>): Terms => {
  const { loosest, deny, ask } = outlineOf(policy)
  return {
    allowsEverything: policy.allowsEverything,
    unreadable: pathsOf(deny, "read", roots),
    unchangeable: pathsOf(deny, "edit", roots),
    askToRead: loosest.read === "allow" ? pathsOf(ask, "read", roots) : patternsOf("**", undefined, roots),
  }
}
