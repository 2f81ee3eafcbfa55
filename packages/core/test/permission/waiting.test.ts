import { Policy, Supervisor } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Exit, Fiber, Random, Scope, Stream, Tracer } from "effect"
import { TestClock } from "effect/testing"
import { at, next, offer, open, shell, supervise, waitFor } from "./harness.ts"

const edit = at("edit", "a")

it.effect("a request waits for hours while others are decided, and the first answer wins", () =>
  Effect.gen(function* () {
    const { supervisor, start, verdict, events } = yield* supervise({ reviewer: "manual" })
    const { outcome, decision } = yield* start(edit)
    yield* TestClock.adjust("10 hours")
    expect(yield* verdict(at("read", "a"))).toBe("allow")
    const { id } = yield* next(supervisor)
    expect(yield* supervisor.answer(id, { optionId: "allow_always-0" })).toBe(true)
    expect(yield* supervisor.answer(id, "reject")).toBe(false)
    expect(yield* supervisor.pending).toEqual([])
    expect(yield* Deferred.await(outcome)).toEqual({ outcome: "selected", optionId: "allow_once-1" })
    expect(yield* decision).toMatchObject({ verdict: "allow", by: { _tag: "Person" } })
    expect(events.filter(({ request }) => request.id === id).map(({ _tag }) => _tag)).toEqual([
      "PermissionAsked",
      "PermissionDecided",
    ])
  }),
)

it.effect("client rule 28: an option that was not offered is refused, and the request goes on waiting", () =>
  Effect.gen(function* () {
    const { supervisor, start } = yield* supervise({ reviewer: "manual" })
    yield* start(edit, offer("allow_once", "allow_once", "reject_once"))
    const { id } = yield* next(supervisor)
    for (const answer of [{ optionId: "made-up" }, "allow"] as const)
      expect((yield* Effect.flip(supervisor.answer(id, answer))).message).toContain("allow_once-1")
    expect(yield* supervisor.answer(id, { optionId: "allow_once-1" })).toBe(true)
  }),
)

it.effect("the stream gives each waiting request once, across sessions", () =>
  Effect.gen(function* () {
    const { supervisor, start } = yield* supervise({ reviewer: "manual" })
    yield* start(edit)
    yield* waitFor(supervisor, 1)
    const seen = yield* Effect.forkChild(Stream.runCollect(Stream.take(supervisor.requests, 2)))
    yield* (yield* open(supervisor, { sessionId: "other" })).start(edit)
    expect((yield* Fiber.join(seen)).map(({ sessionId }) => sessionId)).toEqual(["s", "other"])
  }),
)

it.effect.each([
  ["reject-newest", 2],
  ["reject-oldest", 0],
] as const)("overflow %j refuses one, and never what a rule decides", ([overflow, loser]) =>
  Effect.gen(function* () {
    const { supervisor, start, verdict } = yield* supervise({ reviewer: "manual", maxPending: 2, overflow })
    const started = yield* Effect.forEach(["0", "1", "2"], (name) =>
      Effect.tap(start(shell(name)), () => TestClock.adjust(1)),
    )
    expect(yield* started[loser]!.decision).toMatchObject({ verdict: "reject", by: { _tag: "Overflow" } })
    expect((yield* supervisor.pending).map(({ command }) => command)).toEqual(["0", "1", "2"].toSpliced(loser, 1))
    expect(yield* verdict(at("read", "a"))).toBe("allow")
  }),
)

it.effect.each(["reject", "cancel"] as const)(
  "at the deadline the verdict is %s, and the reviewer is interrupted",
  (onDeadline) =>
    Effect.gen(function* () {
      const stopped = yield* Deferred.make<void>()
      const reviewer = () => Effect.onInterrupt(Effect.never, () => Deferred.succeed(stopped, undefined))
      const { start } = yield* supervise({ reviewer, deadline: "1 minute", onDeadline })
      const { outcome, decision } = yield* start(edit)
      yield* TestClock.adjust("59 seconds")
      expect(yield* Deferred.isDone(outcome)).toBe(false)
      yield* TestClock.adjust("1 second")
      expect(yield* decision).toMatchObject({ verdict: onDeadline, by: { _tag: "Deadline" } })
      expect((yield* Deferred.await(outcome)).outcome).toBe(onDeadline === "reject" ? "selected" : "cancelled")
      expect(yield* Deferred.isDone(stopped)).toBe(true)
    }),
)

it.effect("the deadline also ends a rule that never answers", () =>
  Effect.gen(function* () {
    const { start } = yield* supervise({
      policy: Policy.make({ rules: [Policy.rule("stuck", () => Effect.never)] }),
      deadline: "1 second",
    })
    const { decision } = yield* start(edit)
    yield* TestClock.adjust("1 second")
    expect((yield* decision).by._tag).toBe("Deadline")
  }),
)

