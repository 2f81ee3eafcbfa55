/** Asks, and prints the answer as it comes. */
import { Client } from "@acp-effect/core"
import { demo } from "@acp-effect/testkit"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Effect, Stream } from "effect"
import { agentOr } from "./agent.ts"

Effect.gen(function* () {
  const client = yield* Client.make()
  const session = yield* client.newSession()
  const answer = session.streamText(process.argv[2] ?? "What is in this folder?")
  yield* Stream.runForEach(Stream.concat(answer, Stream.make("\n")), (text) =>
    Effect.sync(() => process.stdout.write(text)),
  )
}).pipe(Effect.scoped, Effect.provide(agentOr(demo)), NodeRuntime.runMain)
