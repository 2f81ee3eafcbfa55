/** What a policy's deny rules say about the files on the disk, and where such files could be. */
import { type Match, touches } from "../../permission/matching.ts"
import type { Kind, PermissionRequest } from "../../permission/model.ts"
import { isWithin } from "./plan.ts"

/** Where to look. It may turn up too much, as the rule itself has the last word. */
export interface Search {
  readonly from: string
  /** The folders to go through first, in any case of letters. */
  readonly through: ReadonlyArray<string>
  /** How far to go from there; with 0, that place is the one. */
  readonly depth: number
  /** Names in which `*` stands for anything. */
  readonly names: ReadonlyArray<string>
}

const maxAlternatives = 64

const alternativesOf = (name: string): ReadonlyArray<string> => {
  const [, before, list, after] = /^([^{}]*)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(name) ?? []
  if (list === undefined) return [name]
  const rest = alternativesOf(after ?? "")
  const all = list.split(",").flatMap((one) => rest.map((end) => before + one + end))
  return all.length > maxAlternatives ? [name] : all
}

const loosened = (name: string) => name.replace(/\\?[[{].*[\]}]|\\.|[?[]|[^ -~]/gs, "*").replace(/\*+/g, "*")

const searchOf = (from: string, pattern: string): Search => {
  const parts = pattern
    .replace(/\{.*\/.*\}/s, "*/**/*")
    .split("/")
    .filter((part) => part !== "" && part !== ".")
  // Whatever a rule matches, it also matches all that is inside.
  while (parts.length > 1 && parts.at(-1) === "**") parts.pop()
  if (parts.at(-1) === "*" && parts.at(-2) === "**") parts.pop()
  if (parts.at(-1) === "**") parts.splice(-1, 1, "*")
  const open = parts.findIndex((part) => /[*?[{\\]/.test(part))
  if (open === -1) return { from, through: parts, depth: 0, names: [] }
  const name = parts.at(-1) ?? "*"
  return {
    from,
    through: parts.slice(0, open),
    depth: parts.includes("**") ? Infinity : parts.length - open,
    // Braces may also be part of the name.
    names: [...alternativesOf(name).map(loosened), ...(/^[^[\\]*\{[^[\\]*$/.test(name) ? [name] : [])],
  }
}

const searchesOf = ({ paths = [], from }: Match, roots: ReadonlyArray<string>) =>
  paths.flatMap((text) => {
    const pattern = text.replace(/\/$/, "").includes("/") ? text : `**/${text}`
    const starts = [...roots, ...(from === undefined ? [] : [from]), ...(text.startsWith("/") ? ["/"] : [])]
    return starts.map((start) => searchOf(start, pattern))
  })

/** The deny rules that forbid reading or editing a path. Others leave a file open to what a person could approve. */
export const denialsOf = (deny: ReadonlyArray<Match>, roots: ReadonlyArray<string>) => {
  const about = (kind: Kind) =>
    deny.filter((it) => it.paths !== undefined && !it.commands && [it.kind ?? kind].flat().includes(kind))
  const denies = (kind: Kind) => {
    const tests = about(kind).map(touches)
    return (path: string, named: string) =>
      // A rule starts from each root in turn, as one may lie within another.
      roots.some((cwd) => {
        const relative = isWithin(cwd, path) ? path.slice(cwd.length).replace(/^\//, "") || "." : undefined
        const paths = [{ path, named, protected: false, ...(relative !== undefined && { relative }) }]
        const names = { id: "", sessionId: "", agent: "", title: "", source: "agent" } as const
        const request: PermissionRequest = { ...names, kind, kinds: [kind], paths, cwd, diffs: [], options: [] }
        return tests.some((test) => test(request) === "yes")
      })
  }
  const [deniesRead, deniesEdit] = [denies("read"), denies("edit")]
  return {
    searches: [...new Set([...about("read"), ...about("edit")])].flatMap((match) => searchesOf(match, roots)),
    /** What is left of a real path that was found under a name, if a rule is about it. No root is ever hidden. */
    accessTo: (path: string, named: string) => {
      const holdsRoot = roots.some((root) => isWithin(path, root))
      return !holdsRoot && deniesRead(path, named) ? "none" : deniesEdit(path, named) ? "read" : undefined
    },
  } as const
}
