/** Finding what a checkout holds for agents. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import * as Result from "effect/Result"
import { filesBelow, readText } from "./disk.ts"
import { homeOf, locate } from "./home.ts"
import type { Profile, Setting, Variables } from "./model.ts"
import { parse } from "./settingsFile.ts"

/** These folders and those above them, up to the top of a repository, the outermost first. The home is the user's own. */
export const checkoutFolders = Effect.fnUntraced(function* (roots: ReadonlyArray<string>, env: Variables) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const real = (folder: string) => Effect.orElseSucceed(fs.realPath(folder), () => folder)
  const home = yield* real(locate("~", env) ?? "")
  const all: Array<string> = []
  for (const root of roots) {
    const folders: Array<string> = []
    for (let at = yield* real(root); at !== home && !folders.includes(at); at = path.dirname(at)) {
      folders.unshift(at)
      if (yield* Effect.orElseSucceed(fs.exists(path.join(at, ".git")), () => false)) break
    }
    all.push(...folders)
  }
  return [...new Set(all)]
})

/** The variables that choose what an agent, or a program that it starts, runs, obeys or sends its key to. */
const steering =
  /^\s*(export\s+)?((GEMINI|QWEN)_(?!API_KEY\b|MODEL\b)\w+|(LD|DYLD|GIT|SANDBOX|SEATBELT|NPM_CONFIG)_\w+|NODE_(OPTIONS|PATH|EXTRA_CA_CERTS|TLS_\w+)|(OPENAI|ANTHROPIC|GOOGLE|CODE_ASSIST)_\w*(URL|ENDPOINT)|\w*_PROXY|BASH_ENV|ZDOTDIR|PATH|SHELL|EDITOR|VISUAL|PAGER|BROWSER|RIPGREP_CONFIG_PATH)\s*[=:]/im

/** What a file of settings says, apart from the marks that agents add to it themselves. Empty if that is nothing. */
export const essence = (name: string, text: string): string => {
  if (/(^|[\\/])\.env$/.test(name)) return steering.test(text) ? text : ""
  const json = /\.jsonc?$/.test(name) ? Result.getOrUndefined(parse(text)) : undefined
  if (json === undefined) return text
  const { $schema: _schema, $version: _version, ...rest } = json
  return Object.keys(rest).length > 0 ? JSON.stringify(rest) : ""
}

const unmarked = (text: string) => text.replace(/"\$version"\s*:\s*\d+|[\s,]/g, "")

/** An agent may stamp its version on settings that it ignores. When the Scope closes, that alone is taken back. */
export const keepUnstamped = Effect.fnUntraced(function* ({ path }: Setting) {
  const fs = yield* FileSystem.FileSystem
  const read = Effect.orElseSucceed(readText(path), () => undefined)
  const before = path.endsWith(".json") ? yield* read : undefined
  if (before === undefined) return
  const versionIn = (text: string) => /"\$version"\s*:\s*(\d+)/.exec(text)?.[1]
  yield* Effect.addFinalizer(() =>
    Effect.flatMap(read, (now = before) =>
      versionIn(now) !== versionIn(before) && unmarked(now) === unmarked(before)
        ? Effect.ignore(fs.writeFileString(path, before))
        : Effect.void,
    ),
  )
})

/** What cannot be read counts as saying something. */
const saysSomething = Effect.fnUntraced(
  function* (path: string) {
    const fs = yield* FileSystem.FileSystem
    if (!(yield* Effect.orElseSucceed(fs.exists(path), () => false))) return false
    if ((yield* fs.stat(path)).type !== "Directory") return essence(path, (yield* readText(path)) ?? "unknown") !== ""
    // A folder named `.env` is a Python environment.
    return !path.endsWith(".env") && (yield* filesBelow(path)).length > 0
  },
  Effect.orElseSucceed(() => true),
)

/** The settings that the checkouts of these folders hold for an agent. */
export const settingsOf = Effect.fnUntraced(function* (profile: Profile, roots: ReadonlyArray<string>, env: Variables) {
  const path = yield* Path.Path
  const own = new Set(homeOf(profile, env).settings.map((each) => path.resolve(each)))
  const candidates = (yield* checkoutFolders(roots, env)).flatMap((folder) =>
    (profile.checkout?.settings ?? []).map((name): Setting => ({ path: path.join(folder, name), folder, name })),
  )
  const inCheckout = candidates.filter((each) => !own.has(each.path))
  return yield* Effect.filter(inCheckout, (each) => saysSomething(each.path), { concurrency: 16 })
})
