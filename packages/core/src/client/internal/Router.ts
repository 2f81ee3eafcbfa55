import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type * as Connection from "../../connection/Connection.ts"
import { sessionIdOf } from "../../connection/frames.ts"
import { feed, type Wait } from "../../queue/eventQueue.ts"
import { excerpt } from "../../connection/wire.ts"
import * as Host from "../../host/Host.ts"
import { notFound } from "../../host/refusals.ts"
import type * as Elicitations from "../../permission/Elicitations.ts"
import * as Protocol from "../../protocol/Protocol.ts"
import { readAuthStatus } from "../../session/agentInfo.ts"
import { type ConnectionClosed, failed } from "../../transport/errors.ts"
import type { Asides } from "./Asides.ts"
import type { Directory } from "./Directory.ts"
import type { Driver } from "./Driver.ts"
import { type Environment, handlersFor } from "./environment.ts"
import type { Link } from "./Link.ts"

const maxEarlyBytes = 64 << 20

/** Which of the agent's requests this client answers. */
export const serves = (environment: Environment): Connection.Options["serves"] => {
  const builtIn = [...Host.methods(environment.host), ...(environment.elicitations ? ["elicitation/create"] : [])]
  return (method, version) =>
    builtIn.includes(method)
      ? Protocol.codec(version).has("clientRequest", method)
      : handlersFor(environment, "request", method).length > 0
}

const isWork = ({ update }: Connection.Update) =>
  update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update"

const answer = (work: Effect.Effect<unknown, Protocol.RpcError>, reply: Connection.Request["reply"]) =>
  // The connection completes the reply when the agent withdraws the request, and that interrupts the work.
  Effect.asVoid(Effect.raceFirst(Effect.exit(Deferred.await(reply)), Deferred.into(work, reply)))

/** Where a client's traffic goes, on whichever connection it comes. */
export interface Destinations {
  readonly environment: Environment
  readonly sessions: Directory
  readonly asides: Asides
}

/** The one consumer of a connection's events. It runs no application code, and waits only for a session's queue. */
export class Router {
  /** Updates for sessions that the agent has not named to us yet. */
  private early: Array<Connection.Update> = []
  private earlyBytes = 0
  private opening = 0
  private readonly to: Destinations
  private readonly link: Link
  private readonly elicitations: Elicitations.Connection | undefined

  constructor(to: Destinations, link: Link, elicitations: Elicitations.Connection | undefined) {
    this.to = to
    this.link = link
    this.elicitations = elicitations
  }

  /** Routes until the connection has closed. `onClosed` comes before the calls that still wait are failed. */
  run(onClosed: (error: ConnectionClosed) => void): Effect.Effect<void> {
    const { link } = this
    const close = (error: ConnectionClosed) => {
      link.error = error
      onClosed(error)
      link.failExpected(error)
    }
    const route = (event: Connection.Event) => (event._tag === "Closed" ? void close(event.error) : this.route(event))
    return Stream.runForEach(link.connection.batches, (events) => feed(events, route)).pipe(
      Effect.orDie,
      // A fault of our own must not leave everyone waiting for a router that is gone.
      Effect.catchDefect((defect) =>
        Effect.andThen(
          Effect.sync(() => close(failed(defect))),
          link.connection.close,
        ),
      ),
    )
  }

  /** While the effect runs, updates for unknown sessions are kept for `claim`. */
  whileOpening<A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> {
    return Effect.acquireUseRelease(
      Effect.sync(() => this.opening++),
      () => effect,
      () =>
        Effect.sync(() => {
          if (--this.opening > 0) return
          for (const { sessionId } of this.early.splice(0)) this.unknown(sessionId, "An update")
          this.earlyBytes = 0
        }),
    )
  }

