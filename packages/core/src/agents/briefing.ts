/** Applies a profile: to one launch of an agent, and then to each session that is opened in it. */
// @effect-diagnostics experimentalApiUsage:off
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Glob from "effect/Glob"
import * as Path from "effect/Path"
import type * as Scope from "effect/Scope"
import { checkoutFolders, keepUnstamped, settingsOf } from "./checkout.ts"
import { filesBelow, readText } from "./disk.ts"
import { ProfileFailed } from "./errors.ts"
import { gatherInstructions } from "./instructions.ts"
import type { Disk, Meta, Profile, Setting, Situation, Terms, Variables } from "./model.ts"

type Platform = FileSystem.FileSystem | Path.Path

/** Where an agent is to work, and on what terms. */
export interface Job {
  readonly roots: ReadonlyArray<string>
  readonly terms: Terms
  readonly hasMcpServers: boolean
}

export interface Start extends Job {
  readonly profile: Profile
  readonly env: Variables
  /** The folder that its process starts in. */
  readonly cwd: string
  /** Its launch is not ours to change. */
  readonly remote: boolean
  readonly trusts: (setting: Setting) => Effect.Effect<boolean>
}

/** What came of handing the policy to one launch of an agent. */
export interface Told {
  /** Whether it was made to ask before it changes a file, runs a command or calls a tool. */
  readonly asks: boolean
  /** Whether its own reading tools keep to the rules about paths. */
  readonly reads: boolean
  /** The user's own settings that may let it act unasked all the same. */
  readonly overruledBy: ReadonlyArray<string>
  /** The checkout's settings that it is kept from, since they are not trusted. */
  readonly withheld: ReadonlyArray<string>
}

export interface Briefing {
  readonly env: Variables
  readonly args: ReadonlyArray<string>
  /** Settings of a checkout that the agent cannot be told to ignore. It must not start unless they are hidden. */
  readonly hide: ReadonlyArray<string>
  /** The files that were written for it. */
  readonly files: ReadonlyArray<string>
  readonly told: Told
  /** Why this launch cannot take a job, if it cannot. One that is made for the job may. */
  readonly misfit: (job: Job) => Effect.Effect<ProfileFailed | undefined>
  readonly session: (
    job: Job,
    meta: Meta | undefined,
  ) => Effect.Effect<{ readonly meta: Meta | undefined; readonly instructions: string | undefined }, ProfileFailed>
}

const diskIn = Effect.fnUntraced(function* (files: Array<string>) {
  const context = yield* Effect.context<Platform | Scope.Scope>()
  const fs = yield* FileSystem.FileSystem
  const folder = yield* Effect.cached(fs.makeTempDirectoryScoped({ prefix: "acp-policy-" }))
  const write = Effect.fnUntraced(
    function* (name: string, text: string) {
      const path = `${yield* folder}/${name}`
      yield* fs.writeFileString(path, text, { mode: 0o600 })
      files.push(path)
      return path
    },
    Effect.mapError(
      (cause) => new ProfileFailed({ message: `Cannot write the agent's policy: ${cause.message}`, cause }),
    ),
  )
  const disk: Disk = {
    read: (path) => Effect.provideContext(readText(path), context),
    list: (path) => Effect.provideContext(filesBelow(path), context),
    write: (name, text) => Effect.provideContext(write(name, text), context),
  }
  return disk
})

const mayRead = ({ terms, roots }: Job) => {
  const globs = [...terms.unreadable, ...terms.askToRead].flatMap(({ folder = roots[0] ?? "", glob }) => {
    const full = `${Glob.escape(folder.replaceAll("\\", "/").replace(/\/$/, ""))}/${glob}`.toLowerCase()
    return glob === "**" ? [] : [full, `${full}/**`].map((each) => Glob.make(each, { dot: true }))
  })
  return (path: string) => !globs.some(Glob.match(path.replaceAll("\\", "/").toLowerCase()))
}

/** Whether only its launch can make an agent ask. */
const needsLaunch = ({ ask, tell }: Profile) =>
  ask?.env !== undefined || (ask === undefined && tell?.launch !== undefined)

const pathsOf = (settings: ReadonlyArray<Setting>) => settings.map(({ path }) => path)

