import { Protocol } from "@acp-effect/core"
import { describe, expect, it } from "@effect/vitest"

const v1 = Protocol.codec(1)
const v2 = Protocol.codec(2)

describe("strict checks", () => {
  it.each([
    [{ mcpServers: null }, "params.mcpServers: expected an array"],
    [{ mcpServers: undefined }, "params.mcpServers: missing"],
    [{ mcpServers: [{ name: "m", command: "/m", args: [] }] }, "params.mcpServers[0].env: missing"],
    [
      { mcpServers: [{ type: "stdio", name: "m", command: "/m", args: [], env: [] }] },
      "params.mcpServers[0].type: unknown field",
    ],
    [{ _meta: 5 }, "params._meta: expected an object"],
    [{ model: "m" }, "params.model: unknown field"],
    [{ "two\nlines": 1 }, "params.*: unknown field"],
    [{ model: undefined, additionalDirectories: undefined }, undefined],
    [{ _meta: { anything: { at: "all" } } }, undefined],
  ])("judges a v1 session with %j", (fields, problem) => {
    expect(v1.checkParams("agentRequest", "session/new", { cwd: "/", mcpServers: [], ...fields })).toBe(problem)
  })

  it.each([
    [[{ type: "_sketch", strokes: 3 }], undefined],
    [[{ type: "sketch" }], "params.prompt[0].type: an unknown variant must start with an underscore"],
    [[{ type: "text", text: "", annotations: { audience: ["_bot"] } }], undefined],
    [
      [{ type: "text", text: "", annotations: { audience: ["bot"] } }],
      "params.prompt[0].annotations.audience[0]: expected one of assistant, user or an _extension",
    ],
    [
      [{ type: "text", text: "", annotations: { priority: NaN } }],
      "params.prompt[0].annotations.priority: expected a number",
    ],
    [[{ type: "resource_link", name: "a", uri: "a.txt" }], "params.prompt[0].uri: expected a uri"],
    [[undefined], "params.prompt[0]: expected an object"],
    [[], "params.prompt: expected a length of at least 1"],
  ])("judges the v2 prompt %j", (prompt, problem) => {
    expect(v2.checkParams("agentRequest", "session/prompt", { sessionId: "s", prompt })).toBe(problem)
  })

  it("keeps v1's closed unions closed", () => {
    expect(v1.checkParams("agentRequest", "session/prompt", { sessionId: "s", prompt: [{ type: "_sketch" }] })).toBe(
      "params.prompt[0].type: unknown variant",
    )
  })

  it("refuses one version's fields in the other", () => {
    const params = { sessionId: "s", configId: "model", type: "id", value: "fast" }
    expect(v2.checkParams("agentRequest", "session/set_config_option", params)).toBeUndefined()
    expect(v1.checkParams("agentRequest", "session/set_config_option", params)).toBe("params.type: unknown field")
  })

  it("applies conditions between fields", () => {
    const params = { serverId: "m", requestId: "r", method: "ping", toolCallId: "t" }
    expect(v1.checkParams("clientRequest", "mcp/message", params)).toBe("params.sessionId: missing")
  })

  it("asks an error for the data that its code calls for, but reads it without", () => {
    const error = { code: Protocol.ErrorCode.unsupportedProtocolVersion, message: "no" }
    const params = {
      sessionId: "s",
      update: { sessionUpdate: "state_update", state: "idle", stopReason: "error", error },
    }
    expect(v2.checkParams("clientNotification", "session/update", params)).toBe("params.update.error.data: missing")
    expect(v2.decodeUpdate(params)).toStrictEqual({ ok: true, value: params })
  })

  it("allows absent params where nothing is required, and never a null result", () => {
    expect(v2.checkParams("agentRequest", "session/list", undefined)).toBeUndefined()
    expect(v2.checkParams("agentRequest", "session/list", null)).toBe("params: expected an object")
    expect(v1.checkResult("fs/write_text_file", {})).toBeUndefined()
    expect(v1.checkResult("fs/write_text_file", null)).toBe("result: expected an object")
  })
})
