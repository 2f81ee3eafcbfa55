import * as Effect from "effect/Effect"
import { Unsupported } from "../../session/errors.ts"
import { ConnectionClosed } from "../../transport/errors.ts"
import { sleepReal } from "../../transport/realTime.ts"
import { type CallError, ResumeFailed } from "../errors.ts"
import type { Feed } from "./Feed.ts"
import type { Link } from "./Link.ts"
import type { LiveSession } from "./LiveSession.ts"
import { configure } from "./settings.ts"

// Over HTTP the replay travels apart from the response, and can be far behind it.
const lag = {
  ordered: { quietMillis: 200, firstRounds: 1, maxRounds: 10 },
  reordered: { quietMillis: 500, firstRounds: 4, maxRounds: 60 },
}

/** Waits until a replay that has no end marker has fallen quiet, but not for long. */
const awaitQuiet = Effect.fnUntraced(function* (feed: Feed, atStart: number, reorders: boolean) {
  const { quietMillis, firstRounds, maxRounds } = reorders ? lag.reordered : lag.ordered
  for (let round = 1; round <= maxRounds && feed.queue.error === undefined; round++) {
    const seen = feed.updates
    yield* sleepReal(quietMillis)
    // What arrived while the event loop was busy gets its turn before the silence is believed.
    yield* sleepReal(5)
    if (feed.updates === seen && (seen > atStart || round >= firstRounds)) return
  }
})

/** Loads or resumes, and returns when the replay, if any, has been applied. */
export const continueSession = Effect.fnUntraced(function* (
  session: LiveSession,
  link: Link,
  history: "required" | "preferred" | "unneeded",
): Effect.fn.Return<void, CallError | Unsupported | ResumeFailed> {
  const { feed, setup } = session
  const { adapter } = link
  const can = adapter.info.capabilities
  const replay = history === "unneeded" ? !can.resume : can.load || history === "required"
  if (replay ? !can.load : !can.resume)
    return yield* new Unsupported({
      feature: history === "required" ? "loading a session's history" : "continuing a session",
    })

  const atStart = feed.updates
  feed.apply({ _tag: replay ? "ReplayStarted" : "Resumed" })
  feed.replaying = replay
  const endReplay = () => {
    if (feed.replaying) feed.apply({ _tag: "ReplayCompleted" })
  }
  const { method, params } = adapter.continuation(setup.id, setup.workspace, replay)
  yield* link
    .call(method, params, (result) => {
      if (adapter.marksReplayEnd) endReplay()
      for (const change of adapter.reader.setup(result)) feed.apply(change)
    })
    .pipe(
      Effect.catchTag("AgentError", (cause) => {
        const truncated = feed.replaying && feed.updates > atStart
        const message = `The agent cannot continue the session ${setup.id}: ${cause.message}${truncated ? " (its replay was cut short)" : ""}`
        return Effect.fail(new ResumeFailed({ sessionId: setup.id, message, truncated, cause }))
      }),
    )
  if (feed.replaying) yield* setup.hub.demand.during(awaitQuiet(feed, atStart, link.reorders))
  if (link.error) return yield* link.error
  endReplay()
})

/** Brings a session over to a new connection, with a replay so that what was missed is not. One that cannot come ends. */
export const resumeAfterLoss = (session: LiveSession, link: Link): Effect.Effect<void, ConnectionClosed> =>
  Effect.suspend(() => (session.error ? Effect.void : continueSession(session, link, "preferred"))).pipe(
    Effect.flatMap(() => (session.error ? Effect.void : configure(session, link, [...session.settings], "stale"))),
    Effect.catch((cause) => {
      if (cause._tag === "ConnectionClosed") return Effect.fail(cause)
      const message = `The session did not survive the reconnect: ${cause.message}`
      return Effect.sync(() => session.end(new ConnectionClosed({ reason: "Ended", message, cause })))
    }),
  )
