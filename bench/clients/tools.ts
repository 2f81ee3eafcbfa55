/** Calls of an application's tool, over MCP on the loopback. The simulated agent runs in this process, and is counted. */
import { Client } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import * as Tool from "effect/ai/Tool"
import * as Toolkit from "effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { cwd, finish, job, start, tally } from "./job.ts"

const tools = Toolkit.make(
  Tool.make("note", { parameters: Schema.Struct({ text: Schema.String }), success: Schema.String }),
)
const handlers = tools.toLayer({ note: ({ text }) => Effect.sync(() => (tally(), text)) })
const agent = SimAgent.layer({ prompt: Effect.replicateEffect(Sim.callTool("note", { text: "Hello" }), job.count) })

await Effect.gen(function* () {
  const session = yield* (yield* Client.make()).newSession({ cwd, tools })
  start()
  yield* session.ask("Go")
  finish()
}).pipe(Effect.scoped, Effect.provide(Layer.merge(agent, handlers)), Effect.runPromise)
