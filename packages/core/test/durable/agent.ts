/** The agent of the crash tests, as a process. It logs what it is asked and what it finds. */
import { Sim, SimAgent } from "@acp-effect/testkit"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect } from "effect"
import { appendFileSync, readdirSync, writeFileSync } from "node:fs"

const [logs = "", name = "", runner = ""] = process.argv.slice(2)
const log = (file: string, entry: object) => appendFileSync(`${logs}/${file}`, `${JSON.stringify(entry)}\n`)

const prompt = Effect.fnUntraced(function* ({ text, sessionId, cwd }: Sim.Turn) {
  log("prompts", { text, sessionId, files: readdirSync(cwd).filter((file) => file !== ".git") })
  if (text.includes("hang") && !text.includes("interrupted")) {
    yield* Sim.edit("first", "spoilt\n")
    // It is as slow to leave as an agent can be, and writes all the while.
    process.on("SIGTERM", () => {}).on("uncaughtException", () => {})
    const write = () => writeFileSync(`${cwd}/half`, "half\n")
    write()
    setInterval(write, 20)
    log("hanging", { agent: process.pid, runner: Number(runner) })
    return yield* Sim.hang
  }
  yield* Sim.edit(text.includes("second") ? "second" : "first", "whole\n")
})

await SimAgent.serve({ prompt, stateFile: `${logs}/${name}.json` }).pipe(
  Effect.provide(NodeServices.layer),
  Effect.runPromise,
)
