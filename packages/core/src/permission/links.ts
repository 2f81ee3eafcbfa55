// @effect-diagnostics experimentalApiUsage:off
/** Finds the links that rules are written through, as they are now. */
import * as Effect from "effect/Effect"
import * as Glob from "effect/Glob"
import type { Link, Target } from "./model.ts"
import type { Outline } from "./outline.ts"
import { isAbsolute, readingsOf } from "./pathRules.ts"
import { entryAt, follow, type Platform, within } from "./paths.ts"

/** The names in the globs of many rules, up to their first `**`, so that each folder is looked at once. */
interface Tree {
  readonly plain: Map<string, Tree>
  readonly wild: Map<string, Tree & { readonly glob: Glob.Glob }>
}

const maxLookups = 8

const makeTree = (): Tree => ({ plain: new Map(), wild: new Map() })
const isLeaf = ({ plain, wild }: Tree) => plain.size + wild.size === 0

const ensure = <K, V>(map: { get(key: K): V | undefined; set(key: K, value: V): unknown }, key: K, make: () => V) => {
  const value = map.get(key) ?? make()
  map.set(key, value)
  return value
}

/** A tree for each folder that globs start from; `undefined` stands for the roots. */
const plant = ({ allow, ask, deny }: Outline) => {
  const trees = new Map<string | undefined, Tree>()
  const globs = [
    ...[...deny, ...ask].flatMap(({ paths = [], from }) => paths.flatMap(readingsOf).map((glob) => ({ glob, from }))),
    ...allow.flatMap(({ paths = [] }) => paths.filter(isAbsolute).map((glob) => ({ glob, from: undefined }))),
  ]
  for (const { glob, from } of globs) {
    const top = isAbsolute(glob) ? glob.slice(0, glob.indexOf("/") + 1) : undefined
    let tree = ensure(trees, top ?? from, makeTree)
    for (const name of glob
      .slice(top?.length)
      .replace(/^\*\*\//, "")
      .split("/")) {
      if (name === "**") break
      if (name === "" || name === ".") continue
      tree = /[*?[{\\]/.test(name)
        ? ensure(tree.wild, name, () => ({ ...makeTree(), glob: Glob.make(name, { dot: true }) }))
        : ensure(tree.plain, name, makeTree)
    }
  }
  return trees
}

const planted = new WeakMap<Outline, ReturnType<typeof plant>>()

/** The links on the way of a session's rules that lead to these targets, or into them. */
export const linksOf = Effect.fnUntraced(function* (
  platform: Platform,
  { outlines, roots: givenRoots }: { readonly outlines: ReadonlyArray<Outline>; readonly roots: ReadonlyArray<string> },
  targets: ReadonlyArray<Target>,
) {
  const { fs, path } = platform
  const trees = outlines.flatMap((outline) => [...ensure(planted, outline, () => plant(outline))])
  if (fs === undefined || trees.length === 0 || targets.length === 0) return []
  const roots = (yield* Effect.forEach(givenRoots, (root) => follow(platform, root))).filter((it) => it !== undefined)
  const fromRoots = (target: string) => roots.map((root) => within(path, root, target)).find((it) => it !== undefined)
  const entriesOf = (folder: string, { plain, wild }: Tree) =>
    wild.size > 0 || plain.size > maxLookups
      ? Effect.orElseSucceed(fs.readDirectoryEntries(folder), () => [])
      : Effect.forEach(plain.keys(), (name) =>
          Effect.match(entryAt(fs, path.join(folder, name)), {
            onFailure: () => ({ name, type: undefined }),
            onSuccess: (info) => ({ name, type: info?.type }),
          }),
        )

  const links = new Map<string, Link>()
  const queue = trees.flatMap(([start, tree]) =>
    (start === undefined ? roots : [path.resolve(start)]).map((real) => ({ tree, real, named: real, inRoots: false })),
  )
  for (const { tree, real, ...way } of queue)
    for (const { name, type } of yield* entriesOf(real, tree)) {
      const isLink = type === "SymbolicLink"
      if (!isLink && type !== "Directory") continue
      const wild = [...tree.wild.values()].filter((it) => (isLink || !isLeaf(it)) && Glob.match(it.glob, name))
      const next = [tree.plain.get(name) ?? [], wild].flat()
      const [entry, named] = [path.join(real, name), path.join(way.named, name)]
      const leadsTo = isLink && next.length > 0 ? yield* follow(platform, entry) : entry
      if (next.length === 0 || leadsTo === undefined) continue
      const inRoots = way.inRoots || (isLink && fromRoots(entry) !== undefined)
      const relative = isLink ? fromRoots(named) : undefined
      if (isLink) links.set(named, { named, path: leadsTo, ...(relative && { relative }), inRoots })
      for (const inner of next) if (!isLeaf(inner)) queue.push({ tree: inner, real: leadsTo, named, inRoots })
    }
  const nested = (a: string, b: string) => (within(path, a, b) ?? within(path, b, a)) !== undefined
  return [...links.values()].filter((link) => targets.some((target) => nested(link.path, target.path)))
})
