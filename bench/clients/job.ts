import { fileURLToPath } from "node:url"

/** What one client process is asked to do. */
export interface Job {
  readonly work: "updates" | "folded" | "roundTrips" | "sessions" | "stalled" | "awaiting"
  /** Updates in each session, or requests. */
  readonly count: number
  /** Characters of text in each update; 0 for a word. */
  readonly size: number
  readonly sessions: number
  /** Four kinds of update in turn, so that no two neighbours are alike. */
  readonly mixed?: boolean
}

export interface Measurement {
  readonly millis: number
  readonly residentMiB: number
}

export const job: Job = JSON.parse(process.argv[2] ?? "{}")
export const agent = { command: process.execPath, args: [fileURLToPath(new URL("agent.js", import.meta.url))] }
export const prompt = [{ type: "text" as const, text: `${job.count} ${job.size} ${job.mixed ? "mixed" : ""}` }]
export const stallMillis = 1000

let started = 0
let handled = 0

/** The handshake is over. */
export const start = () => void (started = performance.now())

/** One update has been applied, or one request answered. */
export const tally = () => void handled++

export const report = () => {
  const measured: Measurement = {
    millis: performance.now() - started,
    residentMiB: process.resourceUsage().maxRSS / 1024,
  }
  console.log(JSON.stringify(measured))
}

export const finish = () => {
  if (handled !== job.count * job.sessions) throw new Error(`Handled ${handled} of ${job.count * job.sessions}`)
  report()
}
