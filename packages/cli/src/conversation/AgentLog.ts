import * as Effect from "effect/Effect"

const tailLength = 4096
const maxLineLength = 1 << 20

/** The agent's stderr. Keeps its end for a failure, and passes on whole lines if there is somewhere to show them. */
export class AgentLog {
  tail = ""
  private unfinished = ""
  private readonly show: ((lines: string) => Effect.Effect<void>) | undefined

  constructor(show: AgentLog["show"]) {
    this.show = show
  }

  readonly add = (text: string): Effect.Effect<void> => {
    this.tail = (this.tail + text).slice(-tailLength)
    if (this.show === undefined) return Effect.void
    const all = this.unfinished + text
    const end = all.lastIndexOf("\n") + 1 || (all.length > maxLineLength ? all.length : 0)
    this.unfinished = all.slice(end)
    return end === 0 ? Effect.void : this.show(all.slice(0, end))
  }

  /** Shows a last line that has no end. */
  readonly flush: Effect.Effect<void> = Effect.suspend(() => (this.unfinished === "" ? Effect.void : this.add("\n")))
}
