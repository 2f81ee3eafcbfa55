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
  readonly finalText: string
  /** The value that `--output-schema` asked for. */
  readonly output: unknown
  readonly textTruncated: boolean
  readonly sessionId: string | undefined
  readonly agent: Client.AgentInfo | undefined
  readonly tokens: SessionState.TokenUsage | undefined
  readonly usage: SessionState.Usage
  /** The turn's own. That in `usage` is the session's. */
  readonly cost: SessionState.Usage["cost"]
  /** The turn finished with no word and no tool call, which is how some agents pass on a failure. */
  readonly empty: boolean
  /** The agent has done nothing, and has said nothing but its failure. */
  readonly untouched: boolean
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
  private from = Infinity
  private readonly tally = new Tally()
  private readonly startedAt: number
  private ending: Extract<Session.Event, { _tag: "TurnEnded" }>["result"] | undefined
  unpermitted: UnpermittedChange | undefined
  private unsupervisedRequests = 0
  private started = false

  constructor(startedAt = performance.now()) {
    this.startedAt = startedAt
  }

  get wasPrompted(): boolean {
    return this.from < Infinity
  }

  prompted(position: number): void {
    this.from = position
  }

  /** For another try, in which the failed one counts only for its time. */
  again(position: number): Outcome {
    const next = new Outcome(this.startedAt)
    next.prompted(position)
    return next
  }

  observe(event: Session.Event): void {
    this.tally.observe(event)
    if (event._tag === "TurnStarted" && !this.started) [this.from, this.started] = [event.position, true]
    else if (event._tag === "TurnEnded") this.ending = this.ending?._tag === "Failure" ? this.ending : event.result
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
    const said = report.text.trim()
    const didNothing =
      report.changedFiles.length + permissions.allowed + permissions.rejected + permissions.cancelled === 0 &&
      SessionState.timeline(state, this.from).every(isSilent)
    return {
      ...known,
      failure,
      empty: !failure && settled !== undefined && didNothing && said === "",
      untouched: didNothing && !unpermitted && failure?.message.includes(said.slice(0, 80)) === true,
      cost: report.cost,
      stopReason: settled?.stopReason,
      text: report.text,
      finalText: report.finalText,
      output: failure ? undefined : settled?.output,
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
    const error = Result.isFailure(ending) ? ending.failure : undefined
    if (error?._tag === "Unsupported")
      return amend(explain(error), { hint: "That showed only now, so the turn has run." })
    // These two may only follow from a refusal or an early stop, which is then what the user has to hear of.
    if (error && error._tag !== "InvalidOutput" && error._tag !== "BudgetExceeded") return explain(error)
    const { stopReason = "end_turn" } = Result.getOrUndefined(ending) ?? (error?._tag === "InvalidOutput" ? error : {})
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
    if (error && early === undefined) return explain(error)
    if (cutShort)
      return new Failure({ kind: "stopped", message: "The agent stopped at a rejection, without an answer" })
    if (early === undefined) return undefined
    const why = stopReason === "cancelled" && permissions.rejected > 0 ? " after a rejection" : ""
    return new Failure({ kind: "stopped", message: early + why })
  }
}
