/** From what the user calls an agent to a connection with it. */
import { Agent, Client, Profile } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { isPlatformError } from "effect/PlatformError"
import * as Redacted from "effect/Redacted"
import { dirname } from "node:path"
import manifest from "../../package.json" with { type: "json" }
import { type Config, isUrl } from "../config/Config.ts"
import { amend, cannot, explain, Failure, usage } from "../Failure.ts"
import { nearest } from "../usage/nearest.ts"
import type { Flags } from "../usage/parse.ts"
import type { Person } from "./Person.ts"

export const { version } = manifest

/** An agent as the user names it, and the folder that the paths in a command line start from. */
export interface Named {
  readonly name: string
  readonly from: string
}

export interface Choice extends Named {
  /** The name, unless a config file gives that a meaning. */
  readonly command: string
  readonly env?: Agent.Environment
  readonly model?: string
  readonly mode?: string
  /** The names that the config files define. */
  readonly configured: ReadonlyArray<string>
}

export const chooseAgent = Effect.fnUntraced(function* (flags: Flags, config: Config, saved?: Named, person?: Person) {
  const base = (source: Config["project"]) =>
    source && source === config.project ? dirname(source.path) : process.cwd()
  const preferring = config.sources.find(({ values }) => values.agent)
  const configured = config.sources.flatMap(({ values }) => Object.keys(values.agents ?? {}))
  const name =
    flags.agent ??
    saved?.name ??
    preferring?.values.agent ??
    (yield* (yield* Effect.promise(() => import("./firstAgent.ts"))).offerAgents(configured, person))
  const defining = config.sources.find(({ values }) => Object.hasOwn(values.agents ?? {}, name))
  const entry = defining?.values.agents?.[name] ?? name
  const from = defining ? base(defining) : flags.agent ? process.cwd() : (saved?.from ?? base(preferring))
  const choice: Choice = { name, from, configured, ...(typeof entry === "string" ? { command: entry } : entry) }
  return choice
})

const parseHeader = (header: string) => {
  const [, name, value] = /^([\w!#$%&'*+.^`|~-]+):([\t\x20-\x7e\x80-\xff]*)$/.exec(header) ?? []
  return name && value !== undefined
    ? Effect.succeed([name, Redacted.make(value.trim())] as const)
    : Effect.fail(usage("--header takes 'Name: value', on one line"))
}

export interface Launch {
  readonly choice: Choice
  readonly flags: Flags
  readonly cwd: string
  readonly onStderr: (text: string) => Effect.Effect<void>
  readonly keepDaemons?: boolean
}

const locate = Effect.fnUntraced(function* ({ choice, cwd, onStderr, keepDaemons }: Launch) {
  const { command, env, from } = choice
  if (command === "demo") {
    const self = [...process.execArgv.filter((arg) => arg.startsWith("--conditions=")), process.argv[1] ?? ""]
    return { ...(yield* Agent.command({ command: process.execPath, args: [...self, "sim"], onStderr })), name: "demo" }
  }
  if (Profile.byName(command)) return yield* Agent.make(command, { cwd, env, onStderr, keepDaemons })
  // Started in the workspace, `./agent` would be the checkout's and not the one that the user meant.
  return yield* Effect.mapError(Agent.make(command, { cwd: from, env, onStderr, keepDaemons }), ({ message }) =>
    usage(message),
  )
})

const makeAgent = Effect.fnUntraced(function* (launch: Launch) {
  const { command, env } = launch.choice
  const { header = [], record } = launch.flags
  if (header.length > 0 && !isUrl(command)) return yield* usage("--header is for an agent behind a URL")
  const pairs = yield* Effect.forEach(header, parseHeader)
  if (new Set(pairs.map(([name]) => name.toLowerCase())).size < pairs.length)
    return yield* usage("--header names one header twice", "Put its values in one, with commas between them.")
  const headers = Object.fromEntries(pairs)
  const agent = isUrl(command)
    ? Agent.remote({ url: command, headers, WebSocket: (yield* Effect.promise(() => import("ws"))).WebSocket })
    : yield* locate(launch)
  if (record === undefined) return agent
  const { Recording } = yield* Effect.promise(() => import("@acp-effect/testkit"))
  const recorder = Recording.recorder(record, { secrets: Object.values(headers), env: { ...process.env, ...env } })
  return (yield* Effect.mapError(recorder, ({ message, cause }) =>
    isPlatformError(cause) ? cannot(`write the recording ${record}`)(cause) : usage(message),
  )).agent(agent)
})

/** A bare word that is no program may be a name with a slip in it. */
const aboutName = (failure: Failure, { command, configured }: Choice) => {
  if (!/^[\w-]+$/.test(command) || Profile.byName(command)) return failure
  const hint = "`acpe agents` lists the agents known by name."
  const meant = nearest(command, [...configured, "demo", ...Profile.known.map(({ names }) => names[0])])
  return meant === undefined || meant === command
    ? amend(failure, { hint })
    : usage(`There is no agent ${JSON.stringify(command)}; did you mean ${meant}?`, hint)
}

/** Says which agent wants a login, and the ways to give it one. */
export const aboutLogin = (failure: Failure, { name }: Named, profile: Profile.Profile | undefined) => {
  if (failure.kind !== "login") return failure
  const word = /^[\w.-]+$/.test(name) ? name : undefined
  const login = word ? `\`acpe login --agent ${word}\`` : "`acpe login` with the same --agent"
  return amend(failure, {
    message: failure.message.replace(/^The agent/, (it) => word ?? profile?.names[0] ?? it),
    hint: `Run ${login}, or set ${profile?.keyVariables?.join(" or ") ?? "the agent's API key"}.`,
  })
}

export const connect = Effect.fnUntraced(function* (launch: Launch, options: Client.Options) {
  const { protocol: asked } = launch.flags
  const protocol = asked === "1" ? 1 : asked === "2" ? 2 : "auto"
  return yield* Client.make({ ...options, protocol, info: { name: "acpe", version } }).pipe(
    Effect.provideService(Agent.Agent, yield* Effect.mapError(makeAgent(launch), explain)),
    Effect.mapError((error) => {
      if (error._tag === "ConnectFailed") return aboutName(explain(error), launch.choice)
      // The user is not at fault for a version that they did not ask for.
      return error._tag === "Unsupported" && protocol === "auto"
        ? new Failure({ kind: "agent", message: error.message })
        : explain(error)
    }),
  )
})
