/** The client: one agent, any number of sessions, the same API for both protocol versions. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type * as Connection from "../connection/Connection.ts"
import { cannotSend, invalidAnswer, type InvalidRequest, InvalidResponse } from "../connection/errors.ts"
import type * as Protocol from "../protocol/Protocol.ts"
import type { ConsumerConflict } from "../queue/errors.ts"
import type { AgentInfo, AuthStatus } from "../session/agentInfo.ts"
import type { CallError, Unsupported } from "../session/errors.ts"
import { absolute, need } from "../session/workspace.ts"
import type { ConnectionClosed } from "../transport/errors.ts"
import type { Sandbox } from "../workspace/Sandbox.ts"
import * as Agent from "./Agent.ts"
import type { ConnectError, OpenError, ResumeFailed } from "./errors.ts"
import type * as Extension from "./Extension.ts"
import { assemble } from "./internal/assemble.ts"
import { ignoreNotFound } from "./internal/Link.ts"
import type { Options } from "./options.ts"
import type { Told } from "../agents/briefing.ts"
import type { Profile } from "../agents/Profile.ts"
import type * as Session from "./Session.ts"

export type { AgentInfo, AuthMethod, AuthStatus, Capabilities } from "../session/agentInfo.ts"
export type { Options, Told }

/** A session as the agent lists it. */
export type SessionInfo = Protocol.Result<"session/list">["sessions"][number]

/** What the agent sends that belongs to no session. */
export type Event = Connection.Notification | Connection.Diagnostic | Connection.Gap | Connection.Closed

type Continue = <T extends Session.Tools = {}>(
  id: string,
  options?: Session.Options<T>,
) => Effect.Effect<Session.Session, OpenError | ResumeFailed, Scope.Scope | Session.ServicesOf<T>>

/** A connected agent. Any fiber may use it at any time while its Scope is open. */
export interface Service {
  /** From the latest connection. */
  readonly info: AgentInfo
  /** The profile that was matched, if any. */
  readonly profile: Profile | undefined
  /** What the operating system enforces on the agent's latest process. */
  readonly sandbox: Sandbox
  /** What that process was told of the policy, if the agent has a profile. */
  readonly told: Told | undefined

  readonly newSession: <T extends Session.Tools = {}>(
    options?: Session.Options<T>,
  ) => Effect.Effect<Session.Session, OpenError, Scope.Scope | Session.ServicesOf<T>>
  /** Continues a session. Its history has been folded into the state, and queued as `replayed` events, on return. */
  readonly loadSession: Continue
  /** Continues a session without its history, unless a load is the only way that the agent has. */
  readonly resumeSession: Continue
  /** The agent's sessions. Pages are fetched as they are needed. */
  readonly listSessions: (filter?: {
    readonly cwd?: string | undefined
  }) => Stream.Stream<SessionInfo, CallError | Unsupported>
  readonly deleteSession: (id: string) => Effect.Effect<void, CallError | Unsupported>

  /** Logs in by one of `info.authMethods`. A terminal login is followed by a new connection. */
  readonly login: (methodId: string) => Effect.Effect<void, CallError | Unsupported>
  readonly logout: Effect.Effect<void, CallError | Unsupported>
  /** Asks the agent. */
  readonly authStatus: Effect.Effect<AuthStatus, CallError | Unsupported>
  /** The latest status that the agent has given, and each newer one. */
  readonly authStatusChanges: Stream.Stream<AuthStatus>

  /** Calls a custom method. */
  readonly request: <Params, Result>(
    definition: Extension.Request<Params, Result, Connection.ExtensionMethod>,
    params: NoInfer<Params>,
    options?: Pick<Connection.CallOptions, "deadline">,
  ) => Effect.Effect<Result, CallError>
  /** Sends a custom notification. */
  readonly notify: <Params>(
    definition: Extension.Notification<Params, Connection.ExtensionMethod>,
    params: NoInfer<Params>,
  ) => Effect.Effect<void, InvalidRequest | ConnectionClosed>

  /** Diagnostics, and notifications for no session. Only the newest are kept while nobody consumes them. */
  readonly events: Stream.Stream<Event, ConsumerConflict>
  /** Closes the sessions and the connection. What the agent says while it leaves still reaches the sessions' events. */
  readonly close: Effect.Effect<void>
  /** Completes with the reason once the client has ended for good. */
  readonly closed: Effect.Effect<ConnectionClosed>
}

/** The client as a service. */
export class Client extends Context.Service<Client, Service>()("@acp-effect/core/Client") {}

