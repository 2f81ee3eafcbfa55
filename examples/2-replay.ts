/** Continues a session on a bare connection. One consumer applies the replay, then meets the response, until closure. */
import { Agent, Connection } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Console, Effect, Fiber, Stream } from "effect"
import { agentOr } from "./agent.ts"

const sessionId = process.argv[2] ?? "saved"
const history = [{ user: "Remember the number 7." }, { agent: "I will." }]

const apply = (event: Connection.Event) => {
  if (event._tag === "Response") return Console.log(`-- ${event.method} answered`)
  if (event._tag === "Closed") return Console.log(`-- ${event.error.message}`)
  if (event._tag !== "Update") return Effect.void
  const { update } = event
  const spoken = update.sessionUpdate === "user_message_chunk" || update.sessionUpdate === "agent_message_chunk"
  return spoken && update.content.type === "text" ? Console.log(update.content.text) : Effect.void
}

Effect.gen(function* () {
  const connection = yield* Connection.make(yield* Agent.Agent.use((agent) => agent.connect({})))
  const consumer = yield* Effect.forkChild(Stream.runForEach(connection.events, apply))
  yield* connection.initialize({ protocolVersion: 1 })

  const load = yield* connection.send("session/load", { sessionId, cwd: process.cwd(), mcpServers: [] })
  yield* load.applied // the whole history has been printed by now
  const turn = yield* connection.send("session/prompt", {
    sessionId,
    prompt: [{ type: "text", text: "Which number?" }],
  })
  yield* turn.applied

  yield* connection.close
  yield* Fiber.join(consumer)
}).pipe(
  Effect.scoped,
  Effect.provide(agentOr({ sessions: [{ sessionId, history }], prompt: Sim.say("7") })),
  NodeRuntime.runMain,
)
