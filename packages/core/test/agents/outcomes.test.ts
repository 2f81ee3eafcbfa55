import { Sim } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { connected, cwd, opened } from "../client/harness.ts"
import { amend, announce, ask, onNode, play, posingAs } from "./harness.ts"

const chunk = (text: string, _meta?: object) =>
  Sim.update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text }, _meta })
const tokens = (count: number) => ({ inputTokens: 2 * count, outputTokens: count, totalTokens: 3 * count })
const ends = (count: number) => Sim.respond({ stopReason: "end_turn", usage: tokens(count) })

it.effect.each([
  [{ code: -32000, message: "Usage limit reached; it resets at noon" }, "quota"],
  [{ code: -32003, message: "No more" }, "quota"],
  [{ code: 401, message: "Your credit balance is too low" }, "quota"],
  [{ code: 429, message: "Quota exceeded for requests per minute" }, "rate"],
  [{ code: -32603, message: "Internal error: Scripted HTTP 429" }, "rate"],
  [{ code: -32603, message: "Internal error", data: { details: "429 Try later" } }, "rate"],
  [{ code: -32603, message: "Internal error", data: { errorKind: "rate_limit" } }, "rate"],
  [{ code: -32603, message: "Disk quota exceeded at main.js:429:3" }, undefined],
] as const)("the limit in %j", ([error, limit]) =>
  Effect.gen(function* () {
    for (const protocol of [1, 2] as const) {
      const prompt = Effect.andThen(Sim.say("a"), Sim.fail(error.message, error))
      const failure = yield* Effect.flip((yield* opened({ prompt }, { protocol })).session.ask("go"))
      expect(failure._tag === "AgentError" ? failure.limit : failure._tag).toBe(limit)
    }
  }),
)

it.live("a failure that codex sends as its answer is a failure", () =>
  Effect.gen(function* () {
    const status = Sim.update({
      sessionUpdate: "session_info_update",
      _meta: { codex: { threadStatus: { type: "systemError" } } },
    })
    const text = chunk("last status: 429 Too Many Requests")
    expect(yield* Effect.flip((yield* play("codex", () => [status, text])).settled)).toMatchObject({ limit: "rate" })
    expect((yield* (yield* play("codex", () => [text])).settled).stopReason).toBe("end_turn")
  }).pipe(onNode),
)

it.live("a thought does not split a word, and an agent's own remark is no part of the answer", () =>
  Effect.gen(function* () {
    const thought = Sim.update({ sessionUpdate: "agent_thought_chunk", content: { type: "text", text: "Hm." } })
    const { report } = yield* play("gemini", () => [chunk("[MODE_UPDATE] plan"), chunk("pa"), thought, chunk("ss")])
    expect(report.text).toBe("pass")
  }).pipe(onNode),
)

describe("a turn is cut short", () => {
  const refused = [announce({ kind: "execute", rawInput: { command: "make" } }), ask(), amend({ status: "failed" })]

  it.live.each([
    ["opencode", refused, true],
    ["copilot", [...refused, chunk("Info: Operation cancelled by user")], true],
    [undefined, [chunk("I will build it."), ...refused], true],
    [undefined, refused, false],
    ["opencode", [...refused, chunk("I could not build it.")], false],
    [undefined, [chunk("I will build it."), ...refused, announce({ toolCallId: "next" })], false],
  ] as const)("by a refusal that nothing follows: %# %s", ([name, steps, cutShort]) =>
    Effect.map(
      play(name, () => steps, { mode: "read-only" }),
      ({ report }) => expect(report.cutShort).toBe(cutShort),
    ).pipe(onNode),
  )
})

