import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import { confinedFiles, confinedTerminals } from "../../host/confined.ts"
import { Files } from "../../host/Files.ts"
import type * as Host from "../../host/Host.ts"
import { Terminals } from "../../host/Terminals.ts"
import type { Authority } from "../../permission/authority.ts"
import * as Elicitations from "../../permission/Elicitations.ts"
import * as Supervisor from "../../permission/Supervisor.ts"
import { Demand } from "../../queue/demand.ts"
import { Stopwatch } from "../../queue/stopwatch.ts"
import type { Offer } from "../../session/adapter/adapter.ts"
import * as Agent from "../Agent.ts"
import type * as Extension from "../Extension.ts"
import type { Options } from "../options.ts"
import { authoritiesIn, policyUnder } from "./authorities.ts"
import { type Launcher, makeLauncher } from "./launcher.ts"
import { makeWitnesses, type Witnesses } from "./witnesses.ts"

/** Starts a fiber at once. */
export type Fork = <A, E>(effect: Effect.Effect<A, E>) => Fiber.Fiber<A, E>

/** What a client was made with. It never changes, and outlives any one connection. */
export interface Environment {
  readonly agent: Agent.Service
  readonly options: Options<unknown>
  /** The client's own, or else the default one. */
  readonly supervisor: Supervisor.Service
  /** Those who have a say in every session. The default supervisor has one only where nobody else does. */
  readonly authorities: ReadonlyArray<Authority>
  readonly elicitations: Elicitations.Service | undefined
  readonly host: Host.Services
  readonly launcher: Launcher
  /** Or else why there are none. */
  readonly witnesses: Witnesses | string
  readonly extensions: ReadonlyArray<Extension.Handler>
  /** The services of whoever made the client, and the agent's platform. */
  readonly context: Context.Context<never>
  /** Gives an effect the client's `FileSystem` and `Path`, where it has them. */
  readonly onPlatform: <A, E, R>(effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
  /** The router pauses for a full session only while nobody starves. */
  readonly demand: Demand
  /** Stands still while the router is paused. */
  readonly agentTime: Stopwatch
  /** Its fibers end with the client's Scope. */
  readonly fork: Fork
}

export const offerOf = ({ options, host, elicitations, agent }: Environment): Offer => ({
  info: options.info ?? { name: "acp-effect", version: "0.2.0" },
  files: host.files !== undefined,
  terminals: host.terminals !== undefined,
  terminalLogin: options.terminalLogin === true && agent.runInTerminal !== undefined,
  forms: elicitations?.modes.includes("form") === true,
  urls: elicitations?.modes.includes("url") === true,
  meta: options.meta,
})

export const handlersFor = ({ extensions }: Environment, kind: Extension.Handler["kind"], method: string) =>
  extensions.filter((handler) => handler.kind === kind && handler.method === method)

const disk = (context: Context.Context<never>): Context.Context<never> =>
  Context.pick(FileSystem.FileSystem, Path.Path)(context)

/** Gathers the services that the application has provided. */
export const makeEnvironment = Effect.fnUntraced(function* (
  options: Options<unknown>,
  extensions: ReadonlyArray<Extension.Handler>,
) {
  const agent = yield* Agent.Agent
  const context = Context.merge(disk(agent.platform ?? Context.empty()), yield* Effect.context())
  const platform = disk(context)
  const supervisor = Context.getOrUndefined(context, Supervisor.Supervisor) ?? (yield* Supervisor.make())
  const authorities = authoritiesIn(context)
  const launcher = yield* makeLauncher({ agent, options, context, policy: policyUnder({ supervisor, authorities }) })
  const [files, terminals] = [Context.getOrUndefined(context, Files), Context.getOrUndefined(context, Terminals)]
  const environment: Environment = {
    agent,
    options,
    supervisor,
    authorities,
    elicitations: Context.getOrUndefined(context, Elicitations.Elicitations),
    host: {
      files: files && confinedFiles(files, launcher.sandbox),
      terminals: terminals && confinedTerminals(terminals, launcher.sandboxForCommand),
    },
    launcher,
    witnesses: yield* makeWitnesses(agent, options, context),
    extensions,
    context,
    onPlatform: (effect) => Effect.provideContext(effect, platform),
    demand: new Demand(),
    agentTime: new Stopwatch(yield* Clock.Clock),
    fork: yield* FiberSet.makeRuntime<never>(),
  }
  return environment
})
