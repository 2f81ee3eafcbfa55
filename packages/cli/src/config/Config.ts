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
  /** The files that `--policy` names. */
  readonly policies: ReadonlyArray<Source>
  /** The folder in which the user gave the flags, if the conversation goes on in another. */
  readonly startedIn?: string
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

/** A remote agent's folders need not exist here, and a saved conversation may turn out to be with one. */
export const workspaceFolder = (path: string, { agent, resume, session, ...flags }: Flags) =>
  (agent === undefined ? (resume ?? session ?? flags.continue) : isUrl(agent))
    ? Effect.orElseSucceed(folder(path), () => resolve(path))
    : folder(path)

/** A link that leads nowhere stands for restrictions that would be lost without a word. */
const refuseDangling = Effect.fnUntraced(function* (path: string) {
  const fs = yield* FileSystem.FileSystem
  const target = yield* Effect.orElseSucceed(fs.readLink(path), () => undefined)
  if (target !== undefined && !(yield* Effect.orElseSucceed(fs.exists(path), () => false)))
    return yield* usage(`${path} is a link to ${target}, which does not exist`, "Mend the link, or remove it.")
  return undefined
})

const readSource = Effect.fnUntraced(function* (path: string) {
  const text = yield* readIfPresent(path)
  if (text === undefined) return yield* refuseDangling(path)
  // A value can follow only where there is nothing but space and comments.
  const isEmpty = Result.isSuccess(parseConfig(`${text}\n{}`))
  const source: Source = { path, text, values: isEmpty ? {} : yield* (yield* schemas).decodeConfig(text, path) }
  return source
})

/** Each `.acpe.json` up to the checkout's root, the nearest first, and then those of the checkouts that it is a submodule of. */
const findProjects = Effect.fnUntraced(function* (cwd: string) {
  const fs = yield* FileSystem.FileSystem
  const [own, outer] = [Array<Source>(), Array<Source>()]
  for (let at = cwd, found = own; ; at = dirname(at)) {
    const source = yield* readSource(join(at, ".acpe.json"))
    if (source) found.push(source)
    if (at === dirname(at)) return { own, outer }
    if (!(yield* Effect.orElseSucceed(fs.exists(join(at, ".git")), () => true))) continue
    const pointer = yield* Effect.orElseSucceed(readIfPresent(join(at, ".git")), () => undefined)
    if (!pointer?.includes("/modules/")) return { own, outer }
    found = outer
  }
})

export const load = Effect.fnUntraced(function* (flags: Flags) {
  const cwd = flags.cwd === undefined ? process.cwd() : yield* workspaceFolder(flags.cwd, flags)
  // Without a home there is no user's config, which is no reason not to run.
  const home = yield* Effect.orElseSucceed(userFolder("config"), () => undefined)
  const user = home === undefined ? undefined : yield* readSource(join(home, "config.json"))
  if (home !== undefined && user === undefined) yield* refuseDangling(home)
  const { own, outer } = yield* findProjects(cwd)
  const [project] = own
  const trusted = project !== undefined && (yield* isTrusted(project))
  const config: Config = {
    cwd,
    project,
    untrusted: [...own.slice(trusted ? 1 : 0), ...outer],
    sources: [trusted ? project : undefined, user].filter((source) => source !== undefined),
    policies: yield* Effect.forEach(flags.policy ?? [], (path) => Effect.flatMap(schemas, (it) => it.readPolicy(path))),
  }
  return config
})

/** The config of a conversation's own workspace, which keeps the restrictions of the folder that the user is in. */
export const moveTo = Effect.fnUntraced(function* (here: Config, cwd: string) {
  const there = yield* load({ cwd })
  const known = [...there.sources, ...there.untrusted].map(({ path }) => path)
  const left = new Set([...(here.project ? [here.project] : []), ...here.untrusted])
  const untrusted = [...there.untrusted, ...[...left].filter(({ path }) => !known.includes(path))]
  const config: Config = { ...there, untrusted, policies: here.policies, startedIn: here.cwd }
  return config
})

const fromPolicies: ReadonlyArray<keyof ConfigFile> = ["timeout", "idleTimeout"]

/** The value from the strongest file that has one. */
export const setting = <Key extends keyof ConfigFile>(
  { sources, policies }: Config,
  key: Key,
): ConfigFile[Key] | undefined =>
  [...(fromPolicies.includes(key) ? policies : []), ...sources].find(({ values }) => values[key] !== undefined)?.values[
    key
  ]