const encodeParams = <Params>({ method, params }: Extension.Notification<Params>, value: Params) =>
  Effect.mapError(Schema.encodeEffect(params)(value), (error) => cannotSend(method, error.message))

/**
 * Connects to the `Agent` service. It uses the `Supervisor`, `Elicitations`, `Files` and `Terminals` services where
 * they are provided, and advertises only those. With no supervisor, reads pass and all else is rejected.
 *
 * ```ts
 * const client = yield* Client.make({ deadlines: { idle: "10 minutes" } })
 * const session = yield* client.newSession({ cwd })
 * ```
 */
export const make = Effect.fnUntraced(function* <R = never>(
  options: Options<R> = {},
): Effect.fn.Return<Service, ConnectError, Agent.Agent | Scope.Scope | NoInfer<R>> {
  const { environment, sessions, asides, life, auth, open } = yield* assemble<R>(options)
  const { link } = life

  const page = Effect.fnUntraced(function* (cwd: string | undefined, cursor: string | undefined) {
    const current = yield* link
    yield* need(current.adapter.info.capabilities.list, "listing sessions")
    const method = "session/list"
    const folder = cwd && (yield* environment.onPlatform(absolute(cwd)))
    const { sessions, nextCursor } = yield* current.call(method, { cwd: folder, cursor })
    if (cursor !== undefined && nextCursor === cursor)
      return yield* new InvalidResponse({ method, message: "The agent's list of sessions repeats one page for ever" })
    const listed: ReadonlyArray<SessionInfo> = sessions
    return [listed, Option.fromNullishOr(nextCursor)] as const
  }, auth.onDemand)

  return {
    get info() {
      return life.latest().adapter.info
    },
    get profile() {
      return life.latest().profile
    },
    get sandbox() {
      return environment.launcher.sandbox()
    },
    get told() {
      return environment.launcher.briefing()?.told
    },
    newSession: (session = {}) => open(session, ({ create }) => create(session)),
    loadSession: (id, session = {}) => open(session, ({ reopen }) => reopen(id, session, "required"), id),
    resumeSession: (id, session = {}) => open(session, ({ reopen }) => reopen(id, session, "unneeded"), id),
    listSessions: (filter) => Stream.paginate(undefined, (cursor: string | undefined) => page(filter?.cwd, cursor)),
    deleteSession: Effect.fnUntraced(function* (sessionId: string) {
      const current = yield* link
      yield* need(current.adapter.info.capabilities.delete, "deleting sessions")
      yield* ignoreNotFound(current.call("session/delete", { sessionId }))
      const known = sessions.get(sessionId)
      known?.driver.attach(undefined)
      yield* known?.dispose ?? Effect.void
    }, auth.onDemand),
    login: auth.login,
    logout: auth.logout,
    authStatus: auth.status,
    authStatusChanges: asides.authStatus.changes,
    request: Effect.fnUntraced(function* (definition, params, call) {
      const { method } = definition
      const encoded = yield* encodeParams(definition, params)
      const result = yield* auth.onDemand(
        Effect.flatMap(link, (current) => current.call(method, encoded, undefined, call)),
      )
      return yield* Effect.mapError(Schema.decodeUnknownEffect(definition.result)(result), (error) =>
        invalidAnswer(method, error.message),
      )
    }),
    notify: Effect.fnUntraced(function* (definition, params) {
      yield* (yield* link).connection.notify(definition.method, yield* encodeParams(definition, params))
    }),
    events: asides.events.events,
    close: Effect.suspend(() => {
      const released = sessions.drivers.map((driver) => Effect.ignore(driver.close()))
      return Effect.andThen(life.latest().patiently(Effect.all(released, { discard: true })), life.close)
    }),
    closed: life.closed,
  }
})

/**
 * Connects to an agent given by name, command line or URL, as `Agent.make` reads them.
 *
 * ```ts
 * const client = yield* Client.connect("claude")
 * const session = yield* client.newSession()
 * const { text } = yield* session.ask("What does this project do?")
 * ```
 */
export const connect = <R = never>(
  agent: string,
  options?: Options<R>,
): Effect.Effect<Service, ConnectError, Agent.Platform | Scope.Scope | NoInfer<R>> =>
  Effect.provideServiceEffect(make(options), Agent.Agent, Agent.make(agent))

/**
 * Provides a client for the `Agent` service.
 *
 * ```ts
 * const ClientLive = Client.layer().pipe(Layer.provide([Agent.layer("codex"), Supervisor.layer({ mode: "allow-edits" })]))
 * ```
 */
export const layer = <R = never>(options?: Options<R>): Layer.Layer<Client, ConnectError, Agent.Agent | NoInfer<R>> =>
  Layer.effect(Client, make(options))
