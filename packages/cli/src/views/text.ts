import { type Change, type Session, SessionState } from "@acp-effect/core"
import { report } from "../Failure.ts"
import type { Outputs } from "../Stdio.ts"
import { harmless, linesOf, oneLine } from "../text.ts"
import type { Finished } from "./Narrator.ts"
import type { Format } from "./View.ts"
import {
  asideOf,
  changedBy,
  deciderOf,
  emptiness,
  hostFailureOf,
  incompleteness,
  listOf,
  mediaIn,
  noticeOf,
  saidIn,
  statusOf,
  subjectOf,
  titleOf,
  verdicts,
} from "./wording.ts"

/** The agent's messages on stdout, or only their value if it is `typed`, and a line on stderr for each thing that it does. */
export const textView = ({ stdout, stderr, areJoined }: Outputs, verbose: boolean, typed: boolean): Format => {
  let cwd = ""
  /** Whether stdout ends in the middle of a line, and whether a reader of both outputs sees it so. */
  const unfinished = { alone: false, joined: false }

  /** The first half of a character that an agent has cut in two. */
  let half = ""

  const say = (more: string) => {
    const all = half + more
    half = /[\ud800-\udbff]/.test(all.slice(-1)) ? all.slice(-1) : ""
    const text = half ? all.slice(0, -1) : all
    if (text === "") return
    unfinished.alone = unfinished.joined = !text.endsWith("\n")
    stdout.write(stdout.isTerminal ? harmless(text) : text)
  }
  const endLine = () => {
    if (unfinished.joined && areJoined()) stderr.write("\n")
    unfinished.joined = false
  }
  const note = (line: string) => {
    endLine()
    stderr.write(`${line}\n`)
  }

  /** What a message has that stdout does not get. */
  const unprinted = (change: Change.Change, prompted: boolean) => {
    const banner = prompted ? "" : SessionState.textOf(saidIn(change))
    if (banner.trim()) return `[info] ${oneLine(banner)}`
    const media = mediaIn(change)
    return media && `[${media.type}] ${oneLine(media.mimeType)}, which only --format json can carry`
  }

  const describeStep = ({ call, exit, output }: Finished) => {
    const reason = call.status === "failed" ? oneLine(output.slice(-6).join(" | "), 400) : ""
    const title = titleOf(call, cwd) + (exit ? ` (${exit})` : "")
    const outcome = call.status === "completed" ? "tool" : statusOf(call)
    return `[${outcome}] ${title}${reason && `: ${reason}`}`
  }

  const describe = (event: Session.Event, prompted: boolean): string | undefined => {
    if (event._tag === "PermissionDecided") {
      const routine = event.by._tag === "Person" || (event.verdict === "allow" && !verbose)
      return routine ? undefined : `[${verdicts[event.verdict]}] ${subjectOf(event.request, cwd)} (${deciderOf(event)})`
    }
    if (event._tag === "HostFailed") return `[failed] ${hostFailureOf(event, cwd)}`
    if (event._tag === "TerminalEnded" && event.exitStatus?.exitCode)
      return `[exit ${event.exitStatus.exitCode}] ${oneLine(event.command)}`
    if (event._tag === "Notification") return verbose ? `[debug] ${asideOf(event)}` : undefined
    if (event._tag !== "Changed" && (event._tag !== "Update" || event.replayed)) return undefined
    const { change } = event
    return change._tag === "NoticeRaised"
      ? `[${oneLine(change.notice.severity)}] ${noticeOf(change.notice)}`
      : unprinted(change, prompted)
  }

  return {
    busy: () => {},
    opened: (session) => {
      cwd = session.cwd
      if (session.name !== undefined && !session.resumed)
        note(`acpe: Starting the new conversation ${oneLine(JSON.stringify(session.name))}`)
      if (session.latest !== undefined)
        note(`acpe: Continuing ${oneLine(`${session.name ?? session.savedAs ?? session.id}: ${session.latest}`)}`)
      if (verbose) note(`[debug] session ${oneLine(session.id)}, ACP v${session.client.info.protocolVersion}`)
    },
    show: (beats) => {
      let text = ""
      const noteAfterText = (line: string) => {
        say(text)
        text = ""
        note(line)
      }
      for (const { event, prompted, text: more, finished } of beats) {
        if (prompted && !typed) text += more
        // A write of ours is among the changed files, and a command has a line if it fails.
        for (const step of finished)
          if (step.by !== "host" || !SessionState.isOver(step.call)) noteAfterText(describeStep(step))
        const line = describe(event, prompted)
        if (line !== undefined) noteAfterText(line)
      }
      say(text)
    },
    aside: (event) => {
      const line = verbose && asideOf(event)
      if (line) note(`[debug] ${line}`)
    },
    warn: (message) => note(`acpe: ${harmless(message)}`),
    agentStderr: (text) => linesOf(text).forEach((line) => note(`[agent] ${line}`)),
    endLine,
    finish: ({ failure, changesProblem, ...summary }) => {
      if (unfinished.alone) say("\n")
      if (summary.output !== undefined) stdout.writeJson(`${JSON.stringify(summary.output)}\n`)
      else if (failure?.kind === "schema") note(`[answer] ${oneLine(summary.finalText, 2000)}`)
      const { agent, others } = changedBy(summary, cwd)
      if (agent.length > 0) note(`[changed] ${oneLine(listOf(agent, 20), 2000)}`)
      if (others.length > 0)
        note(`[also changed, by nothing that the agent reported] ${oneLine(listOf(others, 20), 2000)}`)
      if (changesProblem && failure?.kind !== "pipe") note(`acpe: ${incompleteness(changesProblem)}`)
      if (summary.empty) note(`acpe: ${emptiness}`)
      if (failure) stderr.write(report(failure))
    },
  }
}
