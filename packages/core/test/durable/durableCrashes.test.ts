import { History, Stage } from "@acp-effect/core"
import * as Durable from "@acp-effect/core/Durable"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Schedule } from "effect"
import { type ChildProcess, spawn } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { onTestFinished } from "vitest"
import { noBubblewrap } from "../fixtures/bubblewrap.ts"
import { fixture, isRunning } from "../fixtures/processes.ts"
import { Place } from "../workspace/place.ts"
import { inPlace } from "../workspace/turns.ts"
import { createDatabase, type Kind, kinds, recipeFor, server } from "./databases.ts"
import { Probe, Task } from "./task.ts"
import { until } from "./until.ts"

const timeout = 180_000

const when = <A>(look: () => A | undefined) =>
  Effect.retry(
    Effect.suspend(() => Effect.fromNullishOr(look())),
    Schedule.spaced("25 millis"),
  )

/** Real runners on one database. The test's own process is none. */
const makeSite = async (kind: Kind) => {
  const place = new Place({ notes: "mine\n" }).commit()
  const [logs, database] = [`${place.root}/logs`, await createDatabase(kind, place.root)]
  fs.mkdirSync(logs)
  const runners = new Set<ChildProcess>()
  onTestFinished(async () => void (await Promise.all(Array.from(runners, (it) => (it.kill(9), once(it, "exit"))))))

  const launch = () => {
    const { command, args } = fixture("../durable/runner.ts", database, place.cwd, logs)
    const runner = spawn(command, args, { env: place.env, stdio: ["ignore", "pipe", "inherit"] })
    runners.add(runner.once("exit", () => runners.delete(runner)))
    let output = ""
    runner.stdout.on("data", (text) => (output += text))
    return { runner, output: () => output }
  }
  const log = (name: string): Array<{ runner: number; agent: number; sessionId: string }> =>
    fs.existsSync(`${logs}/${name}`)
      ? fs
          .readFileSync(`${logs}/${name}`, "utf8")
          .split("\n")
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : []
  /** Until every runner has work of its own. */
  const settle = Effect.gen(function* () {
    for (const seen = new Set<number>(); seen.size < runners.size;)
      seen.add(yield* Probe.execute({ key: crypto.randomUUID() }))
  })
  const count = kind === "SQLite" ? 1 : 2
  const death = when(() => (runners.size < count ? true : undefined))

  return {
    place,
    launch,
    log,
    settle,
    death,
    isArmed: () => fs.existsSync(`${logs}/kill`),
    killIn: (point: string) => fs.writeFileSync(`${logs}/kill`, point),
    kill: (pid: number) => Effect.suspend(() => (process.kill(pid, "SIGKILL"), death)),
    /** With PostgreSQL the other runner goes on. */
    recover: () => void (kind === "SQLite" && launch()),
    begin: Effect.fnUntraced(function* (task: Partial<typeof Task.payloadSchema.Type> = {}) {
      for (let started = 0; started < count; started++) launch()
      if (count > 1) yield* settle
      return yield* Durable.start(Task, { name: "task", hangs: false, sandbox: "off", ...task })
    }),
    run: <A, E>(test: Effect.Effect<A, E, Needs>) =>
      inPlace(place, Effect.provide(test, recipeFor(database, { runner: false }))),
  }
}

type Needs = Durable.Runs | Effect.Services<ReturnType<typeof Probe.execute> | ReturnType<typeof Stage.list>>
type Site = Awaited<ReturnType<typeof makeSite>>

const approve = Effect.fnUntraced(function* (id: string) {
  yield* until(id, "waiting")
  yield* (yield* Durable.Runs).answer(id, "review", { _tag: "Approve" })
})

const expectFinishedOnce = Effect.fnUntraced(function* ({ place, log }: Site, id: string, first = "whole\n") {
  yield* until(id, "done")
  expect(log("finished")).toHaveLength(1)
  expect(place.sh("git status --porcelain; cat first second")).toBe(`?? first\n?? second\n${first}whole\n`)
  expect(yield* Stage.list({ cwd: place.cwd })).toEqual([])
  const applies = yield* (yield* History.make({ cwd: place.cwd })).turns({ count: 10 })
  expect(applies.entries.map(({ kind }) => kind)).toEqual(["apply"])
  return yield* Task.execute({ name: "task", hangs: false, sandbox: "off" })
}, Effect.scoped)

