import * as Deferred from "effect/Deferred"
import type * as Fiber from "effect/Fiber"
import * as Result from "effect/Result"
import { AgentError } from "../../connection/errors.ts"
import { ErrorCode } from "../../protocol/Protocol.ts"
import type { TurnTracker } from "../../session/adapter/Adapter.ts"
import * as SessionState from "../../session/state/SessionState.ts"
import type { PromptCancelled, TurnError } from "../errors.ts"
import type * as Session from "../Session.ts"
import { orLoginRequired } from "./Link.ts"

/** One prompt, and what is known of it. */
export interface Turn {
  readonly id: number
  readonly accepted: Deferred.Deferred<{ readonly messageId: string | undefined }, TurnError | PromptCancelled>
  readonly settled: Deferred.Deferred<Session.Settled, TurnError>
  /** Files that we wrote for the agent meanwhile. */
  readonly written: Set<string>
  readonly timers: Partial<Record<"idle" | "cancel" | "doubt", Fiber.Fiber<void> | undefined>>
  /** Set from when the prompt is sent. */
  tracker?: TurnTracker | undefined
  started?: true
  cancelled?: true
  loggingIn?: boolean
  /** Takes the place of whatever outcome follows. */
  failure?: TurnError
  /** The tool calls that had completed when the connection was lost, until the replay has been compared with them. */
  beforeLoss?: ReadonlyArray<SessionState.ToolCall> | undefined
}

export const makeTurn = (id: number): Turn => ({
  id,
  accepted: Deferred.makeUnsafe(),
  settled: Deferred.makeUnsafe(),
  written: new Set(),
  timers: {},
})

export type Ending = Result.Result<SessionState.Outcome, TurnError>

/** What we did counts beside what the agent says, and a failure is an error in either version. */
export const judge = (turn: Turn, ending: Ending): Ending => {
  if (Result.isFailure(ending))
    return turn.cancelled && ending.failure._tag === "AgentError" ? Result.succeed({ stopReason: "cancelled" }) : ending
  const { stopReason, usage, error } = ending.success
  if (turn.cancelled) return Result.succeed({ stopReason: "cancelled", usage })
  if (stopReason !== "error") return Result.succeed({ stopReason, usage })
  const { code = ErrorCode.internalError, message = "The agent's work ended with an error", data } = error ?? {}
  return Result.fail(orLoginRequired(new AgentError({ method: "session/prompt", code, message, data })))
}

const startOf = (turn: Turn, state: SessionState.SessionState) => turn.tracker?.from ?? SessionState.position(state)

export const summarise = (
  turn: Turn,
  outcome: SessionState.Outcome,
  state: SessionState.SessionState,
): Session.Settled => ({
  stopReason: outcome.stopReason ?? "unknown",
  ...SessionState.textSince(state, startOf(turn, state)),
  usage: outcome.usage,
  changedFiles: [...new Set([...SessionState.changedFilesSince(state, startOf(turn, state)), ...turn.written])],
  background: state.foreground.background,
})

export const completedCalls = (turn: Turn, state: SessionState.SessionState): ReadonlyArray<SessionState.ToolCall> =>
  SessionState.timeline(state, startOf(turn, state))
    .filter((item) => item._tag === "ToolCall")
    .filter(({ status }) => status === "completed")

/** The calls that a replay shows beyond those already seen. Ids may change in a replay, so they are matched by what they did. */
export const surplus = (replayed: ReadonlyArray<SessionState.ToolCall>, seen: ReadonlyArray<SessionState.ToolCall>) => {
  const deed = ({ kind, locations }: SessionState.ToolCall) => JSON.stringify([kind, locations.map(({ path }) => path)])
  const unmatched = Map.groupBy(seen, deed)
  return replayed.filter((call) => unmatched.get(deed(call))?.pop() === undefined)
}
