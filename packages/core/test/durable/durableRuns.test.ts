import { Stage } from "@acp-effect/core"
import * as Durable from "@acp-effect/core/Durable"
import { Sim } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Latch, Layer, Option, Result, Schema } from "effect"
import { SqlClient } from "effect/sql"
import { TestClock } from "effect/testing"
import { Activity, DurableDeferred, Workflow } from "effect/workflow"
import { Place } from "../workspace/place.ts"
import { inPlace } from "../workspace/turns.ts"
import { answer, Flow, resultOf, stagedIn, start, testApp } from "./app.ts"
import { createDatabase, kinds, sqlOf } from "./databases.ts"
import { until } from "./until.ts"

const reviewedWith = (options: Durable.VerdictOptions) =>
  Effect.fnUntraced(function* (_: string, place: Place) {
    const agent = yield* stagedIn(place)
    yield* agent.ask("work", "Go")
    return yield* agent.verdict("review", options)
  })

const reviewed = reviewedWith({ note: "Please \0 look" })

const Gate = DurableDeferred.make("gate")

const editsNotes = { agent: Sim.edit("notes", "theirs\n"), flow: reviewed }

/** Starts a run, and gives the name of its stage once that waits for a verdict. */
const awaitingReview = Effect.gen(function* () {
  const id = yield* start()
  yield* until(id, "waiting")
  return { id, name: (yield* (yield* Durable.Runs).question(id, "review")).stage }
})

describe.each(kinds)("with %s", (kind) => {
  it("a run says what it waits for, and of many verdicts at once exactly one wins", () =>
    testApp(
      kind,
      editsNotes,
      Effect.fnUntraced(function* (place) {
        const [runs, id] = [yield* Durable.Runs, yield* start()]
        const waitsFor = [{ kind: "verdict", name: "review" }]
        expect(yield* until(id, "waiting")).toMatchObject({ workflow: "Flow", key: "run", step: "review", waitsFor })
        expect(yield* runs.question(id, "review")).toMatchObject({
          workspace: place.cwd,
          note: "Please \0 look",
          files: [{ path: "notes", status: "modified" }],
          patch: expect.stringContaining("-mine\n+theirs\n"),
        })

        const reasons = ["a", "b", "c", "d", "e", "f"]
        const reject = (reason: string) => Effect.result(runs.answer(id, "review", { _tag: "Reject", reason }))
        const results = yield* Effect.forEach(reasons, reject, { concurrency: "unbounded" })
        const reason = reasons[results.findIndex(Result.isSuccess)]
        const lost = new Durable.AlreadyAnswered({ answer: { _tag: "Reject", reason } })
        expect(results.filter(Result.isFailure).map(({ failure }) => failure)).toEqual(Array(5).fill(lost))
        expect(yield* resultOf()).toEqual({ _tag: "Rejected", reason })
        expect(place.sh("git status --porcelain")).toBe("")
        expect(yield* Stage.list(place)).toEqual([])
      }),
    ))

  it("a cancel stops a run in a turn, in the queue or in a wait, and runs its compensations", () => {
    const [working, undone] = [Latch.makeUnsafe(), new Array<string>()]
    return testApp(
      kind,
      {
        concurrency: 1,
        agent: ({ text }) =>
          Effect.andThen(
            Sim.edit("half", "x"),
            text === "waiting" ? Effect.void : Effect.andThen(working.open, Sim.hang),
          ),
        flow: Effect.fnUntraced(function* (key, place) {
          const claim = Activity.make({ name: "claim", execute: Effect.void })
          yield* Workflow.withCompensation(claim, () => Effect.sync(() => void undone.push(key)))
          const agent = yield* stagedIn(place)
          yield* agent.ask("work", key)
          yield* agent.verdict("review")
        }),
      },
      Effect.fnUntraced(function* (place) {
        const [runs, waiting] = [yield* Durable.Runs, yield* start("waiting")]
        yield* until(waiting, "waiting")
        const running = yield* start("running")
        yield* working.await
        const queued = yield* start("queued")
        yield* Effect.repeat(Effect.delay(runs.get(queued), "25 millis"), { until: ({ step }) => step === "work" })
        for (const id of [queued, waiting, running]) {
          yield* runs.cancel(id)
          expect(yield* until(id, "cancelled")).toMatchObject({ waitsFor: [] })
        }
        expect(undone).toEqual(["queued", "waiting", "running"])
        expect(yield* Stage.list(place)).toEqual([])
        expect(yield* Effect.flip(runs.answer(waiting, "review", { _tag: "Approve" }))).toMatchObject({
          reason: { _tag: "Ended" },
        })
      }),
    )
  })

  it("runs are filtered and paged, and a wait of the workflow's own is named", () => {
    return testApp(
      kind,
      { agent: {}, flow: (key) => (key === "held" ? DurableDeferred.await(Gate) : Effect.void) },
      Effect.fnUntraced(function* () {
        const [runs, held] = [yield* Durable.Runs, yield* start("held")]
        for (const key of ["a", "b", "a"]) yield* until(yield* start(key), "done")
        expect((yield* until(held, "waiting")).waitsFor).toEqual([{ kind: "deferred", name: "gate" }])
        const keys = (filter: Durable.Filter) => Effect.map(runs.list(filter), (all) => all.map(({ key }) => key))
        expect(yield* keys({ states: ["done"] })).toEqual(["b", "a"])
        expect(yield* keys({ after: yield* Flow.executionId({ key: "b" }), limit: 1 })).toEqual(["a"])
        expect(yield* keys({ workflow: "Flow", key: "held" })).toEqual(["held"])
        expect(yield* keys({ states: [] })).toEqual([])
        expect(yield* Effect.flip(runs.list({ limit: 0 }))).toMatchObject({ reason: { _tag: "Invalid" } })
        expect(yield* Effect.flip(runs.cancel("none"))).toMatchObject({ reason: { _tag: "NotFound" } })
        expect(yield* Effect.flip(runs.cancel(yield* start("a")))).toMatchObject({ reason: { _tag: "Ended" } })
      }),
    )
  })

  it("a verdict that does not come in time is a rejection, and a late one loses", () =>
    testApp(
      kind,
      { ...editsNotes, flow: reviewedWith({ timeout: "100 millis" }) },
      Effect.fnUntraced(function* () {
        expect(yield* resultOf()).toEqual({ _tag: "Rejected", reason: "No verdict came in time" })
        const late = (yield* Durable.Runs).answer(yield* start(), "review", { _tag: "Approve" })
        expect((yield* Effect.flip(late))._tag).toBe("AlreadyAnswered")
      }),
    ))

  it("the longest answer is stored and read again", () => {
    const text = `\0${"é".repeat(2 ** 23 - 1024)}`
    return testApp(
      kind,
      {
        agent: Sim.say(text),
        flow: Effect.fnUntraced(function* (_, { cwd }) {
          const { finalText } = yield* (yield* Durable.conversation({ cwd })).ask("work", "Go")
          yield* DurableDeferred.await(Gate)
          return finalText === text
        }),
      },
      Effect.fnUntraced(function* () {
        const { id: executionId } = yield* until(yield* start(), "waiting")
        const token = DurableDeferred.tokenFromExecutionId(Gate, { workflow: Flow, executionId })
        yield* DurableDeferred.succeed(Gate, { token, value: undefined })
        expect(yield* resultOf()).toBe(true)
      }),
    )
  })

  it("a database of a later version is refused", async () => {
    const place = new Place()
    const open = Effect.scoped(Layer.build(Durable.layer()))
    const upgrade = SqlClient.SqlClient.use(
      (sql) => sql`INSERT INTO acp_migrations (migration_id, name) VALUES (99, 'x')`,
    )
    const reopen = Effect.flip(Effect.all([open, upgrade, open]))
    const error = await inPlace(place, Effect.provide(reopen, sqlOf(await createDatabase(kind, place.root))))
    expect(error.message).toMatch(/stored by a later version/)
  })
})

