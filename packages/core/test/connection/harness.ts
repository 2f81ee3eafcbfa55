import { Connection } from "@acp-effect/core"
import { SimAgent } from "@acp-effect/testkit"
import { Effect, Metric, Stream } from "effect"

export const go = [{ type: "text" as const, text: "go" }]

/** A v1 connection to a simulated agent, with one session open. */
export const connected = Effect.fnUntraced(function* (
  script: Parameters<typeof SimAgent.make>[0],
  options?: Connection.Options,
) {
  const sim = yield* SimAgent.make(script)
  const connection = yield* Connection.make(yield* sim.connect, options)
  yield* connection.initialize({ protocolVersion: 1 })
  const { sessionId } = yield* connection.newSession({ cwd: "/work", mcpServers: [] })
  return { sim, connection, sessionId, prompt: { sessionId, prompt: go } }
})

export const textOf = (events: Iterable<Connection.Event>): string =>
  Array.from(events, (event) =>
    event._tag === "Update" &&
    event.update.sessionUpdate === "agent_message_chunk" &&
    event.update.content.type === "text"
      ? event.update.content.text
      : "",
  ).join("")

export const counted = (count: number) => Array.from({ length: count }, (_, n) => `${n} `).join("")

/** The events up to and including the next response or the closure. */
export const untilResponse = (connection: Connection.Service) =>
  Stream.runCollect(Stream.takeUntil(connection.events, ({ _tag }) => _tag === "Response"))

/** Plays one prompt and gives its events. */
export const playTurn = Effect.fnUntraced(function* (...args: Parameters<typeof connected>) {
  const { connection, prompt } = yield* connected(...args)
  yield* connection.send("session/prompt", prompt)
  return yield* untilResponse(connection)
})

export const kindsOf = (events: Iterable<Connection.Event>) =>
  Array.from(events).flatMap((event) => (event._tag === "Diagnostic" ? [event.kind] : []))

/** Lets every fiber that can run do so. */
export const settle = Effect.replicateEffect(Effect.yieldNow, 200, { discard: true })

/** Gives a test metrics of its own. */
export const isolated = <A, E, R>(test: Effect.Effect<A, E, R>) =>
  Effect.provideService(test, Metric.MetricRegistry, new Map())
