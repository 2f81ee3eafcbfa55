import * as Effect from "effect/Effect"
import type * as Path from "effect/Path"
import type { PlatformError } from "effect/PlatformError"
import type { Platform } from "../transport/platform.ts"
import type { Look } from "./look.ts"
import type { Target } from "./model.ts"

export type { Platform }

const maxLinks = 40
const maxExpected = 64

// A name under a file, rather than a folder, is a `BadResource`.
export const isMissing = ({ reason }: PlatformError): boolean =>
  reason._tag === "NotFound" || reason._tag === "BadResource"

/** What is at a path, a link included; `undefined` for nothing. */
export const entryAt = (fs: NonNullable<Platform["fs"]>, path: string) =>
  Effect.catchIf(fs.lstat(path), isMissing, () => Effect.undefined)

const namesOf = (path: Path.Path, text: string) =>
  text
    .slice(path.parse(text).root.length)
    .split(path.sep === "/" ? "/" : /[\\/]/)
    .filter((name) => name !== "" && name !== ".")

const walk = Effect.fnUntraced(
  function* ({ fs, path, followed }: Look, absolute: string) {
    if (absolute.includes("\0")) return undefined
    if (fs === undefined) return namesOf(path, absolute).includes("..") ? undefined : path.resolve(absolute)
    // Most paths start with one that has just been followed.
    const cut = path.sep === "/" ? absolute.lastIndexOf("/") : 0
    const known = followed?.get(absolute.slice(0, cut))
    const rest = namesOf(path, known ? absolute.slice(cut) : absolute)
    let at = known ?? path.resolve(path.parse(absolute).root)
    let links = 0
    for (let name = rest.shift(); name !== undefined; name = rest.shift()) {
      const next = path.sep === "/" && name !== ".." ? `${at === "/" ? "" : at}/${name}` : path.join(at, name)
      const info = yield* entryAt(fs, next)
      if (info?.type !== "SymbolicLink") {
        at = next
        continue
      }
      if (++links > maxLinks) return undefined
      const link = yield* fs.readLink(next)
      if (path.isAbsolute(link)) at = path.resolve(path.parse(link).root)
      rest.unshift(...namesOf(path, link))
    }
    return at
  },
  Effect.orElseSucceed(() => undefined),
)

/**
 * Walks an absolute path as the operating system would. Unlike `realPath`, it also says where a file that does not exist
 * yet, or a dangling link, would land. `undefined` when that cannot be known.
 */
export const follow = (look: Look, absolute: string): Effect.Effect<string | undefined> =>
  Effect.suspend(() => {
    const { followed, expect } = look
    if (followed?.has(absolute)) return Effect.succeed(followed.get(absolute))
    expect?.(absolute)
    return Effect.map(walk(look, absolute), (real) => (followed?.set(absolute, real), real))
  })

// These grant rights and may hold credentials, so reading them is no ordinary read either.
const settings =
  /(^|\/)(\.(git|hg|acpe|claude|codex|gemini|qwen|opencode|cursor|copilot|kiro|kimi|factory|goose|junie|ssh|npmrc|netrc)|git~\d|\.(acpe|acpxrc|claude|mcp)\.json|opencode\.jsonc?|\.config\/(acpe|opencode|goose|git))(\/|$)/
// These are run or obeyed by other programs without anyone asking for it.
const selfRunning =
  /(^|\/)(\.(husky|githooks|gitconfig|gitmodules|vscode|idea|zed|devcontainer|envrc|yarnrc|yarnrc\.yml|pnpmfile\.cjs|bashrc|bash_profile|bash_login|profile|zshrc|zshenv|zprofile|pre-commit-config\.yaml|gitlab-ci\.yml)|\.?lefthook\.ya?ml|\.github\/(workflows|hooks))(\/|$)/

/** The spelling under which a case-insensitive file system finds the same file. */
export const foldCase = (text: string): string => text.normalize("NFKC").toLowerCase()