it("a revision goes on in the same stage, and an approval may leave files out but must name protected ones", () => {
  const workflow = ".github/workflows/ci.yml"
  return testApp(
    "SQLite",
    {
      agent: ({ text }) => Effect.forEach(text.split(" "), (name) => Sim.writeFile(name, "text\n")),
      flow: Effect.fnUntraced(function* (_, place) {
        const agent = yield* stagedIn(place)
        for (let prompt = "first", round = 1; ; round++) {
          yield* agent.ask(`work ${round}`, prompt)
          const outcome = yield* agent.verdict(`review ${round}`)
          if (outcome._tag !== "Revise") return outcome
          prompt = outcome.comment
        }
      }),
    },
    Effect.fnUntraced(function* (place) {
      const id = yield* start()
      yield* answer(id, { _tag: "Revise", comment: `second ${workflow}` })
      const refusal = (given: Durable.Answer) => Effect.flip(answer(id, given))
      expect(yield* refusal({ _tag: "Approve" })).toMatchObject({ reason: { _tag: "Protected" } })
      expect(yield* refusal({ _tag: "Approve", paths: ["third"] })).toMatchObject({ reason: { _tag: "Invalid" } })
      const misspelt = { _tag: "Approve", path: ["first"], protected: true } as const
      expect(yield* refusal(misspelt)).toMatchObject({ reason: { _tag: "Invalid" } })
      yield* answer(id, { _tag: "Approve", paths: ["./first", ".github/"], protected: true })
      expect(yield* resultOf()).toMatchObject({ _tag: "Applied", files: [{ path: workflow }, { path: "first" }] })
      expect(place.sh("git status --porcelain")).toBe("?? .github/\n?? first\n")
      expect(yield* Stage.list(place)).toEqual([])
    }),
  )
})

