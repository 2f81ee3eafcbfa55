import { spawnSync } from "node:child_process"
import { fileURLToPath } from "node:url"
import type { Job, Measurement } from "./clients/job.ts"

export const rounds = Number(process.env.ROUNDS ?? 5)

export const built = (path: string) => fileURLToPath(new URL(path, import.meta.url))

export const median = (values: ReadonlyArray<number>) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN

/** Runs the contenders in turn, several times over, so that a busy moment hits them alike. */
export const inTurn = <A>(times: number, contenders: ReadonlyArray<() => A>): Array<Array<A>> => {
  const results = Array.from({ length: times }, () => contenders.map((run) => run()))
  return contenders.map((_, index) => results.map((round) => round[index]!))
}

/** One client process doing one job. Its stderr is ours, so a failure shows. */
export const client =
  (name: "ours" | "sdk" | "floor", job: Job, flags: ReadonlyArray<string> = []) =>
  (): Measurement => {
    const { status, stdout } = spawnSync(process.execPath, [...flags, built(`dist/${name}.js`), JSON.stringify(job)], {
      encoding: "utf8",
      stdio: ["ignore", "pipe", "inherit"],
    })
    if (status !== 0) throw new Error(`${name} failed at ${JSON.stringify(job)}`)
    return JSON.parse(stdout)
  }

export const millis = (runs: ReadonlyArray<Measurement> = []) => median(runs.map((run) => run.millis))
export const resident = (runs: ReadonlyArray<Measurement> = []) => Math.max(...runs.map((run) => run.residentMiB))

export const row = (...cells: ReadonlyArray<string>) => console.log(`| ${cells.join(" | ")} |`)
export const header = (...cells: ReadonlyArray<string>) => {
  console.log()
  row(...cells)
  row(...cells.map(() => "---"))
}

export const ms = (value: number) => `${Math.round(value).toLocaleString("en")} ms`
export const mib = (value: number) => `${Math.round(value)} MiB`
export const times = (ratio: number) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}x`
