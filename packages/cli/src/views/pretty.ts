import {
  type Change,
  type Host,
  type PermissionRequest,
  type Session,
  SessionState,
  TextFollower,
  ToolFollower,
  type ToolProgress,
} from "@acp-effect/core"
import { homedir } from "node:os"
import { report } from "../Failure.ts"
import { Prose } from "../markdown/Prose.ts"
import { stderr } from "../stdio.ts"
import { clip, expandTabs, type Paint } from "../terminal/layout.ts"
import type { Screen } from "../terminal/Screen.ts"
import { linesOf, oneLine } from "../text.ts"
import { commandCall, remember, showsCommand, UnseenWrites } from "./HostWork.ts"
import { Outputs } from "./Outputs.ts"
import { changeRows, closingRows, elapsed, marked, outputRows, planRows, toolTitle } from "./rows.ts"
import type { Changed, Opened, View } from "./View.ts"
import {
  asideOf,
  type Call,
  deciderOf,
  hostFailureOf,
  listOf,
  nearby,
  noticeOf,
  subjectOf,
  verdicts,
} from "./wording.ts"

const spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
const tickMillis = 100
const maxLiveTools = 6

const keyOf = (sessionId: string, toolCallId = "") => `${sessionId}\n${toolCallId}`

/** For a person: what is finished stays, and what is under way is a few live rows below it. */
export class PrettyView implements View {
  private readonly screen: Screen
  private readonly verbose: boolean
  private session = { id: "", cwd: "", follower: new TextFollower(""), tools: new ToolFollower("") }
  /** What was printed last. A blank line comes between things of different kinds. */
  private block: string | undefined
  private prose: Prose | undefined
  private plan: SessionState.Plan | undefined
  private status: { readonly label: string; readonly since: number; readonly timer: NodeJS.Timeout } | undefined
  private readonly running = new Map<string, { readonly call: Call; readonly child: boolean }>()
  /** Tool calls whose refusal, or whose diff, the user has already seen. */
  private readonly judged = new Map<string, PermissionRequest.Decision["verdict"]>()
  private readonly outputs = new Outputs()
  private readonly writes = new UnseenWrites()

  constructor(screen: Screen, verbose: boolean) {
    this.screen = screen
    this.verbose = verbose
    screen.progress = () => this.liveRows()
  }

  busy(label: string): void {
    const timer = this.status?.timer ?? setInterval(() => this.screen.draw(), tickMillis)
    this.status = { label, since: performance.now(), timer }
    this.screen.draw()
  }

  idle(): void {
    clearInterval(this.status?.timer)
    this.status = undefined
    this.screen.draw()
  }

  opened({ id, name, resumed, cwd, mode, client: { info, profile }, state }: Opened): void {
    this.session = { id, cwd, follower: new TextFollower(id), tools: new ToolFollower(id) }
    const model = state.options.find(({ category }) => category === "model")?.value
    const facts = [
      profile?.names[0] ?? info.title ?? info.name ?? "agent",
      model !== "default" && model,
      `${mode} mode`,
      name && `${resumed ? "continuing" : "starting"} ${name}`,
      `${cwd}/`.startsWith(`${homedir()}/`) ? `~${cwd.slice(homedir().length)}` : cwd,
    ]
    this.note("●", oneLine(facts.filter(Boolean).join(" · ")))
    this.block = "heading"
  }

  show(events: ReadonlyArray<Session.Event>): void {
    for (const event of events) this.take(event)
    this.screen.draw()
  }

  aside: View["aside"] = (event) => {
    const line = this.verbose && asideOf(event)
    if (line) this.note("·", line)
  }

  warn(message: string): void {
    this.note(this.screen.style.yellow("!"), oneLine(message, 2000), this.screen.style.yellow)
  }

  agentStderr(text: string): void {
    const { dim } = this.screen.style
    this.print(
      "step",
      linesOf(text).flatMap((line) => marked(this.screen, dim("|"), expandTabs(line), dim)),
    )
  }

  endLine(): void {
    this.prose?.end()
    this.prose = undefined
    this.block &&= "question"
    this.screen.draw()
  }

