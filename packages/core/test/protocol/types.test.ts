import { Protocol } from "@acp-effect/core"
import type { V1, V2 } from "@acp-effect/core"
import { expectTypeOf, it } from "@effect/vitest"

// These are checked by the compiler.

it("names methods by kind and version", () => {
  expectTypeOf<"session/load" | "auth/login">().toExtend<Protocol.AgentRequest>()
  expectTypeOf<"session/load">().not.toExtend<Protocol.AgentRequest<2>>()
  expectTypeOf<"$/cancel_request">().toExtend<Protocol.AgentNotification & Protocol.ClientNotification>()
  expectTypeOf<"fs/read_text_file">().toExtend<Protocol.ClientRequest<1>>()
})

it("types params and results over the versions that have the method", () => {
  expectTypeOf<Protocol.Params<"session/prompt">>().toEqualTypeOf<V1.PromptRequest | V2.PromptRequest>()
  expectTypeOf<Protocol.Result<"session/load">>().toEqualTypeOf<V1.LoadSessionResponse>()
  expectTypeOf<Protocol.Result<"session/load", 2>>().toBeNever()
})

it("types a codec by method, and as unknown for any other string", () => {
  const codec = Protocol.codec(2)
  expectTypeOf(codec).toExtend<Protocol.Codec>()
  expectTypeOf(codec.decodeResult("session/new", {})).toEqualTypeOf<Protocol.Decoded<V2.NewSessionResponse>>()
  expectTypeOf(codec.decodeResult<string>("session/new", {})).toEqualTypeOf<Protocol.Decoded<unknown>>()
  expectTypeOf(codec.decodeParams("clientRequest", "mcp/message", {})).toEqualTypeOf<
    Protocol.Decoded<V2.MessageMcpRequest>
  >()
})

it("narrows on a tag although the union is open", () => {
  expectTypeOf((update: Protocol.SessionUpdate) => {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        return update.content.type === "text" ? update.content.text : undefined
      case "tool_call_update":
        return update.toolCallId
      default:
        return undefined
    }
  }).returns.toEqualTypeOf<string | undefined>()
  expectTypeOf((method: V1.AuthMethod) => (method.type === "terminal" ? method.args : [method.id])).returns.toExtend<
    ReadonlyArray<string> | undefined
  >()
})

it("allows null only where the schema does", () => {
  expectTypeOf<V2.ToolCallUpdate["title"]>().toEqualTypeOf<string | null | undefined>()
  expectTypeOf<V1.AgentCapabilities["loadSession"]>().toEqualTypeOf<boolean | undefined>()
  expectTypeOf<(typeof V1.ToolCall)["Type"]>().toEqualTypeOf<V1.ToolCall>()
})
