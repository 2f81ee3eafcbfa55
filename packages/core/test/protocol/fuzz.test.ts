import { Protocol, V1, V2 } from "@acp-effect/core"
import { assert, describe, it } from "@effect/vitest"
import * as Schema from "effect/Schema"
import { messages, Samples } from "./samples.ts"

describe.each([1, 2] as const)("v%i under random damage", (version) => {
  const codec = Protocol.codec(version)
  const update = messages(version).find(({ method }) => method === "session/update")!

  it("never throws or changes its input, reports in one short line, and repairs once and for all", () => {
    const samples = new Samples(version, 2)
    const all = messages(version)
    for (const { definition, decode, check } of all) {
      for (let round = 0; round < 60; round++) {
        // Every third message is meant for another method.
        const raw = samples.damaged(round % 3 === 0 ? all[round % all.length]!.definition : definition, 12)
        const before = JSON.stringify(raw)
        const decoded = decode(codec, raw)
        const fault = check(codec, raw)
        const report = decoded.ok ? decoded.repaired : decoded.problem
        assert.strictEqual(JSON.stringify(raw), before)
        if (report !== undefined) {
          assert.match(report, /^.{1,600}$/)
          assert.notMatch(report, /_word|polluted|file:/)
          assert.isDefined(fault, before)
        }
        if (decoded.ok) assert.deepStrictEqual(decode(codec, decoded.value), { ok: true, value: decoded.value })
      }
    }
    assert.notProperty({}, "polluted")
  })

  it("gives the same outcome on the fast path for updates", () => {
    const samples = new Samples(version, 3)
    for (let round = 0; round < 20_000; round++) {
      const raw = round % 5 === 0 ? samples.valid(update.definition) : samples.damaged(update.definition, 1)
      assert.strictEqual(JSON.stringify(codec.decodeUpdate(raw)), JSON.stringify(update.decode(codec, raw)))
    }
  })

  it("gives the same outcome through the Schemas", () => {
    const samples = new Samples(version, 4)
    const schemas: Record<string, Schema.Codec<unknown, unknown>> = version === 1 ? V1 : V2
    for (const { definition, decode } of messages(version)) {
      const schema = schemas[definition]!
      for (let round = 0; round < (definition === update.definition ? 1000 : 30); round++) {
        const raw = samples.damaged(definition) ?? {}
        const expected = decode(codec, raw)
        const actual = Schema.decodeResult(schema)(raw)
        assert.strictEqual(actual._tag === "Success", expected.ok, JSON.stringify(raw))
        if (actual._tag === "Success" && expected.ok) {
          assert.deepStrictEqual(actual.success, expected.value)
          assert.deepStrictEqual(Schema.encodeUnknownSync(schema)(actual.success), expected.value)
        }
      }
    }
  })

  it("treats __proto__ as plain data, in a repaired copy too", () => {
    const raw: unknown = JSON.parse(`{"__proto__":{"polluted":1},"sessionId":"s","_meta":5}`)
    const decoded = codec.decodeParams("agentNotification", "session/cancel", raw)
    assert(decoded.ok)
    assert.strictEqual(Object.getPrototypeOf(decoded.value), Object.prototype)
    assert.strictEqual(JSON.stringify(decoded.value), `{"__proto__":{"polluted":1},"sessionId":"s"}`)
    assert.isFalse(
      codec.decodeParams("agentNotification", "session/cancel", JSON.parse(`{"__proto__":{"sessionId":"s"}}`)).ok,
    )
  })

  it("does not descend into free-form values, however deep", () => {
    let deep: unknown = []
    for (let depth = 0; depth < 100_000; depth++) deep = [deep]
    const params = { sessionId: "s", update: { sessionUpdate: "tool_call_update", toolCallId: "t", rawInput: deep } }
    assert.isTrue(codec.decodeUpdate(params).ok)
    assert.isUndefined(codec.checkParams("clientNotification", "session/update", params))
  })

  it("names three repairs and counts the rest", () => {
    const decoded = codec.decodeResult("session/list", { sessions: Array.from({ length: 100_000 }, () => 0) })
    assert(decoded.ok)
    assert.match(decoded.repaired ?? "", /^dropped result.sessions\[0\].*\[2\] \(expected an object\); and 99997 more$/)
  })
})
