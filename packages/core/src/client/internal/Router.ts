import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type * as Connection from "../../connection/Connection.ts"
import { sessionIdOf } from "../../connection/frames.ts"
import { feed, type Wait } from "../../queue/EventQueue.ts"
import { excerpt } from "../../connection/Wire.ts"
import * as Host from "../../host/Host.ts"
import { notFound } from "../../host/refusals.ts"
import type * as Elicitations from "../../permission/Elicitations.ts"
import * as Protocol from "../../protocol/Protocol.ts"
import { readAuthStatus } from "../../session/AgentInfo.ts"
import { type ConnectionClosed, failed } from "../../transport/errors.ts"
import { handlersFor, type Hub, report } from "./Hub.ts"
import type { Link } from "./Link.ts"
import type { LiveSession } from "./LiveSession.ts"

const maxEarlyBytes = 64 << 20

/** Which of the agent's requests this client answers. */
export const serves = (hub: Hub): Connection.Options["serves"] => {
  const builtIn = [...Host.methods(hub.host), ...(hub.elicitations ? ["elicitation/create"] : [])]
  return (method, version) =>
    builtIn.includes(method)
      ? Protocol.codec(version).has("clientRequest", method)
      : handlersFor(hub, "request", method).length > 0
}

const answer = (work: Effect.Effect<unknown, Protocol.RpcError>, reply: Connection.Request["reply"]) =>
  // The connection completes the reply when the agent withdraws the request, and that interrupts the work.
  Effect.asVoid(Effect.raceFirst(Effect.exit(Deferred.await(reply)), Deferred.into(work, reply)))

/** The one consumer of a connection's events. It runs no application code, and waits only for a session's queue. */
export class Router {
  /** Updates for sessions that the agent has not named to us yet. */
  private early: Array<Connection.Update> = []
  private earlyBytes = 0
  private opening = 0
  private readonly hub: Hub
  private readonly link: Link
  private readonly elicitations: Elicitations.Connection | undefined

  constructor(hub: Hub, link: Link, elicitations: Elicitations.Connection | undefined) {
    this.hub = hub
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
  claim(session: LiveSession): Effect.Effect<void> {
    return Effect.suspend(() => {
      const { early } = this
      this.early = []
      this.earlyBytes = 0
      return feed(early, (event) => {
        if (this.hub.sessions.get(event.sessionId) === session) return session.update(event, this.link)
        return this.keep(event)
      })
    })
  }

  private route(event: Exclude<Connection.Event, Connection.Closed>): Wait {
    const { hub, link } = this
    switch (event._tag) {
      case "Update": {
        const session = hub.sessions.get(event.sessionId)
        return session ? session.update(event, link) : this.keep(event)
      }
      case "Response":
        return link.respond(event)
      case "PermissionRequested": {
        const session = hub.sessions.get(event.sessionId)
        if (session) return session.permission(event, link)
        Deferred.doneUnsafe(event.decision, Effect.succeed({ outcome: "cancelled" }))
        return this.unknown(event.sessionId, "A permission request", "unsupervised")
      }
      case "Request":
        return this.request(event)
      case "Notification":
        return this.notification(event)
      case "Diagnostic":
        return report(hub, event)
      case "Gap":
        // Only a spill file that cannot be read leaves one, and the closure that follows says so.
        return undefined
    }
  }

  private keep(event: Connection.Update): Wait {
    if (this.opening === 0 || this.earlyBytes > maxEarlyBytes) return this.unknown(event.sessionId, "An update")
    this.earlyBytes += event.bytes
    return void this.early.push(event)
  }

  private unknown(sessionId: string, what: string, kind: Connection.Diagnostic["kind"] = "invalid"): Wait {
    const message = `${what} came for the unknown session ${excerpt(sessionId)}`
    return report(this.hub, { _tag: "Diagnostic", kind, message })
  }

  private sessionOf(params: unknown): LiveSession | undefined {
    const sessionId = sessionIdOf(params)
    return sessionId === undefined ? undefined : this.hub.sessions.get(sessionId)
  }

  private request(event: Connection.Request): Wait {
    const { method, params, reply } = event
    if (Deferred.isDoneUnsafe(reply)) return undefined
    const session = this.sessionOf(params)
    const [extension] = handlersFor(this.hub, "request", method)
    const work =
      this.elicitations && method === "elicitation/create"
        ? // The connection decoded them by this method's schema.
          this.elicitations.ask(params as Elicitations.Params, reply)
        : answer(extension?.run(params) ?? session?.serve(event) ?? Effect.fail(notFound("no such session")), reply)
    const fiber = session ? session.attend(work) : this.hub.fork(work)
    // Not every agent waits for its write, and a turn that ended first would lose it.
    if (method === "fs/write_text_file") session?.delayEnd(fiber)
    return session?.feed.queue.relieve()
  }

  private notification(event: Connection.Notification): Wait {
    const { hub, elicitations } = this
    const { method, params, bytes } = event
    // The connection decoded the params of the protocol's own methods.
    if (method === "auth/status_update") hub.authStatus.set(readAuthStatus(params as Protocol.Params<typeof method>))
    if (method === "elicitation/complete" && elicitations)
      hub.fork(Effect.asVoid(elicitations.complete((params as Protocol.Params<typeof method>).elicitationId)))

    const session = this.sessionOf(params)
    session?.turns.touch()
    const handled = handlersFor(hub, "notification", method).length > 0
    const queue = handled ? hub.handled : (session?.feed.queue ?? hub.events)
    queue.offer(event, bytes)
    return queue.relieve()
  }
}
