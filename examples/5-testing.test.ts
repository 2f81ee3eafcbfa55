/** Tests an application against the simulated agent. With `AGENT` set, the first test uses a real one. */
import { Client } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import { expect, it } from "@effect/vitest"
import { Effect, Fiber, Layer } from "effect"
import { TestClock } from "effect/testing"
import { agentOr } from "./agent.ts"

// The application. It knows nothing of the testkit.
const suggestTitle = Effect.fn(
  function* (text: string) {
    const session = yield* Client.Client.use((client) => client.newSession({ cwd: process.cwd() }))
    return (yield* session.ask(`Suggest a title for: ${text}`)).text.trim()
  },
  Effect.scoped,
  Effect.timeoutOrElse({ duration: "1 minute", orElse: () => Effect.succeed("Untitled") }),
)

it.effect("uses the agent's answer, trimmed", () =>
  Effect.gen(function* () {
    const title = yield* suggestTitle("Notes on queues")
    expect(title).toMatch(process.env.AGENT ? /^\S/ : /^On Queues$/)
  }).pipe(Effect.provide(Layer.provide(Client.layer(), agentOr(Sim.say(" On Queues\n"))))),
)

it.effect("gives up on a slow agent, and tells it so", () =>
  Effect.gen(function* () {
    const sim = yield* SimAgent.SimAgent
    const title = yield* Effect.forkChild(suggestTitle("Notes on queues"))
    yield* sim.waitFor("session/prompt")
    yield* TestClock.adjust("1 minute")
    expect(yield* Fiber.join(title)).toBe("Untitled")
    yield* sim.expectOrder(["session/prompt", "session/cancel", "session/close"])
  }).pipe(Effect.provide(Layer.provideMerge(Client.layer(), SimAgent.layer(Sim.wait("1 hour"))))),
)
