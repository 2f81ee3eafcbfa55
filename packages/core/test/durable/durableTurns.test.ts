import { Policy, Stage } from "@acp-effect/core"
import * as Durable from "@acp-effect/core/Durable"
import { Sim } from "@acp-effect/testkit"
import { expect, it } from "@effect/vitest"
import { Effect, Latch, Schema } from "effect"
import { Tool, Toolkit } from "effect/ai"
import { Activity } from "effect/workflow"
import { answer, resultOf, stagedIn, start, testApp } from "./app.ts"
import { until } from "./until.ts"

it("has a typed answer, tools and one session, and is not asked again after a wait", () => {
  const Tickets = Toolkit.make(
    Tool.make("ticket", { parameters: Schema.Struct({ id: Schema.Int }), success: Schema.String }),
  )
  const Due = Schema.Struct({ due: Schema.DateFromString })
  const turns: Array<string> = []
  return testApp(
    "SQLite",
    {
      agent: Effect.fnUntraced(function* ({ sessionId, number }) {
        turns.push(`${sessionId} ${number}`)
        const { output } = yield* Sim.callTool("ticket", { id: number })
        yield* Sim.edit("notes", `${number}\n`)
        yield* Sim.say(`{"due": "${/2030-[\d-]+/.exec(JSON.stringify(output))?.[0]}"}`)
      }),
      flow: Effect.fnUntraced(
        function* (_, place) {
          const agent = yield* stagedIn(place, { tools: Tickets })
          const first = yield* agent.ask("one", "When?", { output: Due })
          yield* agent.verdict("review")
          const second = yield* agent.ask("two", "And the next?", { output: Due })
          return [first, second].map(({ output, restarted }) => [output.due.getUTCDate(), restarted])
        },
        Effect.provide(Tickets.toLayer({ ticket: ({ id }) => Effect.succeed(`2030-01-0${id}`) })),
      ),
    },
    Effect.fnUntraced(function* () {
      yield* answer(yield* start(), { _tag: "Approve" })
      expect(yield* resultOf()).toEqual([
        [1, false],
        [2, false],
      ])
      expect(turns).toEqual(["session-1 1", "session-1 2"])
    }),
  )
})

it("two steps under one name fail the run", () =>
  testApp(
    "SQLite",
    {
      agent: Sim.say("Yes"),
      flow: Effect.fnUntraced(function* (_, { cwd }) {
        yield* (yield* Durable.conversation({ cwd })).ask("same", "One")
        yield* (yield* Durable.conversation({ cwd })).ask("same", "Two")
      }),
    },
    Effect.fnUntraced(function* () {
      expect((yield* until(yield* start(), "failed")).error).toBe("This run already has a step named same")
      expect(yield* Effect.flip(resultOf())).toMatchObject({ _tag: "RunError", reason: { _tag: "DuplicateName" } })
    }),
  ))

it("a turn past its budget fails and leaves no edit, and a retry is told so", () => {
  const edits = (...names: Array<string>) => Effect.forEach(names, (name) => Sim.edit(name, "text\n"))
  return testApp(
    "SQLite",
    {
      agent: { prompt: [edits("kept"), edits("kept", "half", "more"), ({ text }) => Sim.say(text)] },
      flow: Effect.fnUntraced(function* (_, place) {
        const agent = yield* stagedIn(place, { budget: { toolCalls: 2 } })
        yield* agent.ask("one", "Begin")
        const failures: Array<string> = []
        const { text } = yield* agent.ask("two", "Go on").pipe(
          Effect.tapError(({ _tag }) => Effect.sync(() => failures.push(_tag))),
          Activity.retry({ times: 1 }),
        )
        return { failures, text, files: (yield* agent.apply("apply")).map(({ path }) => path) }
      }),
    },
    Effect.fnUntraced(function* (place) {
      expect(yield* resultOf()).toEqual({
        failures: ["BudgetExceeded"],
        text: expect.stringMatching(/did not finish.*taken back.*Go on$/s),
        files: ["kept"],
      })
      expect(place.sh("git status --porcelain")).toBe("?? kept\n")
    }),
  )
})

it("what an apply leaves out stays for a later step", () =>
  testApp(
    "SQLite",
    {
      agent: { prompt: Effect.forEach(["docs", "code"], (name) => Sim.edit(name, "text\n")) },
      flow: Effect.fnUntraced(function* (_, place) {
        const agent = yield* stagedIn(place)
        yield* agent.ask("work", "Begin")
        const steps = [yield* agent.apply("some", { paths: ["docs"] }), yield* agent.apply("rest")]
        return steps.map((files) => files.map(({ path }) => path))
      }),
    },
    Effect.fnUntraced(function* (place) {
      expect(yield* resultOf()).toEqual([["docs"], ["code"]])
      expect(place.sh("git status --porcelain")).toBe("?? code\n?? docs\n")
    }),
  ))