describe.each(kinds)("with %s, a task finishes once after kill -9", { timeout }, (kind) => {
  it.for(noBubblewrap ? (["off"] as const) : (["off", "strict"] as const))(
    "in a turn, with the sandbox %s",
    async (sandbox) => {
      const site = await makeSite(kind)
      await site.run(
        Effect.gen(function* () {
          const id = yield* site.begin({ hangs: true, sandbox })
          const { runner } = yield* when(() => site.log("hanging")[0])
          expect(yield* until(id, "running")).toMatchObject({ step: "two", waitsFor: [] })
          yield* site.kill(runner)
          site.recover()
          yield* until(id, "waiting")
          expect(site.place.sh("git status --porcelain")).toBe("")
          yield* approve(id)

          expect((yield* expectFinishedOnce(site, id)).restarted).toBe(true)
          const { sessionId } = site.log("prompts")[0]!
          const again = expect.stringMatching(/^\[.* was interrupted .* taken back\.\]\s+Write the second and hang$/)
          expect(site.log("prompts")).toEqual([
            { sessionId, text: "Write the first", files: ["notes"] },
            { sessionId, text: "Write the second and hang", files: ["first", "notes"] },
            { sessionId, text: again, files: ["first", "notes"] },
          ])
        }),
      )
    },
  )

  it("in the wait", async () => {
    const site = await makeSite(kind)
    await site.run(
      Effect.gen(function* () {
        const id = yield* site.begin()
        yield* until(id, "waiting")
        yield* site.kill(site.log("written")[0]!.runner)
        yield* approve(id)
        const late = yield* Effect.flip((yield* Durable.Runs).answer(id, "review", { _tag: "Reject" }))
        expect(late).toMatchObject({ _tag: "AlreadyAnswered", answer: { _tag: "Approve" } })
        expect(yield* until(id, "queued")).toMatchObject({ waitsFor: [] })
        site.recover()
        yield* expectFinishedOnce(site, id)
        expect(site.log("prompts")).toHaveLength(2)
      }),
    )
  })

  it.for(["halfway", "at the end"])("in the apply, %s", async (point) => {
    const site = await makeSite(kind)
    await site.run(
      Effect.gen(function* () {
        site.killIn(point)
        const id = yield* site.begin()
        yield* approve(id)
        yield* site.death
        expect(site.place.sh("ls")).toBe(point === "halfway" ? "first\nnotes\n" : "first\nnotes\nsecond\n")
        // A second apply would trip over this.
        if (point === "at the end") site.place.put({ first: "edited since\n" })
        site.recover()
        const { outcome } = yield* expectFinishedOnce(site, id, point === "halfway" ? "whole\n" : "edited since\n")
        expect(outcome).toMatchObject({ _tag: "Applied", files: [{ path: "first" }, { path: "second" }] })
      }),
    )
  })
})

describe.each(kinds)("with %s, a cancel from another process", { timeout }, (kind) => {
  it("ends the agent and drops the stage", async () => {
    const site = await makeSite(kind)
    await site.run(
      Effect.gen(function* () {
        const id = yield* site.begin({ hangs: true })
        const { agent } = yield* when(() => site.log("hanging")[0])
        yield* (yield* Durable.Runs).cancel(id)
        yield* until(id, "cancelled")
        expect(isRunning(agent)).toBe(false)
        expect(yield* Stage.list({ cwd: site.place.cwd })).toEqual([])
        expect(site.place.sh("git status --porcelain")).toBe("")
      }),
    )
  })

  it("rolls back an apply whose runner was killed halfway", async () => {
    const site = await makeSite(kind)
    await site.run(
      Effect.gen(function* () {
        site.killIn("halfway")
        const id = yield* site.begin()
        yield* approve(id)
        yield* site.death
        yield* (yield* Durable.Runs).cancel(id)
        site.recover()
        yield* until(id, "cancelled")
        expect(site.place.sh("git status --porcelain")).toBe("")
        expect(yield* Stage.list({ cwd: site.place.cwd })).toEqual([])
      }),
    )
  })
})

it("a second runner on one SQLite file is refused", { timeout }, async () => {
  const site = await makeSite("SQLite")
  await site.run(
    Effect.gen(function* () {
      const id = yield* site.begin()
      yield* until(id, "waiting")
      const { runner, output } = site.launch()
      expect(yield* Effect.promise(() => once(runner, "close"))).toEqual([1, null])
      expect(output()).toContain("Another runner is using")
      yield* approve(id)
      yield* expectFinishedOnce(site, id)
    }),
  )
})

it("a turn does not fail when its agent is ended with the runner, as at a reboot", { timeout }, async () => {
  const site = await makeSite("SQLite")
  await site.run(
    Effect.gen(function* () {
      const id = yield* site.begin({ hangs: true })
      const { agent, runner } = yield* when(() => site.log("hanging")[0])
      process.kill(agent, "SIGKILL")
      process.kill(runner, "SIGTERM")
      yield* site.death
      site.recover()
      yield* approve(id)
      expect((yield* expectFinishedOnce(site, id)).restarted).toBe(true)
    }),
  )
})

it.skipIf(!server)("a runner that joins takes over a run whose runner is stopping", { timeout }, async () => {
  const site = await makeSite("PostgreSQL")
  await site.run(
    Effect.gen(function* () {
      const { runner: leaving } = site.launch()
      const id = yield* Durable.start(Task, { name: "task", hangs: true, sandbox: "off" })
      yield* when(() => site.log("hanging")[0])
      const { runner: joining } = site.launch()
      leaving.kill("SIGTERM")
      yield* approve(id)
      expect((yield* expectFinishedOnce(site, id)).restarted).toBe(true)
      expect(site.log("finished")).toEqual([{ runner: joining.pid }])
    }),
  )
})

it.skipIf(!server)(
  "a runner that freezes while it copies the workspace does not stop the other",
  { timeout },
  async () => {
    const site = await makeSite("PostgreSQL")
    await site.run(
      Effect.gen(function* () {
        site.killIn("frozen in a copy")
        yield* site.begin({ name: "frozen" })
        yield* when(() => (site.isArmed() ? undefined : true))
        const id = yield* Durable.start(Task, { name: "task", hangs: false, sandbox: "off" })
        yield* approve(id)
        yield* until(id, "done")
        expect(site.place.sh("git status --porcelain")).toBe("?? first\n?? second\n")
      }),
    )
  },
)
