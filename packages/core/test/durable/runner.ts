/** A runner of the crash tests. It is killed, or freezes, at the point that `logs/kill` names. */
import { Agent } from "@acp-effect/core"
import * as Durable from "@acp-effect/core/Durable"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, FileSystem, Layer } from "effect"
import { Activity } from "effect/workflow"
import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs"
import { fixture } from "../fixtures/processes.ts"
import { recipeFor } from "./databases.ts"
import { Probe, Task } from "./task.ts"

const [database = "", cwd = "", logs = ""] = process.argv.slice(2)

const logged = (name: string) =>
  Activity.make({
    name,
    execute: Effect.sync(() => appendFileSync(`${logs}/${name}`, `${JSON.stringify({ runner: process.pid })}\n`)),
  })

const tasks = Durable.toLayer(
  Task,
  Effect.fn(
    function* ({ hangs, sandbox }) {
      const readable = [new URL("../../../..", import.meta.url).pathname]
      const client = { sandbox: { mode: sandbox, writable: [logs], readable } }
      const agent = yield* Durable.staged({ cwd, stage: { sandbox }, client })
      yield* agent.ask("one", "Write the first")
      const { restarted } = yield* agent.ask("two", `Write the second${hangs ? " and hang" : ""}`)
      yield* logged("written")
      const outcome = yield* agent.verdict("review")
      yield* logged("finished")
      return { outcome, restarted }
    },
    (task, { name }) =>
      Effect.provideServiceEffect(
        task,
        Agent.Agent,
        Agent.command(fixture("../durable/agent.ts", logs, name, `${process.pid}`)),
      ),
  ),
)

const dieIf = (point: string, signal = "SIGKILL") => {
  if (!existsSync(`${logs}/kill`) || readFileSync(`${logs}/kill`, "utf8") !== point) return
  rmSync(`${logs}/kill`)
  process.kill(process.pid, signal)
}

const mortalDisk = Layer.effect(
  FileSystem.FileSystem,
  FileSystem.FileSystem.useSync((fs) => ({
    ...fs,
    rename: (from, to) =>
      Effect.map(fs.rename(from, to), () => {
        if (to.includes("/stages/")) dieIf("frozen in a copy", "SIGSTOP")
        if (to.startsWith(`${cwd}/`)) dieIf("halfway")
        if (from.includes("/journal/") && to.includes("/history/")) dieIf("at the end")
      }),
  })),
)

Layer.merge(
  tasks,
  Probe.toLayer(() => Effect.succeed(process.pid)),
).pipe(
  Layer.provide(recipeFor(database, { runner: true })),
  Layer.provide(mortalDisk),
  Layer.provide(NodeServices.layer),
  Layer.launch,
  NodeRuntime.runMain,
)