it("the policy settles every question, and the database is no part of the changes", () =>
  testApp(
    "SQLite",
    {
      databaseInWorkspace: true,
      agent: Effect.all([Sim.edit("notes", "new\n"), Sim.run("deploy"), Sim.wait("10 millis")]),
      flow: Effect.fnUntraced(function* (_, { cwd }) {
        const policy = Policy.make({ mode: "allow-edits" })
        const agent = yield* Durable.conversation({ cwd, policy, client: { witness: true } })
        const { refused, changes } = yield* agent.ask("work", "Go")
        const copy = yield* Durable.staged({ cwd, stage: { sandbox: "off" } })
        return { refused: refused.map(({ command }) => command), changes, seen: (yield* copy.check("ls", "ls")).output }
      }),
    },
    Effect.fnUntraced(function* () {
      const changes = [{ path: "notes", status: "modified" }]
      expect(yield* resultOf()).toEqual({ refused: ["deploy"], changes, seen: "notes\n" })
    }),
  ))

it("a check sees the stage, adds nothing to it and is stopped on time, and an undone change needs no verdict", () =>
  testApp(
    "SQLite",
    {
      agent: ({ text }) => Sim.edit("notes", text),
      flow: Effect.fnUntraced(function* (_, place) {
        const agent = yield* stagedIn(place)
        yield* agent.ask("change", "changed\n")
        const checks = [
          yield* agent.check("fails", "cat notes; touch litter; exit 3"),
          yield* agent.check("hangs", "touch litter; echo begun; sleep 60", { timeout: "1 second" }),
        ]
        yield* agent.ask("undo", "mine\n")
        return [...checks, yield* agent.verdict("review")]
      }),
    },
    Effect.fnUntraced(function* ({ cwd }) {
      expect(yield* resultOf()).toMatchObject([
        { exitCode: 3, output: "changed\n" },
        { exitCode: null, output: "begun\nThe check was stopped after 1 s." },
        { _tag: "Unchanged" },
      ])
      expect(yield* Stage.list({ cwd })).toEqual([])
    }),
  ))

it("a turn is not blamed for what another run applies meanwhile", () => {
  const [begun, applied] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const during = Effect.andThen(begun.open, applied.await)
  return testApp(
    "SQLite",
    {
      agent: ({ text }) => (text === "slow" ? Sim.run("./build", { ask: false, during }) : Sim.edit("made", "text\n")),
      flow: Effect.fnUntraced(function* (key, place) {
        const agent = yield* stagedIn(place)
        const { changedFiles } = yield* agent.ask("work", key)
        yield* agent.verdict("review")
        return changedFiles
      }),
    },
    Effect.fnUntraced(function* () {
      const quick = yield* start("quick")
      yield* until(quick, "waiting")
      yield* start("slow")
      yield* begun.await
      yield* answer(quick, { _tag: "Approve" })
      yield* until(quick, "done")
      yield* applied.open
      expect(yield* resultOf("slow")).toEqual([])
    }),
  )
})

it("runs a few turns at a time, and those of a conversation under way come before a long list", () => {
  const [prompts, go] = [new Array<string>(), Latch.makeUnsafe()]
  return testApp(
    "SQLite",
    {
      concurrency: 1,
      agent: ({ text }) => (prompts.push(text), Effect.andThen(go.await, Sim.wait("100 millis"))),
      flow: Effect.fnUntraced(function* (key, { cwd }) {
        const agent = yield* Durable.conversation({ cwd })
        for (const name of ["one", "two"]) yield* agent.ask(name, `${key} ${name}`)
      }),
    },
    Effect.fnUntraced(function* () {
      const runs = yield* Durable.Runs
      const ids = yield* Effect.forEach(["a", "b", "c", "d", "e", "f"], (key) => start(key))
      const queued = Effect.delay(runs.list({ states: ["queued"] }), "25 millis")
      yield* Effect.repeat(queued, {
        until: (all) => prompts.length > 0 && all.filter(({ step }) => step).length === 5,
      })
      expect(prompts).toHaveLength(1)
      yield* go.open
      yield* Effect.forEach(ids, (id) => until(id, "done"))
      expect(prompts.findIndex((text) => text.endsWith("two"))).toBeLessThan(5)
    }),
  )
})

it("a turn that lost a race is not run again over later work", () => {
  const working = Latch.makeUnsafe()
  let passes = 0
  return testApp(
    "SQLite",
    {
      agent: ({ text }) =>
        text.endsWith("slow") ? Effect.andThen(working.open, Sim.hang) : Sim.edit("made", "text\n"),
      flow: Effect.fnUntraced(function* (_, place) {
        const agent = yield* stagedIn(place)
        yield* Effect.raceFirst(agent.ask("slow", "slow"), passes++ === 0 ? working.await : Effect.never)
        yield* agent.ask("quick", "quick")
        yield* agent.verdict("review")
      }),
    },
    Effect.fnUntraced(function* (place) {
      yield* answer(yield* start(), { _tag: "Approve" })
      expect(yield* Effect.flip(resultOf())).toMatchObject({ reason: { _tag: "OutOfOrder" } })
      expect(yield* Stage.list(place)).toMatchObject([{ files: 1 }])
    }),
  )
})
