/**
 * Follows a prompt that has been sent. In version 1 its response ends it. Version 2 has no end of a turn: the session
 * has settled after a prompt once, in whatever order they become known, the response has named its message, that
 * message was echoed, the session went from busy to idle after the echo, and it is idle still.
 */
import type { Change } from "../state/Change.ts"
import * as SessionState from "../state/SessionState.ts"

type State = SessionState.SessionState

interface Echo {
  readonly messageId: string
  readonly position: number
  /** How often the session had gone idle before it. */
  readonly idles: number
}

export interface Work {
  readonly sends: number
  readonly loggedIn: boolean
  /** The timeline's position when it was sent. */
  readonly start: number
  readonly messageId: string | undefined
  /** The user's messages since, one of which may turn out to be this prompt. */
  readonly echoes: ReadonlyArray<Echo>
  readonly idles: number
  readonly lastIdle: SessionState.Outcome | undefined
  /** An answer or a failure was followed by idle, though the session never said that it was busy. */
  readonly endedUnannounced: boolean
  /** The tool calls that had completed when the connection was lost, until the replay has been compared with them. */
  readonly beforeLoss: ReadonlyArray<SessionState.ToolCall> | undefined
}

const maxEchoes = 1024

export const begin = (state: State, loggedIn: boolean): Work => ({
  sends: 1,
  loggedIn,
  start: SessionState.position(state),
  messageId: undefined,
  echoes: [],
  idles: 0,
  lastIdle: undefined,
  endedUnannounced: false,
  beforeLoss: undefined,
})

const echoOf = ({ echoes, messageId }: Work) => echoes.find((echo) => echo.messageId === messageId)

/** Where its output starts. What comes ahead of the echo belongs to earlier work. */
export const from = (work: Work): number => echoOf(work)?.position ?? work.start

export const isUsers = (item: SessionState.Item): boolean => item._tag === "Message" && item.role === "user"

export const hasBegun = (work: Work, state: State): boolean => !SessionState.timeline(state, from(work)).every(isUsers)

/** Whether the change can tell anything about work. No text of the agent's does. */
export const matters = (change: Change): boolean =>
  change._tag === "MessageChunk" || change._tag === "MessageUpserted"
    ? change.role === "user"
    : change._tag === "ForegroundChanged" || change._tag === "ReplayStarted"

export const observe = (work: Work, before: State, change: Change, after: State): Work => {
  switch (change._tag) {
    case "MessageChunk":
    case "MessageUpserted": {
      const { messageId } = change
      const other = work.messageId !== undefined && work.messageId !== messageId
      if (other || work.echoes.some((echo) => echo.messageId === messageId)) return work
      const echo = { messageId, position: SessionState.position(before), idles: work.idles }
      return { ...work, echoes: [...work.echoes.slice(1 - maxEchoes), echo] }
    }
    case "ForegroundChanged": {
      const { foreground } = after
      if (foreground.status !== "idle") return { ...work, endedUnannounced: false }
      if (before.foreground.reported !== undefined && before.foreground.status !== "idle")
        return { ...work, endedUnannounced: false, idles: work.idles + 1, lastIdle: foreground }
      return { ...work, endedUnannounced: foreground.stopReason === "error" || hasBegun(work, after) }
    }
    case "ReplayStarted":
      // Until its echo comes again, all that the timeline gets is older.
      return { ...work, start: Infinity, echoes: [] }
    default:
      return work
  }
}

/** How the work ended, if it has. */
export const outcome = (work: Work, { foreground }: State): SessionState.Outcome | undefined =>
  foreground.status === "idle" && work.idles > (echoOf(work)?.idles ?? Infinity) ? work.lastIdle : undefined

/** The agent says that it is at work. One that has lost sight of its state may never find it again. */
export const isBusy = ({ foreground: { status, reported } }: State): boolean =>
  status === "unknown"
    ? reported !== undefined && !["unknown", "running", "requires_action"].includes(reported)
    : status !== "idle" && reported !== undefined

/** The work may be over, but the agent has not confirmed it. */
export const isDoubtful = (work: Work, state: State): boolean => {
  const { foreground } = state
  if (work.messageId === undefined) return false
  if (foreground.status !== "idle") return foreground.status === "unknown" && !isBusy(state)
  return work.endedUnannounced || (work.lastIdle !== undefined && echoOf(work) === undefined)
}

export const completedCalls = (state: State, position = 0): ReadonlyArray<SessionState.ToolCall> =>
  SessionState.timeline(state, position)
    .filter((item) => item._tag === "ToolCall")
    .filter(({ status }) => status === "completed")

export const detach = (work: Work, state: State): Work => ({
  ...work,
  beforeLoss: work.beforeLoss ?? completedCalls(state, from(work)),
})

export const resume = (work: Work, state: State): Work => ({
  ...work,
  start: SessionState.position(state),
  idles: work.idles + 1,
  // An idle snapshot ends work that the replay showed, but its stop reason may be that of older work.
  lastIdle: state.foreground.status === "idle" ? {} : undefined,
})

/** The calls that a replay shows beyond those seen before. Ids may change in a replay, so they are matched by what they did. */
export const beyond = (seen: ReadonlyArray<SessionState.ToolCall>): ((call: SessionState.ToolCall) => boolean) => {
  const deed = ({ kind, locations }: SessionState.ToolCall) => JSON.stringify([kind, locations.map(({ path }) => path)])
  const unmatched = Map.groupBy(seen, deed)
  return (call) => unmatched.get(deed(call))?.pop() === undefined
}

export const missedCalls = (work: Work, state: State): ReadonlyArray<SessionState.ToolCall> =>
  completedCalls(state, from(work)).filter(beyond(work.beforeLoss ?? []))
