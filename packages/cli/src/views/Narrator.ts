import {
  type Host,
  type PermissionRequest,
  type Session,
  SessionState,
  TextFollower,
  ToolFollower,
  type ToolProgress,
} from "@acp-effect/core"
import { commandCall, remember, showsCommand, UnseenWrites } from "./HostWork.ts"
import { type Outcome, Outputs } from "./Outputs.ts"
import type { Call } from "./wording.ts"

export interface Running {
  readonly call: Call
  /** `host` is a write or a command of ours that no tool call shows. */
  readonly by: "agent" | "subagent" | "host"
}

export interface Finished extends Running, Outcome {
  /** A person has seen its diff in a question. */
  readonly reviewed: boolean
}

/** An event, and what it amounts to for a reader. */
export interface Beat {
  readonly event: Session.Event
  /** False before the first prompt. What an agent says then, such as a banner, is no part of the conversation. */
  readonly prompted: boolean
  /** What it adds to the agent's words. */
  readonly text: string
  /** The tool call that it changes. */
  readonly call: Call | undefined
  readonly finished: ReadonlyArray<Finished>
}

const keyOf = (sessionId: string, id = "") => `${sessionId}\n${id}`

const none: ReadonlyArray<Finished> = []

/** Follows a session for the view and the transcript, so that each word and each step is told once. */
export class Narrator {
  private readonly outputs = new Outputs()
  private readonly underWay = new Map<string, Running>()
  /** Calls whose refusal, or whose diff, has been told. */
  private readonly judged = new Map<string, PermissionRequest.Decision["verdict"]>()
  /** A request names the session that we opened, and the change just before it the subagent that asks. */
  private readonly askers = new Map<string, string>()
  private readonly writes = new UnseenWrites()
  private words: TextFollower
  private prompted = false
  private readonly tools: ToolFollower
  private readonly sessionId: string

  constructor(sessionId: string) {
    this.sessionId = sessionId
    this.words = new TextFollower(sessionId)
    this.tools = new ToolFollower(sessionId)
  }

  get running(): ReadonlyArray<Running> {
    return [...this.underWay.values()]
  }

  readonly next = (event: Session.Event): Beat => {
    if (event._tag === "Update" && event.change._tag === "MessageChunk")
      return { event, prompted: this.prompted, text: this.words.next(event), call: undefined, finished: none }
    // The first answer starts afresh, whatever banner came before it.
    if (event._tag === "TurnStarted" && !this.prompted)
      [this.words, this.prompted] = [new TextFollower(this.sessionId), true]
    const tool = this.tools.next(event)
    if (event._tag === "Changed" || (event._tag === "Update" && !event.replayed)) this.outputs.observe(event.change)
    if (tool && event._tag === "Changed") remember(this.askers, tool.call.id, tool.sessionId)
    const finished = tool ? this.progressed(tool) : this.endedBy(event)
    return { event, prompted: this.prompted, text: this.words.next(event), call: tool?.call, finished }
  }

  private progressed({ sessionId, call, ended }: ToolProgress): ReadonlyArray<Finished> {
    const key = keyOf(sessionId, call.id)
    const running: Running = { call, by: sessionId === this.sessionId ? "agent" : "subagent" }
    for (const part of call.content) if (part.type === "terminal") this.underWay.delete(keyOf("", part.terminalId))
    if (ended) return this.finish(key, running)
    if (!SessionState.isOver(call)) remember(this.underWay, key, running)
    return none
  }

  private endedBy(event: Session.Event): ReadonlyArray<Finished> {
    switch (event._tag) {
      case "PermissionDecided": {
        const { request, verdict, by } = event
        this.writes.decided(event)
        if (verdict !== "allow" || (by._tag === "Person" && request.diffs.length > 0))
          remember(
            this.judged,
            keyOf(this.askers.get(request.toolCallId ?? "") ?? request.sessionId, request.toolCallId),
            verdict,
          )
        return none
      }
      case "FileWritten": {
        const call = this.writes.written(
          event.path,
          this.running.map((it) => it.call),
        )
        return call ? [{ call, by: "host", reviewed: false, ...this.outputs.of(call) }] : none
      }
      case "TerminalStarted":
      case "TerminalEnded":
        return this.commanded(event)
      case "TurnEnded":
      case "Closed":
        return [...this.underWay].flatMap(([key, running]) => this.finish(key, running))
      default:
        return none
    }
  }

  private commanded(event: Host.TerminalStarted | Host.TerminalEnded): ReadonlyArray<Finished> {
    const [key, running] = [keyOf("", event.terminalId), { call: commandCall(event), by: "host" } as const]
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
    return wasRefused ? none : [{ ...running, reviewed: verdict === "allow", ...this.outputs.of(running.call) }]
  }
}
