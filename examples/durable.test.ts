import { spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { expect, it } from "@effect/vitest"
import { onTestFinished } from "vitest"

it("8 holds each task for a verdict, which a second process gives", { timeout: 180_000 }, async () => {
  const folder = mkdtempSync(`${tmpdir()}/tasks-`)
  const example = ["--conditions=acp-effect-source", `${import.meta.dirname}/8-durable.ts`]
  const env = { PATH: process.env.PATH, HOME: folder, TASKS_DIR: folder }
  const runner = spawn(process.execPath, example, { env })
  const exit = once(runner, "exit")
  onTestFinished(async () => (runner.kill(9), await exit, rmSync(folder, { recursive: true })))
  let shown = ""
  runner.stdout.on("data", (text) => (shown += text))
  const waits = (count: number) =>
    expect.poll(() => shown.match(/waiting .* needs a verdict/g), { timeout: 90_000 }).toHaveLength(count)
  const command = (...args: Array<string>) =>
    spawnSync(process.execPath, [...example, ...args], { env, encoding: "utf8" })

  await waits(5)
  command("approve", "install")
  expect(command("reject", "install")).toMatchObject({ status: 1, stderr: "Another verdict came first: Approve\n" })
  command("revise", "usage", "Shorter")
  for (const task of ["options", "errors"]) command("cancel", task)
  command("reject", "license")
  await waits(6)
  command("approve", "usage")

  expect(await exit).toEqual([0, null])
  expect(command("list").stdout).toMatch(/^install +done.*\nusage +done +review 2\noptions +cancelled/)
  expect(readdirSync(`${folder}/workspace`)).toEqual(["install.md", "usage.md"])
  expect(readFileSync(`${folder}/workspace/usage.md`, "utf8")).toBe("Shorter\n")
})
