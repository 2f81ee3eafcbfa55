/** What follows from where the turns stand. */
import type { SessionState } from "../state/SessionState.ts"
import type { Phase, Timer, Turn, Turns } from "./model.ts"
import { isBusy, isDoubtful, type Work } from "./work.ts"

export const isUnsent = ({ phase }: Turn): boolean =>
  phase._tag === "Queued" || phase._tag === "Preparing" || (phase._tag === "Ready" && phase.after === "nothing")

export type AtAgent = Turn & { readonly phase: Extract<Phase, { readonly work: Work }> }

export const isAtAgent = (turn: Turn): turn is AtAgent => "work" in turn.phase

/** Whether the turn may go out while other work runs. */
export const joins = ({ overlap }: Turns, { inserts }: Turn): boolean => overlap && inserts

const isOverspent = (turn: Turn) => isAtAgent(turn) && turn.faults.some(({ _tag }) => _tag === "BudgetExceeded")

/**
 * Whether the agent's requests are turned away. In version 1, all that it asks for between a cancel and its answer belongs
 * to the cancelled work. In version 2 that may be background work, which only a spent budget stops.
 */
export const isDismissing = (turns: Turns): boolean =>
  turns.overlap ? turns.open.some(isOverspent) : isStopping(turns)

/** Whether the agent has yet to confirm a cancel. */
export const isStopping = (turns: Turns): boolean =>
  turns.leftover !== undefined || turns.open.some(({ phase }) => phase._tag === "Cancelling")

const timersOf = (turns: Turns, turn: Turn, state: SessionState): ReadonlyArray<Timer> => {
  const { phase } = turn
  switch (phase._tag) {
    case "Queued":
    case "Ready":
      if (turns.line._tag !== "Up" || joins(turns, turn) || turns.open.some(isAtAgent)) return []
      return turns.leftover !== undefined ? ["stuck"] : isBusy(state) ? ["silence"] : []
    case "Sent":
    case "Detached":
      return ["silence"]
    case "Running":
      return isDoubtful(phase.work, state) ? ["silence", "doubt"] : ["silence"]
    case "Cancelling":
      return ["grace"]
    case "Checking":
      return phase.hurried ? ["grace"] : []
    default:
      return []
  }
}

/** The timers that should be running. One that stays in the list from step to step goes on running. */
export const timers = (turns: Turns, state: SessionState): ReadonlyArray<{ id: number; timer: Timer }> =>
  turns.open.flatMap((turn) => timersOf(turns, turn, state).map((timer) => ({ id: turn.id, timer })))
