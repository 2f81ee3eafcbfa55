/** Starts runners, which are this file given a database. It starts all the tasks, approves them and prints a measurement. */
import * as Agent from "@acp-effect/core/Agent"
import * as Durable from "@acp-effect/core/Durable"
import { Sim, SimAgent } from "@acp-effect/testkit"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Deferred, Effect, Layer, Schema } from "effect"
import { Workflow } from "effect/workflow"
import { type ChildProcess, fork } from "node:child_process"
import { mkdirSync, readdirSync } from "node:fs"
import { createDatabase, type Kind, recipeFor } from "../../packages/core/test/durable/databases.ts"

export interface Job {
  readonly kind: Kind
  readonly runners: number
  readonly staged: boolean
  readonly tasks: number
  readonly folder: string
}

export interface Measurement {
  /** Until the kill. */
  readonly perSecond: number
  /** From the kill until the agent has the interrupted turn's prompt again. */
  readonly recoverySeconds: number
  readonly seconds: number
  readonly residentMiB: number
}

interface News {
  readonly restarted: boolean
  readonly residentMiB: number
}

const [, , given = "", runsOn] = process.argv
const { kind, runners, staged, tasks, folder }: Job = JSON.parse(given)
/** Fifty of them, so that the copies stay small as the tasks add their files. */
const workspaces = Array.from({ length: 50 }, (_, at) => `${folder}/workspace-${at}`)
const now = () => performance.now() / 1000

const keyed = { payload: { key: Schema.String }, idempotencyKey: ({ key }: { key: string }) => key }
const Task = Workflow.make("Task", { ...keyed, error: Durable.StepError })
const Probe = Workflow.make("Probe", { ...keyed, success: Schema.Int })

/** The task in the middle of the list kills its runner. */
const agentFor = (key: string) =>
  SimAgent.make({
    adoptSessions: true,
    prompt: ({ text }) => {
      const [isFatal, isAgain] = [key === `${tasks >> 1}`, text.includes("interrupted")]
      if (isFatal && !isAgain) process.kill(process.pid, "SIGKILL")
      process.send?.({ restarted: isFatal, residentMiB: process.resourceUsage().maxRSS / 1024 } satisfies News)
      return staged ? Sim.edit(key, "text\n") : Sim.say("Done.")
    },
  }).pipe(
    Effect.map(({ agent }) => agent),
    Layer.effect(Agent.Agent),
  )

const work = Effect.fnUntraced(
  function* ({ key }: { key: string }) {
    const cwd = workspaces[Number(key) % workspaces.length]!
    if (!staged) return void (yield* (yield* Durable.conversation({ cwd })).ask("write", "Go"))
    const agent = yield* Durable.staged({ cwd, stage: { sandbox: "off" } })
    yield* agent.ask("write", "Go")
    yield* agent.check("check", `test -s ${key}`)
    yield* agent.verdict("review")
  },
  (task, { key }) => Effect.provide(task, agentFor(key)),
)

const measure = Effect.fnUntraced(function* (database: string) {
  const runs = yield* Durable.Runs
  const count = (...states: Array<Durable.State>) => Effect.map(runs.list({ states, limit: 10_000 }), (it) => it.length)
  const [killed, recovered] = [Deferred.makeUnsafe<number>(), Deferred.makeUnsafe<number>()]
  let residentMiB = 0
  const launch = Effect.acquireRelease(
    Effect.sync(() =>
      fork(import.meta.filename, [given, database], { stdio: ["ignore", "ignore", "inherit", "ipc"] })
        .on("exit", () => Deferred.doneUnsafe(killed, Effect.succeed(now())))
        .on("message", (news: News) => {
          residentMiB = Math.max(residentMiB, news.residentMiB)
          if (news.restarted) Deferred.doneUnsafe(recovered, Effect.succeed(now()))
        }),
    ),
    (runner: ChildProcess) => Effect.sync(() => runner.kill("SIGKILL")),
  )
  yield* Effect.replicateEffect(launch, runners)
  for (const seen = new Set<number>(); seen.size < runners;) seen.add(yield* Probe.execute({ key: `${now()}` }))

  const approveAll = Effect.gen(function* () {
    for (const { id, waitsFor } of yield* runs.list({ states: ["waiting"] }))
      if (waitsFor.length > 0) yield* runs.answer(id, "review", { _tag: "Approve" })
    return (yield* runs.list({ states: ["queued", "running", "waiting"], limit: 1 })).length === 0
  }).pipe(Effect.delay("250 millis"), Effect.repeat({ until: (ended) => ended }))
  const startedAt = now()
  const startAll = Effect.forEach(Array(tasks).keys(), (at) => Durable.start(Task, { key: `${at}` }))
  const afterKill = Effect.gen(function* () {
    const killedAt = yield* Deferred.await(killed)
    if (runners === 1) yield* launch
    const perSecond = (yield* count("done")) / (killedAt - startedAt)
    return { perSecond, recoverySeconds: (yield* Deferred.await(recovered)) - killedAt }
  })
  const [figures] = yield* Effect.all([afterKill, Effect.andThen(startAll, approveAll)], { concurrency: 2 })

  const [done, files] = [yield* count("done"), workspaces.flatMap((cwd) => readdirSync(cwd)).length]
  if (done !== tasks || files !== (staged ? tasks : 0))
    return yield* Effect.die(
      `${done} done, ${files} files: ${JSON.stringify(yield* runs.list({ states: ["failed"] }))}`,
    )
  console.log(JSON.stringify({ ...figures, seconds: now() - startedAt, residentMiB } satisfies Measurement))
}, Effect.scoped)

for (const cwd of workspaces) mkdirSync(cwd, { recursive: true })
const database = runsOn ?? (await createDatabase(kind, folder))
const handlers = Layer.merge(
  Durable.toLayer(Task, work),
  Probe.toLayer(() => Effect.succeed(process.pid)),
)
await Effect.suspend(() => (runsOn ? Layer.launch(handlers) : measure(database))).pipe(
  Effect.provide(Layer.provideMerge(recipeFor(database, { runner: runsOn !== undefined }), NodeServices.layer)),
  Effect.runPromise,
)
