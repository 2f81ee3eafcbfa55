import type { Job } from "./clients/job.ts"
import { client, cpu, header, inTurn, mib, ms, resident, rounds, row, times } from "./measure.ts"

const million = { count: 1_000_000, size: 0, sessions: 1 }

const turnJobs: Record<string, Job> = {
  "3,000 turns, v1": { work: "turns", count: 3000, size: 0, sessions: 1 },
  "3,000 turns, v2": { work: "turns", count: 3000, size: 0, sessions: 1, version: 2 },
  "100 sessions of 30 turns, v1": { work: "turns", count: 30, size: 0, sessions: 100 },
  "100 sessions of 30 turns, v2": { work: "turns", count: 30, size: 0, sessions: 100, version: 2 },
}

// A turn has 95 updates in version 1, and 99 in version 2.
const historyJobs: Record<string, Job> = {
  "A history of 100,000 updates, v1": { work: "history", count: 1053, size: 0, sessions: 1 },
  "A history of 100,000 updates, v2": { work: "history", count: 1011, size: 0, sessions: 1, version: 2 },
}

const speedJobs: Record<string, Job> = {
  "1,000,000 text chunks": { ...million, work: "updates" },
  "1,000,000 mixed updates": { ...million, work: "updates", mixed: true },
  "1,000,000 text chunks, folded by the client": { ...million, work: "folded" },
  "1,000,000 mixed updates, folded by the client": { ...million, work: "folded", mixed: true },
  "50,000 round trips": { ...million, work: "roundTrips", count: 50_000 },
  "100 sessions of 5,000 chunks, folded": { work: "sessions", count: 5000, size: 0, sessions: 100 },
  "500 frames of 1 MiB": { work: "updates", count: 500, size: 1 << 20, sessions: 1 },
}

const memoryJobs: Record<string, Job> = {
  "1,000,000 chunks, consumer stalled": { ...million, work: "stalled" },
  "1,000,000 chunks, consumer awaiting a later response": { ...million, work: "awaiting" },
}

const race = (job: Job) => inTurn(rounds, [client("floor", job), client("sdk", job), client("ours", job)])

export const turns = () => {
  header("The client's CPU time", "Floor", "SDK", "Ours", "Speed against the SDK", "Peak memory, SDK and ours")
  for (const [name, job] of Object.entries(turnJobs)) {
    const [floor, sdk, ours] = race(job)
    const memory = `${mib(resident(sdk))}, ${mib(resident(ours))}`
    row(name, ms(cpu(floor)), ms(cpu(sdk)), ms(cpu(ours)), times(cpu(sdk) / cpu(ours)), memory)
  }
}

export const speed = () => {
  header("The client's CPU time", "Floor", "SDK", "Ours", "Speed against the SDK", "Time against the floor")
  for (const [name, job] of Object.entries({ ...historyJobs, ...speedJobs })) {
    const [floor = 0, sdk = 0, ours = 0] = race(job).map((runs) => cpu(runs))
    row(name, ms(floor), ms(sdk), ms(ours), times(sdk / ours), times(ours / floor))
  }
}

export const memory = () => {
  const limits = ["--max-heap-size=96", "--max-old-space-size=96"]
  header("Peak resident memory", "SDK", "Ours", ...limits.map((flag) => `Ours, \`${flag}\``))
  for (const [name, job] of Object.entries(memoryJobs)) {
    const contenders = [client("sdk", job), client("ours", job), ...limits.map((flag) => client("ours", job, [flag]))]
    row(name, ...inTurn(Math.min(rounds, 3), contenders).map((runs) => mib(resident(runs))))
  }
}

export const scale = () => {
  const growth = (job: Job, flags: ReadonlyArray<string>) => {
    const [once, tenfold] = inTurn(Math.min(rounds, 3), [
      client("ours", job, flags),
      client("ours", { ...job, count: job.count * 10 }, flags),
    ])
    return [times(cpu(tenfold) / cpu(once)), `${times(resident(tenfold) / resident(once))} (${mib(resident(tenfold))})`]
  }
  header("Ten times the work", "CPU time", "Memory", "CPU time, `--max-heap-size=96`", "Memory, the same")
  const mixed = Object.entries(speedJobs).filter(([, job]) => job.mixed && job.work === "folded")
  for (const [name, job] of [...Object.entries({ ...turnJobs, ...historyJobs }), ...mixed])
    row(name, ...growth(job, []), "", "")
  for (const [name, job] of Object.entries({ ...speedJobs, ...memoryJobs }))
    if (!job.mixed) row(name, ...growth(job, []), ...growth(job, ["--max-heap-size=96"]))
}
