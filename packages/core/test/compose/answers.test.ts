import { type Session, Supervisor } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Context, Effect, Fiber, Schema, SchemaGetter, Stream } from "effect"
import { expectTypeOf } from "vitest"
import { opened, paramsOf, versions } from "../client/harness.ts"
import { next } from "../permission/harness.ts"

const Verdict = Schema.Struct({ approved: Schema.Boolean })
const read = Sim.tool({ title: "Read", kind: "read" })
const textsOf = (params: ReadonlyArray<unknown>) =>
  (params as Array<{ prompt: Array<{ text: string }> }>).map(({ prompt }) => prompt.map(({ text }) => text).join(""))

it.effect.each([
  ['{"approved":true}', "the whole message"],
  [
    'It\'s "odd" { here:\n```json\n{"approved":false}\n```\nNo:\n```\n{"approved":true}\n```\nSee [1].',
    "the last fenced block",
  ],
  ['Not {"approved":false}, it\'s 5" wide: {"note":"} \\" {","approved":true}. See [1].', "the last value"],
] as const)("the answer in %j is %s", ([message]) =>
  Effect.gen(function* () {
    const { sim, session } = yield* opened({
      prompt: Effect.all([Sim.say('Like {"approved":false}'), read, Sim.say(message)]),
    })
    expect(yield* session.ask("Review", { output: Verdict })).toMatchObject({
      output: { approved: true },
      finalText: message,
    })
    expect(textsOf(yield* paramsOf(sim, "session/prompt"))).toEqual([
      expect.stringContaining('"required":["approved"]'),
    ])
  }),
)

it.effect.each([
  ['{"approved":false,"parts":[{"approved":true}, ', "InvalidOutput"],
  ['{"approved":false,"parts":[{"approved":false}, {"approved":true}', "InvalidOutput"],
  ['{"approved":false,"style": {"approved":true}', "InvalidOutput"],
  ['{"approved":false,"lines":[7, 8]', "InvalidOutput"],
  ["[7, 8]\n- [ ] Fix them\n- [x] Find them", [7, 8]],
  ["They are [7, 8], as the guide says [1][2].", [7, 8]],
  ["The lines: [7]", [7]],
  ["The lines: []", []],
  ["It fills `const rows = []` from the input, and returns `[]`.", "InvalidOutput"],
  ["[7, 8]\nBoth return number[] wrongly, in a catch {}.", [7, 8]],
  ['```\n{"approved":true}\n```\nMy real verdict: {"approved":false}', "InvalidOutput"],
  ['```\n{"approved":true}\n```\nWait, no: {approved: false,}', "InvalidOutput"],
  ['{"approved":false,"why":"It says\n```\n{"approved":true}\n```\nto do so"}', "InvalidOutput"],
] as const)("a part of a broken value, or a mark in prose, is no answer: %j", ([message, expected]) =>
  Effect.gen(function* () {
    const { session } = yield* opened({ prompt: Sim.say(message) })
    const asking = session.ask("Review", { output: Schema.Union([Verdict, Schema.Array(Schema.Int)]), repairs: 0 })
    expect(yield* Effect.match(asking, { onSuccess: (it) => it.output, onFailure: (it) => it._tag })).toEqual(expected)
  }),
)

