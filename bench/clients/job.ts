import { fileURLToPath } from "node:url"
import { updatesInTurn, type Version } from "../turn.ts"

/** What one client process is asked to do. */
export interface Job {
  readonly work:
    | "updates"
    | "folded"
    | "roundTrips"
    | "sessions"
    | "stalled"
    | "awaiting"
    | "turns"
    | "history"
    | "questions"
    | "tools"
    | "replay"
  /** Updates or turns in each session, or requests. */
  readonly count: number
  /** Characters of text in each update; 0 for a word. */
  readonly size: number
  readonly sessions: number
  /** Four kinds of update in turn, so that no two neighbours are alike. */
  readonly mixed?: boolean
  readonly version?: Version
  readonly rules?: number
  readonly watchers?: number
  /** The file that the traffic is recorded to, or replayed from. */
  readonly recording?: string
}

export interface Measurement {
  readonly millis: number
  /** The client's own, on all its threads. */
  readonly cpuMillis: number
  readonly residentMiB: number
}

export const job: Job = JSON.parse(process.argv[2] ?? "{}")
export const { version = 1 } = job
export const agent = {
  command: process.execPath,
  args: [fileURLToPath(new URL("agent.js", import.meta.url)), `${version}`],
}
const kind = job.mixed ? "mixed" : job.work
export const prompt = [{ type: "text" as const, text: `${job.count} ${job.size} ${kind}` }]
export const cwd = process.cwd()
export const allowed = { outcome: { outcome: "selected", optionId: "once" } } as const
export const stallMillis = 1000

// Version 2 adds an echo, a start and an end to a prompt, and a marker to a history.
const around = version === 1 ? 0 : job.work === "history" ? 1 : 3
const each = ["turns", "history", "replay"].includes(job.work) ? updatesInTurn(version) : 1
const expected = (job.count * each + around) * job.sessions

let started = 0
let cpu = process.cpuUsage()
let handled = 0
const all = Promise.withResolvers<void>()

/** The handshake is over. */
export const start = () => {
  started = performance.now()
  cpu = process.cpuUsage()
}

/** One update has been applied, or one request answered. */
export const tally = () => void (++handled === expected && all.resolve())

export const allTallied = all.promise

export const report = () => {
  const { user, system } = process.cpuUsage(cpu)
  const measured: Measurement = {
    millis: performance.now() - started,
    cpuMillis: (user + system) / 1000,
    residentMiB: process.resourceUsage().maxRSS / 1024,
  }
  console.log(JSON.stringify(measured))
}

export const finish = () => {
  if (handled !== expected) throw new Error(`Handled ${handled} of ${expected}`)
  report()
}