it("does not call a change rejected that has been applied in another way", () =>
  testApp(
    "SQLite",
    editsNotes,
    Effect.fnUntraced(function* (place) {
      const { id, name } = yield* awaitingReview
      yield* Effect.scoped(
        Effect.flatMap(Stage.open({ ...place, name }), (stage) => Effect.flatMap(stage.changes, (it) => it.apply())),
      )
      yield* answer(id, { _tag: "Reject" })
      expect(yield* Effect.flip(resultOf())).toMatchObject({ _tag: "WorkspaceError" })
    }),
  ))

it("takes no approval past the deadline, though no runner has noticed it", () =>
  testApp(
    "SQLite",
    { ...editsNotes, flow: reviewedWith({ timeout: "1 hour" }) },
    Effect.fnUntraced(function* () {
      const id = yield* start()
      yield* until(id, "waiting")
      const tomorrow = Effect.andThen(
        TestClock.setTime(Date.now() + 86_400_000),
        (yield* Durable.Runs).answer(id, "review", { _tag: "Approve" }),
      )
      expect(yield* Effect.flip(Effect.provide(tomorrow, TestClock.layer()))).toMatchObject({
        answer: { _tag: "Reject" },
      })
    }),
  ))

it("what is applied is what was shown, whatever has been done to the stage since", () =>
  testApp(
    "SQLite",
    editsNotes,
    Effect.fnUntraced(function* (place) {
      const { id, name } = yield* awaitingReview
      const tamper = ({ cwd }: Stage.Stage) => place.sh(`cd ${cwd}; echo other > notes; touch extra`)
      yield* Effect.scoped(Effect.map(Stage.open({ cwd: place.cwd, name }), tamper))
      yield* answer(id, { _tag: "Approve" })
      yield* until(id, "done")
      expect(place.sh("git status --porcelain; cat notes")).toBe(" M notes\ntheirs\n")
    }),
  ))

it("a conflict writes nothing and fails the step, and the stage goes on waiting", () =>
  testApp(
    "SQLite",
    editsNotes,
    Effect.fnUntraced(function* (place) {
      const id = yield* start()
      yield* until(id, "waiting")
      place.put({ notes: "edited since\n" })
      yield* answer(id, { _tag: "Approve" })
      expect((yield* until(id, "failed")).error).toMatch(/^Nothing was written: notes/)
      expect(place.sh("cat notes")).toBe("edited since\n")
      expect(yield* Stage.list(place)).toMatchObject([{ label: "run", files: 1 }])
    }),
  ))

it("a cancel stops the turn of a child run too", () => {
  const working = Latch.makeUnsafe()
  return testApp(
    "SQLite",
    {
      agent: Effect.andThen(working.open, Sim.hang),
      flow: (key, place) => (key === "parent" ? resultOf("child") : reviewed(key, place)),
    },
    Effect.fnUntraced(function* () {
      const parent = yield* start("parent")
      yield* working.await
      yield* (yield* Durable.Runs).cancel(parent)
      yield* until(yield* start("child"), "cancelled")
    }),
  )
})

it("a run that is put aside at a failure says so, and its turn goes on at a resume", () => {
  const Patient = Workflow.make("Patient", {
    payload: {},
    idempotencyKey: () => "only",
    success: Schema.String,
    error: Durable.StepError,
  }).annotate(Workflow.SuspendOnFailure, true)
  const live = (cwd: string) =>
    Durable.toLayer(
      Patient,
      Effect.fnUntraced(function* () {
        return (yield* (yield* Durable.conversation({ cwd })).ask("work", "Go")).text
      }),
    )
  return testApp(
    "SQLite",
    { agent: { prompt: [Sim.fail("Quota used up"), ({ text }) => Sim.say(text)] }, flow: reviewed },
    Effect.fnUntraced(function* ({ cwd }) {
      yield* Layer.build(live(cwd))
      const id = yield* Durable.start(Patient, {})
      const { waitsFor, error } = yield* until(id, "waiting")
      expect([waitsFor, error]).toEqual([
        [{ kind: "resume", name: "Patient" }],
        expect.stringContaining("Quota used up"),
      ])
      yield* Effect.repeat(Effect.delay(Patient.poll(id), "25 millis"), { until: Option.isSome })
      yield* Patient.resume(id)
      expect(yield* Patient.execute({})).toMatch(/^\[Your previous turn did not finish.*Go$/s)
    }),
  )
})
