/** A writer and a reviewer, each one agent process, work through a list two items at a time, with a time limit. */
import { Client } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Console, Effect } from "effect"
import { agentOr } from "./agent.ts"

const simulated = ({ text }: Sim.Turn) => Sim.say(text.startsWith("Review") ? "Clear enough." : `A draft of "${text}"`)

// A session for each question. Running out of time cancels the turn and closes the session.
const ask = (client: Client.Service, prompt: string) =>
  Effect.scoped(Effect.flatMap(client.newSession(), (session) => session.ask(prompt)))

Effect.gen(function* () {
  const [writer, reviewer] = yield* Effect.all([Client.make(), Client.make()], { concurrency: 2 })
  const explain = Effect.fn(
    function* (topic: string) {
      const draft = yield* ask(writer, `Explain ${topic} in one sentence.`)
      const review = yield* ask(reviewer, `Review this in one sentence: ${draft.text}`)
      return `${draft.text}\n  Review: ${review.text}`
    },
    (work, topic) =>
      Effect.timeoutOrElse(work, { duration: "2 minutes", orElse: () => Effect.succeed(`No time for ${topic}`) }),
  )
  const results = yield* Effect.forEach(["backpressure", "deadlock", "idempotency"], (topic) => explain(topic), {
    concurrency: 2,
  })
  yield* Console.log(results.join("\n"))
}).pipe(Effect.scoped, Effect.provide(agentOr(simulated)), NodeRuntime.runMain)
