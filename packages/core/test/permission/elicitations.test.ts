import { Elicitations, type Protocol, type V1 } from "@acp-effect/core"
import { expect, it, vi } from "@effect/vitest"
import { Deferred, Effect, Exit, Fiber, Scope, Stream } from "effect"
import { TestClock } from "effect/testing"
import { next, waitFor } from "./harness.ts"

const form = (
  properties: NonNullable<V1.ElicitationSchema["properties"]>,
  required: Array<string> = [],
): Elicitations.Params => ({
  mode: "form",
  sessionId: "s",
  message: "Tell me",
  requestedSchema: { type: "object", properties, required },
})
const visit = (url: string, elicitationId = "e", message = "Sign in"): Elicitations.Params => ({
  mode: "url",
  requestId: 1,
  message,
  url,
  elicitationId,
})

const setUp = Effect.fnUntraced(function* (options?: Elicitations.Options) {
  const service = yield* Elicitations.make(options)
  const connection = yield* service.connection({ agent: "tester" })
  const start = Effect.fnUntraced(function* (params: Elicitations.Params) {
    const reply = yield* Deferred.make<unknown, Protocol.RpcError>()
    yield* Effect.forkChild(connection.ask(params, reply), { startImmediately: true })
    return reply
  })
  return {
    service,
    connection,
    start,
    ask: (params: Elicitations.Params) => Effect.flatMap(start(params), Deferred.await),
  }
})

it.effect("client rule 29: a question names the agent, and can be declined or cancelled", () =>
  Effect.gen(function* () {
    const { service, start } = yield* setUp()
    for (const action of ["decline", "cancel"] as const) {
      const reply = yield* start(form({ name: { type: "string" } }, ["name"]))
      const question = yield* next(service)
      expect(question).toMatchObject({
        agent: "tester",
        sessionId: "s",
        message: "Tell me",
        fields: [{ name: "name", type: "text", required: true }],
      })
      expect(yield* service.answer(question.id, { action })).toBe(true)
      expect(yield* service.answer(question.id, { action: "accept", content: { name: "x" } })).toBe(false)
      expect(yield* Deferred.await(reply)).toEqual({ action })
    }
  }),
)

it.effect("client rule 29: answers that do not fit the form are not sent, and can be corrected", () =>
  Effect.gen(function* () {
    const { service, start } = yield* setUp()
    const reply = yield* start(
      form(
        {
          name: { type: "string", minLength: 2, maxLength: 3 },
          mail: { type: "string", format: "email" },
          day: { type: "string", format: "date" },
          time: { type: "string", format: "date-time" },
          site: { type: "string", format: "uri" },
          size: { type: "string", oneOf: [{ const: "s", title: "Small" }] },
          count: { type: "integer", minimum: 1, maximum: 5 },
          ratio: { type: "number" },
          sure: { type: "boolean" },
          tags: { type: "array", maxItems: 1, items: { type: "string", enum: ["a", "b"] } },
        },
        ["name"],
      ),
    )
    const { id } = yield* next(service)
    const wrong: Array<Record<string, Elicitations.Value | undefined>> = [
      { name: undefined },
      { name: "🦊" },
      { name: "long" },
      { name: 12 },
      { mail: "x" },
      { day: "2026-02-30" },
      { time: "2026-02-03 10:00" },
      { site: "x" },
      { size: "Small" },
      { count: 1.5 },
      { count: 6 },
      { ratio: NaN },
      { sure: "yes" },
      { tags: ["c"] },
      { tags: ["a", "b"] },
      { stray: 1 },
    ]
    for (const content of wrong) {
      const error = yield* Effect.flip(service.answer(id, { action: "accept", content: { name: "ok", ...content } }))
      expect(error.message).toContain(`"${Object.keys(content)[0]}"`)
    }
    const content = {
      name: "🦊🦊",
      mail: "a@b.example",
      day: "2024-02-29",
      time: "2026-02-03T10:00:00Z",
      size: "s",
      count: 5,
      sure: false,
      tags: ["b"],
    }
    yield* service.answer(id, { action: "accept", content: { ...content, ratio: undefined } })
    expect(yield* Deferred.await(reply)).toStrictEqual({ action: "accept", content })
  }),
)

