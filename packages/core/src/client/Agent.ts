/** Which agent to talk to, and how to reach it. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Path from "effect/Path"
import * as ChildProcess from "effect/process/ChildProcess"
import { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as CommandLine from "effect/process/CommandLine"
import * as Record from "effect/Record"
import * as Redacted from "effect/Redacted"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import { ConnectFailed } from "../transport/errors.ts"
import { findExecutable } from "../transport/findExecutable.ts"
import { guarded } from "../transport/guard.ts"
import { platformIn } from "../transport/platform.ts"
import { foldersOutside, interpreted, startable } from "../transport/programs.ts"
import { displayUrl } from "../transport/remote.ts"
import * as Transport from "../transport/Transport.ts"
import * as Profile from "../agents/Profile.ts"
import type { SandboxUnavailable } from "../workspace/Sandbox.ts"
import { Launching } from "./internal/launching.ts"
import { fetchProgram } from "./internal/npmPackage.ts"

/** Changes to the environment of an agent's process; `undefined` unsets a variable. */
export type Environment = Readonly<Record<string, string | undefined>>

/** What an agent that runs on this machine needs: a way to start it, and to see the disk as it does. */
export type Platform = ChildProcessSpawner | FileSystem.FileSystem | Path.Path

/** How to reach one agent. The client may connect more than once: to fall back to v1, or to reconnect. */
export interface Service {
  /** What to call the agent in messages. */
  readonly name: string
  readonly connect: (
    env: Environment,
  ) => Effect.Effect<Transport.Transport, ConnectFailed | SandboxUnavailable, Scope.Scope>
  /** Known before connecting, by name or by command. */
  readonly profile?: Profile.Profile | undefined
  /** For an agent that works on a disk that we can see: the services by which links are followed and snapshots taken. */
  readonly platform?: Context.Context<never> | undefined
  /** For a process: the folder and the whole environment that it starts with. */
  readonly process?: { readonly cwd: string | undefined; readonly env: Environment } | undefined
  /** Set where `connect` has no say in the agent's environment. */
  readonly remote?: boolean | undefined
  /** Set where the first start may have to download the agent. */
  readonly downloads?: boolean | undefined
  /** For a simulated agent: completes once it has nothing more to send. It stands in for waits by the wall clock. */
  readonly quiet?: Effect.Effect<void> | undefined
  /** Runs the agent's command with more arguments on the user's terminal, and gives its exit code. */
  readonly runInTerminal?:
    | ((args: ReadonlyArray<string>, env: Environment) => Effect.Effect<number, ConnectFailed>)
    | undefined
}

/** The agent as a service. The testkit provides a simulated one. */
export class Agent extends Context.Service<Agent, Service>()("@acp-effect/core/Agent") {}

/** Settings for an agent given as text. Each applies to a process or to a URL. */
export type Options = Omit<Transport.Command, "command" | "args"> & Omit<Transport.Remote, "url">

const environmentOf = ({ env = {}, extendEnv }: Transport.Command): Environment => ({
  ...(extendEnv !== false && globalThis.process?.env),
  ...Record.map(env, (value) => (Redacted.isRedacted(value) ? Redacted.value(value) : value)),
})

/** `resolve` gives the command each time that one is started. */
const asProcess = Effect.fnUntraced(function* (
  given: Transport.Command,
  resolve: Effect.Effect<Transport.Command, ConnectFailed, Platform>,
): Effect.fn.Return<Service, never, Platform> {
  const platform = Context.pick(
    ChildProcessSpawner,
    FileSystem.FileSystem,
    Path.Path,
  )(yield* Effect.context<Platform>())
  const profile = Profile.byCommand(given.command, given.args)

  const connect = Effect.fnUntraced(function* (env: Environment) {
    const [launch, prepare] = [yield* resolve, yield* Launching]
    return yield* Transport.spawn(yield* startable(yield* prepare({ ...launch, env: { ...launch.env, ...env } })))
  }, Effect.provideContext(platform))

  const runInTerminal = Effect.fnUntraced(
    function* (more: ReadonlyArray<string>, env: Environment) {
      const resolved = yield* resolve
      const launch = yield* startable({ ...resolved, args: [...(resolved.args ?? []), ...more] })
      const start = ChildProcess.make(launch.command, launch.args ?? [], {
        cwd: launch.cwd,
        env: { ...launch.env, ...env },
        extendEnv: launch.extendEnv ?? true,
        // In a process group of its own it could not read the terminal.
        detached: false,
        stdin: "inherit",
        stdout: "inherit",
        stderr: "inherit",
      })
      return yield* (yield* guarded(start, { endDaemons: "never" })).child.exitCode
    },
    Effect.scoped,
    Effect.provideContext(platform),
    Effect.catchTag(
      "PlatformError",
      (cause) => new ConnectFailed({ message: `Cannot run ${given.command}: ${cause.message}`, cause }),
    ),
  )

  const name = profile?.names[0] ?? given.command
  return { name, profile, platform, process: { cwd: given.cwd, env: environmentOf(given) }, connect, runInTerminal }
})

