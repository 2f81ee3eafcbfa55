/**
 * Tasks that survive a crash. Each is staged, checked, held for a verdict and applied. With no argument this is the
 * runner, which you may kill and start again. In a second terminal: `list`, `show`, `approve`, `revise`, `reject`, `cancel`.
 */
import * as Durable from "@acp-effect/core/Durable"
import { Sim } from "@acp-effect/testkit"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Console, Effect, FileSystem, Layer, Schema } from "effect"
import { Workflow } from "effect/workflow"
import { homedir } from "node:os"
import { resolve } from "node:path"
import { agentOr } from "./agent.ts"
import { sqlite } from "./durable/sqlite.ts"

const folder = resolve(process.env.TASKS_DIR ?? `${homedir()}/.cache/acp-effect/example-tasks`)
const cwd = `${folder}/workspace`
const topics = ["install", "usage", "options", "errors", "license"]

const Task = Workflow.make("Task", {
  payload: { topic: Schema.String },
  idempotencyKey: ({ topic }) => topic,
  success: Durable.Outcome,
  error: Durable.StepError,
})

const simulated = (topic: string) =>
  agentOr({
    adoptSessions: true,
    prompt: ({ text }) => Effect.all([Sim.wait("1 second"), Sim.edit(`${topic}.md`, `${text}\n`), Sim.say("Written.")]),
  })

const tasks = Durable.toLayer(
  Task,
  Effect.fn(
    function* ({ topic }) {
      // The simulated agent is no process, so no sandbox can hold it.
      const stage = { store: `${folder}/store`, sandbox: process.env.AGENT ? "auto" : "off" } as const
      const agent = yield* Durable.staged({ cwd, stage, budget: { toolCalls: 20 } })
      let prompt = `Write a short page named ${topic}.md.`
      for (let round = 1; ; round++) {
        const { finalText } = yield* agent.ask(`write ${round}`, prompt)
        const { exitCode } = yield* agent.check(`check ${round}`, `test -s ${topic}.md`)
        const note = `${finalText}\nThe check ${exitCode === 0 ? "passed" : "failed"}.`
        const outcome = yield* agent.verdict(`review ${round}`, { note })
        if (outcome._tag !== "Revise") return outcome
        prompt = outcome.comment
      }
    },
    (task, { topic }) => Effect.provide(task, simulated(topic)),
  ),
)

const lineOf = ({ key, state, step = "", waitsFor, error = "" }: Durable.Run) =>
  [key.padEnd(9), state.padEnd(11), step.padEnd(10), ...waitsFor.map(({ kind }) => `needs a ${kind}`), error]
    .join(" ")
    .trimEnd()

/** Starting a task that exists does nothing, so a restart goes on where the last runner was. */
const work = Effect.gen(function* () {
  const runs = yield* Durable.Runs
  yield* (yield* FileSystem.FileSystem).makeDirectory(cwd, { recursive: true })
  yield* Console.log(
    `Working in ${cwd}\nIn a second terminal, add \`list\` or \`approve ${topics[0]}\` to this command.`,
  )
  for (const topic of topics) yield* Durable.start(Task, { topic })
  for (let shown: Array<string> = []; ; yield* Effect.sleep("250 millis")) {
    const all = yield* runs.list()
    const lines = all.map(lineOf).toReversed()
    for (const line of lines) if (!shown.includes(line)) yield* Console.log(line)
    shown = lines
    if (all.every(({ state }) => ["done", "failed", "cancelled"].includes(state))) break
  }
  yield* Console.log(`All tasks have ended. To start over, remove ${folder}`)
})

const refuse = (message: string) => new Durable.RunError({ reason: { _tag: "Invalid" }, message })

const command = Effect.fn(function* (verb: string, key = "", comment = "") {
  const runs = yield* Durable.Runs
  if (verb === "list") return yield* Effect.forEach((yield* runs.list()).toReversed(), (it) => Console.log(lineOf(it)))
  const answers = new Map<string, Durable.Answer>([
    ["approve", { _tag: "Approve" }],
    ["reject", { _tag: "Reject" }],
    ["revise", { _tag: "Revise", comment }],
  ])
  const answer = answers.get(verb)
  if (!key || (!answer && verb !== "show" && verb !== "cancel") || (verb === "revise" && !comment))
    return yield* refuse("Use list, show TASK, approve TASK, reject TASK, revise TASK COMMENT or cancel TASK")
  const [run] = yield* runs.list({ key })
  if (!run) return yield* refuse(`There is no task ${key}`)
  if (verb === "cancel") return yield* Effect.andThen(runs.cancel(run.id), Console.log(`Cancelling ${key}`))
  const latest = run.verdicts.at(-1)
  if (!latest) return yield* refuse(`The task ${key} is ${run.state}, and has not asked for a verdict`)
  if (answer) return yield* Effect.andThen(runs.answer(run.id, latest.name, answer), Console.log("Your verdict stands"))
  const { note, patch, files } = yield* runs.question(run.id, latest.name)
  yield* Console.log(`${note}\n\n${patch ?? files.map(({ path }) => path).join("\n")}`)
})

const [verb, key, ...words] = process.argv.slice(2)
const database = sqlite({ file: `${folder}/runs.db`, runner: verb === undefined, concurrency: 2 })

Effect.gen(function* () {
  if (verb === undefined) yield* Effect.provide(work, Layer.provideMerge(tasks, database))
  else yield* Effect.provide(command(verb, key, words.join(" ")), database)
}).pipe(
  Effect.catch(({ message }) => ((process.exitCode = 1), Console.error(message))),
  Effect.provide(NodeServices.layer),
  NodeRuntime.runMain,
)
