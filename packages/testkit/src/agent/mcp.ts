/** The simulated agent as a client of the MCP servers that its session was given over HTTP. Loaded only when there is one. */
import * as McpClient from "effect/ai/McpClient"
import * as McpProtocol from "effect/ai/McpProtocol"
import * as Effect from "effect/Effect"
import * as FetchHttpClient from "effect/http/FetchHttpClient"
import { RpcError } from "../errors.ts"
import { type Fields, objectsAt, stringAt } from "../json.ts"

const connect = Effect.fnUntraced(function* (server: Fields) {
  const headers = objectsAt(server, "headers").map((it) => [stringAt(it, "name"), stringAt(it, "value")])
  const transport = yield* McpClient.http({
    url: stringAt(server, "url") ?? "",
    protocol: McpProtocol.v2025_11_25,
    headers: Object.fromEntries(headers),
  }).pipe(Effect.provide(FetchHttpClient.layer))
  const making = McpClient.make({ name: "simulated-agent", version: "1", timeout: Infinity })
  return yield* Effect.provideService(making, McpClient.Transport, transport)
})

const asRpcError = Effect.mapError(
  ({ message }: { readonly message: string }) => new RpcError({ code: -32603, message }),
)

export const listTools = (server: Fields) =>
  Effect.flatMap(connect(server), (client) => client.listTools()).pipe(Effect.scoped, asRpcError)

/** The text of the tool's result. An error of the tool's is an `RpcError`. */
export const callTool = Effect.fnUntraced(
  function* (server: Fields, name: string, input: Fields) {
    const client = yield* connect(server)
    const tool = (yield* client.listTools()).find((it) => it.name === name)
    if (tool === undefined) return yield* Effect.fail({ message: `There is no tool ${name}` })
    const { content, isError } = yield* client.callTool({ tool, arguments: input })
    const text = content.map((block) => (block.type === "text" ? block.text : "")).join("")
    return isError ? yield* Effect.fail({ message: text }) : text
  },
  Effect.scoped,
  asRpcError,
)
