import { type Session, SessionState } from "@acp-effect/core"
import type { Beat, Finished } from "../views/Narrator.ts"
import { Outputs } from "../views/Outputs.ts"
import {
  deciderOf,
  diffsOf,
  hostFailureOf,
  mediaIn,
  statusOf,
  stepTitle,
  subjectOf,
  verdicts,
} from "../views/wording.ts"
import type { Entry } from "./transcript.ts"

const maxHeldLength = 16_384

const stepOf = ({ call, by, reviewed, exit, output }: Finished, cwd: string): Entry => ({
  type: "step",
  title: stepTitle({ call, by }, cwd),
  outcome: exit ?? statusOf(call),
  diff: (call.status === "completed" && !reviewed && diffsOf(call).join("")) || undefined,
  output: output.join("\n") || undefined,
})

/** The history that an agent has replayed. It does not say when anything happened. */
export const entriesOfState = (state: SessionState.SessionState, cwd: string): ReadonlyArray<Entry> =>
  SessionState.timeline(state).flatMap((item): Array<Entry> => {
    if (item._tag === "ToolCall")
      return [stepOf({ call: item, by: "agent", reviewed: false, ...new Outputs().of(item) }, cwd)]
    if (item._tag !== "Message") return []
    const text = SessionState.textOf(item.content)
    if (item.role === "user") return [{ type: "prompt", at: "", text }]
    return item.role === "agent" ? [{ type: "text", text: `\n\n${text}` }] : []
  })

/** Turns a session's events into the entries of its transcript. */
export class Scribe {
  private readonly cwd: string
  /** Text waits for more of its kind, since most chunks are shorter than an entry's frame. */
  private held = ""

  constructor(cwd: string) {
    this.cwd = cwd
  }

  next(beats: ReadonlyArray<Beat>): ReadonlyArray<Entry> {
    const entries: Array<Entry> = []
    for (const { event, prompted, text, finished } of beats) {
      if (!prompted) continue
      this.held += text
      const aside = this.asideIn(event)
      if (finished.length === 0 && aside === undefined && this.held.length < maxHeldLength) continue
      entries.push(...this.said(), ...finished.map((it) => stepOf(it, this.cwd)), ...(aside ? [aside] : []))
    }
    return entries
  }

  /** The text that is still held. */
  said(): ReadonlyArray<Entry> {
    const text = this.held
    this.held = ""
    return text === "" ? [] : [{ type: "text", text }]
  }

  private asideIn(event: Session.Event): Entry | undefined {
    const media = event._tag === "Update" && !event.replayed ? mediaIn(event.change) : undefined
    if (media) return { type: "step", title: `${media.type}, ${media.mimeType}`, outcome: "not saved" }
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
