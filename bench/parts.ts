import { execFileSync } from "node:child_process"
import { statSync } from "node:fs"
import { join } from "node:path"
import type { Job } from "./clients/job.ts"
import {
  built,
  client,
  cpu,
  header,
  inScratch,
  inTurn,
  median,
  mib,
  ms,
  resident,
  rounds,
  row,
  times,
} from "./measure.ts"

const once = { size: 0, sessions: 1 }

/** What one more of a thing costs, in a small run and in one of ten times the size. */
export const parts = () =>
  inScratch((folder) => {
    header("The client's CPU time", "Each, small run", "Each, ten times as many", "Peak memory there")
    const measure = (
      name: string,
      each: number,
      job: (scale: number) => Job,
      who: "ours" | "sdk" | "tools" = "ours",
    ) => {
      const runs = inTurn(Math.min(rounds, 3), [client(who, job(1)), client(who, job(10))])
      const micros = runs.map((it, at) => `${((1000 * cpu(it)) / each / 10 ** at).toFixed(1)} µs`)
      row(name, ...micros, mib(resident(runs[1])))
    }
    const questions =
      (rules: number) =>
      (n: number): Job => ({ ...once, work: "questions", count: 250 * n, rules })
    measure("A permission request, of 500, in the SDK", 500, questions(0), "sdk")
    measure("A permission request, of 500", 500, questions(0))
    measure("The same under 1,000 rules", 500, questions(1000))
    for (const watchers of [0, 1, 10])
      measure(`A chunk, of 50,000, with ${watchers} watchers`, 50_000, (n) => ({
        ...once,
        work: "folded",
        count: 50_000 * n,
        watchers,
      }))
    measure(
      "A call of the application's tool, of 200",
      200,
      (n) => ({ ...once, work: "tools", count: 200 * n }),
      "tools",
    )
    const tape =
      (work: Job["work"]) =>
      (n: number): Job => ({ ...once, work, count: 330 * n, recording: join(folder, `${n}`) })
    measure("A turn, of 330, while recording", 330, tape("turns"))
    measure(
      `A turn, of 330, replayed; the larger file has ${mib(statSync(join(folder, "10")).size / 2 ** 20)}`,
      330,
      tape("replay"),
    )
  })

/** In a fresh process. */
export const imports = () => {
  const sets = {
    "The SDK": ["@agentclientprotocol/sdk"],
    "Effect's `Effect`, `Layer`, `Schema` and `Stream`": ["Effect", "Layer", "Schema", "Stream"].map(
      (it) => `effect/${it}`,
    ),
    "`Agent`, `Client` and `Supervisor` by subpath": ["Agent", "Client", "Supervisor"].map(
      (it) => `@acp-effect/core/${it}`,
    ),
    "The root of core": ["@acp-effect/core"],
  }
  const load = (names: ReadonlyArray<string>) => () => {
    const program = `const start = process.cpuUsage()
      for (const name of ${JSON.stringify(names)}) await import(name)
      const { user, system } = process.cpuUsage(start)
      console.log(String((user + system) / 1000))`
    return Number(
      execFileSync(process.execPath, ["--input-type=module", "-e", program], { cwd: built("."), encoding: "utf8" }),
    )
  }
  const costs = inTurn(3 * rounds, Object.values(sets).map(load)).map(median)
  header("Importing", "CPU time", "Against the SDK")
  for (const [at, name] of Object.keys(sets).entries()) row(name, ms(costs[at]!), times(costs[at]! / costs[0]!))
}
