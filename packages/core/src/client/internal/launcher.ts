/**
 * Starts a client's agent, told the policy and in a sandbox. Both are fixed at launch, so a session that they do not fit
 * gets a new process, unless that would end other sessions.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as Path from "effect/Path"
import * as Semaphore from "effect/Semaphore"
import { brief, type Briefing, type Job } from "../../agents/briefing.ts"
import { ProfileFailed } from "../../agents/errors.ts"
import type { Profile, Setting } from "../../agents/Profile.ts"
import { mayWrite, outlineOf, type Policy } from "../../permission/Policy.ts"
import { termsOf } from "../../permission/terms.ts"
import { posixPath } from "../../transport/platform.ts"
import * as Sandbox from "../../workspace/Sandbox.ts"
import { none, without } from "../../workspace/sandbox/status.ts"
import { isWithin, moved } from "../../workspace/sandbox/plan.ts"
import type * as Agent from "../Agent.ts"
import type { Options } from "../options.ts"
import { confine, type Remake } from "./confinement.ts"
import { Launching } from "./launching.ts"

interface Setup {
  readonly agent: Agent.Service
  readonly options: Options<unknown>
  readonly context: Context.Context<never>
  /** The client's. A session's own would also hold the sessions that share its process. */
  readonly policy: Policy
}

interface Launch {
  readonly roots: ReadonlyArray<string>
  readonly briefing: Briefing | undefined
  readonly sandbox: Sandbox.Sandbox
  /** Absent unless the agent is a process of ours. */
  readonly remake: Remake | undefined
  /** Which file each of the sandbox's closed paths, in the roots or one of them, was, at the start. */
  readonly closed?: ReadonlyMap<string, string | undefined>
}

