import { execFileSync, spawnSync } from "node:child_process"
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { makeWorkspace } from "./checkout.ts"
import { built, header, inTurn, median, ms, rounds, row, times } from "./measure.ts"

/** Whole runs of `acpe` and of acpx, from start to exit, against the same agent. */
export const cli = () => {
  const home = mkdtempSync(join(tmpdir(), "acp-bench-"))
  const agent = `"${process.execPath}" "${built("dist/agent.js")}"`
  const timed =
    (cwd: string, args: ReadonlyArray<string>, atLeastLines: number, isFirst = false) =>
    () => {
      const output = openSync(join(home, "output"), "w")
      const own = isFirst ? mkdtempSync(join(home, "first-")) : home
      const env = { HOME: own, TMPDIR: own, PATH: process.env.PATH }
      const started = performance.now()
      const { status } = spawnSync(process.execPath, args, { cwd, env, stdio: ["ignore", output, "inherit"] })
      const elapsed = performance.now() - started
      closeSync(output)
      const lines = readFileSync(join(home, "output"), "latin1").split("word ").length - 1
      if (status !== 0 || lines < atLeastLines)
        throw new Error(`${args[0]} exited with ${status} after ${lines} chunks`)
      return elapsed
    }
  try {
    execFileSync("npm", ["install", "--prefix", home, "--ignore-scripts", "--silent", "acpx@0.19.1"])
    header("Whole run", "acpx 0.19.1", "acpe", "Speed against acpx")
    const [small, large] = [makeWorkspace(join(home, "small"), 400), makeWorkspace(join(home, "large"), 20_000)]
    const short = { count: 1, theirs: "quiet", ours: "text", repeat: rounds * 4, isFirst: false }
    const works = [
      { name: "One short answer, in a checkout of 400 files", cwd: small, ...short },
      { name: "The same as the first run in a new home", cwd: small, ...short, isFirst: true },
      { name: "The same with 20,000 files", cwd: large, ...short },
      {
        name: "500,000 updates as JSON",
        cwd: small,
        count: 500_000,
        theirs: "json",
        ours: "json",
        repeat: rounds,
        isFirst: false,
      },
    ]
    for (const { name, cwd, count, theirs, ours, repeat, isFirst } of works) {
      const [acpx = 0, acpe = 0] = inTurn(repeat, [
        timed(
          cwd,
          [join(home, "node_modules/.bin/acpx"), "--agent", agent, "--format", theirs, "exec", `${count} 0`],
          count,
          isFirst,
        ),
        timed(
          cwd,
          [built("../packages/cli/dist/bin.js"), "run", "--agent", agent, "--format", ours, `${count} 0`],
          count,
          isFirst,
        ),
      ]).map(median)
      row(name, ms(acpx), ms(acpe), times(acpx / acpe))
    }
    header("100,000 chunks through `--format pretty`", "Time", "Against ASCII")
    const texts = { ASCII: "", "Wide characters": "wide", Markdown: "markdown" }
    const pretty = (kind: string) =>
      timed(
        small,
        [built("../packages/cli/dist/bin.js"), "run", "--agent", agent, "--format", "pretty", `100000 0 ${kind}`],
        0,
      )
    const costs = inTurn(rounds, Object.values(texts).map(pretty)).map(median)
    for (const [at, name] of Object.keys(texts).entries()) row(name, ms(costs[at]!), times(costs[at]! / costs[0]!))
  } finally {
    rmSync(home, { recursive: true, force: true })
  }
}
