import { Protocol, V1, V2 } from "@acp-effect/core"
import { describe, expect, it } from "@effect/vitest"
import * as Schema from "effect/Schema"

const v1 = Protocol.codec(1)
const v2 = Protocol.codec(2)
const params = (update: unknown) => ({ sessionId: "s", update })
const call = { sessionUpdate: "tool_call_update", toolCallId: "t" }

describe("leniency markers", () => {
  it("reads a bad optional field as omitted, never as cleared", () => {
    expect(v2.decodeUpdate(params({ ...call, title: 7 }))).toStrictEqual({
      ok: true,
      value: params(call),
      repaired: "dropped params.update.title (expected a string)",
    })
  })

  it("drops bad items and keeps the rest", () => {
    expect(v1.decodeUpdate(params({ ...call, locations: [{ path: "/a" }, {}, { path: "/b" }] }))).toStrictEqual({
      ok: true,
      value: params({ ...call, locations: [{ path: "/a" }, { path: "/b" }] }),
      repaired: "dropped params.update.locations[1] (path: missing)",
    })
  })

  it("empties a bad required list, which must still be present", () => {
    expect(v1.decodeResult("session/list", { sessions: "none" })).toMatchObject({ ok: true, value: { sessions: [] } })
    expect(v1.decodeResult("session/list", {})).toStrictEqual({ ok: false, problem: "result.sessions: missing" })
  })

  it("reads a null collection as empty", () => {
    expect(v1.decodeParams("agentRequest", "session/new", { cwd: "/", mcpServers: null })).toStrictEqual({
      ok: true,
      value: { cwd: "/", mcpServers: [] },
    })
  })

  it("drops all background work when one item is bad", () => {
    const idle = { sessionUpdate: "state_update", state: "idle" }
    const decoded = v2.decodeUpdate(params({ ...idle, background: [{ type: "_job" }, 5] }))
    expect(decoded.ok && decoded.value).toStrictEqual(params(idle))
  })

  it("is strict about unmarked fields", () => {
    expect(v1.decodeUpdate(params({ ...call, toolCallId: 5 }))).toStrictEqual({
      ok: false,
      problem: "params.update.toolCallId: expected a string",
    })
  })

  it("does not let a blob pass for text", () => {
    const decoded = Schema.decodeSync(V1.EmbeddedResourceResource)({ uri: "file:///a", blob: "AA==", text: null })
    expect(decoded).toStrictEqual({ uri: "file:///a", blob: "AA==" })
  })
})

describe("omitted and null", () => {
  it.each([{}, { title: null }, { title: "" }])("keeps %j as it is", (patch) => {
    expect(v2.decodeUpdate(params({ ...call, ...patch }))).toStrictEqual({
      ok: true,
      value: params({ ...call, ...patch }),
    })
  })

  it("fills in no defaults", () => {
    const result = { protocolVersion: 1, agentCapabilities: {} }
    expect(v1.decodeResult("initialize", structuredClone(result))).toStrictEqual({ ok: true, value: result })
  })

  it("reads a null result as empty only where nothing is required", () => {
    expect(v1.decodeResult("session/load", null)).toStrictEqual({ ok: true, value: {} })
    expect(v1.decodeResult("session/new", null)).toStrictEqual({ ok: false, problem: "result.sessionId: missing" })
  })
})

describe.each([v1, v2])("what v$version does not know", (codec) => {
  it.each(["_vendor", "from_the_future", "constructor"])("keeps the update %s raw", (sessionUpdate) => {
    const raw = params({ sessionUpdate, content: 5 })
    const decoded = codec.decodeUpdate(raw)
    expect(decoded.ok && decoded.value).toBe(raw)
  })

  it("refuses a known tag with a bad payload", () => {
    expect(codec.decodeUpdate(params({ sessionUpdate: "tool_call_update" }))).toStrictEqual({
      ok: false,
      problem: "params.update.toolCallId: missing",
    })
  })

  it("keeps unknown fields through a repair", () => {
    const decoded = codec.decodeUpdate(params({ ...call, title: 7, vendor: [1] }))
    expect(decoded.ok && decoded.value).toStrictEqual(params({ ...call, vendor: [1] }))
  })

  it.each(["constructor", "__proto__", "_vendor/ping", "proxy/successor", ""])("lacks the method %j", (method) => {
    expect(codec.has("agentRequest", method)).toBe(false)
    expect(codec.isUnstable("agentRequest", method)).toBe(false)
    expect(codec.decodeParams("agentRequest", method, {}).ok).toBe(false)
    expect(codec.decodeResult(method, {}).ok).toBe(false)
    expect(codec.checkParams("agentRequest", method, {})).toMatch("no such method")
    expect(codec.checkResult(method, {})).toMatch("no such method")
  })
})

describe("v1 auth methods", () => {
  const decode = (method: object) => {
    const decoded = v1.decodeResult("initialize", { protocolVersion: 1, authMethods: [method] })
    return decoded.ok && decoded.value.authMethods
  }

  it.each([{}, { type: "agent" }, { type: "env_var", vars: [{ name: "KEY" }] }])("keeps %j", (rest) => {
    expect(decode({ id: "a", name: "A", ...rest })).toStrictEqual([{ id: "a", name: "A", ...rest }])
  })

  it("never takes a bad terminal method for the agent's own", () => {
    expect(decode({ id: "a", name: "A", type: "terminal", args: 5 })).toStrictEqual([])
  })
})

describe("method tables", () => {
  it("knows each method's version, kind and stability", () => {
    expect([v1, v2].map((codec) => codec.has("agentRequest", "session/load"))).toEqual([true, false])
    expect([v1, v2].map((codec) => codec.has("agentRequest", "auth/login"))).toEqual([false, true])
    expect(v1.has("clientRequest", "session/load")).toBe(false)
    expect(v1.has("agentNotification", "$/cancel_request")).toBe(true)
    expect(v1.has("clientNotification", "$/cancel_request")).toBe(true)
    expect(["session/fork", "session/new"].map((method) => v2.isUnstable("agentRequest", method))).toEqual([
      true,
      false,
    ])
  })
})

describe("Schemas", () => {
  it("guards a value only if it needs no repair", () => {
    const is = Schema.is(V2.SessionUpdate)
    expect([call, { ...call, title: 7 }, { sessionUpdate: "tool_call_update" }].map(is)).toEqual([true, false, false])
  })

  it("composes with other Schemas and names the cause of a failure", () => {
    const decode = Schema.decodeUnknownSync(Schema.Struct({ block: V1.ContentBlock }))
    expect(() => decode({ block: { type: "text" } })).toThrow("ContentBlock.text: missing")
  })
})
