import { execFileSync } from "node:child_process"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { makeWorkspace } from "./checkout.ts"
import { built, header, inTurn, median, ms, rounds, row } from "./measure.ts"

/** The two snapshots of one turn, in a fresh process. */
export const witness = () => {
  const scratch = mkdtempSync(join(tmpdir(), "acp-bench-"))
  const works = [
    { name: "A checkout of 400 files", count: 400 },
    { name: "A checkout of 20,000 files", count: 20_000 },
    { name: "A plain folder of 400 files", count: 400, plain: true },
    { name: "A plain folder of 20,000 files", count: 20_000, plain: true },
  ]
  try {
    header("Both snapshots of a turn", "First run", "Later run", "Later run, 10 files changed")
    for (const { name, count, plain } of works) {
      const [cwd, store] = [makeWorkspace(join(scratch, name), count, plain), join(scratch, "store")]
      const turn = (edits: number) => () =>
        Number(execFileSync(process.execPath, [built("dist/witness.js"), cwd, store, `${edits}`], { encoding: "utf8" }))
      const first = () => (rmSync(store, { recursive: true, force: true }), turn(0)())
      row(name, ...inTurn(rounds, [first, turn(0), turn(10)]).map((runs) => ms(median(runs))))
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}
