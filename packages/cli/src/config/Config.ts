/** The user's config and the project's, and how far the project's is believed. */
import { parseConfig } from "@acp-effect/core/plumbing"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Result from "effect/Result"
import { dirname, join, resolve } from "node:path"
import { cannot, usage } from "../Failure.ts"
import type { Flags } from "../usage/parse.ts"
import { readIfPresent, userFolder } from "./files.ts"
import type { ConfigFile } from "./schemas.ts"
import { isTrusted } from "./trust.ts"

export interface Source {
  readonly path: string
  readonly text: string
  readonly values: ConfigFile
}

export interface Config {
  /** The workspace. */
  readonly cwd: string
  readonly project: Source | undefined
  /** Those that can only tighten permissions: the project's unless it is trusted as it now is, and any further up. */
  readonly untrusted: ReadonlyArray<Source>
  /** The files that count in full, the strongest first. */
  readonly sources: ReadonlyArray<Source>
}

export const schemas = Effect.promise(() => import("./schemas.ts"))

export const isUrl = (agent: string): boolean => /^(ws|http)s?:\/\//i.test(agent)

export const folder = Effect.fnUntraced(function* (path: string) {
  const fs = yield* FileSystem.FileSystem
  const [real, { type }] = yield* Effect.mapError(
    Effect.all([fs.realPath(path), fs.stat(path)]),
    cannot(`use the folder ${path}`),
  )
  return type === "Directory" ? real : yield* usage(`${path} is not a folder`)
})

/** A remote agent's folders need not exist here. */
export const workspaceFolder = (path: string, { agent = "" }: Flags) =>
  isUrl(agent) ? Effect.orElseSucceed(folder(path), () => resolve(path)) : folder(path)

const readSource = Effect.fnUntraced(function* (path: string) {
  const text = yield* readIfPresent(path)
  if (text === undefined) return undefined
  // A value can follow only where there is nothing but space and comments.
  const isEmpty = Result.isSuccess(parseConfig(`${text}\n{}`))
  const source: Source = { path, text, values: isEmpty ? {} : yield* (yield* schemas).decodeConfig(text, path) }
  return source
})

/** Each `.acpe.json`, the nearest first, looking no higher than the checkout's root. */
const findProjects = Effect.fnUntraced(function* (cwd: string) {
  const fs = yield* FileSystem.FileSystem
  const found: Array<Source> = []
  for (let at = cwd; ; at = dirname(at)) {
    const source = yield* readSource(join(at, ".acpe.json"))
    if (source) found.push(source)
    if (at === dirname(at) || (yield* Effect.orElseSucceed(fs.exists(join(at, ".git")), () => true))) return found
  }
})

export const load = Effect.fnUntraced(function* (flags: Flags) {
  const cwd = flags.cwd === undefined ? process.cwd() : yield* workspaceFolder(flags.cwd, flags)
  // Without a home there is no user's config, which is no reason not to run.
  const home = yield* Effect.orElseSucceed(userFolder("config"), () => undefined)
  const user = home === undefined ? undefined : yield* readSource(join(home, "config.json"))
  const found = yield* findProjects(cwd)
  const [project] = found
  const trusted = project !== undefined && (yield* isTrusted(project))
  const config: Config = {
    cwd,
    project,
    untrusted: found.slice(trusted ? 1 : 0),
    sources: [trusted ? project : undefined, user].filter((source) => source !== undefined),
  }
  return config
})

/** The value from the strongest file that has one. */
export const setting = <Key extends keyof ConfigFile>({ sources }: Config, key: Key): ConfigFile[Key] | undefined =>
  sources.find(({ values }) => values[key] !== undefined)?.values[key]
