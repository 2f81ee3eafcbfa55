import { type Host, type PermissionRequest, type Session, SessionState, ToolFollower } from "@acp-effect/core"
import { commandCall, remember, showsCommand, UnseenWrites } from "./HostWork.ts"
import { Outputs } from "./Outputs.ts"
import type { Call } from "./wording.ts"

export interface Running {
  readonly call: Call
  /** It is a subagent's. */
  readonly child: boolean
}

export interface Finished extends Running {
  /** A person has seen its diff in a question. */
  readonly reviewed: boolean
}

const keyOf = (sessionId: string, id = "") => `${sessionId}\n${id}`

const none: ReadonlyArray<Finished> = []

/** Follows the agent's tool calls, and what we do for it that no tool call shows, so that each is told once. */
export class Steps {
  readonly outputs = new Outputs()
  private readonly underWay = new Map<string, Running>()
  /** Calls whose refusal, or whose diff, has been told. */
  private readonly judged = new Map<string, PermissionRequest.Decision["verdict"]>()
  private readonly writes = new UnseenWrites()
  private readonly tools: ToolFollower
  private readonly sessionId: string

  constructor(sessionId: string) {
    this.sessionId = sessionId
    this.tools = new ToolFollower(sessionId)
  }

  get running(): ReadonlyArray<Running> {
    return [...this.underWay.values()]
  }

  /** What the event brings to an end. */
  next(event: Session.Event): ReadonlyArray<Finished> {
    const tool = this.tools.next(event)
    if (event._tag === "Changed" || (event._tag === "Update" && !event.replayed)) this.outputs.observe(event.change)
    if (tool) {
      const { sessionId, call, ended } = tool
      const [key, running] = [keyOf(sessionId, call.id), { call, child: sessionId !== this.sessionId }]
      for (const part of call.content) if (part.type === "terminal") this.underWay.delete(keyOf("", part.terminalId))
      if (ended) return this.finish(key, running)
      if (!SessionState.isOver(call)) remember(this.underWay, key, running)
      return none
    }
    switch (event._tag) {
      case "PermissionDecided": {
        const { request, verdict, by } = event
        this.writes.decided(event)
        if (verdict !== "allow" || (by._tag === "Person" && request.diffs.length > 0))
          remember(this.judged, keyOf(request.sessionId, request.toolCallId), verdict)
        return none
      }
      case "FileWritten": {
        const call = this.writes.written(
          event.path,
          this.running.map((it) => it.call),
        )
        return call ? [{ call, child: false, reviewed: false }] : none
      }
      case "TerminalStarted":
      case "TerminalEnded":
        return this.commanded(event)
      case "TurnEnded":
        return this.settle()
      default:
        return none
    }
  }

  /** Gives up on what is still under way. */
  settle(): ReadonlyArray<Finished> {
    return [...this.underWay].flatMap(([key, running]) => this.finish(key, running))
  }

  private commanded(event: Host.TerminalStarted | Host.TerminalEnded): ReadonlyArray<Finished> {
    const [key, running] = [keyOf("", event.terminalId), { call: commandCall(event), child: false }]
    const wasLive = this.underWay.delete(key)
    if (event._tag === "TerminalEnded") this.outputs.ended(event)
    if (this.running.some(({ call }) => showsCommand(call, event))) return none
    if (event._tag === "TerminalStarted") remember(this.underWay, key, running)
    return event._tag === "TerminalEnded" && wasLive ? this.finish(key, running) : none
  }

  private finish(key: string, running: Running): ReadonlyArray<Finished> {
    const verdict = this.judged.get(key)
    this.underWay.delete(key)
    this.judged.delete(key)
    const wasRefused = verdict !== undefined && verdict !== "allow" && running.call.status !== "completed"
    return wasRefused ? none : [{ ...running, reviewed: verdict === "allow" }]
  }
}