  /** Prints rows of the caller's own. */
  print(kind: string, rows: ReadonlyArray<string>): void {
    this.add(kind, rows)
    this.screen.draw()
  }

  finish: View["finish"] = (summary) => {
    const { failure, sessionId } = summary
    this.settle()
    if (sessionId !== undefined) this.add("closing", closingRows(this.screen, summary, this.session.cwd))
    this.idle()
    if (failure && failure.kind !== "interrupted") stderr.write(report(failure))
  }

  private add(kind: string, rows: ReadonlyArray<string>): void {
    this.prose?.end()
    this.prose = undefined
    this.screen.print(this.block === undefined || this.block === kind ? rows : ["", ...rows])
    this.block = kind
  }

  private note(mark: string, text: string, paint: Paint = this.screen.style.dim): void {
    this.print("step", marked(this.screen, this.screen.style.dim(mark), text, paint))
  }

  private say(kind: string, text: string, quiet?: Paint): void {
    if (this.block !== kind || this.prose === undefined) {
      if (text.trim() === "") return
      this.add(kind, [])
      this.prose = new Prose(this.screen, quiet)
    }
    this.prose.add(text)
  }

  private take(event: Session.Event): void {
    const { style } = this.screen
    const { cwd, follower, tools } = this.session
    const tool = tools.next(event)
    const text = follower.next(event)
    if (text !== "") return this.say("message", text)
    switch (event._tag) {
      case "Update":
        return event.replayed ? undefined : this.changed(event, tool)
      case "Changed":
        return this.changed(event, tool)
      case "PermissionDecided": {
        const { request, verdict, by } = event
        this.writes.decided(event)
        if (verdict !== "allow" || (by._tag === "Person" && request.diffs.length > 0))
          remember(this.judged, keyOf(request.sessionId, request.toolCallId), verdict)
        if (by._tag === "Person" || (verdict === "allow" && !this.verbose)) return
        const line = `${verdicts[verdict]}: ${subjectOf(request, cwd)} (${deciderOf(event)})`
        return verdict === "reject" ? this.add("step", marked(this.screen, style.red("✗"), line)) : this.note("–", line)
      }
      case "ChangedWithoutPermission":
        return this.warn(
          event.command !== undefined
            ? `Ran without permission: ${event.command}`
            : `Changed without permission: ${listOf(event.paths.map((it) => nearby(it, cwd))) || event.title}`,
        )
      case "FileWritten":
      case "TerminalStarted":
      case "TerminalEnded":
      case "HostFailed":
        return this.hosted(event)
      case "Notification":
        return this.aside(event)
      case "TurnEnded":
        return this.settle()
    }
  }

  /** Shows what we did for the agent, where no tool call does. */
  private hosted(event: Host.Event): void {
    const { screen, running } = this
    if (event._tag === "HostFailed")
      return this.add(
        "step",
        marked(screen, screen.style.red("✗"), `failed: ${hostFailureOf(event, this.session.cwd)}`),
      )
    const key = keyOf("", event._tag === "FileWritten" ? event.path : event.terminalId)
    const wasLive = running.delete(key)
    const calls = [...running.values()].map(({ call }) => call)
    if (event._tag === "FileWritten") {
      const call = this.writes.written(event.path, calls)
      return call && this.toolEnded(key, call, false)
    }
    if (event._tag === "TerminalEnded") this.outputs.keep(event.terminalId, event.output)
    if (calls.some((call) => showsCommand(call, event))) return
    if (event._tag === "TerminalStarted") remember(running, key, { call: commandCall(event), child: false })
    else if (wasLive) this.toolEnded(key, commandCall(event), false)
  }

  private changed({ sessionId, change }: Changed, tool: ToolProgress | undefined): void {
    const child = sessionId !== this.session.id
    this.outputs.observe(change)
    if (tool) {
      const key = keyOf(sessionId, tool.call.id)
      for (const part of tool.call.content)
        if (part.type === "terminal") this.running.delete(keyOf("", part.terminalId))
      if (tool.ended) this.toolEnded(key, tool.call, child)
      else if (!SessionState.isOver(tool.call)) remember(this.running, key, { call: tool.call, child })
    } else if (!child) this.narrate(change)
  }

