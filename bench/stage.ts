import { execFileSync } from "node:child_process"
import { randomBytes } from "node:crypto"
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { makeWorkspace } from "./checkout.ts"
import { built, header, inTurn, median, mib, ms, rounds, row } from "./measure.ts"

/** 16,000 files of 50 kB. */
const addDependencies = (cwd: string) => {
  const content = randomBytes(50_000)
  for (let at = 0; at < 16_000; at++) {
    const folder = join(cwd, "node_modules", `package-${Math.floor(at / 40)}`)
    if (at % 40 === 0) mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, `${at}.js`), content)
  }
}

/** Making a stage, in a fresh process. The first row needs bubblewrap. */
export const stage = () => {
  const scratch = mkdtempSync(join(tmpdir(), "acp-bench-"))
  try {
    const cwd = makeWorkspace(join(scratch, "checkout"), 400)
    addDependencies(cwd)
    header("A stage of 400 tracked files and 800 MB of dependencies", "Time", "Disk")
    for (const [name, sandbox] of Object.entries({ "In the sandbox": "strict", "Without a sandbox": "off" })) {
      const args = [built("dist/stage.js"), cwd, join(scratch, "store"), sandbox]
      const make = (): { millis: number; kibibytes: number } =>
        JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" }))
      const [runs = []] = inTurn(rounds, [make])
      row(name, ms(median(runs.map((it) => it.millis))), mib(median(runs.map((it) => it.kibibytes)) / 1024))
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}
