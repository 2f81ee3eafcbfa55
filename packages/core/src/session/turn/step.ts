/** The turn machine: what each input does to a session's turns. It is pure; the client's driver runs its commands. */
import type { ConnectionClosed } from "../../transport/errors.ts"
import type { Fault } from "../errors.ts"
import type { SessionState } from "../state/SessionState.ts"
import type { Answer, Command, Ending, Input, Phase, Timer, Turn, Turns } from "./model.ts"
import {
  advance,
  amend,
  cancelled,
  cancelLocally,
  cancelWork,
  compare,
  conclude,
  type Draft,
  end,
  enter,
  leaveUnclaimed,
  send,
  withFaults,
} from "./moves.ts"
import { type AtAgent, isAtAgent, timers } from "./queries.ts"
import * as Work from "./work.ts"

const maxSends = 3

const find = ({ open }: Turns, id: number | undefined) => open.find((turn) => turn.id === id)

const cancelAll = (draft: Draft) => {
  for (const turn of draft.open) if (!isAtAgent(turn)) cancelLocally(draft, turn)
}

const cancel = (draft: Draft, turn: Turn) => {
  if (!isAtAgent(turn)) cancelLocally(draft, turn)
  else if (turn.phase._tag !== "Cancelling") cancelWork(draft)
  else amend(draft, turn, { stopped: true })
}

const checked = (
  draft: Draft,
  turn: Turn,
  { ending, hurried }: Extract<Phase, { _tag: "Checking" }>,
  more: boolean,
) => {
  const isReachable = draft.line._tag === "Up" || draft.line._tag === "Down"
  if (!more || !isReachable || turn.stopped || turn.abandoned || turn.faults.length > 0 || ending._tag !== "Stopped")
    return compare(draft, turn, ending, hurried)
  enter(draft, turn, { _tag: "Ready", after: "work" })
  draft.commands.push({ _tag: "Continue", id: turn.id })
}

/** Work that another caller still waits for goes on. */
const abandon = (draft: Draft, left: Turn) => {
  const turn = amend(draft, left, { abandoned: true })
  if (!isAtAgent(turn) || !draft.open.some((other) => isAtAgent(other) && !other.abandoned)) cancel(draft, turn)
}

const accept = (draft: Draft, turn: AtAgent, known: Work.Work) => {
  // Only the prompt's id tells which part of a replay is this turn's.
  const calls = known.beforeLoss ? Work.missedCalls(known, draft.state) : []
  if (calls.length > 0) draft.commands.push({ _tag: "Audit", calls })
  const work = { ...known, beforeLoss: undefined }
  enter(draft, turn, { _tag: turn.phase._tag === "Cancelling" ? "Cancelling" : "Running", work })
  draft.commands.push({ _tag: "Accept", id: turn.id, messageId: work.messageId })
}

const answered = (draft: Draft, turn: AtAgent, answer: Answer) => {
  const { _tag, work } = turn.phase
  if (answer._tag === "Accepted") return accept(draft, turn, { ...work, messageId: answer.messageId })
  if (answer._tag === "Stopped") {
    draft.commands.push({ _tag: "Accept", id: turn.id, messageId: undefined })
    return conclude(draft, turn, answer)
  }
  const { error } = answer
  // An agent that has begun the work would do it twice.
  if (error._tag !== "LoginRequired" || _tag === "Cancelling" || work.loggedIn || Work.hasBegun(work, draft.state))
    return conclude(draft, turn, { _tag: "Failed", error })
  enter(draft, turn, { _tag: "LoggingIn", refused: work })
  draft.commands.push({ _tag: "Login", id: turn.id, error })
}

const faulted = (draft: Draft, fault: Fault) => {
  const blamed = draft.open.filter((turn) => isAtAgent(turn) || "ending" in turn.phase)
  for (const turn of blamed) amend(draft, turn, { faults: withFaults(turn.faults, [fault]) })
  if (blamed.length === 0) draft.unclaimed = withFaults(draft.unclaimed, [fault])
  const working = draft.open.filter(isAtAgent)
  if (working.length > 0 ? working.some(({ phase }) => phase._tag !== "Cancelling") : Work.isBusy(draft.state))
    cancelWork(draft)
}

const expired = (draft: Draft, turn: Turn, timer: Timer) => {
  const { id, phase } = turn
  if (phase._tag === "Checking") return compare(draft, turn, phase.ending, true)
  if (!isAtAgent(turn)) return conclude(draft, turn, { _tag: timer === "stuck" ? "Stuck" : "Silent" })
  if (timer === "doubt") return conclude(draft, turn, { _tag: "Stopped", outcome: {} })
  draft.leftover = id
  if (timer === "grace") {
    conclude(draft, turn, cancelled)
    return compare(draft, turn, cancelled, true)
  }
  cancelWork(draft)
  for (const silent of draft.open.filter(isAtAgent)) conclude(draft, silent, { _tag: "Silent" })
}

const connected = (draft: Draft, overlap: boolean, owesCancel: boolean) => {
  draft.line = { _tag: "Up" }
  draft.overlap = overlap
  if (owesCancel) draft.commands.push({ _tag: "Cancel" })
  for (const turn of draft.open.filter(isAtAgent)) {
    const work = Work.resume(turn.phase.work, draft.state)
    if (work.messageId !== undefined) accept(draft, turn, work)
    else if (turn.phase._tag === "Cancelling") conclude(draft, turn, cancelled)
    else send(draft, turn, { ...work, sends: work.sends + 1 }, true)
  }
}

