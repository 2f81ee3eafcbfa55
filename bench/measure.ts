import { spawnSync } from "node:child_process"
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import type { Job, Measurement } from "./clients/job.ts"
import { workspaceFile } from "./turn.ts"

export const rounds = Number(process.env.ROUNDS ?? 5)

export const built = (path: string) => fileURLToPath(new URL(path, import.meta.url))

export const median = (values: ReadonlyArray<number>) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN

/** Runs the contenders in turn, several times over, so that a busy moment hits them alike. */
export const inTurn = <A>(times: number, contenders: ReadonlyArray<() => A>): Array<Array<A>> => {
  const results = Array.from({ length: times }, () => contenders.map((run) => run()))
  return contenders.map((_, index) => results.map((round) => round[index]!))
}

export const inScratch = <A>(use: (folder: string) => A): A => {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "acp-bench-")))
  try {
    return use(folder)
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}

/** One client process doing one job, in a workspace of one file. Its stderr is ours, so a failure shows. */
export const client =
  (name: "ours" | "sdk" | "floor" | "tools", job: Job, flags: ReadonlyArray<string> = []) =>
  (): Measurement =>
    inScratch((state) =>
      inScratch((cwd) => {
        writeFileSync(join(cwd, workspaceFile.name), workspaceFile.text)
        const program = built(`dist/${name === "sdk" && job.version === 2 ? "sdk2" : name}.js`)
        const { status, stdout } = spawnSync(process.execPath, [...flags, program, JSON.stringify(job)], {
          cwd,
          env: { ...process.env, XDG_STATE_HOME: state },
          encoding: "utf8",
          stdio: ["ignore", "pipe", "inherit"],
        })
        if (status !== 0) throw new Error(`${name} failed at ${JSON.stringify(job)}`)
        return JSON.parse(stdout)
      }),
    )

export const cpu = (runs: ReadonlyArray<Measurement> = []) => median(runs.map((run) => run.cpuMillis))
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