describe("usage is the turn's own", () => {
  it.live("summed from the chunks of qwen", () =>
    Effect.gen(function* () {
      const { report, session } = yield* play("qwen", () => [1, 2].map((count) => chunk("", { usage: tokens(count) })))
      expect([report.usage, (yield* session.ask("again")).usage]).toMatchObject([tokens(3), tokens(3)])
    }).pipe(onNode),
  )

  it.live("taken from the running total of copilot", () =>
    Effect.gen(function* () {
      const { session } = yield* posingAs("copilot", { script: { prompt: [ends(2), ends(5)] } })
      const turns = yield* Effect.forEach(["a", "b"], (text) => session.ask(text))
      expect(turns.map(({ usage }) => usage)).toEqual([tokens(2), tokens(3)])
    }).pipe(onNode),
  )

  it.live("or marked as partial, where opencode has called its model more than once", () =>
    Effect.gen(function* () {
      expect((yield* play("opencode", () => [ends(1)])).report.usage).toEqual(tokens(1))
      const { report } = yield* play("opencode", () => [announce({ kind: "read" }), ends(1)])
      expect(report.usage).toEqual({ ...tokens(1), partial: true })
    }).pipe(onNode),
  )

  it.live("and so is the cost, which a resumed session cannot tell at first", () =>
    Effect.gen(function* () {
      const prompt = ({ number }: Sim.Turn) =>
        Sim.update({ sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount: 0.1 * number, currency: "USD" } })
      const { session, client, cwd } = yield* posingAs(undefined, { script: { prompt, adoptSessions: true } })
      const resumed = yield* client.resumeSession("old", { cwd })
      const turns = yield* Effect.forEach([session, session, session, resumed, resumed], (each) => each.ask("go"))
      expect(turns.map(({ cost }) => cost?.amount)).toEqual([0.1, 0.1, 0.1, undefined, 0.1])
    }).pipe(onNode),
  )
})

it.effect("a resume that gives another session fails", () =>
  Effect.gen(function* () {
    const handlers = { "session/resume": Sim.respond({ sessionId: "other" }) }
    const { client } = yield* connected({ handlers }, { protocol: 1 })
    expect(yield* Effect.flip(client.resumeSession("old", { cwd }))).toMatchObject({
      _tag: "ResumeFailed",
      sessionId: "old",
    })
  }),
)

describe("a model", () => {
  const configOptions = [{ id: "model", category: "model", value: "small", values: ["small", "large"] }]
  const listing = (currentValue: string) => ({
    configOptions: [
      {
        id: "model",
        name: "Model",
        type: "select",
        currentValue,
        options: ["small", "large"].map((value) => ({ value, name: value })),
      },
    ],
  })
  const answering = (value: string) => ({ "session/set_config_option": Sim.respond(listing(value)) })
  const modelOf = (...args: Parameters<typeof opened>) =>
    Effect.flatMap(opened(...args), ({ session }) => Effect.map(session.state, ({ options }) => options[0]?.value))

  it.effect("that is not listed is for the agent to refuse", () =>
    Effect.map(
      modelOf({ configOptions, handlers: answering("large-2") }, { protocol: 1 }, { model: "large-2" }),
      (model) => expect(model).toBe("large-2"),
    ),
  )

  it.effect("may be shown by the short name that it had already", () =>
    Effect.map(
      modelOf({ configOptions, handlers: answering("small") }, { protocol: 1 }, { model: "acme-small-2" }),
      (model) => expect(model).toBe("small"),
    ),
  )

  it.live("may be listed late", () =>
    Effect.gen(function* () {
      const late = Effect.all([
        Sim.byDefault,
        Sim.wait("20 millis"),
        Sim.update({ sessionUpdate: "config_option_update", ...listing("large") }),
      ])
      const script = { handlers: { "session/new": Effect.asVoid(late) } }
      expect(yield* modelOf(script, { protocol: 1 }, { model: "large" })).toBe("large")
    }),
  )

  it.effect.each(["large", "large-2"])("that did not take is an error: %s", (model) =>
    Effect.gen(function* () {
      const failure = yield* Effect.flip(
        opened({ configOptions, handlers: answering("small") }, { protocol: 1 }, { model }),
      )
      expect(failure).toMatchObject({ _tag: "Unsupported", message: expect.stringContaining("kept small") })
    }),
  )
})
