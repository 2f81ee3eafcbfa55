import * as Effect from "effect/Effect"
import { sessionIdOf } from "../../connection/frames.ts"
import { excerpt } from "../../connection/wire.ts"
import { type CallError, Unsupported } from "../../session/errors.ts"
import { ConnectionClosed } from "../../transport/errors.ts"
import { sleepReal } from "../../transport/realTime.ts"
import { ResumeFailed } from "../errors.ts"
import type { Driver } from "./Driver.ts"
import type { Journal, Replay } from "./Journal.ts"
import type { Link } from "./Link.ts"
import { configure } from "./settings.ts"

const pollMillis = 100
const longestReplayMillis = 30_000

/** How long a silence must last before a replay that has no end marker counts as over. */
const patience = ({ pieces, last }: Replay, late: boolean, reorders: boolean): number => {
  // An agent that replays after its response may pause anywhere, and a history seldom ends before the answer.
  if (late) return last === "agent" ? 1500 : 5000
  if (last === "user") return 2000
  // Over HTTP the replay travels apart from the response, and can be far behind it.
  return !reorders ? 200 : pieces === 0 ? 2000 : 500
}

const awaitQuiet = Effect.fnUntraced(function* (journal: Journal, link: Link, atResponse: Replay | undefined) {
  let quiet = 0
  for (let waited = 0; waited < longestReplayMillis && !link.error; waited += pollMillis) {
    const seen = journal.replay
    if (seen === undefined || quiet >= patience(seen, seen !== atResponse, link.reorders)) return
    yield* sleepReal(pollMillis)
    // What arrived while the event loop was busy gets its turn before the silence is believed.
    yield* sleepReal(1)
    quiet = journal.replay === seen ? quiet + pollMillis : 0
  }
})

/** Loads or resumes, and returns when the replay, if any, has been applied. */
export const continueSession = Effect.fnUntraced(function* (
  session: Driver,
  link: Link,
  history: "required" | "preferred" | "unneeded",
): Effect.fn.Return<void, CallError | Unsupported | ResumeFailed> {
  const { journal, setup } = session
  const { adapter } = link
  const can = adapter.info.capabilities
  const replay = history === "unneeded" ? !can.resume : can.load || history === "required"
  if (replay ? !can.load : !can.resume)
    return yield* new Unsupported({
      feature: history === "required" ? "loading a session's history" : "continuing a session",
    })

  session.apply({ _tag: replay ? "ReplayStarted" : "Resumed" })
  const endReplay = () => {
    if (journal.replay) session.apply({ _tag: "ReplayCompleted" })
  }
  let atResponse: Replay | undefined
  const { method, params } = adapter.continuation(setup.id, setup.workspace, replay)
  const otherId = (result: unknown) => [sessionIdOf(result)].find((id) => id !== setup.id)
  const response = yield* link
    .open(method, params, (result) => {
      if (otherId(result) !== undefined) return
      session.attach(link)
      if (adapter.marksReplayEnd) endReplay()
      atResponse = journal.replay
      for (const change of adapter.reader.setup(result)) session.apply(change)
    })
    .pipe(
      Effect.catchTag("AgentError", (cause) => {
        const truncated = (journal.replay?.pieces ?? 0) > 0
        const message = `The agent cannot continue the session ${setup.id}: ${cause.message}${truncated ? " (its replay was cut short)" : ""}`
        return Effect.fail(new ResumeFailed({ sessionId: setup.id, message, truncated, cause }))
      }),
    )
  const other = otherId(response)
  if (other !== undefined) {
    const message = `The agent cannot continue the session ${setup.id}: it answered with the session ${excerpt(other)}`
    return yield* new ResumeFailed({ sessionId: setup.id, message, truncated: false, cause: response })
  }
  yield* setup.environment.demand.during(setup.environment.agent.quiet ?? awaitQuiet(journal, link, atResponse))
  if (link.error) return yield* link.error
  endReplay()
})

/** Brings a session over to a new connection, with a replay so that what was missed is not. One that cannot come ends. */
export const resumeAfterLoss = (session: Driver, link: Link): Effect.Effect<void, ConnectionClosed> =>
  Effect.suspend(() => (session.refusal ? Effect.void : continueSession(session, link, "preferred"))).pipe(
    Effect.flatMap(() => configure(session, link, [...session.settings], "stale")),
    Effect.catch((cause) => {
      if (link.error) return Effect.fail(link.error)
      if (session.refusal) return Effect.void
      const message = `The session did not survive the reconnect: ${cause.message}`
      return Effect.sync(() => session.end(new ConnectionClosed({ reason: "Ended", message, cause })))
    }),
  )
