/** Reads pass. Each edit waits, with its diff, for a verdict that another fiber gives whenever a line is typed. */
import { stripVTControlCharacters } from "node:util"
import { Client, Supervisor } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Console, Effect, FileSystem, Stdio, Stream } from "effect"
import { agentOr } from "./agent.ts"

const simulated = Effect.gen(function* () {
  yield* Sim.tool({ title: "Read notes.txt", kind: "read", paths: ["notes.txt"], ask: true })
  const { allowed } = yield* Sim.edit("notes.txt", "beta\n")
  yield* Sim.say(allowed ? "Changed it." : "Left it alone.")
})

const reviewer = Effect.gen(function* () {
  const { requests, answer } = yield* Supervisor.Supervisor
  const { stdin } = yield* Stdio.Stdio
  const typed = Stream.concat(Stream.splitLines(Stream.decodeText(stdin)), Stream.forever(Stream.make("n")))
  const shown = Stream.tap(requests, ({ title, command, diffs }) =>
    Console.log(
      stripVTControlCharacters([title, command ?? diffs.map(({ text }) => text).join(""), "Allow? (y/n)"].join("\n")),
    ),
  )
  yield* Stream.runForEach(Stream.zip(shown, typed), ([{ id }, line]) => answer(id, line === "y" ? "allow" : "reject"))
})

Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const cwd = yield* fs.makeTempDirectoryScoped()
  yield* fs.writeFileString(`${cwd}/notes.txt`, "alpha\n")
  yield* Effect.forkChild(reviewer)

  const session = yield* (yield* Client.make()).newSession({ cwd })
  const { text } = yield* session.ask("In notes.txt, change alpha to beta.")
  yield* Console.log(`${text}\nnotes.txt: ${yield* fs.readFileString(`${cwd}/notes.txt`)}`)
}).pipe(
  Effect.scoped,
  Effect.provide([Supervisor.layer({ reviewer: "manual" }), agentOr(simulated)]),
  NodeRuntime.runMain,
)
