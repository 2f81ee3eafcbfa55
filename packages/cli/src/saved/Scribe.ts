import { type Session, SessionState, TextFollower } from "@acp-effect/core"
import { Outputs } from "../views/Outputs.ts"
import { type Finished, Steps } from "../views/Steps.ts"
import { deciderOf, diffsOf, hostFailureOf, subjectOf, toolTitle, verdicts } from "../views/wording.ts"
import type { Entry } from "./transcript.ts"

const maxHeldLength = 16_384
const maxOutputLines = 40

const stepOf = ({ call, child, reviewed }: Finished, cwd: string, outputs: Outputs): Entry => ({
  type: "step",
  title: (child ? "↳ " : "") + toolTitle(call, cwd),
  outcome: outputs.exitOf(call) ?? (SessionState.isOver(call) ? call.status : "not finished"),
  diff: (call.status === "completed" && !reviewed && diffsOf(call).join("")) || undefined,
  output:
    call.kind === "execute" || call.status === "failed"
      ? outputs.linesOf(call, maxOutputLines).join("\n") || undefined
      : undefined,
})

/** The history that an agent has replayed. It does not say when anything happened. */
export const entriesOfState = (state: SessionState.SessionState, cwd: string): ReadonlyArray<Entry> =>
  SessionState.timeline(state).flatMap((item): Array<Entry> => {
    if (item._tag === "ToolCall") return [stepOf({ call: item, child: false, reviewed: false }, cwd, new Outputs())]
    if (item._tag !== "Message") return []
    const text = SessionState.textOf(item.content)
    if (item.role === "user") return [{ type: "prompt", at: "", text }]
    return item.role === "agent" ? [{ type: "text", text: `\n\n${text}` }] : []
  })

/** Turns a session's events into the entries of its transcript. */
export class Scribe {
  private readonly text: TextFollower
  private readonly steps: Steps
  private readonly cwd: string
  /** Text waits for more of its kind, since most chunks are shorter than an entry's frame. */
  private held = ""

  constructor(sessionId: string, cwd: string) {
    this.text = new TextFollower(sessionId)
    this.steps = new Steps(sessionId)
    this.cwd = cwd
  }

  next(events: ReadonlyArray<Session.Event>): ReadonlyArray<Entry> {
    const entries: Array<Entry> = []
    for (const event of events) {
      this.held += this.text.next(event)
      const finished = this.steps.next(event)
      const decision = this.decisionIn(event)
      if (finished.length === 0 && decision === undefined && this.held.length < maxHeldLength) continue
      entries.push(...this.release(finished), ...(decision ? [decision] : []))
    }
    return entries
  }

  /** What is still held or under way. */
  rest(): ReadonlyArray<Entry> {
    return this.release(this.steps.settle())
  }

  /** The text that is still held. */
  said(): ReadonlyArray<Entry> {
    const text = this.held
    this.held = ""
    return text === "" ? [] : [{ type: "text", text }]
  }

  private release(finished: ReadonlyArray<Finished>): ReadonlyArray<Entry> {
    return [...this.said(), ...finished.map((it) => stepOf(it, this.cwd, this.steps.outputs))]
  }

  private decisionIn(event: Session.Event): Entry | undefined {
    if (event._tag === "HostFailed") return { type: "step", title: hostFailureOf(event, this.cwd), outcome: "failed" }
    if (event._tag !== "PermissionDecided" || (event.verdict === "allow" && event.by._tag !== "Person"))
      return undefined
    return {
      type: "step",
      title: subjectOf(event.request, this.cwd),
      outcome: `${verdicts[event.verdict]} (${deciderOf(event)})`,
      diff: event.request.diffs.map(({ text }) => text).join("") || undefined,
      output: event.reason,
    }
  }
}
