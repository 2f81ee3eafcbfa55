// @effect-diagnostics experimentalApiUsage:off
/** What the globs of rules match. */
import * as Glob from "effect/Glob"
import { isOnWindows, isRemoving, type Link, type PermissionRequest, type Target } from "./model.ts"
import { foldCase, isProtected } from "./paths.ts"

const slashed = (path: string) => (path.startsWith("/") ? path : path.replaceAll("\\", "/"))
export const isAbsolute = (pattern: string): boolean => /^([a-z]:)?\//i.test(pattern)
const tidy = (pattern: string) => pattern.replace(/^(\.\/)+/, "").replace(/\/$/, "/**")

/** A glob that is written as Windows writes paths, with `/`. Elsewhere a backslash escapes what follows it. */
export const withSlashes = (text: string): string =>
  /\\\w/.test(text) && !/\/|^\\\\/.test(text) ? text.replaceAll("\\", "/") : text

/** The path from a folder, if it is inside. */
const below = (folder: string, path: string) => {
  const [start, full] = [`${slashed(folder).replace(/\/$/, "")}/`, `${slashed(path)}/`]
  return full.startsWith(start) ? full.slice(start.length, -1) || "." : undefined
}

/** Tests a path against globs that all hold `pattern`. Most paths lack its longest plain piece, which is quick to see. */
const matcher = (pattern: string, variants: ReadonlyArray<string>) => {
  const pieces = pattern.replace(/[[{\\][^]*/, "").split(/[*?/]/)
  const needed = pieces.reduce((longest, it) => (it.length > longest.length && it !== "." ? it : longest), "")
  let globs: ReadonlyArray<Glob.Glob> | undefined
  return (path: string) =>
    path.includes(needed) && (globs ??= variants.map((it) => Glob.make(it, { dot: true }))).some(Glob.match(path))
}

/** A target by way of a link, if it is in what the link leads to. */
const through = (link: Link, target: Target): ReadonlyArray<Target> => {
  const rest = below(link.path, target.path)
  if (rest === undefined) return []
  const extend = (path: string) => (rest === "." ? slashed(path) : `${slashed(path)}/${rest}`)
  const [named, relative] = [extend(link.named), link.relative && extend(link.relative)]
  return [{ path: named, named, ...(relative && { relative }), protected: target.protected }]
}

/** The narrow reading of a glob, for rules that allow. */
export const coversTarget = (text: string, from: string | undefined) => {
  const pattern = tidy(text)
  const absolute = isAbsolute(pattern)
  const compile = (glob: string) => matcher(glob, [glob, glob.replace(/\/\*\*$/, "")])
  const [exactly, inAnyCase] = [compile(pattern), compile(pattern.toLowerCase())]
  const namesProtected = isProtected(pattern, false)
  const covers = (target: Target, request: PermissionRequest) => {
    const path = absolute ? slashed(target.path) : from === undefined ? target.relative : below(from, target.path)
    if (path === undefined || (target.protected && !namesProtected && path !== pattern)) return false
    if (path === ".") return pattern === "**" || pattern === "."
    return isOnWindows(request) ? inAnyCase(path.toLowerCase()) : exactly(path)
  }
  // A checkout makes its own links, and must not be able to point a rule at other files.
  const isSpelledOut = (link: Link) => absolute && !link.inRoots && below(link.named, pattern) !== undefined
  return (target: Target, request: PermissionRequest): boolean =>
    covers(target, request) ||
    (request.links?.some((link) => isSpelledOut(link) && through(link, target).some((it) => covers(it, request))) ??
      false)
}

/** What a glob's author may have meant: brackets and braces as part of a name, a leading `/` as the root, `\` as `/`. */
export const readingsOf = (text: string): ReadonlyArray<string> => {
  const globs = [
    text,
    ...(text.startsWith("/") ? [`.${text}`] : []),
    ...(/^[^/]+\\[*.]/.test(text) ? [text.replaceAll("\\", "/")] : []),
  ]
  const escaped = globs.flatMap((it) => [
    it,
    it.replace(/(?<!\\)[[\]]/g, "\\$&"),
    it.replace(/(?<!\\)[[\]{}]/g, "\\$&"),
  ])
  return [...new Set(escaped)]
}

/** Every way to spell some targets, in folded case. */
export interface Spellings {
  readonly absolute: ReadonlyArray<string>
  readonly relative: ReadonlyArray<string>
}

/** What of a request bears on how its paths are spelled. */
export type Setting = Pick<PermissionRequest, "cwd" | "links">

/** `whole` if the targets are folders that are taken with all that is in them. */
export const spell = (request: Setting, targets: ReadonlyArray<Target>, from: string | undefined, whole: boolean) => {
  const aliases = (request.links ?? []).flatMap((link) =>
    targets.flatMap((it) => through(link, whole && below(it.path, link.path) ? { ...it, path: link.path } : it)),
  )
  const all = [...targets, ...aliases]
  const relative = all.flatMap((target) => {
    const inside = (from === undefined ? undefined : below(from, target.path)) ?? target.relative
    const name = (path: string) => below(from ?? request.cwd, path) ?? inside ?? slashed(path).replace(/^\//, "")
    const holdsStart = whole && below(target.path, from ?? request.cwd) !== undefined
    return [inside ?? name(target.path), name(target.named), ...(holdsStart && (from ?? !inside) ? ["."] : [])]
  })
  const folded = (paths: ReadonlyArray<string>) => [...new Set(paths)].map(foldCase)
  return { absolute: folded(all.flatMap(({ path, named }) => [path, named].map(slashed))), relative: folded(relative) }
}

/** The paths of a request, as rules that start from a folder see them. */
export const spellPaths = (request: PermissionRequest, from: string | undefined): Spellings =>
  spell(request, request.paths, from, request.kinds.some(isRemoving))

/** The broad reading of a glob, for rules that deny or ask. */
export const restriction = (text: string) => {
  const pattern = foldCase(tidy(text)).replace(/\/\*\*$/, "")
  const anywhere = text.replace(/\/$/, "").includes("/") ? pattern : `**/${pattern}`
  const matches = matcher(anywhere, [anywhere, `${anywhere}/**`])
  const side = isAbsolute(pattern) ? "absolute" : "relative"
  const start = `${anywhere}/`
    .replace(/[^/]*[*?[{\\][^]*/, "")
    .replace(/\/(\.?\/)+/g, "/")
    .replace(/^\.\//, "")
  return {
    /** `removes` because removing a folder removes what is in it. */
    touches: (paths: Spellings, removes: boolean) =>
      paths[side].some((path) => matches(path) || (removes && (path === "." || pattern.startsWith(`${path}/`)))),
    /** Whether a file in one of these folders could match, be it on the disk or in git's history. */
    couldBeIn: (folders: Spellings) =>
      folders[side].some((it) => it === "." || start.startsWith(it.replace(/\/?$/, "/")) || `${it}/`.startsWith(start)),
  }
}