const lost = (draft: Draft, error: ConnectionClosed) => {
  const stays = draft.line._tag === "Up"
  // The cancel may have been lost with the connection.
  const owesCancel = draft.overlap && draft.open.some(({ phase }) => phase._tag === "Cancelling")
  if (stays) draft.line = { _tag: "Down", owesCancel }
  if (!draft.overlap) draft.leftover = undefined
  for (const turn of draft.open) {
    const { phase } = turn
    if (phase._tag === "LoggingIn" || phase._tag === "Ready") enter(draft, turn, { ...phase, refused: undefined })
    if (!("work" in phase)) continue
    const spent = phase.work.messageId === undefined && phase.work.sends >= maxSends
    if (stays && draft.overlap && phase._tag !== "Cancelling" && !spent)
      enter(draft, turn, { _tag: "Detached", work: Work.detach(phase.work, draft.state) })
    else conclude(draft, turn, { _tag: "Failed", error })
  }
}

const closeRequested = (draft: Draft) => {
  cancelAll(draft)
  if (draft.open.some((turn) => isAtAgent(turn) && turn.phase._tag !== "Cancelling")) cancelWork(draft)
  draft.line = { _tag: "Closing" }
  draft.commands.push({ _tag: "Release" })
}

const ended = (draft: Draft, error: ConnectionClosed, now: boolean) => {
  // Whoever closes a session has cancelled its work, whether or not the agent says so first.
  const ending: Ending =
    draft.line._tag === "Closing" && error.reason === "Shutdown" ? cancelled : { _tag: "Failed", error }
  if (draft.line._tag !== "Draining") draft.line = { _tag: "Draining", error }
  for (const turn of draft.open) {
    const { phase } = turn
    if (phase._tag === "Checking") enter(draft, turn, { ...phase, hurried: true })
    else if (phase._tag !== "Comparing") conclude(draft, turn, ending)
  }
  for (const turn of now ? draft.open : []) if ("ending" in turn.phase) end(draft, turn, turn.phase.ending)
}

/** An input about one turn, which is open. */
const aboutTurn = (draft: Draft, turn: Turn, input: Input) => {
  const { id, phase } = turn
  switch (input._tag) {
    case "Cancelled":
      return cancel(draft, turn)
    case "Abandoned":
      return abandon(draft, turn)
    case "Prepared":
      if (phase._tag === "Preparing") enter(draft, turn, { _tag: "Ready", after: "nothing" })
      return
    case "Written":
      if (!draft.overlap && isAtAgent(turn)) accept(draft, turn, turn.phase.work)
      return
    case "Answered":
      if (isAtAgent(turn)) answered(draft, turn, input.answer)
      return
    case "LoginEnded":
      if (phase._tag !== "LoggingIn") return
      if (input.error) return conclude(draft, turn, { _tag: "Failed", error: input.error })
      return enter(draft, turn, { _tag: "Ready", after: "login", refused: phase.refused })
    case "Overspent":
      return cancel(draft, amend(draft, turn, { faults: withFaults(turn.faults, [input.fault]) }))
    case "Checked":
      if (phase._tag === "Checking") checked(draft, turn, phase, input.more)
      return
    case "Objected":
      if (isAtAgent(turn) && phase._tag !== "Cancelling") cancelWork(draft, turn)
      return
    case "Compared":
      if (phase._tag === "Comparing")
        end(draft, { ...turn, faults: withFaults(turn.faults, input.faults) }, phase.ending)
      return
    case "Expired":
      if (timers(draft, draft.state).some((due) => due.id === id && due.timer === input.timer))
        expired(draft, turn, input.timer)
  }
}

const take = (draft: Draft, input: Input): void => {
  const { line } = draft
  const reachable = line._tag === "Up" || line._tag === "Down"
  switch (input._tag) {
    case "Submitted": {
      const { id, inserts } = input
      const turn: Turn = { id, inserts, phase: { _tag: "Queued" }, faults: [], abandoned: false, stopped: false }
      draft.open = [...draft.open, turn]
      if (reachable || draft.unclaimed.length > 0) return
      return end(draft, turn, "error" in line ? { _tag: "Failed", error: line.error } : cancelled)
    }
    case "Changed":
      for (const turn of draft.open.filter(isAtAgent)) {
        const work = Work.observe(turn.phase.work, input.before, input.change, draft.state)
        enter(draft, turn, { _tag: turn.phase._tag, work })
      }
      return
    case "Faulted":
      return faulted(draft, input.fault)
    case "Connected":
      return line._tag === "Down" ? connected(draft, input.overlap, line.owesCancel) : undefined
    case "Lost":
      return line._tag === "Up" || line._tag === "Closing" ? lost(draft, input.error) : undefined
    case "CloseRequested":
      return reachable ? closeRequested(draft) : undefined
    case "Ended":
      return line._tag === "Closed" ? undefined : ended(draft, input.error, input.now)
  }
  const turn = find(draft, input.id)
  if (turn) aboutTurn(draft, turn, input)
  if (input._tag === "Answered" && !draft.overlap && draft.leftover === input.id) draft.leftover = undefined
  if (input._tag === "Abandoned" && !turn) leaveUnclaimed(draft, input.unseen)
  if (input._tag === "Compared" && !turn) leaveUnclaimed(draft, input.faults)
  if (input._tag === "Cancelled" && input.id === undefined) {
    cancelAll(draft)
    if (reachable) cancelWork(draft)
  }
}

/** The turns after an input, and what is to be done about it. `state` is the session's, with the input folded in. */
export const step = (
  turns: Turns,
  input: Input,
  state: SessionState,
): { readonly turns: Turns; readonly commands: ReadonlyArray<Command> } => {
  const draft: Draft = { ...turns, state, commands: [] }
  take(draft, input)
  advance(draft)
  const { line, overlap, open, leftover, unclaimed, commands } = draft
  return { turns: { line, overlap, open, leftover, unclaimed }, commands }
}
