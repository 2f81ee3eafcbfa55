import { type Client, type Session, SessionState, Tally, UnpermittedChange } from "@acp-effect/core"
import * as Result from "effect/Result"
import { amend, explain, Failure, isSignal } from "../Failure.ts"
import { plural } from "../text.ts"
import { subjectOf } from "../views/wording.ts"

/** How a turn went. */
export interface Summary extends Pick<
  Session.Report,
  "changes" | "changedFiles" | "changesComplete" | "changesProblem" | "permissions"
> {
  readonly failure: Failure | undefined
  readonly stopReason: string | undefined
  readonly text: string
  readonly textTruncated: boolean
  readonly sessionId: string | undefined
  readonly agent: Client.AgentInfo | undefined
  readonly tokens: SessionState.TokenUsage | undefined
  readonly usage: SessionState.Usage
  /** The turn's own. That in `usage` is the session's. */
  readonly cost: SessionState.Usage["cost"]
  /** The turn finished with no word and no tool call, which is how some agents pass on a failure. */
  readonly empty: boolean
  readonly durationMs: number
}

const earlyStops: Readonly<Record<string, string>> = {
  max_tokens: "The agent stopped at its token limit",
  max_turn_requests: "The agent stopped at its limit of model calls",
  refusal: "The agent refused to go on",
  cancelled: "The agent cancelled the turn",
}

const isSilent = (item: SessionState.Item) =>
  item._tag === "Message" && (item.role !== "agent" || item.content.every(({ type }) => type === "text"))

/** No other ending hides what the agent did without permission. Only a signal keeps its own exit code. */
const together = (unpermitted: Failure, other: Failure | undefined) =>
  other
    ? amend(isSignal(other) ? other : unpermitted, { message: `${unpermitted.message}. ${other.message}` })
    : unpermitted

/** Follows what happens from one prompt on, and judges it for the exit code. */
export class Outcome {
  /** Where the turn starts in the session's timeline; nothing counts before it has. */
  from = Infinity
  private readonly tally = new Tally()
  private readonly startedAt = performance.now()
  private ending: Extract<Session.Event, { _tag: "TurnEnded" }>["result"] | undefined
  private unpermitted: UnpermittedChange | undefined
  private unsupervisedRequests = 0

  observe(event: Session.Event): void {
    this.tally.observe(event)
    if (event._tag === "TurnStarted" && this.ending === undefined) this.from = event.position
    else if (event._tag === "TurnEnded") this.ending = event.result
    else if (event._tag === "ChangedWithoutPermission")
      this.unpermitted = UnpermittedChange.of(this.unpermitted ? [this.unpermitted, event] : [event])
  }

  /** A request for a session that we do not know, which the client has answered `cancelled`. */
  unsupervised(): void {
    this.unsupervisedRequests++
  }

  summarize(
    known: Pick<Summary, "failure" | "sessionId" | "agent">,
    cwd: string,
    state = SessionState.make(),
  ): Summary {
    const settled = this.ending && Result.getOrUndefined(this.ending)
    const report = this.tally.report(state, Math.min(this.from, SessionState.position(state)))
    const permissions = {
      ...report.permissions,
      cancelled: report.permissions.cancelled + this.unsupervisedRequests,
      unanswered: report.permissions.unanswered + this.unsupervisedRequests,
    }
    const { unpermitted } = this
    const failure = unpermitted
      ? together(explain(unpermitted), known.failure)
      : (known.failure ?? this.judge({ ...report, permissions }, cwd))
    const didNothing = report.changedFiles.length + permissions.allowed + permissions.rejected === 0
    return {
      ...known,
      failure,
      empty:
        !failure &&
        settled !== undefined &&
        didNothing &&
        report.text.trim() === "" &&
        SessionState.timeline(state, this.from).every(isSilent),
      cost: report.cost,
      stopReason: settled?.stopReason,
      text: report.text,
      textTruncated: report.truncated,
      tokens: report.usage,
      usage: state.usage,
      changes: report.changes,
      changedFiles: report.changedFiles,
      changesComplete: report.changesComplete,
      changesProblem: report.changesProblem,
      permissions,
      durationMs: Math.round(performance.now() - this.startedAt),
    }
  }

  private judge({ firstUnanswered, permissions, cutShort }: Session.Report, cwd: string): Failure | undefined {
    const { ending } = this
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
    if (permissions.unanswered > 0) {
      const message = `Nobody could answer ${plural(permissions.unanswered, "permission request")} for an unknown session`
      return new Failure({ kind: "permission", message })
    }
    if (cutShort)
      return new Failure({ kind: "stopped", message: "The agent stopped at a rejection, without an answer" })
    if (early === undefined) return undefined
    const why = stopReason === "cancelled" && permissions.rejected > 0 ? " after a rejection" : ""
    return new Failure({ kind: "stopped", message: early + why })
  }
}