export const makeLauncher = Effect.fnUntraced(function* ({ agent, options, context, policy }: Setup) {
  const { trustCheckout = false, workspace = {}, stage, witness } = options
  const given = typeof options.sandbox === "string" ? { mode: options.sandbox } : (options.sandbox ?? {})
  const displaces = stage !== undefined && stage.problem === undefined
  const settings: Sandbox.Settings = displaces ? { ...given, mode: "strict" } : given
  const { mode = "auto" } = settings
  const outline = outlineOf(policy)
  // An agent without a disk, such as a simulated one, has no settings on it.
  const fs = stage?.backstage.view ?? Context.getOrUndefined(context, FileSystem.FileSystem) ?? FileSystem.makeNoop({})
  const path = Context.getOrUndefined(context, Path.Path) ?? (yield* posixPath)
  const home = path.resolve(agent.process?.cwd ?? ".")
  const cwd = stage ? moved(home, stage.workspace, stage.cwd) : home
  const expected = [stage?.cwd ?? workspace.cwd ?? cwd, ...(workspace.additionalDirectories ?? [])].map((root) =>
    path.resolve(root),
  )

  const store = typeof witness === "object" && witness.store ? path.resolve(expected[0]!, witness.store) : undefined

  const opening = Semaphore.makeUnsafe(1)
  let next = { roots: expected, hasMcpServers: (workspace.mcpServers ?? []).length > 0, mustAsk: false }
  const unstarted = { ...none(mode), displaces }
  let current: Launch = { roots: expected, briefing: undefined, sandbox: unstarted, remake: undefined }
  let sessions = 0
  let reported: string | null = null

  /** A setting in a stage is trusted as long as it is the same as a trusted one in the workspace. */
  const trusts = (setting: Setting) => {
    if (typeof trustCheckout === "boolean") return Effect.succeed(trustCheckout)
    if (stage === undefined) return trustCheckout(setting)
    const back = (file: string) => moved(file, stage.cwd, stage.workspace)
    const original = { ...setting, path: back(setting.path), folder: back(setting.folder) }
    return Effect.flatMap(trustCheckout(original), (yes) =>
      yes ? stage.backstage.isIntact(original.path) : Effect.succeed(false),
    )
  }

  const briefFor = (profile: Profile) => {
    const terms = termsOf(policy, next.roots)
    return brief({
      ...next,
      terms: { ...terms, allowsEverything: terms.allowsEverything && !next.mustAsk },
      profile,
      env: agent.process?.env ?? {},
      cwd,
      remote: agent.remote === true,
      trusts,
    }).pipe(Effect.provideService(FileSystem.FileSystem, fs), Effect.provideService(Path.Path, path))
  }

  const unconfined = Effect.fnUntraced(function* (hide: ReadonlyArray<string>) {
    const problem = `${agent.name} is not a process that was started from here.`
    const sandbox = yield* without({ mode, hide: [...(settings.hide ?? []), ...hide] }, problem)
    return mayWrite(outline) && !outline.deny.some(({ paths }) => paths) ? none(mode) : sandbox
  })

  const identityOf = (file: string) =>
    Effect.match(fs.stat(file), {
      onFailure: () => undefined,
      onSuccess: ({ ino, birthtime }) => `${Option.getOrNull(ino)} ${Option.getOrNull(birthtime)?.getTime()}`,
    })

  const closedIn = Effect.fnUntraced(function* ({ status }: Sandbox.Sandbox, roots: ReadonlyArray<string>) {
    const files = stage
      ? []
      : [...status.hidden, ...status.readOnly].filter((it) => roots.some((root) => isWithin(root, it)))
    return new Map(yield* Effect.forEach(files, (file) => Effect.map(identityOf(file), (it) => [file, it] as const)))
  })

  /** A sandbox closes a file and not its name, so these, which were replaced from outside, are open. Editors save so. */
  const reopened = Effect.suspend(() =>
    Effect.filter(current.closed?.keys() ?? [], (file) =>
      Effect.map(identityOf(file), (now) => now !== undefined && now !== current.closed?.get(file)),
    ),
  )

  /** The Scope is that of the process. */
  const start = Effect.fnUntraced(function* (profile: Profile | undefined) {
    const { roots } = next
    const briefing = profile && (yield* briefFor(profile))
    const { env, args = [], hide = [] } = briefing ?? {}
    let confined: Pick<Launch, "sandbox" | "remake"> | undefined
    const connecting = Effect.gen(function* () {
      const without = agent.process ? undefined : yield* unconfined(hide)
      const transport = yield* Effect.provideService(agent.connect({ ...profile?.env, ...env }), Launching, (launch) =>
        confine(
          { ...launch, ...(cwd !== home && { cwd }), args: [...(launch.args ?? []), ...args] },
          { agent, profile, briefing, settings, outline, roots, stage, store },
        ).pipe(Effect.map((made) => (confined = made).launch)),
      )
      const sandbox = confined?.sandbox ?? without ?? (yield* unconfined(hide))
      current = { roots, briefing, sandbox, remake: confined?.remake, closed: yield* closedIn(sandbox, roots) }
      return transport
    })
    return yield* Effect.mapError(connecting, (error) => {
      if (error._tag !== "SandboxUnavailable" || hide.length === 0 || mode === "strict") return error
      const message = `Only a sandbox can keep ${agent.name} from obeying settings that are not trusted. ${error.message}`
      return new ProfileFailed({ message, untrusted: hide })
    })
  })

  /** For an agent that has only now said who it is. False if it has to be started again. */
  const recognise = Effect.fnUntraced(function* (profile: Profile) {
    const briefing = yield* briefFor(profile)
    const { env, args, hide } = briefing
    const needsHome = profile.home !== undefined && mode === "strict"
    if (!agent.remote && (Object.keys(env).length + args.length + hide.length > 0 || needsHome)) return false
    current = { ...current, briefing }
    return true
  })

  /** Whether the sandbox holds for these folders too. It then counts them as its own. */
  const stretches = Effect.fnUntraced(function* (folders: ReadonlyArray<string>) {
    const { remake, sandbox } = current
    if (mode === "off" || remake === undefined || folders.every((it) => current.roots.includes(it))) return true
    const roots = [...new Set([...current.roots, ...folders])]
    const wider = yield* remake(roots)
    const isOpen = wider.status.backend === null && sandbox.status.backend === null
    if (!isOpen && !Equal.equals(wider.status, sandbox.status)) return false
    current = { ...current, roots, sandbox: wider }
    return true
  })

  const fit = Effect.fnUntraced(function* <E>(job: Job, restart: Effect.Effect<void, E>) {
    if (stage && !isWithin(stage.cwd, job.roots[0] ?? ""))
      return yield* new Sandbox.SandboxUnavailable({
        message: `A session in the stage ${stage.name} must have ${stage.cwd} as its cwd, not ${job.roots[0]}.`,
      })
    const misfit = Effect.suspend(() => current.briefing?.misfit(job) ?? Effect.undefined)
    const refusal = yield* misfit
    const mayRestart = sessions === 0 && !agent.remote
    const isCovered = (yield* stretches(job.roots)) && !(mayRestart && (yield* reopened).length > 0)
    if (refusal && !mayRestart) return yield* refusal
    const kept = sessions > 0 ? next.roots : options.workspace ? expected : []
    const before = next
    next = {
      roots: [...new Set([...kept, ...job.roots])],
      hasMcpServers: next.hasMcpServers || job.hasMcpServers,
      mustAsk: next.mustAsk || !job.terms.allowsEverything,
    }
    if (!refusal && isCovered) return
    if (mayRestart) {
      yield* Effect.onError(restart, () => Effect.sync(() => (next = before)))
      return yield* Effect.flatMap(misfit, (still) => still ?? Effect.void)
    }
    const problem = `The sandbox does not cover ${job.roots.join(", ")}, and other sessions are open. Name every folder in the client's workspace option.`
    yield* without(settings, problem)
    current = { ...current, sandbox: { ...current.sandbox, status: { ...current.sandbox.status, problem } } }
  })

  /** Makes the launch fit a session, for as long as the Scope lasts. Gives a problem that is yet to be reported. */
  const admit = Effect.fnUntraced(function* <E>(job: Job, restart: Effect.Effect<void, E>) {
    const count = (change: number) => Effect.sync(() => void (sessions += change))
    const entered = Effect.acquireRelease(count(1), () => count(-1))
    yield* opening.withPermit(Effect.andThen(fit(job, restart), entered))
    const [earlier, { problem }] = [reported, current.sandbox.status]
    reported = problem
    return problem === earlier ? undefined : (problem ?? undefined)
  })

  /** Each command gets a sandbox of its own, for the files that exist by then. */
  const sandboxForCommand = Effect.suspend(() => {
    const { remake, roots, sandbox } = current
    return Effect.filterOrFail(
      remake?.(roots) ?? Effect.succeed(sandbox),
      ({ status }) => status.backend !== null || status.problem === null || sandbox.status.backend === null,
      ({ status }) => new Sandbox.SandboxUnavailable({ message: status.problem ?? "" }),
    )
  })

  return {
    start,
    recognise,
    admit,
    reopened,
    sandboxForCommand,
    sandbox: () => current.sandbox,
    briefing: () => current.briefing,
  }
})

export type Launcher = Effect.Success<ReturnType<typeof makeLauncher>>
