/** The agent works on a private copy. Another fiber gives the verdict, and only then do the real files change. */
import { Client, Stage, Supervisor } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Console, Deferred, Effect, Fiber, FileSystem } from "effect"
import { agentOr } from "./agent.ts"

const simulated = Effect.all([Sim.edit("notes.txt", "beta\n"), Sim.edit("scratch.txt", "draft\n")])

/** It could as well wait for a person. A stage that is left undecided waits on the disk for `Stage.open`. */
const reviewer = Effect.fn(function* (finished: Deferred.Deferred<Stage.Stage>) {
  const stage = yield* Deferred.await(finished)
  const changes = yield* stage.changes
  for (const { status, path } of changes.files) yield* Console.log(`${status} ${JSON.stringify(path)}`)
  const { exitCode } = yield* stage.check("grep -q beta notes.txt")
  if (exitCode === 0) yield* changes.apply(["notes.txt"])
  yield* stage.discard
})

Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const [cwd, store] = [yield* fs.makeTempDirectoryScoped(), yield* fs.makeTempDirectoryScoped()]
  const show = (when: string) =>
    Effect.flatMap(fs.readFileString(`${cwd}/notes.txt`), (text) => Console.log(`${when}: ${text.trim()}`))
  yield* fs.writeFileString(`${cwd}/notes.txt`, "alpha\n")
  const finished = yield* Deferred.make<Stage.Stage>()
  const verdict = yield* Effect.forkChild(reviewer(finished))

  // The simulated agent is no process, so no sandbox can hold it.
  const stage = yield* Stage.make({ cwd, store, sandbox: process.env.AGENT ? "auto" : "off" })
  const connect = Client.make({ stage, witness: { store } })
  const client = yield* Effect.provideServiceEffect(connect, Supervisor.Supervisor, stage.supervisor())
  yield* (yield* client.newSession({ cwd: stage.cwd })).ask("In notes.txt, change alpha to beta.")
  yield* show("Before the verdict")

  yield* Deferred.succeed(finished, stage)
  yield* Fiber.join(verdict)
  yield* show("After it")
}).pipe(Effect.scoped, Effect.provide(agentOr(simulated)), NodeRuntime.runMain)
