import { execFileSync } from "node:child_process"
import { expect, it } from "@effect/vitest"

it("6 changes the real file only on the other fiber's verdict", () => {
  const args = ["--conditions=acp-effect-source", "6-stage.ts"]
  const output = execFileSync(process.execPath, args, { cwd: import.meta.dirname, env: { PATH: process.env.PATH } })
  expect(output.toString()).toBe(
    'Before the verdict: alpha\nmodified "notes.txt"\nadded "scratch.txt"\nAfter it: beta\n',
  )
})
