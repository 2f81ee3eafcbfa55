/** The moves that a step is made of. Each changes the step's own draft, which nobody else has seen yet. */
import type { Fault } from "../errors.ts"
import { position, type SessionState } from "../state/SessionState.ts"
import type { Command, Ending, Phase, Turn, Turns } from "./model.ts"
import { isAtAgent, isUnsent, joins } from "./queries.ts"
import * as Work from "./work.ts"

export type Draft = { -readonly [K in keyof Turns]: Turns[K] } & {
  readonly state: SessionState
  readonly commands: Array<Command>
}

// One is enough to fail a turn. The session's events have them all.
const maxFaults = 256

export const withFaults = (old: ReadonlyArray<Fault>, more: ReadonlyArray<Fault>): ReadonlyArray<Fault> =>
  [...new Set([...old, ...more])].slice(0, maxFaults)

/** Keeps faults for the next turn, except a spent budget, which was this one's affair alone. */
export const leaveUnclaimed = (draft: Draft, faults: ReadonlyArray<Fault>): void => {
  draft.unclaimed = withFaults(
    draft.unclaimed,
    faults.filter(({ _tag }) => _tag !== "BudgetExceeded"),
  )
}

export const cancelled: Ending = { _tag: "Stopped", outcome: { stopReason: "cancelled" } }

/** What we did counts above what the agent says. Only a failure that is not the agent's answer still shows. */
export const asCancelled = (ending: Ending): Ending => {
  if (ending._tag === "Stopped")
    return { _tag: "Stopped", outcome: { stopReason: "cancelled", usage: ending.outcome.usage } }
  return ending._tag === "Failed" && ending.error._tag === "AgentError" ? cancelled : ending
}

export const amend = (draft: Draft, turn: Turn, fields: Partial<Turn>): Turn => {
  const next = { ...turn, ...fields }
  draft.open = draft.open.map((other) => (other.id === turn.id ? next : other))
  return next
}

export const enter = (draft: Draft, turn: Turn, phase: Phase): void => void amend(draft, turn, { phase })

export const end = (draft: Draft, { id, faults, abandoned }: Turn, ending: Ending): void => {
  draft.open = draft.open.filter((turn) => turn.id !== id)
  if (abandoned) leaveUnclaimed(draft, faults)
  draft.commands.push({ _tag: "End", id, ending, faults })
}

export const compare = (draft: Draft, turn: Turn, ending: Ending, hurried: boolean): void => {
  enter(draft, turn, { _tag: "Comparing", ending })
  draft.commands.push({ _tag: "Compare", id: turn.id, hurried })
}

/** Ends the agent's part in a turn. */
export const conclude = (draft: Draft, turn: Turn, given: Ending): void => {
  if (isUnsent(turn)) return end(draft, turn, given)
  const wasCancelled = turn.phase._tag === "Cancelling"
  const ending = wasCancelled ? asCancelled(given) : given
  const from = isAtAgent(turn) ? Work.from(turn.phase.work) : position(draft.state)
  const hurried = wasCancelled || ending._tag !== "Stopped" || ending.outcome.stopReason === "cancelled"
  enter(draft, turn, { _tag: "Checking", ending, hurried })
  draft.commands.push({ _tag: "Conclude", id: turn.id, ending, from })
}

/** Tells the agent to stop. It cannot stop one prompt's work and go on with another's. */
export const cancelWork = (draft: Draft, goingOn?: Turn): void => {
  for (const turn of draft.open.filter(isAtAgent))
    amend(draft, turn, { phase: { _tag: "Cancelling", work: turn.phase.work }, stopped: turn.id !== goingOn?.id })
  draft.commands.push({ _tag: "MarkCancelled" })
  if (draft.line._tag === "Up") draft.commands.push({ _tag: "Cancel" })
  else if (draft.line._tag === "Down") draft.line = { _tag: "Down", owesCancel: draft.overlap }
  draft.commands.push({ _tag: "Withdraw" })
}

/** Cancels a turn that the agent is not working on. */
export const cancelLocally = (draft: Draft, turn: Turn): void => {
  const { phase } = turn
  if (phase._tag === "Comparing") return
  if (phase._tag !== "Checking") return conclude(draft, { ...turn, stopped: true }, cancelled)
  const ending = phase.ending._tag === "Stopped" ? asCancelled(phase.ending) : phase.ending
  amend(draft, turn, { phase: { _tag: "Checking", ending, hurried: true }, stopped: true })
  if (!draft.open.some(isAtAgent)) draft.commands.push({ _tag: "Withdraw" })
}

export const send = (draft: Draft, turn: Turn, work: Work.Work, repeat: boolean): void => {
  enter(draft, turn, { _tag: "Sent", work })
  draft.commands.push({ _tag: "Send", id: turn.id, repeat })
}

const joinable: ReadonlyArray<Phase["_tag"]> = ["Sent", "Running", "Checking", "Comparing"]

/** Whether no other turn and no other work stands in the way of this one. */
const isClear = (draft: Draft, turn: Turn): boolean => {
  const others = draft.open.filter((other) => other.id !== turn.id && other.phase._tag !== "Queued")
  const waitsToo = ({ id, phase }: Turn) => id > turn.id && (phase._tag === "Ready" || phase._tag === "LoggingIn")
  if (!joins(draft, turn)) return others.every(waitsToo) && draft.leftover === undefined && !Work.isBusy(draft.state)
  return others.every((other) => waitsToo(other) || joinable.includes(other.phase._tag))
}

const admit = (draft: Draft, turn: Turn): void => {
  const { id, phase } = turn
  if (phase._tag === "Queued") {
    // A prompt that steers running work passes those that wait for its end. Otherwise they go in order.
    const steers = joins(draft, turn) && (draft.open.some(isAtAgent) || Work.isBusy(draft.state))
    const ahead = (other: Turn) => other.id < id && other.phase._tag === "Queued" && (!steers || joins(draft, other))
    if (draft.open.some(ahead) || !isClear(draft, turn)) return
    enter(draft, turn, { _tag: "Preparing" })
    draft.commands.push({ _tag: "Prepare", id })
  } else if (phase._tag === "Ready" && isClear(draft, turn)) {
    const { after, refused } = phase
    const loggedIn = after === "login"
    if (after === "nothing") draft.commands.push({ _tag: "Start", id })
    if (refused) send(draft, turn, { ...refused, loggedIn, sends: refused.sends + 1 }, true)
    else send(draft, turn, Work.begin(draft.state, loggedIn), false)
  }
}

/** Does all that has become possible: ends work that is over, and lets waiting prompts go out. */
export const advance = (draft: Draft): void => {
  const { line, state } = draft
  if (line._tag === "Up" || line._tag === "Closing") {
    for (const turn of draft.open.filter(isAtAgent)) {
      const outcome = Work.outcome(turn.phase.work, state)
      if (outcome) conclude(draft, turn, { _tag: "Stopped", outcome })
    }
    if (draft.overlap && !Work.isBusy(state)) draft.leftover = undefined
  }
  const next = draft.unclaimed.length > 0 ? draft.open.find(isUnsent) : undefined
  if (next) {
    const faults = draft.unclaimed
    draft.unclaimed = []
    end(draft, { ...next, faults }, cancelled)
  }
  if (line._tag === "Up") for (const turn of draft.open) admit(draft, turn)
  else if (line._tag === "Draining" && draft.open.length === 0) {
    draft.line = { _tag: "Closed", error: line.error }
    draft.commands.push({ _tag: "Finish", error: line.error })
  }
}
