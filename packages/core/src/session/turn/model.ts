import type { ConnectionClosed } from "../../transport/errors.ts"
import type { CallError, Fault, LoginRequired, TurnError } from "../errors.ts"
import type { Change } from "../state/Change.ts"
import type { Outcome, SessionState, ToolCall } from "../state/SessionState.ts"
import type { Work } from "./work.ts"

/** How the agent's part in a turn ended. */
export type Ending =
  | { readonly _tag: "Stopped"; readonly outcome: Outcome }
  | { readonly _tag: "Failed"; readonly error: TurnError }
  /** The agent said nothing for as long as the idle deadline. */
  | { readonly _tag: "Silent" }
  /** The prompt waited in vain for cancelled work to stop. */
  | { readonly _tag: "Stuck" }

/** Where a turn stands. One that has ended is no longer listed. */
export type Phase =
  /** Waits for the session to be free. */
  | { readonly _tag: "Queued" }
  /** Has the session, and waits for the look at the disk that comes before the prompt. */
  | { readonly _tag: "Preparing" }
  /**
   * Goes out as soon as it may: for the first time, after a login, or with a further prompt. `refused` is the attempt that
   * led to a login, while the state still shows it.
   */
  | { readonly _tag: "Ready"; readonly after: "nothing" | "login" | "work"; readonly refused?: Work | undefined }
  | { readonly _tag: "Sent"; readonly work: Work }
  | { readonly _tag: "LoggingIn"; readonly refused: Work | undefined }
  | { readonly _tag: "Running"; readonly work: Work }
  /** The connection is lost, and the work may be going on without us. */
  | { readonly _tag: "Detached"; readonly work: Work }
  | { readonly _tag: "Cancelling"; readonly work: Work }
  /** The agent is done. Waits for the checks and writes that had begun by then; not for long if `hurried`. */
  | { readonly _tag: "Checking"; readonly ending: Ending; readonly hurried: boolean }
  /** Waits for the look at the disk that comes after the turn. */
  | { readonly _tag: "Comparing"; readonly ending: Ending }

export interface Turn {
  readonly id: number
  /** It may join running work, where the protocol version allows that. */
  readonly inserts: boolean
  readonly phase: Phase
  /** Any of these fails the turn, however it ends. */
  readonly faults: ReadonlyArray<Fault>
  /** Its caller has left, and will not see the result. */
  readonly abandoned: boolean
  /** It was told to stop, so it sends no further prompt. */
  readonly stopped: boolean
}

/** Whether the session can reach the agent. */
export type Line =
  /** Being opened, or being reconnected. */
  | { readonly _tag: "Down"; readonly owesCancel: boolean }
  | { readonly _tag: "Up" }
  /** The agent has been told that we are done. What it still says is received. */
  | { readonly _tag: "Closing" }
  /** Over, but for the turns that are still being checked. */
  | { readonly _tag: "Draining"; readonly error: ConnectionClosed }
  | { readonly _tag: "Closed"; readonly error: ConnectionClosed }

/** All the turns of one session. */
export interface Turns {
  readonly line: Line
  /** Version 2: prompts may overlap, and work outlives a connection. */
  readonly overlap: boolean
  /** In the order of their submission. */
  readonly open: ReadonlyArray<Turn>
  /** A turn that has ended although the agent may still be at it. */
  readonly leftover: number | undefined
  /** What no caller has been told of. The next turn fails with it. */
  readonly unclaimed: ReadonlyArray<Fault>
}

export const initial: Turns = {
  line: { _tag: "Down", owesCancel: false },
  overlap: false,
  open: [],
  leftover: undefined,
  unclaimed: [],
}

/** The response to a prompt. */
export type Answer =
  | { readonly _tag: "Accepted"; readonly messageId: string }
  | { readonly _tag: "Stopped"; readonly outcome: Outcome }
  | { readonly _tag: "Refused"; readonly error: CallError }

export type Timer = "silence" | "doubt" | "grace" | "stuck"

/** What can happen to a session's turns. One about a turn that is past it changes nothing. */
export type Input =
  | { readonly _tag: "Submitted"; readonly id: number; readonly inserts: boolean }
  /** Of one turn, or of all. */
  | { readonly _tag: "Cancelled"; readonly id?: number | undefined }
  /** The caller has left. `unseen` is what the turn failed with, if it had ended by then. */
  | { readonly _tag: "Abandoned"; readonly id: number; readonly unseen: ReadonlyArray<Fault> }
  | { readonly _tag: "Prepared"; readonly id: number }
  | { readonly _tag: "Written"; readonly id: number }
  | { readonly _tag: "Answered"; readonly id: number; readonly answer: Answer }
  | { readonly _tag: "LoginEnded"; readonly id: number; readonly error: CallError | undefined }
  | { readonly _tag: "Changed"; readonly change: Change; readonly before: SessionState }
  | { readonly _tag: "Faulted"; readonly fault: Fault }
  /** A fault of one turn alone. */
  | { readonly _tag: "Overspent"; readonly id: number; readonly fault: Fault }
  /** A person has something to tell the agent, so its work is to stop and the turn is to go on. */
  | { readonly _tag: "Objected"; readonly id: number }
  /** With `more`, the turn has a further prompt to send. */
  | { readonly _tag: "Checked"; readonly id: number; readonly more: boolean }
  | { readonly _tag: "Compared"; readonly id: number; readonly faults: ReadonlyArray<Fault> }
  | { readonly _tag: "Expired"; readonly id: number; readonly timer: Timer }
  | { readonly _tag: "Connected"; readonly overlap: boolean }
  | { readonly _tag: "Lost"; readonly error: ConnectionClosed }
  | { readonly _tag: "CloseRequested" }
  /** With `now`, nothing is waited for any more. */
  | { readonly _tag: "Ended"; readonly error: ConnectionClosed; readonly now: boolean }

/** What the driver is to do, in this order. */
export type Command =
  /** Answered by `Prepared`. */
  | { readonly _tag: "Prepare"; readonly id: number }
  | { readonly _tag: "Start"; readonly id: number }
  /** The further prompt takes the place of the last. */
  | { readonly _tag: "Continue"; readonly id: number }
  /** Answered by `Written` and `Answered`. Unless it is a `repeat`, the state has yet to show the prompt. */
  | { readonly _tag: "Send"; readonly id: number; readonly repeat: boolean }
  | { readonly _tag: "Accept"; readonly id: number; readonly messageId: string | undefined }
  /** Answered by `LoginEnded`. */
  | { readonly _tag: "Login"; readonly id: number; readonly error: LoginRequired }
  /** Shows in the state that the unfinished tool calls are being cancelled. */
  | { readonly _tag: "MarkCancelled" }
  /** Tells the agent to stop. */
  | { readonly _tag: "Cancel" }
  /** Takes back the grants and the waiting questions of cancelled work. */
  | { readonly _tag: "Withdraw" }
  /** These came as history, but are a turn's work. */
  | { readonly _tag: "Audit"; readonly calls: ReadonlyArray<ToolCall> }
  /** The turn's output is the timeline from `from` up to now. Answered by `Checked`. */
  | { readonly _tag: "Conclude"; readonly id: number; readonly ending: Ending; readonly from: number }
  /** Answered by `Compared`, in bounded time. */
  | { readonly _tag: "Compare"; readonly id: number; readonly hurried: boolean }
  | { readonly _tag: "End"; readonly id: number; readonly ending: Ending; readonly faults: ReadonlyArray<Fault> }
  /** Frees the session at the agent. */
  | { readonly _tag: "Release" }
  /** The last command. */
  | { readonly _tag: "Finish"; readonly error: ConnectionClosed }
