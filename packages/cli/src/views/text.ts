import { type Session, SessionState, TextFollower, ToolFollower } from "@acp-effect/core"
import { report } from "../Failure.ts"
import type { Outputs as Streams } from "../Stdio.ts"
import { harmless, linesOf, oneLine } from "../text.ts"
import { remember } from "./HostWork.ts"
import { Outputs } from "./Outputs.ts"
import type { Format } from "./View.ts"
import {
  asideOf,
  changedBy,
  deciderOf,
  emptiness,
  hostFailureOf,
  incompleteness,
  listOf,
  noticeOf,
  subjectOf,
  titleOf,
  verdicts,
} from "./wording.ts"

/** The agent's messages on stdout, or only their value if it is `typed`, and a line on stderr for each thing that it does. */
export const textView = ({ stdout, stderr, areJoined }: Streams, verbose: boolean, typed: boolean): Format => {
  let tools: ToolFollower | undefined
  let follower: TextFollower | undefined
  let cwd = ""
  /** What the agent says before the first prompt, such as a banner, is no answer. */
  let prompted = false
  const outputs = new Outputs()
  /** Tool calls whose refusal has had its line. */
  const refused = new Map<string, boolean>()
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
  const unprinted = (content: ReadonlyArray<SessionState.ContentBlock>) => {
    if (!prompted)
      return SessionState.textOf(content).trim() ? `[info] ${oneLine(SessionState.textOf(content))}` : undefined
    const media = content.find((block) => block.type === "image" || block.type === "audio")
    return media && `[${media.type}] ${oneLine(media.mimeType)}, which only --format json can carry`
  }

  const describe = (event: Session.Event): string | undefined => {
    if (event._tag === "PermissionDecided") {
      const { toolCallId } = event.request
      if (toolCallId !== undefined)
        remember(refused, toolCallId, event.verdict === "reject" && event.by._tag !== "Person")
      const routine = event.by._tag === "Person" || (event.verdict === "allow" && !verbose)
      return routine ? undefined : `[${verdicts[event.verdict]}] ${subjectOf(event.request, cwd)} (${deciderOf(event)})`
    }
    if (event._tag === "HostFailed") return `[failed] ${hostFailureOf(event, cwd)}`
    if (event._tag === "TerminalEnded") outputs.ended(event)
    if (event._tag === "TerminalEnded" && event.exitStatus?.exitCode)
      return `[exit ${event.exitStatus.exitCode}] ${oneLine(event.command)}`
    if (event._tag === "Notification") return verbose ? `[debug] ${asideOf(event)}` : undefined
    const tool = tools?.next(event)
    if (event._tag !== "Changed" && (event._tag !== "Update" || event.replayed)) return undefined
    const { change } = event
    if (change._tag === "MessageChunk") return change.role === "agent" ? unprinted([change.content]) : undefined
    if (change._tag === "MessageUpserted") return change.role === "agent" ? unprinted(change.content ?? []) : undefined
    outputs.observe(change)
    if (tool?.ended) {
      const { call } = tool
      if (call.status === "failed" && refused.get(call.id)) return undefined
      const [reason, exit] = [outputs.reasonOf(call), outputs.exitOf(call)]
      const title = titleOf(call, cwd) + (exit ? ` (${exit})` : "")
      return `[${call.status === "completed" ? "tool" : call.status}] ${title}${reason && `: ${reason}`}`
    }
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
      if (session.name !== undefined && !session.resumed)
        note(`acpe: Starting the new conversation ${oneLine(JSON.stringify(session.name))}`)
      if (session.latest !== undefined)
        note(`acpe: Continuing ${oneLine(`${session.name ?? session.savedAs ?? session.id}: ${session.latest}`)}`)
      if (verbose) note(`[debug] session ${oneLine(session.id)}, ACP v${session.client.info.protocolVersion}`)
    },
    show: (events) => {
      let text = ""
      for (const event of events) {
        prompted ||= event._tag === "TurnStarted"
        if (prompted && !typed) text += follower?.next(event) ?? ""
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