  /** Gives a session that has just been named the updates that came ahead of that. */
  claim(session: Driver): Effect.Effect<void> {
    return Effect.suspend(() => {
      const { early } = this
      this.early = []
      this.earlyBytes = 0
      return feed(early, (event) => {
        if (this.to.sessions.driverOf(event.sessionId) === session) return session.update(event, this.link)
        return this.keep(event)
      })
    })
  }

  private route(event: Exclude<Connection.Event, Connection.Closed>): Wait {
    const { to, link } = this
    switch (event._tag) {
      case "Update": {
        const session =
          to.sessions.driverOf(event.sessionId) ?? (isWork(event) ? this.adopt(event.sessionId) : undefined)
        return session ? session.update(event, link) : this.keep(event)
      }
      case "Response":
        return link.respond(event)
      case "PermissionRequested": {
        const session = to.sessions.driverOf(event.sessionId) ?? this.adopt(event.sessionId)
        if (session) return session.overseer.permission(event, link)
        Deferred.doneUnsafe(event.decision, Effect.succeed({ outcome: "cancelled" }))
        return this.unknown(event.sessionId, "A permission request", "unsupervised")
      }
      case "Request":
        return this.request(event)
      case "Notification":
        return this.notification(event)
      case "Diagnostic":
        return to.asides.diagnose(event)
      case "Gap":
        // Only a spill file that cannot be read leaves one, and the closure that follows says so.
        return undefined
    }
  }

  /** Work under an unknown id is that of a helper, and is governed like its parent's. A session being opened may be it. */
  private adopt(sessionId: string): Driver | undefined {
    const parent = this.opening === 0 ? this.to.sessions.parentFor(sessionId) : undefined
    parent?.adopt(sessionId)
    return parent
  }

  private keep(event: Connection.Update): Wait {
    if (this.opening === 0 || this.earlyBytes > maxEarlyBytes) return this.unknown(event.sessionId, "An update")
    this.earlyBytes += event.bytes
    return void this.early.push(event)
  }

  private unknown(sessionId: string, what: string, kind: Connection.Diagnostic["kind"] = "invalid"): Wait {
    return this.to.asides.report(kind, `${what} came for the unknown session ${excerpt(sessionId)}`)
  }

  private sessionOf(params: unknown): Driver | undefined {
    const sessionId = sessionIdOf(params)
    return sessionId === undefined ? undefined : this.to.sessions.driverOf(sessionId)
  }

  private request(event: Connection.Request): Wait {
    const { method, params, reply } = event
    if (Deferred.isDoneUnsafe(reply)) return undefined
    const [extension] = handlersFor(this.to.environment, "request", method)
    const sessionId = extension ? undefined : sessionIdOf(params)
    const session = this.sessionOf(params) ?? (sessionId === undefined ? undefined : this.adopt(sessionId))
    const work =
      this.elicitations && method === "elicitation/create"
        ? // The connection decoded them by this method's schema.
          this.elicitations.ask(params as Elicitations.Params, reply)
        : answer(
            extension?.run(params) ?? session?.overseer.serve(event) ?? Effect.fail(notFound("no such session")),
            reply,
          )
    return session
      ? session.overseer.attend(work, method === "fs/write_text_file")
      : void this.to.environment.fork(work)
  }

  private notification(event: Connection.Notification): Wait {
    const { elicitations } = this
    const { environment, asides } = this.to
    const { method, params, bytes } = event
    // The connection decoded the params of the protocol's own methods.
    if (method === "auth/status_update") asides.authStatus.set(readAuthStatus(params as Protocol.Params<typeof method>))
    if (method === "elicitation/complete" && elicitations)
      environment.fork(Effect.asVoid(elicitations.complete((params as Protocol.Params<typeof method>).elicitationId)))

    const session = this.sessionOf(params)
    session?.touch()
    const handled = handlersFor(environment, "notification", method).length > 0
    const queue = handled ? asides.handled : (session?.journal.queue ?? asides.events)
    queue.offer(event, bytes)
    return queue.relieve()
  }
}
