import { type Client, type Session, type SessionState } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { amend, explain, Failure, usage } from "../Failure.ts"
import { howToForget } from "../saved/head.ts"
import type { Claim } from "../saved/Keeper.ts"
import { Stop } from "../Stop.ts"
import { View } from "../views/View.ts"
import type { Thread } from "./thread.ts"

/** A new session, or the one that the thread goes on from. */
export const openSession = Effect.fnUntraced(function* (
  client: Client.Service,
  options: Session.Options,
  thread: Thread,
  claim: Claim | undefined,
) {
  const stop = yield* Stop
  const { load, resume } = client.info.capabilities
  const id = thread._tag === "Agents" ? thread.sessionId : claim?.earlier?.head.sessionId
  if (thread._tag !== "New" && !load && !resume) {
    const message = "The agent can neither resume nor load a session, so no conversation with it can be continued"
    return yield* id === undefined ? usage(message) : new Failure({ kind: "session", message })
  }
  // Of one that only the agent has, its replay is all that we can know.
  const replays = load && (!resume || thread._tag === "Agents")
  stop.phase = id === undefined ? "session/new" : replays ? "session/load" : "session/resume"
  if (id === undefined) return yield* Effect.mapError(client.newSession(options), explain)
  const hint =
    thread._tag === "Agents"
      ? "`acpe sessions list` has our ids, and with --agent the agent's own."
      : claim && howToForget(claim.place)
  return yield* Effect.mapError(
    (thread._tag === "Agents" && load ? client.loadSession : client.resumeSession)(id, options),
    (error) => (error._tag === "ResumeFailed" ? amend(explain(error), { hint }) : explain(error)),
  )
})

const isBusy = ({ foreground }: SessionState.SessionState) =>
  foreground.reported !== undefined && foreground.status !== "idle"

export const awaitEarlierWork = Effect.fnUntraced(function* (session: Session.Session) {
  if (!isBusy(yield* session.state)) return
  const [stop, view] = [yield* Stop, yield* View]
  stop.phase = "the session's earlier work"
  view.busy("Waiting for earlier work")
  yield* Stream.runDrain(Stream.takeWhile(session.changes, isBusy))
})
