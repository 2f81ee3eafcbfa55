import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Result from "effect/Result"
import type * as Tracer from "effect/Tracer"
import type { Authority } from "../../permission/authority.ts"
import { Awaited } from "../../queue/awaited.ts"
import type { Demand } from "../../queue/demand.ts"
import type { Adapter, PromptParams } from "../../session/adapter/adapter.ts"
import type { Wanted } from "../../session/answer.ts"
import { type Fault, PromptCancelled, type TurnError } from "../../session/errors.ts"
import type { Block } from "../../session/Prompt.ts"
import { changesIn } from "../../session/state/callFacts.ts"
import * as Family from "../../session/state/Family.ts"
import * as SessionState from "../../session/state/SessionState.ts"
import type { Account } from "../../workspace/account.ts"
import type { Status } from "../../workspace/snapshot/compare.ts"
import type * as Session from "../Session.ts"
import { Tally } from "../Tally.ts"
import { authoritiesIn } from "./authorities.ts"
import type { Emitted } from "./Journal.ts"
import { plus } from "./Meter.ts"
import { Prompts } from "./Prompts.ts"
import type { Claimed } from "./watch.ts"

/** What a caller asks for. */
export interface Submission extends Session.PromptOptions {
  readonly prompt: ReadonlyArray<Block>
  readonly wanted: Wanted | undefined
  readonly repairs?: number | undefined
  /** It may join running work. */
  readonly inserts: boolean
  readonly span: Tracer.Span
  /** The caller's services. */
  readonly context: Context.Context<never>
}

export type TurnEnded = Extract<Session.Event, { readonly _tag: "TurnEnded" }>

export interface Conclusion extends Pick<Session.Output, "usage" | "cost" | "cutShort"> {
  readonly family: Family.Family
  /** The turn's output is the timeline from here on. */
  readonly position: number
}

/** What the agent did between one prompt of the turn and the next. */
type Round = Pick<Session.Output, "text" | "finalText" | "truncated" | "usage" | "cost">

const maxCreated = 100_000
const maxText = 16 << 20

const joined = (first: Round, second: Round): Round => {
  const text = [first.text, second.text].filter(Boolean).join("\n\n")
  const usage = first.usage && second.usage ? plus(second.usage, first.usage) : (first.usage ?? second.usage)
  const isPartial = [first, second].some((it) => it.usage === undefined || it.usage.partial)
  return {
    text: text.slice(-maxText),
    finalText: second.finalText,
    truncated: first.truncated || second.truncated || text.length > maxText,
    usage: usage && isPartial ? { ...usage, partial: true } : usage,
    cost: second.cost ? { ...second.cost, amount: second.cost.amount + (first.cost?.amount ?? 0) } : first.cost,
  }
}

/** The files that a tool call says it has added or deleted. */
const statusesIn = ({ kind, locations, content }: SessionState.ToolCall): Array<[string, Status]> => [
  ...(kind === "delete" ? locations : []).map(({ path }): [string, Status] => [path, "deleted"]),
  ...changesIn(content).flatMap(({ operation, path = "", oldPath = "" }): Array<[string, Status]> => {
    if (operation === "move")
      return [
        [oldPath, "deleted"],
        [path, "added"],
      ]
    return operation === "modify" ? [] : [[path, operation === "delete" || kind === "delete" ? "deleted" : "added"]]
  }),
]

/** What one turn has gathered, and what its caller waits on. Where it stands is for the turn machine to say. */
export class TurnRecord {
  readonly id: number
  readonly submission: Submission
  readonly accepted: Awaited<{ readonly messageId: string | undefined }, TurnError | PromptCancelled>
  readonly ended: Awaited<TurnEnded>
  /** What it failed with, once it has ended. */
  faults: ReadonlyArray<Fault> = []
  readonly prompts: Prompts
  private hasStarted = false
  /** Of the latest prompt, once it has gone out. */
  private start: { readonly mark: Family.Mark; readonly params: PromptParams } | undefined
  private earlier: { readonly round: Round; readonly claimed: Claimed } | undefined
  /** Where things stood when the agent's part was over. */
  private conclusion: Conclusion | undefined
  private readonly created = new Set<string>()
  private readonly tally = new Tally()

