import type { Decider, PermissionDecided, PermissionRequest } from "../permission/model.ts"
import * as SessionState from "../session/state/SessionState.ts"
import { byPath, type Change, followedBy } from "../workspace/account.ts"
import type * as Session from "./Session.ts"

const counters = { allow: "allowed", reject: "rejected", cancel: "cancelled" } as const
const nobodyAnswered: ReadonlyArray<Decider["_tag"]> = ["Nobody", "Deadline", "Overflow", "ReviewerFailed"]
const maxFiles = 100_000
const maxRefusals = 100

const add = (files: Set<string>, paths: ReadonlyArray<string>) => {
  for (const path of paths) if (files.size < maxFiles) files.add(path)
}

const refusalOf = ({
  request: { title, kind, command, tool, paths },
  by,
  reason,
}: PermissionDecided): Session.Refusal => ({
  title,
  kind,
  paths: paths.map(({ path }) => path),
  by,
  ...(command !== undefined && { command }),
  ...(tool !== undefined && { tool }),
  ...(reason !== undefined && { reason }),
})

/** Sums up any stretch of a session's events, such as several turns and what came between them. */
export class Tally {
  private readonly permissions = { allowed: 0, rejected: 0, cancelled: 0, unanswered: 0 }
  private readonly files = new Set<string>()
  /** In the turn that is under way, whose own report will replace them. */
  private readonly written = new Set<string>()
  private readonly changes = new Map<string, Change["status"]>()
  private readonly refused: Array<Session.Refusal> = []
  private underWay = false
  private anyEnded = false
  private changesProblem: string | undefined
  private firstUnanswered: PermissionRequest | undefined
  private last: Pick<Session.Report, "usage" | "cost" | "cutShort"> = {
    usage: undefined,
    cost: undefined,
    cutShort: false,
  }

  /** Those of the turns that have ended, and the files that were written for the agent since. */
  get changedFiles(): ReadonlyArray<string> {
    return [...new Set([...this.files, ...this.written])]
  }

  observe(event: Session.Event): void {
    if (event._tag === "FileWritten") add(this.underWay ? this.written : this.files, [event.path])
    else if (event._tag === "TurnStarted") this.underWay = true
    else if (event._tag === "TurnEnded") {
      const { changes, changedFiles, changesProblem, usage, cost, cutShort } = event.report
      add(this.files, changedFiles)
      for (const { path, status } of changes) {
        const sum = followedBy(this.changes.get(path), status)
        if (sum === undefined) this.changes.delete(path)
        else if (this.changes.size < maxFiles) this.changes.set(path, sum)
      }
      this.written.clear()
      this.underWay = false
      this.anyEnded = true
      this.changesProblem ??= changesProblem
      this.last = { usage, cost, cutShort }
    } else if (event._tag === "PermissionDecided") {
      this.permissions[counters[event.verdict]]++
      const isUnanswered = nobodyAnswered.includes(event.by._tag)
      if ((event.verdict === "reject" || isUnanswered) && this.refused.length < maxRefusals)
        this.refused.push(refusalOf(event))
      if (!isUnanswered) return
      this.permissions.unanswered++
      this.firstUnanswered ??= event.request
    }
  }

  /** `from` is the state's position where the stretch began. `usage`, `cost` and `cutShort` are those of its last turn. */
  report(state: SessionState.SessionState, from: number): Session.Report {
    const changesComplete = this.anyEnded && !this.underWay && this.changesProblem === undefined
    const reported = changesComplete ? [] : SessionState.changedFilesSince(state, from)
    return {
      ...SessionState.textSince(state, from),
      finalText: SessionState.finalTextSince(state, from),
      refused: [...this.refused],
      ...this.last,
      changes: Array.from(this.changes, ([path, status]) => ({ path, status })).toSorted(byPath),
      changedFiles: [...new Set([...reported, ...this.changedFiles])],
      changesComplete,
      changesProblem: this.changesProblem,
      background: state.foreground.background,
      permissions: { ...this.permissions },
      firstUnanswered: this.firstUnanswered,
    }
  }
}
