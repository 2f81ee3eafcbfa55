import { type Session, TextFollower, ToolFollower } from "@acp-effect/core"
import { report } from "../Failure.ts"
import { outputsAreJoined, stderr, stdout } from "../stdio.ts"
import { harmless, linesOf, oneLine } from "../text.ts"
import type { View } from "./View.ts"
import {
  asideOf,
  changedBy,
  deciderOf,
  hostFailureOf,
  incompleteness,
  listOf,
  noticeOf,
  subjectOf,
  titleOf,
  verdicts,
} from "./wording.ts"

/** The agent's messages on stdout, and a line on stderr for each thing that it does. */
export const textView = (verbose: boolean): View => {
  let tools: ToolFollower | undefined
  let follower: TextFollower | undefined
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
    if (unfinished.joined && outputsAreJoined()) stderr.write("\n")
    unfinished.joined = false
  }
  const note = (line: string) => {
    endLine()
    stderr.write(`${line}\n`)
  }

  const describe = (event: Session.Event): string | undefined => {
    if (event._tag === "PermissionDecided") {
      const routine = event.by._tag === "Person" || (event.verdict === "allow" && !verbose)
      return routine ? undefined : `[${verdicts[event.verdict]}] ${subjectOf(event.request, cwd)} (${deciderOf(event)})`
    }
    if (event._tag === "HostFailed") return `[failed] ${hostFailureOf(event, cwd)}`
    if (event._tag === "TerminalEnded" && event.exitStatus?.exitCode)
      return `[exit ${event.exitStatus.exitCode}] ${oneLine(event.command)}`
    if (event._tag === "Notification") return verbose ? `[debug] ${asideOf(event)}` : undefined
    const tool = tools?.next(event)
    if (tool?.ended)
      return `[${tool.call.status === "completed" ? "tool" : tool.call.status}] ${titleOf(tool.call, cwd)}`
    if (event._tag !== "Changed" && (event._tag !== "Update" || event.replayed)) return undefined
    const { change } = event
    return change._tag === "NoticeRaised"
      ? `[${oneLine(change.notice.severity)}] ${noticeOf(change.notice)}`
      : undefined
  }

  return {
    busy: () => {},
    opened: (session) => {
      follower = new TextFollower(session.id)
      tools = new ToolFollower(session.id)
      cwd = session.cwd
      if (verbose) note(`[debug] session ${oneLine(session.id)}, ACP v${session.client.info.protocolVersion}`)
    },
    show: (events) => {
      let text = ""
      for (const event of events) {
        text += follower?.next(event) ?? ""
        const line = describe(event)
        if (line === undefined) continue
        say(text)
        text = ""
        note(line)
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
      const { agent, others } = changedBy(summary, cwd)
      if (agent.length > 0) note(`[changed] ${oneLine(listOf(agent, 20), 2000)}`)
      if (others.length > 0) note(`[changed by others] ${oneLine(listOf(others, 20), 2000)}`)
      if (changesProblem && failure?.kind !== "pipe") note(`acpe: ${incompleteness(changesProblem)}`)
      if (failure) stderr.write(report(failure))
    },
  }
}