  constructor(id: number, submission: Submission, demand: Demand) {
    this.id = id
    this.submission = submission
    this.prompts = new Prompts(submission.prompt, submission.wanted, submission.repairs)
    this.accepted = new Awaited(demand)
    this.ended = new Awaited(demand)
  }

  /** The supervisors around the call have a say from when the prompt goes out. */
  get authorities(): ReadonlyArray<Authority> {
    return this.hasStarted ? authoritiesIn(this.submission.context) : []
  }

  /** The params to send, which are the same each time. The turn has started from the first call on. */
  params(adapter: Adapter, family: Family.Family) {
    this.hasStarted = true
    this.start ??= { mark: Family.mark(family), params: adapter.prompt(this.prompts.current) }
    return { sessionId: family.rootId, ...this.start.params, _meta: this.submission.meta }
  }

  observe(event: Emitted): void {
    if (!this.hasStarted) return
    this.tally.observe(event)
    if (event._tag === "FileWritten" && event.created && this.created.size < maxCreated) this.created.add(event.path)
  }

  /** Gives the wait for whether the turn has a further prompt. */
  conclude(conclusion: Conclusion, stopReason: string | undefined): Effect.Effect<boolean> {
    this.conclusion = conclusion
    return Effect.suspend(() => this.prompts.review(stopReason, () => this.latest()))
  }

  /** Puts the work so far aside, for the further prompt. */
  continue(isNote: (file: string) => boolean): void {
    this.earlier = { round: this.report(), claimed: this.claimed(isNote) }
    this.start = this.conclusion = undefined
    this.prompts.next()
  }

  /** What changed, going by the agent's word and our own writes. */
  claimed(isNote: (file: string) => boolean): Claimed {
    const earlier = this.earlier?.claimed ?? new Map<string, Status>()
    if (!this.start || !this.conclusion) return earlier
    const { family, position } = this.conclusion
    const files = [...Family.changedFilesSince(family, { ...this.start.mark, position }), ...this.tally.changedFiles]
    const items = files.length === 0 ? [] : SessionState.timeline(Family.root(family), position)
    const said = new Map(
      items.flatMap((item) => (item._tag === "ToolCall" && item.status === "completed" ? statusesIn(item) : [])),
    )
    const statusOf = (file: string) =>
      said.get(file) ?? earlier.get(file) ?? (this.created.has(file) ? "added" : "modified")
    return new Map([
      ...earlier,
      ...files.filter((file) => !isNote(file)).map((file) => [file, statusOf(file)] as const),
    ])
  }

  /** The turn's last event. */
  end(
    outcome: Result.Result<SessionState.Outcome, TurnError>,
    faults: ReadonlyArray<Fault>,
    account: Account,
  ): TurnEnded {
    this.faults = faults
    const report = { ...this.report(), ...account }
    const { permissions: _permissions, firstUnanswered: _firstUnanswered, ...output } = report
    const result = Result.flatMap(outcome, ({ stopReason = "unknown" }) =>
      this.prompts.complete({ stopReason, ...output }),
    )
    return { _tag: "TurnEnded", turnId: this.id, result, report }
  }

  /** Lets those who wait for the turn go on. */
  release(event: TurnEnded): void {
    const { span, context } = this.submission
    const { result } = event
    if (Result.isSuccess(result)) span.attribute("acp.stop_reason", result.success.stopReason)
    const exit = Result.isSuccess(result) ? Exit.void : Exit.fail(result.failure)
    span.end(Context.get(context, Clock.Clock).currentTimeNanosUnsafe(), exit)
    this.accepted.complete(Effect.fail(Result.isFailure(result) ? result.failure : new PromptCancelled()))
    this.ended.complete(Effect.succeed(event))
  }

  private report(): Session.Report {
    const latest = this.latest()
    return this.earlier ? { ...latest, ...joined(this.earlier.round, latest) } : latest
  }

  private latest(): Session.Report {
    if (!this.start || !this.conclusion) return this.tally.report(SessionState.make(), 0)
    const { family, position, ...rest } = this.conclusion
    return { ...this.tally.report(Family.root(family), position), ...rest }
  }
}