  private narrate(change: Change.Change): void {
    const { dim, italic, yellow } = this.screen.style
    const think = (id: string, text: string) => this.say(`thought ${id}`, text, (row) => dim(italic(row)))
    if (change._tag === "MessageChunk") {
      const { role, messageId, content } = change
      if (role === "thought") think(messageId, SessionState.textOf([content]))
      else if (role === "agent" && content.type !== "text")
        this.note("·", oneLine(content.type === "resource_link" ? content.uri : `${content.type} (not shown)`))
    } else if (change._tag === "MessageUpserted") {
      const streamed = this.block === `thought ${change.messageId}`
      if (change.role === "thought" && !streamed) think(change.messageId, SessionState.textOf(change.content ?? []))
    } else if (change._tag === "PlanChanged") {
      const { plan } = change
      const done = plan.type !== "items" || plan.entries.every(({ status }) => status === "completed")
      this.plan = plan
      if (done || !this.screen.animated) this.printPlan()
    } else if (change._tag === "PlanRemoved") this.plan = undefined
    else if (change._tag === "NoticeRaised")
      this.note("!", noticeOf(change.notice), change.notice.severity === "info" ? dim : yellow)
    else if (change._tag === "SubagentChanged" && change.title) this.note("↳", oneLine(change.title))
    else if (change._tag === "CompactionChanged" && change.status === "completed")
      this.note("·", "The agent has shortened its context")
  }

  private toolEnded(key: string, call: Call, child: boolean): void {
    const { screen } = this
    const { style } = screen
    const verdict = this.judged.get(key)
    this.running.delete(key)
    this.judged.delete(key)
    // A refusal has had its line.
    if (verdict !== undefined && verdict !== "allow" && call.status !== "completed") return
    const title = (child ? "↳ " : "") + toolTitle(call, this.session.cwd)
    const head = clip(title, screen.columns * 3)
    this.add("step", [
      ...(call.status === "completed"
        ? marked(screen, style.green("✓"), head)
        : call.status === "failed"
          ? marked(screen, style.red("✗"), head)
          : marked(
              screen,
              style.dim("–"),
              `${head} (${SessionState.isOver(call) ? "cancelled" : "not finished"})`,
              style.dim,
            )),
      ...(call.status === "completed" && verdict !== "allow" ? changeRows(screen, call, this.session.cwd) : []),
      ...outputRows(screen, call, this.outputs),
    ])
  }

  private printPlan(): void {
    const rows = this.plan ? planRows(this.screen, this.plan, false) : []
    this.plan = undefined
    if (rows.length > 0) this.add(this.block === "plan" ? "next plan" : "plan", rows)
  }

  /** Prints what was still live. */
  private settle(): void {
    for (const [key, { call, child }] of this.running) this.toolEnded(key, call, child)
    this.printPlan()
    this.prose?.end()
    this.prose = undefined
  }

  private liveRows(): ReadonlyArray<string> {
    const { screen, status } = this
    const { columns, style } = screen
    const now = performance.now()
    const spin = style.cyan(spinner.charAt(Math.floor(now / tickMillis) % spinner.length))
    const tools = [...this.running.values()].slice(-maxLiveTools).map(({ call, child }) => {
      const title = clip((child ? "↳ " : "") + toolTitle(call, this.session.cwd), columns - 2)
      return `${call.status === "in_progress" ? spin : style.dim("○")} ${title}`
    })
    const plan = this.plan ? planRows(screen, this.plan, true) : []
    const waited = status && now - status.since >= 1000 ? ` · ${elapsed(now - status.since)}` : ""
    const line = status ? [`${spin} ${style.dim(clip(status.label + waited, columns - 2))}`] : []
    const joinsSteps = tools.length > 0 && this.block === "step"
    const below = [tools, plan, line].flatMap((rows) => (rows.length > 0 ? ["", ...rows] : []))
    return [...(this.prose?.live() ?? []), ...below.slice(joinsSteps || this.block === undefined ? 1 : 0)]
  }
}