/** An agent that is a process. */
export const command = (launch: Transport.Command): Effect.Effect<Service, never, Platform> =>
  asProcess(launch, Effect.succeed(launch))

/** An agent behind a URL. */
export const remote = (target: Transport.Remote): Service => ({
  name: displayUrl(target.url),
  remote: true,
  connect: () => Transport.remote(target),
})

/** The path of the copy that the user has installed, if any. One in the current folder's checkout does not count. */
export const installed = Effect.fnUntraced(function* (profile: Profile.Profile): Effect.fn.Return<string | undefined> {
  const { fs, path } = platformIn(yield* Effect.context()) ?? {}
  if (!fs || !path) return undefined
  const folders = foldersOutside(".").pipe(
    Effect.provideService(FileSystem.FileSystem, fs),
    Effect.provideService(Path.Path, path),
  )
  return yield* findExecutable(profile.program, yield* folders)
})

/** The agent of a profile: an installed copy, or else its pinned npm package. It runs no program of the workspace. */
export const fromProfile = Effect.fnUntraced(function* (
  profile: Profile.Profile,
  options: Options = {},
): Effect.fn.Return<Service, ConnectFailed, Platform> {
  const { args = [], names, npm, program } = profile
  const folders = yield* foldersOutside(options.cwd ?? ".")
  let path = yield* findExecutable(program, folders)
  const missing = new ConnectFailed({ message: `Cannot start ${names[0]}: ${program} is not on PATH` })
  if (path === undefined && npm === undefined) return yield* missing
  // It is fetched outside any sandbox, so `downloads`, which lets an agent write npm's cache, is not set.
  const launch = Effect.gen(function* () {
    path ??= yield* npm ? fetchProgram(profile, npm, options, folders) : missing
    return yield* interpreted({ ...options, command: path, args }, folders)
  })
  return {
    ...(yield* asProcess({ ...options, command: program }, launch)),
    name: names[0],
    profile,
  }
})

/** On Windows a backslash is part of a path, and only double quotes group words. */
const wordsOf = (
  line: string,
  onWindows: boolean,
): Result.Result<ReadonlyArray<unknown>, { readonly message: string }> => {
  if (!onWindows) return CommandLine.template(Object.assign([line], { raw: [line] }))
  if (line.split('"').length % 2 === 0) return Result.fail({ message: "a quote is not closed" })
  return Result.succeed((line.match(/(?:"[^"]*"|[^\s"])+/g) ?? []).map((word) => word.replaceAll('"', "")))
}

/** The agent for a known name, a `ws(s)://` or `http(s)://` URL, or a command line, which no shell sees. */
export const make = Effect.fnUntraced(function* (
  agent: string,
  options?: Options,
): Effect.fn.Return<Service, ConnectFailed, Platform> {
  if (/^(ws|http)s?:\/\//i.test(agent)) return remote({ ...options, url: agent })
  const profile = Profile.byName(agent)
  if (profile) return yield* fromProfile(profile, options)
  const words = wordsOf(agent, (yield* Path.Path).sep !== "/")
  if (Result.isFailure(words)) {
    const why = words.failure.message.replace(/ in template part \d+/, "")
    return yield* new ConnectFailed({ message: `Cannot read the agent's command line: ${why}` })
  }
  const [program, ...args] = words.success.map(String)
  if (!program) return yield* new ConnectFailed({ message: "The agent's command line is empty" })
  return yield* command({ ...options, command: program, args })
})

/**
 * Provides the agent for a name, a URL or a command.
 *
 * ```ts
 * const known = Agent.layer("gemini")
 * const own = Agent.layer({ command: "./my-agent", args: ["--acp"] })
 * ```
 */
export const layer = (
  agent: string | Transport.Command,
  options?: Options,
): Layer.Layer<Agent, ConnectFailed, Platform> =>
  Layer.effect(Agent, typeof agent === "string" ? make(agent, options) : command({ ...options, ...agent }))

/** Provides an agent behind a URL, with no need for processes. */
export const layerRemote = (target: Transport.Remote): Layer.Layer<Agent> => Layer.succeed(Agent, remote(target))
