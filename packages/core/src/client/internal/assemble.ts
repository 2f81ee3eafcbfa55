/** The parts of a client, around one process of its agent. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schedule from "effect/Schedule"
import * as Scope from "effect/Scope"
import { failed } from "../../transport/errors.ts"
import type * as Agent from "../Agent.ts"
import type { Options } from "../options.ts"
import type * as Session from "../Session.ts"
import { Asides } from "./Asides.ts"
import { makeAuth } from "./auth.ts"
import { Directory } from "./Directory.ts"
import { makeEnvironment, offerOf } from "./environment.ts"
import { inChildScope } from "./inChildScope.ts"
import { lifeline } from "./lifeline.ts"
import { type Options as OpenOptions, sessionOpeners } from "./openSession.ts"
import { serves } from "./Router.ts"

const assembleOne = Effect.fnUntraced(function* <R>(options: Options<R>) {
  const withServices = Effect.provideContext(yield* Effect.context<R>())
  const { login, reconnect, extensions = [] } = options
  const environment = yield* makeEnvironment(
    options,
    extensions.map((handler) => ({ ...handler, run: (params) => withServices(handler.run(params)) })),
  )
  const asides = yield* Asides.make(environment)
  const sessions = new Directory()
  const destinations = { environment, sessions, asides }
  const life = yield* lifeline(
    destinations,
    { environment, offer: offerOf(environment), serves: serves(environment) },
    reconnect &&
      withServices(Effect.map(Schedule.toStepWithSleep(reconnect), (step) => (error) => withServices(step(error)))),
  )
  const auth = makeAuth(destinations, life, login && ((methods) => withServices(login(methods))))
  return { ...destinations, life, auth, openers: sessionOpeners(destinations, life, auth) }
})

export const assemble = Effect.fnUntraced(function* <R>(options: Options<R>) {
  const services = yield* Effect.context<R | Agent.Agent>()
  const parts = yield* assembleOne(options)
  const { life, openers } = parts
  type Opening<E> = (its: typeof openers) => Effect.Effect<Session.Session, E, Scope.Scope>

  const inOwnProcess = <E>(workspace: OpenOptions, opening: Opening<E>) =>
    inChildScope(
      Effect.fnUntraced(function* (scope) {
        yield* life.link
        const own = yield* Effect.setContext(
          assembleOne({ ...options, workspace }),
          Context.add(services, Scope.Scope, scope),
        ).pipe(Effect.catchTag("ConnectFailed", (error) => failed(error)))
        yield* Effect.forkScoped(Effect.andThen(life.closed, own.life.close))
        const session = yield* opening(own.openers)
        return { ...session, close: Effect.ensuring(session.close, Scope.close(scope, Exit.void)) }
      }),
    )

  /** The sessions that the agent still holds, with the servers that they had, since it cannot close them. */
  const held = new Set<string>()

  /** A session gets a process of its own where the agent would offer its tools to others, or would not take them. */
  const open = <E>(session: OpenOptions, opening: Opening<E>, id?: string) =>
    Effect.suspend(() => {
      const { profile, adapter } = life.latest()
      const isHeld = id !== undefined && held.has(id) && !parts.sessions.driverOf(id)
      if (session.tools && (profile?.dialect?.sharesMcpServers || isHeld)) return inOwnProcess(session, opening)
      return Effect.tap(opening(openers), (it) => Effect.sync(() => adapter.info.capabilities.close || held.add(it.id)))
    })
  return { ...parts, open }
})
