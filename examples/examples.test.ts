import { execFileSync } from "node:child_process"
import { expect, it } from "@effect/vitest"

const source = "--conditions=acp-effect-source"
const run = (file: string, { input = "", agent = "" } = {}) =>
  execFileSync(process.execPath, [source, file], {
    cwd: import.meta.dirname,
    input,
    encoding: "utf8",
    env: { AGENT: agent },
  })

it("1 streams the answer, also from an agent in another process", () => {
  expect(run("1-stream.ts")).toContain("simulated agent")
  expect(run("1-stream.ts", { agent: `"${process.execPath}" ${source} ../packages/cli/src/bin.ts sim` })).toContain(
    "simulated agent",
  )
})

it("2 prints the replay before the response, and ends with the closure", () =>
  expect(run("2-replay.ts").trimEnd().split("\n")).toEqual([
    "Remember the number 7.",
    "I will.",
    "-- session/load answered",
    "7",
    "-- session/prompt answered",
    "-- The connection was closed",
  ]))

it("3 shows one diff, and follows the verdict", () => {
  expect(run("3-review.ts", { input: "y\n" })).toMatch(
    /^Edit[^?]*-alpha\n\+beta\n[^?]*\? \(y\/n\)\nChanged it.\nnotes.txt: beta/,
  )
  expect(run("3-review.ts")).toContain("Left it alone.\nnotes.txt: alpha")
})

it("4 reviews each draft, in the order of the list", () =>
  expect(run("4-compose.ts")).toMatch(
    /backpressure.*\n {2}Review: Clear.*\n.*deadlock.*\n.*\n.*idempotency.*\n {2}Review: Clear/,
  ))
