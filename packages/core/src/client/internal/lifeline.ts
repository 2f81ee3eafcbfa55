import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Pull from "effect/Pull"
import * as Scope from "effect/Scope"
import { shutdown } from "../../connection/open.ts"
import { ConnectionClosed } from "../../transport/errors.ts"
import type { ConnectError } from "../errors.ts"
import { type Dial, dialer } from "./handshake.ts"
import { type Hub, openSessions } from "./Hub.ts"
import { inChildScope } from "./inChildScope.ts"
import { Link } from "./Link.ts"
import type { LiveSession } from "./LiveSession.ts"
import { Router } from "./Router.ts"

/** A connection with its router running. */
export interface Line {
  readonly link: Link
  readonly router: Router
}

/** Waits until the next attempt is due, or ends when there is to be none. */
type Step = (error: ConnectionClosed) => Pull.Pull<unknown, never, unknown>

interface Running extends Line {
  readonly routing: Fiber.Fiber<void>
  readonly release: Effect.Effect<void>
  readonly since: number
}

// A connection that ends sooner than this has not shown the agent to be well, so the Schedule does not start afresh.
const provenMillis = 30_000

const recoverable = ({ reason }: ConnectionClosed) =>
  reason === "Exited" || reason === "Ended" || reason === "TransportFailed"

const asClosed = (error: ConnectError) =>
  error._tag === "ConnectionClosed"
    ? error
    : new ConnectionClosed({ reason: "TransportFailed", message: `Cannot reconnect: ${error.message}`, cause: error })

/** Keeps a client connected: the first connection, those that replace it, and the end. */
export const lifeline = Effect.fnUntraced(function* (
  hub: Hub,
  dial: Dial,
  schedule: Effect.Effect<Step> | undefined,
  resume: (session: LiveSession, link: Link) => Effect.Effect<void, ConnectionClosed>,
) {
  const connections = yield* Effect.flatMap(Effect.scope, Scope.fork)
  const clock = yield* Clock.Clock
  const connect = dialer(dial)
  const closed = Deferred.makeUnsafe<ConnectionClosed>()
  let gate = Deferred.makeUnsafe<Line, ConnectionClosed>()
  let current: Running | undefined
  let recovery: Fiber.Fiber<void> | undefined
  let intent: "stay" | "restart" | "close" = "stay"
  let step: Step | undefined

  const open = inChildScope(
    Effect.fnUntraced(function* (scope): Effect.fn.Return<Running, ConnectError, Scope.Scope> {
      const link = new Link(yield* connect, hub.demand)
      const elicitations =
        hub.elicitations && (yield* hub.elicitations.connection({ agent: link.adapter.info.name ?? hub.agent.name }))
      const router = new Router(hub, link, elicitations)
      const routing = hub.fork(
        Effect.andThen(
          Effect.yieldNow,
          router.run((error) => lost(link, error)),
        ),
      )
      return { link, router, routing, release: Scope.close(scope, Exit.void), since: clock.currentTimeMillisUnsafe() }
    }),
  ).pipe(Scope.provide(connections))

  const adopt = (line: Running) => {
    current = line
    Deferred.doneUnsafe(gate, Effect.succeed(line))
    if (line.link.error) lost(line.link, line.link.error)
  }

  const finish = (error: ConnectionClosed) => {
    if (Deferred.isDoneUnsafe(closed)) return
    if (Deferred.isDoneUnsafe(gate)) gate = Deferred.makeUnsafe()
    for (const session of openSessions(hub)) session.end(error)
    Deferred.doneUnsafe(gate, Effect.fail(error))
    for (const queue of [hub.events, hub.handled]) queue.end(error)
    hub.authStatus.end()
    Deferred.doneUnsafe(closed, Effect.succeed(error))
  }

  const reopen = Effect.gen(function* () {
    const line = yield* Effect.mapError(open, asClosed)
    const sessions = openSessions(hub).filter(({ ready }) => ready)
    yield* Effect.forEach(sessions, (session) => resume(session, line.link), { concurrency: 8, discard: true }).pipe(
      Effect.onError(() => line.release),
    )
    for (const session of sessions) session.feed.emit({ _tag: "Reconnected" })
    adopt(line)
    for (const session of sessions) session.turns.resume()
  })

  const retry = (error: ConnectionClosed): Effect.Effect<void> =>
    Effect.gen(function* () {
      if (schedule === undefined) return finish(error)
      step ??= yield* schedule
      const again = yield* Pull.catchDone(Effect.as(step(error), true), () => Effect.succeed(false))
      return again ? yield* Effect.catch(reopen, retry) : finish(error)
    })

  function lost(link: Link, error: ConnectionClosed): void {
    if (current?.link !== link) return
    const { release, since } = current
    const restart = intent === "restart"
    if (intent === "close" || (!restart && (schedule === undefined || !recoverable(error)))) return finish(error)
    intent = "stay"
    gate = Deferred.makeUnsafe()
    if (clock.currentTimeMillisUnsafe() - since >= provenMillis) step = undefined
    for (const session of openSessions(hub)) session.disconnect(error)
    const recover = restart ? Effect.catch(reopen, retry) : retry(error)
    recovery = hub.fork(Effect.andThen(Effect.andThen(Effect.yieldNow, release), recover))
  }

  /** Lets the router finish, so that the sessions get all that was received. */
  const end = (disconnect: (line: Running) => Effect.Effect<void>) =>
    hub.demand.during(
      Effect.gen(function* () {
        intent = "close"
        if (recovery) yield* Fiber.interrupt(recovery)
        if (current) yield* Effect.andThen(disconnect(current), Fiber.await(current.routing))
        finish(shutdown())
      }),
    )
  yield* Effect.addFinalizer(() => end((line) => line.release))

  adopt(yield* open)
  const line = Effect.suspend(() => Deferred.await(gate))
  return {
    /** The current connection; while there is none, the next. */
    line,
    link: Effect.map(line, ({ link }) => link),
    latest: () => current!.link,
    closed: Deferred.await(closed),
    close: end(({ link }) => link.connection.close),
    /** Replaces the connection and resumes the sessions. */
    restart: hub.demand.during(
      Effect.gen(function* () {
        const { link } = yield* line
        if (intent === "stay") intent = "restart"
        yield* link.connection.close
        if (current?.link === link) yield* Fiber.await(current.routing)
        yield* line
      }),
    ),
  }
})

export type Lifeline = Effect.Success<ReturnType<typeof lifeline>>
