import * as Clock from "effect/Clock"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import type * as Connection from "../../connection/Connection.ts"
import { shutdown } from "../../connection/open.ts"
import { Demand } from "../../queue/Demand.ts"
import { EventQueue, type Wait } from "../../queue/EventQueue.ts"
import { Stopwatch } from "../../queue/Stopwatch.ts"
import { Files } from "../../host/Files.ts"
import type * as Host from "../../host/Host.ts"
import { Terminals } from "../../host/Terminals.ts"
import * as Elicitations from "../../permission/Elicitations.ts"
import * as Supervisor from "../../permission/Supervisor.ts"
import type { Offer } from "../../session/adapter/Adapter.ts"
import type { AuthStatus } from "../../session/AgentInfo.ts"
import * as Agent from "../Agent.ts"
import type * as Extension from "../Extension.ts"
import type { Options } from "../options.ts"
import type { LiveSession } from "./LiveSession.ts"
import { Watched } from "../../queue/Watched.ts"

/** What the parts of one client share. It outlives any one connection. */
export interface Hub {
  readonly agent: Agent.Service
  readonly options: Options<unknown>
  readonly supervisor: Supervisor.Service
  readonly elicitations: Elicitations.Service | undefined
  readonly host: Host.Services
  readonly extensions: ReadonlyArray<Extension.Handler>
  /** The services of whoever made the client. */
  readonly context: Context.Context<never>
  /** The router pauses for a full session only while nobody starves. */
  readonly demand: Demand
  /** Stands still while the router is paused. */
  readonly agentTime: Stopwatch
  /** The open sessions, by their own id and by those of their children. */
  readonly sessions: Map<string, LiveSession>
  /** What belongs to no session. */
  readonly events: EventQueue<Connection.Notification | Connection.Diagnostic>
  /** What waits for the handlers of custom notifications. */
  readonly handled: EventQueue<Connection.Notification>
  readonly authStatus: Watched<AuthStatus>
  /** Starts a fiber at once, which ends with the client's Scope. */
  readonly fork: (effect: Effect.Effect<void>) => Fiber.Fiber<void>
}

/** The open sessions, each once. */
export const openSessions = (hub: Hub): ReadonlyArray<LiveSession> => [...new Set(hub.sessions.values())]

export const offerOf = ({ options, host, elicitations, agent }: Hub): Offer => ({
  info: options.info ?? { name: "acp-effect", version: "0.1.0" },
  files: host.files !== undefined,
  terminals: host.terminals !== undefined,
  terminalLogin: options.terminalLogin === true && agent.runInTerminal !== undefined,
  forms: elicitations?.modes.includes("form") === true,
  urls: elicitations?.modes.includes("url") === true,
  meta: options.meta,
})

export const handlersFor = ({ extensions }: Hub, kind: Extension.Handler["kind"], method: string) =>
  extensions.filter((handler) => handler.kind === kind && handler.method === method)

export const report = ({ events }: Hub, diagnostic: Connection.Diagnostic): Wait => {
  events.offer(diagnostic, diagnostic.message.length)
  return events.relieve()
}

const runHandlers = (hub: Hub) => {
  const run = (event: Connection.Notification, handler: Extension.Handler) =>
    handler.run(event.params).pipe(
      Effect.catch(
        ({ message }) =>
          report(hub, { _tag: "Diagnostic", kind: "invalid", message: `${event.method}: ${message}` }) ?? Effect.void,
      ),
      Effect.catchDefect((defect) => Effect.logError(`The handler of ${event.method} died`, defect)),
    )
  return Stream.runForEach(hub.handled.events, (event) =>
    event._tag !== "Notification"
      ? Effect.void
      : Effect.forEach(handlersFor(hub, "notification", event.method), (handler) => run(event, handler)),
  ).pipe(Effect.orDie)
}

/** Gathers the services that the application has provided. */
export const makeHub = Effect.fnUntraced(function* (
  options: Options<unknown>,
  extensions: ReadonlyArray<Extension.Handler>,
) {
  const context = yield* Effect.context()
  const demand = new Demand()
  const agentTime = new Stopwatch(yield* Clock.Clock)
  // These never pause the router, and waiting on them is no reason for it not to pause.
  const aside = {
    name: "client",
    options: { ...options.queue, policy: "spill" },
    demand: new Demand(),
    agentTime,
  } as const
  const events: Hub["events"] = new EventQueue({ ...aside, keepUnread: 0 }, context)
  const handled: Hub["handled"] = new EventQueue(aside, context)
  yield* Effect.addFinalizer(() => Effect.andThen(events.dispose(shutdown()), handled.dispose(shutdown())))
  const hub: Hub = {
    agent: yield* Agent.Agent,
    options,
    supervisor: Option.getOrUndefined(yield* Effect.serviceOption(Supervisor.Supervisor)) ?? (yield* Supervisor.make()),
    elicitations: Option.getOrUndefined(yield* Effect.serviceOption(Elicitations.Elicitations)),
    host: {
      files: Option.getOrUndefined(yield* Effect.serviceOption(Files)),
      terminals: Option.getOrUndefined(yield* Effect.serviceOption(Terminals)),
    },
    extensions,
    context,
    demand,
    agentTime,
    sessions: new Map(),
    events,
    handled,
    authStatus: new Watched<AuthStatus>({ state: "unknown", accounts: [] }),
    fork: yield* FiberSet.makeRuntime<never, void, never>(),
  }
  if (extensions.length > 0) hub.fork(runHandlers(hub))
  return hub
})
