import { type Client, type PermissionRequest, type Session, SessionState, UnpermittedChange } from "@acp-effect/core"
import * as Result from "effect/Result"
import { explain, Failure } from "../Failure.ts"
import { plural } from "../text.ts"
import { subjectOf } from "../views/wording.ts"

/** How a turn went. */
export interface Summary {
  readonly failure: Failure | undefined
  readonly stopReason: string | undefined
  readonly text: string
  readonly textTruncated: boolean
  readonly sessionId: string | undefined
  readonly agent: Client.AgentInfo | undefined
  readonly tokens: SessionState.TokenUsage | undefined
  readonly usage: SessionState.Usage
  readonly changedFiles: ReadonlyArray<string>
  readonly permissions: Tally["permissions"]
  readonly durationMs: number
}

const earlyStops: Readonly<Record<string, string>> = {
  max_tokens: "The agent stopped at its token limit",
  max_turn_requests: "The agent stopped at its limit of model calls",
  refusal: "The agent refused to go on",
  cancelled: "The agent cancelled the turn",
}

const maxWritten = 10_000

/** Counts what happens from one prompt on, and judges the turn by it. */
export class Tally {
  /** `unanswered` counts those of the rejected that needed a person and had none. */
  readonly permissions = { allowed: 0, rejected: 0, cancelled: 0, unanswered: 0 }
  /** Where the turn starts in the session's timeline; nothing counts before it has. */
  from = Infinity
  ending: Extract<Session.Event, { _tag: "TurnEnded" }>["result"] | undefined
  private readonly startedAt = performance.now()
  private readonly written = new Set<string>()
  private firstUnanswered: PermissionRequest.PermissionRequest | undefined
  private unpermitted: UnpermittedChange | undefined

  observe(event: Session.Event): void {
    if (event._tag === "TurnEnded") this.ending = event.result
    else if (event._tag === "FileWritten" && this.written.size < maxWritten) this.written.add(event.path)
    else if (event._tag === "ChangedWithoutPermission")
      this.unpermitted ??= new UnpermittedChange({
        toolCallId: event.toolCallId,
        title: event.title,
        paths: event.paths,
      })
    else if (event._tag === "PermissionDecided") {
      const unanswered = ["Nobody", "Deadline", "Overflow", "ReviewerFailed"].includes(event.by._tag)
      this.permissions[({ allow: "allowed", reject: "rejected", cancel: "cancelled" } as const)[event.verdict]]++
      if (!unanswered) return
      this.permissions.unanswered++
      this.firstUnanswered ??= event.request
    }
  }

  summarize(
    known: Pick<Summary, "failure" | "sessionId" | "agent">,
    cwd: string,
    state = SessionState.make(),
  ): Summary {
    const settled = this.ending && Result.getOrUndefined(this.ending)
    const from = Math.min(this.from, SessionState.position(state))
    const { text, truncated } = SessionState.textSince(state, from)
    return {
      ...known,
      failure: known.failure ?? this.judge(cwd),
      stopReason: settled?.stopReason,
      text,
      textTruncated: truncated,
      tokens: settled?.usage,
      usage: state.usage,
      changedFiles: [...new Set([...SessionState.changedFilesSince(state, from), ...this.written])],
      permissions: this.permissions,
      durationMs: Math.round(performance.now() - this.startedAt),
    }
  }

  private judge(cwd: string): Failure | undefined {
    const { ending, unpermitted, firstUnanswered, permissions } = this
    if (unpermitted) return explain(unpermitted)
    if (ending === undefined) return undefined
    if (Result.isFailure(ending)) return explain(ending.failure)
    const { stopReason } = ending.success
    const early = Object.hasOwn(earlyStops, stopReason) ? earlyStops[stopReason] : undefined
    if (stopReason !== "end_turn" && early === undefined) {
      const given = stopReason === "unknown" ? "" : `; it gave the reason ${JSON.stringify(stopReason)}`
      return new Failure({ kind: "unconfirmed", message: `The agent did not confirm that it finished${given}` })
    }
    if (firstUnanswered) {
      const more = permissions.unanswered > 1 ? ` (and ${plural(permissions.unanswered - 1, "other request")})` : ""
      return new Failure({
        kind: "permission",
        message: `Nobody was there to approve: ${subjectOf(firstUnanswered, cwd)}${more}`,
        hint: "Run it in a terminal, or say what is allowed with --permissions or --policy.",
      })
    }
    if (early === undefined) return undefined
    const why = stopReason === "cancelled" && permissions.rejected > 0 ? " after a rejection" : ""
    return new Failure({ kind: "stopped", message: early + why })
  }
}
