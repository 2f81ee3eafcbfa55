import { execFileSync } from "node:child_process"
import { mkdirSync, utimesSync, writeFileSync } from "node:fs"
import { join } from "node:path"

/** Makes a folder of 4 KB files that were written an hour ago, and unless it is `plain` commits and packs them. */
export const makeWorkspace = (folder: string, count: number, plain = false) => {
  const anHourAgo = new Date(Date.now() - 3_600_000)
  for (let at = 0; at < count; at++) {
    const file = join(folder, `folder-${Math.floor(at / 20)}`, `${at}.ts`)
    if (at % 20 === 0) mkdirSync(join(file, ".."), { recursive: true })
    writeFileSync(file, `export const value${at} = ${at}\n`.repeat(160).slice(0, 4096))
    utimesSync(file, anHourAgo, anHourAgo)
  }
  const identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
  for (const args of plain ? [] : ["init -q", "add -A", "commit -qm Start", "gc -q"])
    execFileSync("git", [...identity, ...args.split(" ")], { cwd: folder })
  return folder
}
