import type * as Protocol from "../../protocol/Protocol.ts"
import type { Block } from "../Prompt.ts"
import type { Change } from "../state/Change.ts"
import * as SessionState from "../state/SessionState.ts"
import type { TurnTracker } from "./Adapter.ts"

const maxEchoes = 1024

/**
 * Version 2 has no end of a turn. The session has settled after a prompt once, in whatever order they become known,
 * the response has named its message, that message was echoed, the session went from busy to idle after the echo, and
 * it is idle still.
 */
export class Settling implements TurnTracker {
  readonly params: TurnTracker["params"]
  readonly opening: ReadonlyArray<Change> = [{ _tag: "TurnStarted" }]
  accepted: { readonly messageId: string } | undefined
  disconnected = false

  private step = 0
  private start: number
  private foreground: SessionState.Foreground
  private spoke = false
  /** An answer or a failure was followed by idle, though the session never said that it was busy. */
  private endedUnannounced = false
  private readonly echoes = new Map<string, { readonly step: number; readonly position: number }>()
  private idle: { readonly step: number; readonly outcome: SessionState.Outcome } | undefined
  private rebuilt = false

  constructor(prompt: ReadonlyArray<Block>, state: SessionState.SessionState) {
    this.params = { prompt, idempotencyKey: crypto.randomUUID() }
    this.start = SessionState.position(state)
    this.foreground = state.foreground
  }

  get from(): number {
    return this.rebuilt ? (this.echo?.position ?? this.start) : this.start
  }

  get outcome(): SessionState.Outcome | undefined {
    const { echo, idle } = this
    const settled = echo && idle && idle.step > echo.step && this.foreground.status === "idle"
    return settled && !this.disconnected ? idle.outcome : undefined
  }

  get doubtful(): boolean {
    if (this.disconnected || this.accepted === undefined) return false
    const { status, reported } = this.foreground
    if (status !== "idle") return reported === "unknown"
    return this.endedUnannounced || (this.idle !== undefined && this.echo === undefined)
  }

  observe(before: SessionState.SessionState, change: Change, after: SessionState.SessionState): void {
    switch (change._tag) {
      case "MessageChunk":
      case "MessageUpserted":
        if (change.role === "user") this.echoed(change.messageId, SessionState.position(before))
        else this.spoke = true
        return
      case "ForegroundChanged": {
        const wasBusy = before.foreground.reported !== undefined && before.foreground.status !== "idle"
        this.foreground = after.foreground
        this.endedUnannounced = !wasBusy && (this.spoke || after.foreground.stopReason === "error")
        if (wasBusy && after.foreground.status === "idle") this.idle = { step: ++this.step, outcome: after.foreground }
        return
      }
      case "ConnectionLost":
        this.disconnected = true
        return
      case "ReplayStarted":
        this.rebuilt = true
        this.echoes.clear()
        return
      default:
    }
  }

  respond(result: Protocol.Result<"session/prompt">): void {
    if ("messageId" in result) this.accepted = { messageId: result.messageId }
  }

  resumed(state: SessionState.SessionState): void {
    this.disconnected = false
    this.start = SessionState.position(state)
    // An idle snapshot ends work that the replay showed, but its stop reason may be that of older work.
    this.idle = state.foreground.status === "idle" ? { step: ++this.step, outcome: {} } : undefined
  }

  private get echo() {
    return this.accepted && this.echoes.get(this.accepted.messageId)
  }

  private echoed(messageId: string, position: number): void {
    if (this.echoes.has(messageId) || (this.accepted && this.accepted.messageId !== messageId)) return
    if (this.echoes.size >= maxEchoes) this.echoes.delete(this.echoes.keys().next().value!)
    this.echoes.set(messageId, { step: ++this.step, position })
  }
}
