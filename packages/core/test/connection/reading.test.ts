import { Connection, Transport } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { expect, it } from "@effect/vitest"
import { Effect, Sink, Stream } from "effect"
import { connected, kindsOf, playTurn, textOf, untilResponse } from "./harness.ts"
import { seeded } from "./model/random.ts"

const encode = (text: string) => new TextEncoder().encode(text)
const frame = (update: object, sessionId = "s") =>
  JSON.stringify({ jsonrpc: "2.0", method: "session/update", params: { sessionId, update } })
const chunk = (text: string, more?: object) =>
  frame({ sessionUpdate: "agent_message_chunk", content: { type: "text", text }, ...more })

/** The events that these reads give. */
const read = (reads: ReadonlyArray<string | Uint8Array>, options?: Connection.Options) =>
  Effect.scoped(
    Effect.gen(function* () {
      const input = Stream.rechunk(
        Stream.fromArray(reads.map((part) => (typeof part === "string" ? encode(part) : part))),
        1,
      )
      const connection = yield* Connection.make(Transport.fromBytes({ input, output: Sink.drain }), options)
      return yield* Stream.runCollect(connection.events)
    }),
  )

it.effect.each([
  { name: "a byte order mark and CRLF", input: `\ufeff${chunk("a")}\r\n${chunk("b")}\r\n`, junk: 0 },
  { name: "a progress line before a frame", input: `${chunk("a")}\nLoading... ${chunk("b")}\n`, junk: 0 },
  { name: "two frames on one line", input: `${chunk("a")}${chunk("b")}\n`, junk: 0 },
  { name: "no last newline", input: `${chunk("a")}\n${chunk("b")}`, junk: 0 },
  { name: "blank lines and indentation", input: `\n  \n\t${chunk("a")}\n\n${chunk("b")}\n`, junk: 0 },
  {
    name: "log lines",
    input: `Loaded.\n42\n${chunk("a")}\n[info] {busy}\n{"level":30,"id":0}\nnull\n${chunk("b")}\n`,
    junk: 5,
  },
  {
    name: "terminal escapes around frames",
    input: `\x1b]0;{title}\x07${chunk("a")}\x1b[0m\n\x1b[2K\r\0${chunk("b")}\n`,
    junk: 0,
  },
  { name: "an unfinished log line before a frame", input: `${chunk("a")}\nThinking...${chunk("b")}\n`, junk: 0 },
  {
    name: "a log of a frame, which is not acted on",
    input: `${chunk("a")}\n[debug] sending: ${chunk("b")}\n${chunk("b")}\n`,
    junk: 1,
  },
  { name: "no jsonrpc marker", input: `${chunk("a")}\n${chunk("b").replace('"jsonrpc":"2.0",', "")}\n`, junk: 0 },
])("reads through $name", ({ input, junk }) =>
  Effect.map(read([input]), (events) => {
    expect(textOf(events)).toBe("ab")
    expect(kindsOf(events)).toEqual(Array(junk).fill("not-a-frame"))
  }),
)

it.effect("a character that is split between reads stays whole", () =>
  Effect.gen(function* () {
    const text = "żółć 日本語 🦊 a\u2028b"
    expect(textOf(yield* read(Array.from(encode(`${chunk(text)}\n`), (byte) => Uint8Array.of(byte))))).toBe(text)
  }),
)

it.effect("a frame at the limit is read, and one byte more is an error after what came before", () =>
  Effect.gen(function* () {
    const longest = chunk("x".repeat(50_000))
    const events = yield* read([`${longest}\n${longest} \n${chunk("never")}\n`], { maxFrameBytes: longest.length })
    expect(events).toMatchObject([{ _tag: "Update" }, { error: { reason: "FrameTooLarge" } }])
  }),
)

it.effect("a line that never ends is refused without being waited for", () =>
  Effect.gen(function* () {
    const input = Stream.forever(Stream.succeed(encode("x".repeat(1000))))
    const connection = yield* Connection.make(Transport.fromBytes({ input, output: Sink.drain }), {
      maxFrameBytes: 100_000,
    })
    expect((yield* connection.closed).message).toContain("limit of 100000 bytes")
  }),
)