/** The Scope is that of the agent's process. */
export const brief = Effect.fnUntraced(function* (
  start: Start,
): Effect.fn.Return<Briefing, ProfileFailed, Platform | Scope.Scope> {
  const { profile, env } = start
  const { ignoredBy, dropsMcpServers = false, instructions = [] } = profile.checkout ?? {}
  const context = yield* Effect.context<Platform>()
  const files: Array<string> = []
  const disk = yield* diskIn(files)

  const look = Effect.fnUntraced(function* (roots: ReadonlyArray<string>) {
    const settings = yield* settingsOf(profile, roots, env)
    const untrusted = yield* Effect.filter(settings, (setting) => Effect.map(start.trusts(setting), (yes) => !yes))
    return { folders: yield* checkoutFolders(roots, env), settings, untrusted }
  })
  const situation = ({ terms, roots }: Job, checkout: Situation["checkout"]): Situation => ({
    terms,
    roots,
    env,
    checkout,
    disk,
  })

  // An agent that is told at launch may also read the folder that it starts in.
  const known = yield* look(
    ignoredBy === "meta" || start.remote ? [] : ignoredBy ? [...start.roots, start.cwd] : start.roots,
  )
  const canIgnore = ignoredBy === "launch" && !(dropsMcpServers && start.hasMcpServers)
  const use = known.untrusted.length === 0 ? "obey" : canIgnore ? "ignore" : "hidden"
  if (use === "ignore") yield* Effect.forEach(known.settings, keepUnstamped)
  const orders = start.remote
    ? undefined
    : yield* profile.tell?.launch?.(situation(start, { ...known, use })) ?? Effect.undefined

  const withheld = new Set(pathsOf(use === "obey" ? [] : known.settings))
  const name = profile.names[0]
  const refusal = (why: string, settings: ReadonlyArray<Setting>) =>
    new ProfileFailed({ message: `${why} ${pathsOf(settings).join(", ")}`, untrusted: pathsOf(settings) })
  const busy = `While it has other sessions, ${name}`

  const misfit = Effect.fnUntraced(function* (job: Job) {
    const wasTold = !start.remote && !start.terms.allowsEverything
    if (needsLaunch(profile) && !wasTold && !job.terms.allowsEverything) {
      const how = start.remote ? "started from here" : "started under a policy that needs it to"
      return new ProfileFailed({ message: `${name} asks before it acts only if it is ${how}` })
    }
    if (ignoredBy === "meta") return undefined
    const here = yield* look(job.roots)
    const loose = here.untrusted.filter(({ path }) => !withheld.has(path))
    if (loose.length > 0)
      return refusal(`${start.remote ? `From here ${name}` : busy} cannot be kept from obeying the untrusted`, loose)
    if (use === "ignore" && dropsMcpServers && job.hasMcpServers)
      return refusal(`${busy} can start no MCP server, since it ignores the untrusted`, known.untrusted)
    const unseen = pathsOf(here.settings).filter((path) => !pathsOf(known.settings).includes(path))
    return profile.tell?.overridesCheckout && wasTold && unseen.length > 0
      ? new ProfileFailed({ message: `${busy} cannot be made to keep what is denied in ${unseen.join(", ")}` })
      : undefined
  })

  const session = Effect.fnUntraced(function* (job: Job, given: Meta | undefined) {
    const here = yield* look(job.roots)
    const using = ignoredBy !== "meta" ? use : here.untrusted.length > 0 ? "ignore" : "obey"
    if (ignoredBy === "meta" && using === "ignore") for (const { path } of here.settings) withheld.add(path)
    return {
      meta: yield* profile.tell?.meta?.(situation(job, { ...here, use: using }), given) ?? Effect.succeed(given),
      instructions:
        using === "ignore" ? yield* gatherInstructions(here.folders, instructions, mayRead(job)) : undefined,
    }
  })

  return {
    env: { ...profile.ask?.env, ...orders?.env },
    args: orders?.args ?? [],
    hide: use === "hidden" ? pathsOf(known.settings) : [],
    files,
    get told() {
      return {
        asks: profile.ask !== undefined || (profile.tell?.launch !== undefined && !start.remote),
        reads: profile.tell?.reads === true && (profile.tell.meta !== undefined || !start.remote),
        overruledBy: orders?.overruledBy ?? [],
        withheld: [...withheld],
      }
    },
    misfit: (job) => Effect.provideContext(misfit(job), context),
    session: (job, meta) => Effect.provideContext(session(job, meta), context),
  }
})
