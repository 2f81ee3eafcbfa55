/** Calls of an application's tool, over MCP on the loopback. The caller runs in this process, and is counted. */
import { Client } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import * as McpClient from "effect/ai/McpClient"
import * as McpProtocol from "effect/ai/McpProtocol"
import * as Tool from "effect/ai/Tool"
import * as Toolkit from "effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import * as FetchHttpClient from "effect/http/FetchHttpClient"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { cwd, finish, job, start, tally } from "./job.ts"

const parameters = Schema.Struct({ text: Schema.String })
const tools = Toolkit.make(Tool.make("note", { parameters, success: Schema.String }))
const handlers = tools.toLayer({ note: ({ text }) => Effect.sync(() => (tally(), text)) })

const Header = Schema.Struct({ name: Schema.String, value: Schema.String })
const Offer = Schema.Struct({
  mcpServers: Schema.Tuple([Schema.Struct({ url: Schema.String, headers: Schema.Array(Header) })]),
})

// The testkit's own step connects anew for each call, which no real agent does.
await Effect.gen(function* () {
  const sim = yield* SimAgent.SimAgent
  const session = yield* (yield* Client.make()).newSession({ cwd, tools })
  const { mcpServers } = yield* Schema.decodeUnknownEffect(Offer)((yield* sim.waitFor("session/new")).params)
  const [{ url, headers }] = mcpServers
  const transport = McpClient.http({
    url,
    protocol: McpProtocol.v2025_11_25,
    headers: Object.fromEntries(headers.map(({ name, value }) => [name, value])),
  })
  const caller = yield* Effect.provideServiceEffect(
    McpClient.make({ name: "bench", version: "1" }),
    McpClient.Transport,
    transport,
  )
  const [tool] = yield* caller.listTools()
  yield* (yield* session.prompt("Go")).accepted
  start()
  yield* Effect.replicateEffect(caller.callTool({ tool: tool!, arguments: { text: "Hello" } }), job.count)
  finish()
}).pipe(
  Effect.scoped,
  Effect.provide(Layer.mergeAll(SimAgent.layer(Sim.hang), handlers, FetchHttpClient.layer)),
  Effect.runPromise,
)
