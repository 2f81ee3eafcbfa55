import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Result from "effect/Result"
import type * as Tracer from "effect/Tracer"
import type { Authority } from "../../permission/authority.ts"
import { Awaited } from "../../queue/Awaited.ts"
import type { Demand } from "../../queue/Demand.ts"
import type { Adapter, PromptParams } from "../../session/adapter/Adapter.ts"
import { type Fault, PromptCancelled, type TurnError } from "../../session/errors.ts"
import type { Block } from "../../session/Prompt.ts"
import * as Family from "../../session/state/Family.ts"
import * as SessionState from "../../session/state/SessionState.ts"
import type { Account } from "../../workspace/account.ts"
import type { Status } from "../../workspace/snapshot/compare.ts"
import type * as Session from "../Session.ts"
import { Tally } from "../Tally.ts"
import { authoritiesIn } from "./authorities.ts"
import type { Emitted } from "./Journal.ts"
import type { Claimed } from "./watch.ts"

/** What a caller asks for. */
export interface Submission extends Session.PromptOptions {
  readonly prompt: ReadonlyArray<Block>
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

const maxCreated = 100_000

/** The files that a tool call says it has added or deleted. */
const statusesIn = ({ kind, locations, content }: SessionState.ToolCall): Array<[string, Status]> => [
  ...(kind === "delete" ? locations : []).map(({ path }): [string, Status] => [path, "deleted"]),
  ...content
    .flatMap((part) => (part.type === "diff" ? part.changes : []))
    .flatMap(({ operation, path = "", oldPath = "" }): Array<[string, Status]> => {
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
  private start: { readonly mark: Family.Mark; readonly params: PromptParams } | undefined
  /** Where things stood when the agent's part was over. */
  private conclusion: Conclusion | undefined
  private readonly created = new Set<string>()
  private readonly tally = new Tally()

  constructor(id: number, submission: Submission, demand: Demand) {
    this.id = id
    this.submission = submission
    this.accepted = new Awaited(demand)
    this.ended = new Awaited(demand)
  }

  /** The supervisors around the call have a say from when the prompt goes out. */
  get authorities(): ReadonlyArray<Authority> {
    return this.start ? authoritiesIn(this.submission.context) : []
  }

  /** The params to send, which are the same each time. The turn has started from the first call on. */
  params(adapter: Adapter, family: Family.Family) {
    this.start ??= { mark: Family.mark(family), params: adapter.prompt(this.submission.prompt) }
    return { sessionId: family.rootId, ...this.start.params, _meta: this.submission.meta }
  }

  observe(event: Emitted): void {
    if (!this.start) return
    this.tally.observe(event)
    if (event._tag === "FileWritten" && event.created && this.created.size < maxCreated) this.created.add(event.path)
  }

  conclude(conclusion: Conclusion): void {
    this.conclusion = conclusion
  }

  /** What changed, going by the agent's word and our own writes. */
  claimed(isNote: (file: string) => boolean): Claimed {
    if (!this.start || !this.conclusion) return new Map()
    const { family, position } = this.conclusion
    const files = [...Family.changedFilesSince(family, { ...this.start.mark, position }), ...this.tally.changedFiles]
    const items = files.length === 0 ? [] : SessionState.timeline(Family.root(family), position)
    const said = new Map(
      items.flatMap((item) => (item._tag === "ToolCall" && item.status === "completed" ? statusesIn(item) : [])),
    )
    return new Map(
      files
        .filter((file) => !isNote(file))
        .map((file) => [file, said.get(file) ?? (this.created.has(file) ? "added" : "modified")]),
    )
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
    const result = Result.map(outcome, ({ stopReason = "unknown" }) => ({ stopReason, ...output }))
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
    if (!this.start || !this.conclusion) return this.tally.report(SessionState.make(), 0)
    const { family, position, ...rest } = this.conclusion
    return { ...this.tally.report(Family.root(family), position), ...rest }
  }
}