/** Whether a `/`-separated path goes through a protected name, however macOS or Windows would let it be spelled. */
export const isProtected = (text: string, readOnly: boolean): boolean => {
  const folded = foldCase(text)
    .replace(/\p{Cf}/gu, "")
    .split("/")
    .map((name) => name.replace(/:.*$|(?<![. ])[. ]+$/, ""))
    .join("/")
  return settings.test(folded) || (!readOnly && selfRunning.test(folded))
}

/** The path from `root` to `target` with `/` between names, if it is inside. */
export const within = (path: Path.Path, root: string, target: string): string | undefined => {
  // The usual case, which `relative` takes ten times as long for.
  if (path.sep === "/" && target.startsWith(`${root}/`) && root !== "" && !/\/\.{0,2}(\/|$)/.test(target))
    return target.slice(root.length + 1)
  const names = path.relative(root, target)
  const outside = names === ".." || names.startsWith(`..${path.sep}`) || path.isAbsolute(names)
  return outside ? undefined : names.split(path.sep).join("/") || "."
}

/** Where a root's protected names lead when they are links: a `.claude` kept as `config/claude` is protected there too. */
const protectedElsewhere = Effect.fnUntraced(function* (platform: Platform, root: string, readOnly: boolean) {
  const entries = yield* Effect.orElseSucceed(platform.fs?.readDirectoryEntries(root) ?? Effect.succeed([]), () => [])
  const links = entries.filter(({ name, type }) => type === "SymbolicLink" && isProtected(name, readOnly))
  return yield* Effect.forEach(links, ({ name }) => follow(platform, platform.path.join(root, name)))
})

/** Makes a path absolute without touching its `..`, which means something else after a link. */
export const anchor = (path: Path.Path, cwd: string, text: string): string =>
  path.isAbsolute(text) ? text : `${cwd}${path.sep}${text}`

/** Resolves paths against the roots as they are now. The first target is where the first path really leads. */
export const locate = Effect.fnUntraced(function* (
  platform: Look,
  place: { readonly cwd: string; readonly roots: ReadonlyArray<string>; readonly protect: ReadonlyArray<string> },
  texts: ReadonlyArray<string>,
  readOnly: boolean,
) {
  if (texts.length === 0) return []
  const { path, expect } = platform
  for (const root of place.roots) expect?.(root, { list: true })
  for (const file of [...place.protect, ...texts.slice(0, maxExpected)]) expect?.(anchor(path, place.cwd, file))
  const roots = (yield* Effect.forEach(place.roots, (root) => follow(platform, root))).filter((it) => it !== undefined)
  const guarded = [
    ...(yield* Effect.forEach(roots, (root) => protectedElsewhere(platform, root, readOnly))).flat(),
    ...(yield* Effect.forEach(place.protect, (file) => follow(platform, file))),
  ]
  const fromRoots = (from: ReadonlyArray<string>, target: string) =>
    from.map((root) => within(path, root, target)).find((names) => names !== undefined)
  const isGuarded = (target: string) =>
    isProtected(fromRoots([...roots, ...place.roots], target) ?? target.split(path.sep).join("/"), readOnly) ||
    guarded.some((folder) => folder !== undefined && within(path, foldCase(folder), foldCase(target)) !== undefined)

  const targets = new Map<string, Target>()
  for (const text of new Set(texts)) {
    // An agent may expand `~` or open a URL; neither is a name in the workspace.
    const foreign = /^(~[^/\\$]*([/\\]|$)|[a-z][a-z\d+.-]+:\/)/i.test(text)
    const absolute = anchor(path, place.cwd, text)
    const named = foreign ? text : path.resolve(absolute)
    // Some programs drop `link/..` before the system sees it, so both readings are judged.
    for (const reading of namesOf(path, absolute).includes("..") ? [absolute, named] : [absolute]) {
      const real = foreign ? undefined : yield* follow(platform, reading)
      const relative = real === undefined ? undefined : fromRoots(roots, real)
      targets.set(`${real}\0${named}`, {
        path: real ?? named,
        named,
        ...(relative !== undefined && { relative }),
        protected: isGuarded(named) || (real !== undefined && real !== named && isGuarded(real)),
      })
    }
  }
  return [...targets.values()]
})