it.effect("a reviewer that fails, dies, throws, quits or answers nonsense rejects that one request", () =>
  Effect.gen(function* () {
    const { ask } = yield* supervise({
      reviewer: ({ command }) => {
        if (command === "throw") throw new Error("thrown")
        if (command === "fail") return Effect.fail("no terminal")
        if (command === "die") return Effect.die("bug")
        return command === "quit" ? Effect.interrupt : Effect.succeed(command === "ok" ? "allow" : { optionId: "?" })
      },
    })
    for (const command of ["throw", "fail", "die", "quit", "nonsense"])
      expect(yield* ask(shell(command))).toMatchObject({ verdict: "reject", by: { _tag: "ReviewerFailed" } })
    expect((yield* ask(shell("ok"))).verdict).toBe("allow")
  }),
)

it.effect("a decision is reported before the agent can hear of it", () =>
  Effect.gen(function* () {
    const { supervisor, start, decided } = yield* supervise({ reviewer: "manual" })
    const { outcome } = yield* start(edit)
    const heard = yield* Effect.forkChild(
      Effect.map(Deferred.await(outcome), () => decided().length),
      { startImmediately: true },
    )
    yield* supervisor.answer((yield* next(supervisor)).id, "allow")
    expect(yield* Fiber.join(heard)).toBe(1)
  }),
)

it.effect("a cancellation from outside is reported as it happens", () =>
  Effect.gen(function* () {
    const reviewer = () => Effect.onInterrupt(Effect.never, () => Effect.sleep("1 second"))
    const { supervisor, start, decided } = yield* supervise({ reviewer })
    const { outcome } = yield* start(edit)
    yield* waitFor(supervisor, 1)
    yield* TestClock.adjust(1)
    yield* Deferred.succeed(outcome, { outcome: "cancelled" })
    const reported = decided()
    yield* TestClock.adjust("1 second")
    expect(reported).toMatchObject([{ verdict: "cancel", by: { _tag: "Cancelled" } }])
  }),
)

it.effect("the wait is a span that names no path or command", () =>
  Effect.gen(function* () {
    const spans: Array<Tracer.Span> = []
    const tracer = Tracer.make({ span: (options) => spans[spans.push(new Tracer.NativeSpan(options)) - 1]! })
    const { ask } = yield* supervise({ reviewer: () => Effect.succeed("allow") })
    yield* Effect.withTracer(
      Effect.suspend(() => ask(shell("deploy --token hunter2"))),
      tracer,
    )
    expect(spans.map(({ name, attributes }) => [name, [...attributes.values()].slice(0, 2)])).toEqual([
      ["Supervisor.waitForPerson", ["execute", "agent"]],
    ])
    expect(JSON.stringify([...spans[0]!.attributes])).not.toContain("hunter2")
  }),
)

it.effect("whatever races, each request is settled once, as reported, and allowed only by a winning answer", () =>
  Effect.gen(function* () {
    const winners = new Set<string>()
    const round = Effect.gen(function* () {
      const overflow = (yield* Random.nextBoolean) ? "reject-newest" : "reject-oldest"
      const supervisor = yield* Supervisor.make({ reviewer: "manual", maxPending: 3, overflow, deadline: 4 })
      const scope = yield* Scope.make()
      const { start, decided } = yield* Scope.provide(open(supervisor), scope)
      const someTime = Effect.gen(function* () {
        yield* Effect.sleep(yield* Random.nextIntBetween(0, 9))
        for (let turns = yield* Random.nextIntBetween(0, 3); turns > 0; turns--) yield* Effect.yieldNow
      })
      const one = Effect.fnUntraced(function* (command: string) {
        yield* someTime
        const { outcome, fiber } = yield* start(shell(command))
        const won: Array<string> = []
        const answer = Effect.fnUntraced(function* (verdict: "allow" | "reject") {
          const listed = yield* supervisor.pending
          expect(listed.length).toBeLessThanOrEqual(3)
          yield* Effect.yieldNow
          const mine = listed.find((request) => request.command === command)
          if (mine && (yield* supervisor.answer(mine.id, verdict))) won.push(verdict)
        })
        const rivals = [
          answer("allow"),
          answer("reject"),
          Deferred.succeed(outcome, { outcome: "cancelled" }),
          Fiber.interrupt(fiber),
        ]
        yield* Effect.forEach(rivals, (rival) => Effect.andThen(someTime, Effect.asVoid(rival)), {
          concurrency: "unbounded",
        })
        const sent = yield* Deferred.await(outcome)
        const events = decided().filter(({ request }) => request.command === command)
        expect(events).toHaveLength(1)
        const { verdict, option, by } = events[0]!
        expect(sent).toEqual(option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" })
        expect(won).toEqual(by._tag === "Person" ? [verdict] : [])
        expect(option?.kind === "allow_once").toBe(won[0] === "allow")
        winners.add(by._tag)
      })
      const closing = someTime.pipe(Effect.andThen(someTime), Effect.andThen(Scope.close(scope, Exit.void)))
      const all = yield* Effect.forkChild(
        Effect.all([closing, ...Array.from("abcdefgh", one)], { concurrency: "unbounded" }),
      )
      while (all.pollUnsafe() === undefined) yield* TestClock.adjust(1)
      yield* Fiber.join(all)
      expect(yield* supervisor.pending).toEqual([])
    })
    for (let seed = 0; seed < 100; seed++) yield* Random.withSeed(round, seed)
    expect([...winners].toSorted()).toEqual(["Cancelled", "Closed", "Deadline", "Overflow", "Person"])
  }),
)