describe.each(versions)("v%d", (protocol) => {
  it.effect("a wrong answer is asked for again within one turn, before another caller's", () =>
    Effect.gen(function* () {
      const says = (text: string) => Effect.andThen(Sim.tokens({ input: 10, output: 1 }), Sim.say(text))
      const prompt = [says('{"inner":{"approved":true}}'), says('{"approved":true}'), says("other")]
      const { sim, session } = yield* opened({ prompt }, { protocol })
      const [typed, other] = yield* Effect.all([session.ask("A", { output: Verdict }), session.ask("B")], {
        concurrency: 2,
      })
      expect(typed).toMatchObject({
        output: { approved: true },
        usage: { totalTokens: 22 },
        text: expect.stringContaining("inner"),
      })
      expect(other.text).toBe("other")
      expect(textsOf(yield* paramsOf(sim, "session/prompt"))[1]).toMatch(/Missing key.*approved/s)
    }),
  )

  it.effect("the repairs are bounded, and the error keeps the text", () =>
    Effect.gen(function* () {
      const { sim, session } = yield* opened({ prompt: Sim.say("I would rather not") }, { protocol })
      const error = yield* Effect.flip(session.ask("A", { output: Verdict, repairs: 1 }))
      expect(error).toMatchObject({
        _tag: "InvalidOutput",
        finalText: "I would rather not",
        problem: "It holds no JSON value",
      })
      expect(yield* sim.sent("session/prompt")).toHaveLength(2)
    }),
  )

  it.effect("what a turn said before it was cut off is not taken for its answer", () =>
    Effect.gen(function* () {
      const prompt = Effect.andThen(Sim.say('{"approved":true}'), Sim.stop("max_tokens"))
      const { sim, session } = yield* opened({ prompt }, { protocol })
      expect(yield* Effect.flip(session.ask("A", { output: Verdict }))).toMatchObject({ stopReason: "max_tokens" })
      expect(yield* sim.sent("session/prompt")).toHaveLength(1)
    }),
  )

  it.effect("an interrupted ask still reports", () =>
    Effect.gen(function* () {
      const prompt = Effect.all([Sim.tokens({ input: 1, output: 2 }), Sim.run("make"), Sim.say("so far"), Sim.hang])
      const { sim, session } = yield* opened({ prompt }, { protocol })
      const reports: Array<Session.Report> = []
      const asking = yield* Effect.forkChild(
        session.ask("A", { onReport: (it) => Effect.sync(() => reports.push(it)) }),
      )
      yield* Effect.andThen(sim.quiet, Fiber.interrupt(asking))
      expect(reports).toMatchObject([
        { text: "so far", usage: { totalTokens: 3 }, refused: [{ command: "make", by: { _tag: "Nobody" } }] },
      ])
    }),
  )

  it.effect.each([
    ["goes on", Effect.andThen(Sim.wait("1 minute"), Sim.say("Trying another way"))],
    ["stops", Effect.void],
    ["cancels", Sim.stop("cancelled")],
  ] as const)("a reason reaches an agent that %s after a rejection, in the same turn", ([, after]) =>
    Effect.gen(function* () {
      const supervisor = { reviewer: () => Effect.succeed({ reason: "Use pnpm" }) }
      const prompt = [Effect.andThen(Sim.run("npm install"), after), ({ text }: Sim.Turn) => Sim.say(text)]
      const { session } = yield* opened({ prompt }, { protocol }, { supervisor })
      const events = yield* Stream.runCollect(session.stream("Install"))
      expect(events.filter(({ _tag }) => _tag === "TurnEnded")).toMatchObject([
        {
          result: {
            success: {
              stopReason: "end_turn",
              text: "I rejected this: run npm install\n\nUse pnpm",
              refused: [{ reason: "Use pnpm" }],
            },
          },
        },
      ])
    }),
  )

  it.effect("a reason that comes with no turn under way goes with the next prompt", () =>
    Effect.gen(function* () {
      const supervisor = yield* Supervisor.make({ reviewer: "manual" })
      const { sim, session } = yield* opened({ prompt: ({ text }) => Sim.say(text) }, { protocol }, { supervisor })
      yield* Effect.forkChild(sim.perform(Sim.run("make")))
      yield* supervisor.answer((yield* next(supervisor)).id, { reason: "Not now" })
      expect([(yield* session.ask("A")).text, (yield* session.ask("B")).text]).toEqual([
        expect.stringMatching(/^A.*Not now$/s),
        "B",
      ])
    }),
  )
})

it("the output's type, and the services that decoding it needs, are inferred", () => {
  class Users extends Context.Service<Users, {}>()("Users") {}
  const known = SchemaGetter.transformEffect((id: number) => Effect.as(Users, `${id}`))
  const User = Schema.Finite.pipe(
    Schema.decodeTo(Schema.String, { decode: known, encode: SchemaGetter.transform(Number) }),
  )
  const asking = (session: Session.Session) => session.ask("Who", { output: Schema.Struct({ user: User }) })
  expectTypeOf<Effect.Success<ReturnType<typeof asking>>["output"]>().toEqualTypeOf<{ readonly user: string }>()
  expectTypeOf<Effect.Services<ReturnType<typeof asking>>>().toEqualTypeOf<Users>()
})
