import type { Decider, PermissionRequest } from "../permission/model.ts"
import * as SessionState from "../session/state/SessionState.ts"
import type * as Session from "./Session.ts"

const counters = { allow: "allowed", reject: "rejected", cancel: "cancelled" } as const
const nobodyAnswered: ReadonlyArray<Decider["_tag"]> = ["Nobody", "Deadline", "Overflow", "ReviewerFailed"]
const maxFiles = 100_000

/** Sums up any stretch of a session's events, such as several turns and what came between them. */
export class Tally {
  private readonly permissions = { allowed: 0, rejected: 0, cancelled: 0, unanswered: 0 }
  private readonly files = new Set<string>()
  private firstUnanswered: PermissionRequest | undefined
  private usage: SessionState.TokenUsage | undefined

  observe(event: Session.Event): void {
    if (event._tag === "FileWritten") this.changed([event.path])
    else if (event._tag === "TurnEnded") {
      this.changed(event.report.changedFiles)
      this.usage = event.report.usage
    } else if (event._tag === "PermissionDecided") {
      this.permissions[counters[event.verdict]]++
      if (!nobodyAnswered.includes(event.by._tag)) return
      this.permissions.unanswered++
      this.firstUnanswered ??= event.request
    }
  }

  /** `from` is the state's position where the stretch began. `usage` is that of its last turn. */
  report(state: SessionState.SessionState, from: number): Session.Report {
    return {
      ...SessionState.textSince(state, from),
      usage: this.usage,
      changedFiles: [...new Set([...SessionState.changedFilesSince(state, from), ...this.files])],
      background: state.foreground.background,
      permissions: { ...this.permissions },
      firstUnanswered: this.firstUnanswered,
    }
  }

  private changed(paths: ReadonlyArray<string>): void {
    for (const path of paths) if (this.files.size < maxFiles) this.files.add(path)
  }
}
