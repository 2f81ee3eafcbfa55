import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type * as Connection from "../../connection/Connection.ts"
import { shutdown } from "../../connection/open.ts"
import { Demand } from "../../queue/demand.ts"
import { EventQueue, type Wait } from "../../queue/eventQueue.ts"
import { Watched } from "../../queue/watched.ts"
import type { AuthStatus } from "../../session/agentInfo.ts"
import type { ConnectionClosed } from "../../transport/errors.ts"
import type * as Extension from "../Extension.ts"
import { type Environment, handlersFor } from "./environment.ts"

/** What the agent sends that belongs to no session. */
export class Asides {
  readonly events: EventQueue<Connection.Notification | Connection.Diagnostic>
  /** What waits for the handlers of custom notifications. */
  readonly handled: EventQueue<Connection.Notification>
  readonly authStatus = new Watched<AuthStatus>({ state: "unknown", accounts: [] })
  private readonly environment: Environment

  static readonly make = Effect.fnUntraced(function* (environment: Environment) {
    const asides = new Asides(environment)
    const { events, handled } = asides
    yield* Effect.addFinalizer(() => Effect.andThen(events.dispose(shutdown()), handled.dispose(shutdown())))
    if (environment.extensions.length > 0) yield* Effect.forkScoped(asides.runHandlers(), { startImmediately: true })
    return asides
  })

  private constructor(environment: Environment) {
    const { options, agentTime, context } = environment
    this.environment = environment
    // These never pause the router, and waiting on them is no reason for it not to pause.
    const config = {
      name: "client",
      options: { ...options.queue, policy: "spill" },
      demand: new Demand(),
      agentTime,
    } as const
    this.events = new EventQueue({ ...config, keepUnread: 0 }, context)
    this.handled = new EventQueue(config, context)
  }

  report(kind: Connection.Diagnostic["kind"], message: string): Wait {
    return this.diagnose({ _tag: "Diagnostic", kind, message })
  }

  diagnose(diagnostic: Connection.Diagnostic): Wait {
    this.events.offer(diagnostic, diagnostic.message.length)
    return this.events.relieve()
  }

  end(error: ConnectionClosed): void {
    this.events.end(error)
    this.handled.end(error)
    this.authStatus.end()
  }

  private runHandlers(): Effect.Effect<void> {
    const run = ({ method, params }: Connection.Notification, handler: Extension.Handler) =>
      handler.run(params).pipe(
        Effect.catch(({ message }) => this.report("invalid", `${method}: ${message}`) ?? Effect.void),
        Effect.catchDefect((defect) => Effect.logError(`The handler of ${method} died`, defect)),
      )
    return Stream.runForEach(this.handled.events, (event) =>
      event._tag !== "Notification"
        ? Effect.void
        : Effect.forEach(handlersFor(this.environment, "notification", event.method), (handler) => run(event, handler)),
    ).pipe(Effect.orDie)
  }
}
