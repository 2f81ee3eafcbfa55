import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as FiberHandle from "effect/FiberHandle"
import * as Pull from "effect/Pull"
import * as Scope from "effect/Scope"
import { shutdown } from "../../connection/open.ts"
import { Awaited } from "../../queue/awaited.ts"
import { ConnectionClosed, failed } from "../../transport/errors.ts"
import type { ConnectError } from "../errors.ts"
import { resumeAfterLoss } from "./continuation.ts"
import type { Driver } from "./Driver.ts"
import { type Dial, dialer } from "./handshake.ts"
import { inChildScope } from "./inChildScope.ts"
import { Link } from "./Link.ts"
import { type Destinations, Router } from "./Router.ts"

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

type Life =
  | { readonly _tag: "Connecting"; readonly next: Awaited<void> }
  | { readonly _tag: "Up"; readonly line: Running }
  /** We are ending the connection in order to have a new one. */
  | { readonly _tag: "Restarting"; readonly line: Running; readonly next: Awaited<void> }
  | { readonly _tag: "Recovering"; readonly next: Awaited<void> }
  | { readonly _tag: "Closing"; readonly line: Running | undefined; readonly next: Awaited<void> }
  | { readonly _tag: "Closed"; readonly error: ConnectionClosed }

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
  to: Destinations,
  dial: Dial,
  schedule: Effect.Effect<Step> | undefined,
) {
  const { environment, sessions, asides } = to
  const connections = yield* Effect.flatMap(Effect.scope, Scope.fork)
  const recovery = yield* FiberHandle.make<void>()
  const recover = yield* FiberHandle.runtime(recovery)()
  const clock = yield* Clock.Clock
  const connect = dialer(dial)
  const closed = new Awaited<ConnectionClosed>()
  const gate = () => ("next" in life ? life.next : new Awaited<void>(environment.demand))
  let life: Life = { _tag: "Connecting", next: new Awaited(environment.demand) }
  let step: Step | undefined

  const open = inChildScope(
    Effect.fnUntraced(function* (scope): Effect.fn.Return<Running, ConnectError, Scope.Scope> {
      const link = new Link(yield* connect, environment)
      const agent = link.adapter.info.name ?? environment.agent.name
      const router = new Router(
        to,
        link,
        environment.elicitations && (yield* environment.elicitations.connection({ agent })),
      )
      const routing = environment.fork(
        Effect.andThen(
          Effect.yieldNow,
          router.run((error) => lost(link, error)),
        ),
      )
      return { link, router, routing, release: Scope.close(scope, Exit.void), since: clock.currentTimeMillisUnsafe() }
    }),
  ).pipe(Scope.provide(connections))

  const finish = (error: ConnectionClosed) => {
    if (life._tag === "Closed") return
    const next = gate()
    life = { _tag: "Closed", error }
    for (const session of sessions.drivers) session.end(error)
    asides.end(error)
    next.complete(Effect.void)
    closed.complete(Effect.succeed(error))
  }

  const adopt = (line: Running, resumed: ReadonlyArray<Driver>) => {
    const next = gate()
    life = { _tag: "Up", line }
    latest = line
    for (const session of resumed) session.journal.emit({ _tag: "Reconnected" })
    for (const session of resumed) session.connected(line.link)
    next.complete(Effect.void)
  }

  const reopen = Effect.fnUntraced(function* (waiting: ReadonlyArray<Driver>) {
    const line = yield* Effect.mapError(open, asClosed)
    const resume = (session: Driver) => resumeAfterLoss(session, line.link)
    yield* Effect.forEach(waiting, resume, { concurrency: 8, discard: true }).pipe(Effect.onError(() => line.release))
    if (line.link.error) return yield* Effect.andThen(line.release, line.link.error)
    adopt(line, waiting)
  })

  const retry = (waiting: ReadonlyArray<Driver>, error: ConnectionClosed): Effect.Effect<void> =>
    Effect.gen(function* () {
      if (schedule === undefined) return finish(error)
      step ??= yield* schedule
      const again = yield* Pull.catchDone(Effect.as(step(error), true), () => Effect.succeed(false))
      return again ? yield* Effect.catch(reopen(waiting), (next) => retry(waiting, next)) : finish(error)
    })

  function lost(link: Link, error: ConnectionClosed): void {
    if (!("line" in life) || life.line?.link !== link) return
    const { _tag, line } = life
    if (_tag === "Closing" || (_tag === "Up" && (schedule === undefined || !recoverable(error)))) return finish(error)
    life = { _tag: "Recovering", next: gate() }
    if (clock.currentTimeMillisUnsafe() - line.since >= provenMillis) step = undefined
    // One that is still being opened fails there.
    const waiting = sessions.drivers.filter(({ isUp }) => isUp)
    const again = Effect.suspend(() =>
      _tag === "Up" ? retry(waiting, error) : Effect.catch(reopen(waiting), (next) => retry(waiting, next)),
    )
    // The Schedule is the application's code, and its defect must not leave everyone waiting.
    const orFinish = Effect.catchDefect(again, (defect) => Effect.sync(() => finish(failed(defect))))
    recover(Effect.andThen(Effect.andThen(Effect.yieldNow, line.release), orFinish))
    for (const session of sessions.drivers) session.lost(error)
  }

  /** Lets the router finish, so that the sessions get all that was received. */
  const end = (disconnect: (line: Running) => Effect.Effect<void>) =>
    Effect.gen(function* () {
      if (life._tag === "Closed") return
      const line = "line" in life ? life.line : undefined
      life = { _tag: "Closing", line, next: gate() }
      yield* FiberHandle.clear(recovery)
      if (line) yield* Effect.andThen(disconnect(line), Fiber.await(line.routing))
      finish(shutdown())
    }).pipe((ending) => environment.demand.during(ending))
  yield* Effect.addFinalizer(() => end((line) => line.release))

  let latest = yield* open
  adopt(latest, [])
  if (latest.link.error) lost(latest.link, latest.link.error)
  const line: Effect.Effect<Running, ConnectionClosed> = Effect.suspend(() => {
    if (life._tag === "Up") return Effect.succeed(life.line)
    return life._tag === "Closed" ? Effect.fail(life.error) : Effect.andThen(life.next.await, line)
  })
  const link = Effect.map(line, ({ link }) => link)
  return {
    /** The current connection; while there is none, the next. */
    line,
    link,
    latest: () => latest.link,
    closed: closed.await,
    close: end(({ link }) => link.connection.close),
    /** Replaces the connection and resumes the sessions. */
    restart: Effect.gen(function* () {
      const old = yield* line
      if (life._tag === "Up") life = { _tag: "Restarting", line: old, next: gate() }
      yield* Effect.uninterruptible(old.link.connection.close)
      yield* line
    }),
  }
})

export type Lifeline = Effect.Success<ReturnType<typeof lifeline>>