it.effect("client rule 7: unknown variants, fields, notifications and codes break nothing", () =>
  Effect.gen(function* () {
    const events = yield* playTurn(
      Effect.all([
        Sim.update({ sessionUpdate: "weather_update", sky: "clear" }),
        Sim.update({
          sessionUpdate: "agent_message_chunk",
          content: { type: "text", text: "kept", annotations: 7 },
          extra: 1,
        }),
        Sim.update({ sessionUpdate: "agent_message_chunk" }),
        Sim.notify("vendor/ping", { n: 1 }),
        Sim.send({ id: "reload", result: {} }),
        Sim.fail("Teapot", { code: 418, data: { why: "short and stout" } }),
      ]),
    )
    expect(kindsOf(events)).toEqual(["repaired", "invalid", "stray-response"])
    expect(events.filter(({ _tag }) => _tag !== "Diagnostic")).toMatchObject([
      { update: { sessionUpdate: "weather_update", sky: "clear" } },
      { update: { content: { text: "kept" }, extra: 1 } },
      { _tag: "Notification", method: "vendor/ping", params: { n: 1 } },
      {
        result: {
          failure: {
            _tag: "AgentError",
            method: "session/prompt",
            code: 418,
            message: "Teapot",
            data: { why: "short and stout" },
          },
        },
      },
    ])
  }),
)

it.effect("a value nested past the limit is cut off and reported; a request that holds one is refused", () =>
  Effect.gen(function* () {
    const deep = "[".repeat(50_000) + "]".repeat(50_000)
    const update = frame({ sessionUpdate: "tool_call", toolCallId: "t", title: "Deep", rawOutput: "DEEP" }).replace(
      '"DEEP"',
      deep,
    )
    const request = `{"jsonrpc":"2.0","id":7,"method":"session/request_permission","params":{"x":${deep}}}`
    const { connection, prompt, sim } = yield* connected({
      verify: false,
      prompt: Effect.andThen(Sim.raw(`${update}\n${request}\n`), Sim.say("on")),
    })
    yield* connection.send("session/prompt", prompt)
    const events = yield* untilResponse(connection)
    expect([kindsOf(events), textOf(events)]).toEqual([["too-deep", "too-deep", "refused"], "on"])
    expect(JSON.stringify(events[1])).toContain('"title":"Deep"')
    yield* sim.waitFor({ id: 7, error: { code: -32602 } })
  }),
)

it.effect("damaged traffic is never a defect or a hang, and intact frames among it come through", () =>
  Effect.gen(function* () {
    const samples = [
      chunk("text"),
      frame({
        sessionUpdate: "tool_call",
        toolCallId: "t",
        title: "T",
        content: [{ type: "diff", path: "/a", newText: "b" }],
      }),
      '{"jsonrpc":"2.0","id":0,"result":{}}',
      '{"jsonrpc":"2.0","id":1,"error":{"code":1e999,"message":{}}}',
      '{"jsonrpc":"2.0","id":{"toString":1},"method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"t"},"options":[]}}',
      '{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":0}}',
      '[{"jsonrpc":"2.0","id":2,"method":"__proto__"}]',
    ]
    const splinters = [
      '"',
      "{",
      "}",
      "[",
      ",",
      "null",
      "\\",
      "\x1b]",
      "\x1b[",
      "\r",
      "\n",
      "\0",
      '"__proto__":',
      "🦊",
    ].map(encode)
    for (let seed = 0; seed < Number(process.env.FUZZ_ROUNDS ?? 400); seed++) {
      const random = seeded(seed)
      const bytes: Array<number> = []
      for (let n = 0; n < 10; n++) {
        const damaged = [...encode(random.pick(samples))]
        for (let cuts = random.below(4); cuts > 0; cuts--)
          damaged.splice(
            random.below(damaged.length),
            random.below(12),
            ...(random.chance(0.7) ? random.pick(splinters) : [random.below(256)]),
          )
        bytes.push(
          ...damaged,
          ...encode(`\n${frame({ sessionUpdate: "current_mode_update", currentModeId: `${n}` })}\n`),
        )
      }
      const reads = []
      while (bytes.length > 0) reads.push(Uint8Array.from(bytes.splice(0, 1 + random.below(300))))
      const events = yield* read(reads)
      const intact = events.flatMap((event) =>
        event._tag === "Update" && event.update.sessionUpdate === "current_mode_update"
          ? [event.update.currentModeId]
          : [],
      )
      expect([intact.join(""), events.at(-1)], `seed ${seed}`).toMatchObject([
        "0123456789",
        { error: { reason: "Ended" } },
      ])
    }
  }),
)