it("a pattern is checked unless it could take very long", () => {
  const check = (pattern: string, value: string) =>
    Elicitations.checkField({ name: "a", title: "a", type: "text", required: true, pattern }, value)
  expect(check("^[a-z]+-\\d{3}$", "abc-12")).toContain("must match")
  expect(check("^[a-z]+-\\d{3}$", "abc-123")).toBeUndefined()
  for (const pattern of ["^(a+)+$", "^(a|a){60}$", `^${"a*".repeat(30)}$`, "("])
    expect(check(pattern, `${"a".repeat(60)}!`)).toBeUndefined()
})

it.effect("client rule 29: a URL is never fetched, and only known completions count, once", () =>
  Effect.gen(function* () {
    const fetched = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("unexpected"))
    const { service, connection, ask } = yield* setUp({
      handler: ({ message }) => Effect.succeed({ action: message === "No" ? "decline" : "accept" }),
    })
    const completions = yield* Effect.forkChild(Stream.runCollect(Stream.take(service.completions, 1)), {
      startImmediately: true,
    })
    expect(yield* ask(visit("https://login.example/a?b=c"))).toEqual({ action: "accept" })
    yield* ask(visit("https://login.example", "declined", "No"))
    yield* TestClock.adjust(1)
    const other = yield* service.connection({ agent: "other" })
    const results = yield* Effect.all([
      other.complete("e"),
      connection.complete("unknown"),
      connection.complete("declined"),
      connection.complete("e"),
      connection.complete("e"),
    ])
    expect(results.map((question) => question?.url)).toEqual([
      undefined,
      undefined,
      undefined,
      "https://login.example/a?b=c",
      undefined,
    ])
    expect(yield* Fiber.join(completions)).toMatchObject([{ elicitationId: "e", agent: "tester" }])
    expect(fetched).not.toHaveBeenCalled()
    fetched.mockRestore()
  }),
)

it.effect("what cannot be shown is refused as invalid", () =>
  Effect.gen(function* () {
    const both = yield* setUp()
    const forms = yield* setUp({ modes: ["form"] })
    const asked = [
      forms.ask(visit("https://login.example")),
      both.ask(visit("javascript:alert(1)")),
      both.ask(visit("nonsense")),
      both.ask(form({ a: { type: "_new" } }, ["a"])),
    ]
    for (const reply of asked) expect((yield* Effect.flip(reply)).code).toBe(-32602)
    expect(forms.service.modes).toEqual(["form"])
  }),
)

it.effect("limits, withdrawal, closure and a failing handler never accept", () =>
  Effect.gen(function* () {
    const scope = yield* Scope.make()
    const { service, start, ask } = yield* Scope.provide(setUp({ maxPending: 1, deadline: "1 minute" }), scope)
    const first = yield* start(form({}))
    yield* waitFor(service, 1)
    expect(yield* ask(form({}))).toEqual({ action: "decline" })
    yield* TestClock.adjust("1 minute")
    expect(yield* Deferred.await(first)).toEqual({ action: "decline" })

    const withdrawn = yield* start(form({}))
    yield* waitFor(service, 1)
    yield* Deferred.succeed(withdrawn, { action: "cancel" })
    expect(yield* service.pending).toEqual([])

    const last = yield* start(form({}))
    yield* Scope.close(scope, Exit.void)
    expect(yield* Deferred.await(last)).toEqual({ action: "cancel" })

    for (const handler of [() => Effect.die("bug"), () => Effect.succeed({ action: "accept" as const })])
      expect(yield* (yield* setUp({ handler })).ask(form({ a: { type: "string" } }, ["a"]))).toEqual({
        action: "cancel",
      })
  }),
)
