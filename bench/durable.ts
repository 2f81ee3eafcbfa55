import { execFileSync } from "node:child_process"
import type { Job, Measurement } from "./clients/durable.ts"
import { built, header, inScratch, mib, row } from "./measure.ts"

const sqlite = { name: "SQLite", kind: "SQLite", runners: 1 } as const
const one = { name: "PostgreSQL, one runner", kind: "PostgreSQL", runners: 1 } as const
const two = { name: "PostgreSQL, two runners", kind: "PostgreSQL", runners: 2 } as const

/** One run of each. A runner is killed halfway through. PostgreSQL is left out unless `POSTGRES_URL` is set. */
export const durable = () => {
  for (const staged of [false, true]) {
    // A staged task takes some sixty runs of git.
    const tasks = Number(process.env.TASKS ?? (staged ? 200 : 1000))
    const work = staged ? "staged, checked, approved and applied" : "of one turn"
    const sites = staged ? [sqlite, two] : [sqlite, one, two]
    header(`${tasks.toLocaleString("en")} tasks ${work}`, "Tasks a second", "Recovery", "In all", "A runner's memory")
    for (const { name, kind, runners } of sites.filter(({ kind }) => kind === "SQLite" || process.env.POSTGRES_URL)) {
      const { perSecond, recoverySeconds, seconds, residentMiB }: Measurement = inScratch((folder) => {
        const job: Job = { kind, runners, staged, tasks, folder }
        const env = { ...process.env, XDG_STATE_HOME: folder }
        return JSON.parse(
          execFileSync(process.execPath, [built("dist/durable.js"), JSON.stringify(job)], { env, encoding: "utf8" }),
        )
      })
      row(name, perSecond.toFixed(1), `${recoverySeconds.toFixed(1)} s`, `${seconds.toFixed(0)} s`, mib(residentMiB))
    }
  }
}
