import { type Change, SessionState } from "@acp-effect/core"
import { homedir } from "node:os"
import { report } from "../Failure.ts"
import { Prose } from "../markdown/Prose.ts"
import type { Output } from "../Stdio.ts"
import { clip, expandTabs, type Paint } from "../terminal/layout.ts"
import type { Screen } from "../terminal/Screen.ts"
import { linesOf, oneLine } from "../text.ts"
import { changeRows, closingRows, elapsed, marked, outputRows, planRows } from "./rows.ts"
import type { Beat, Finished, Running } from "./Narrator.ts"
import type { Format, Opened } from "./View.ts"
import {
  asideOf,
  deciderOf,
  hostFailureOf,
  listOf,
  nearby,
  noticeOf,
  stepTitle,
  subjectOf,
  verdicts,
} from "./wording.ts"

const spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
const tickMillis = 100
const maxLiveTools = 6

/** For a person: what is finished stays, and what is under way is a few live rows below it. */
export class PrettyView implements Format {
  private readonly screen: Screen
  private readonly stderr: Output
  private readonly verbose: boolean
  private session = { id: "", cwd: "" }
  private running: ReadonlyArray<Running> = []
  /** What was printed last. A blank line comes between things of different kinds. */
  private block: string | undefined
  private prose: Prose | undefined
  private plan: SessionState.Plan | undefined
  private status: { readonly label: string; readonly since: number; readonly timer: NodeJS.Timeout } | undefined

  constructor(screen: Screen, stderr: Output, verbose: boolean) {
    this.stderr = stderr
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

  opened({ id, savedAs, name, resumed, cwd, mode, client: { info, profile }, state }: Opened): void {
    this.session = { id, cwd }
    const model = state.options.find(({ category }) => category === "model")?.value
    const facts = [
      profile?.names[0] ?? info.title ?? info.name ?? "agent",
      model !== "default" && model,
      `${mode} mode`,
      resumed
        ? `continuing ${name ?? savedAs ?? id}`
        : name
          ? `starting the new conversation ${name}`
          : savedAs && `id ${savedAs}`,
      `${cwd}/`.startsWith(`${homedir()}/`) ? `~${cwd.slice(homedir().length)}` : cwd,
    ]
    this.note("●", oneLine(facts.filter(Boolean).join(" · ")))
    this.block = "heading"
  }

  show(beats: ReadonlyArray<Beat>, running: ReadonlyArray<Running>): void {
    this.running = running
    for (const beat of beats) this.take(beat)
    this.screen.draw()
  }

  aside: Format["aside"] = (event) => {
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

  /** Prints Markdown that is not the agent's present work. */
  recall(text: string): void {
    this.say("recalled", text, this.screen.style.dim)
    this.endLine()
  }

  finish: Format["finish"] = (summary) => {
    const { failure, sessionId } = summary
    this.running = []
    this.settle()
    if (sessionId !== undefined) this.add("closing", closingRows(this.screen, summary, this.session.cwd))
    this.idle()
    if (failure && failure.kind !== "interrupted") this.screen.makeRoom(() => this.stderr.write(report(failure)))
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

  private take({ event, text, finished }: Beat): void {
    const { style } = this.screen
    const { id, cwd } = this.session
    for (const step of finished) this.finished(step)
    if (text !== "") return this.say("message", text)
    switch (event._tag) {
      case "Update":
        return event.replayed || event.sessionId !== id ? undefined : this.narrate(event.change)
      case "Changed":
        return event.sessionId === id ? this.narrate(event.change) : undefined
      case "PermissionDecided": {
        const { request, verdict, by } = event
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
      case "HostFailed":
        return this.add("step", marked(this.screen, style.red("✗"), `failed: ${hostFailureOf(event, cwd)}`))
      case "Notification":
        return this.aside(event)
      case "TurnStarted":
        return this.block === "message" ? this.endLine() : undefined
      case "TurnEnded":
        return this.settle()
    }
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

  private finished(step: Finished): void {
    const { call, reviewed, exit, output } = step
    const { screen } = this
    const { style } = screen
    const { cwd } = this.session
    const head = clip(stepTitle(step, cwd), screen.columns * 3)
    const unfinished = SessionState.isOver(call) ? "cancelled" : "not finished"
    this.add("step", [
      ...(call.status === "failed" || exit
        ? marked(screen, style.red("✗"), exit ? `${head} · ${exit}` : head)
        : call.status === "completed"
          ? marked(screen, style.green("✓"), head)
          : marked(screen, style.dim("–"), `${head} (${unfinished})`, style.dim)),
      ...(call.status === "completed" && !reviewed ? changeRows(screen, call, cwd) : []),
      ...outputRows(screen, output),
    ])
  }

  private printPlan(): void {
    const rows = this.plan ? planRows(this.screen, this.plan, false) : []
    this.plan = undefined
    if (rows.length > 0) this.add(this.block === "plan" ? "next plan" : "plan", rows)
  }

  /** Prints what was still live. */
  private settle(): void {
    this.printPlan()
    this.prose?.end()
    this.prose = undefined
  }

  private liveRows(): ReadonlyArray<string> {
    const { screen, status } = this
    const { columns, style } = screen
    const now = performance.now()
    const spin = style.cyan(spinner.charAt(Math.floor(now / tickMillis) % spinner.length))
    const tools = this.running.slice(-maxLiveTools).map((step) => {
      const title = clip(stepTitle(step, this.session.cwd), columns - 2)
      return `${step.call.status === "in_progress" ? spin : style.dim("○")} ${title}`
    })
    const plan = this.plan ? planRows(screen, this.plan, true) : []
    const waited = status && now - status.since >= 1000 ? ` · ${elapsed(now - status.since)}` : ""
    const line = status ? [`${spin} ${style.dim(clip(status.label + waited, columns - 2))}`] : []
    const joinsSteps = tools.length > 0 && this.block === "step"
    const below = [tools, plan, line].flatMap((rows) => (rows.length > 0 ? ["", ...rows] : []))
    return [...(this.prose?.live() ?? []), ...below.slice(joinsSteps || this.block === undefined ? 1 : 0)]
  }
}
