/** The sandbox for one launch of an agent. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import type { Briefing } from "../../agents/briefing.ts"
import { locate } from "../../agents/home.ts"
import * as Profile from "../../agents/Profile.ts"
import type { Outline } from "../../permission/outline.ts"
import { checkStartable, type Command } from "../../transport/process.ts"
import * as Sandbox from "../../workspace/Sandbox.ts"
import type { Stage } from "../../workspace/Stage.ts"
import type * as Agent from "../Agent.ts"
import type { Services } from "./launching.ts"

interface Setup {
  readonly agent: Agent.Service
  readonly profile: Profile.Profile | undefined
  readonly briefing: Briefing | undefined
  readonly settings: Sandbox.Settings
  readonly outline: Outline
  readonly roots: ReadonlyArray<string>
  readonly stage: Stage | undefined
  readonly store: string | undefined
}

/** Makes the sandbox that this launch would have for some folders, and the disk as it is then. */
export type Remake = (roots: ReadonlyArray<string>) => Effect.Effect<Sandbox.Sandbox, Sandbox.SandboxUnavailable>

/** The absolute paths among a launch's words and variables. */
const pathsIn = ({ command, args = [], env = {} }: Command) =>
  [command, ...args, ...Object.values(env)].flatMap((word) =>
    typeof word === "string" ? (/^(?:--[\w-]+=)?(\/.*)$/.exec(word)?.slice(1) ?? []) : [],
  )

export const confine = Effect.fnUntraced(function* (launch: Command, setup: Setup) {
  const { agent, profile, briefing, settings, outline, stage, store } = setup
  const services = Context.pick(
    FileSystem.FileSystem,
    Path.Path,
    ChildProcessSpawner,
  )(yield* Effect.context<Services>())
  const env = agent.process?.env ?? {}
  const home = profile ? Profile.homeOf(profile, env) : { state: [], settings: [] }
  const cache = agent.downloads ? locate("${npm_config_cache:-~/.npm}", env) : undefined
  const { hide = [], files = [] } = briefing ?? {}
  const cwd = (yield* Path.Path).resolve(launch.cwd ?? ".")
  const remake: Remake = (roots) =>
    (stage?.backstage.sandbox ?? Sandbox.make)({
      ...settings,
      store,
      roots,
      outline,
      home: { ...home, state: [...home.state, ...(cache ? [cache] : [])] },
      hide: [...(settings.hide ?? []), ...hide],
      protect: [...(settings.protect ?? []), ...files],
      readable: [...(settings.readable ?? []), cwd, ...files, ...pathsIn(launch)],
    }).pipe(Effect.provideContext(services))

  const sandbox = yield* remake(setup.roots)
  if (sandbox.status.backend === null) return { sandbox, remake, launch }
  yield* checkStartable(launch)
  const inside = cache && settings.mode === "strict" ? { npm_config_cache: cache } : undefined
  const confined = sandbox.confine({ command: launch.command, args: launch.args ?? [], env: inside })
  return { sandbox, remake, launch: { ...launch, ...confined } }
})
