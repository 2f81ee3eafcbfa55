/** acp-effect with its defaults: validation on, the `suspend` policy, one event at a time. */
import { Agent, Client, Connection } from "@acp-effect/core"
import * as NodeChildProcessSpawner from "@effect/platform-node/NodeChildProcessSpawner"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import * as Stream from "effect/Stream"
import { agent, finish, job, prompt, stallMillis, start, tally } from "./job.ts"

const count = Effect.sync(tally)
const apply = ({ _tag }: { readonly _tag: string }) => (_tag === "Update" ? count : Effect.void)

const throughConnection = Effect.gen(function* () {
  const connection = yield* Connection.spawn(agent)
  yield* connection.initialize({ protocolVersion: 1 })
  const { sessionId } = yield* connection.newSession({ cwd: "/", mcpServers: [] })
  start()
  if (job.work === "roundTrips") {
    for (let n = 0; n < job.count; n++)
      yield* Effect.andThen(connection.request("session/set_mode", { sessionId, modeId: "plan" }), count)
    return finish()
  }
  let hitch: Effect.Effect<unknown, unknown> | undefined =
    job.work === "stalled"
      ? Effect.sleep(stallMillis)
      : job.work === "awaiting"
        ? connection.request("_after", {})
        : undefined
  const consumer = yield* Effect.forkChild(
    Stream.runForEach(connection.events, (event) => {
      const wait = hitch
      hitch = undefined
      return wait ? Effect.andThen(wait, apply(event)) : apply(event)
    }),
  )
  const ticket = yield* connection.send("session/prompt", { sessionId, prompt })
  yield* Effect.raceFirst(ticket.applied, Fiber.join(consumer))
  finish()
})

const throughClient = Effect.gen(function* () {
  const client = yield* Effect.provideServiceEffect(Client.make(), Agent.Agent, Agent.command(agent))
  const sessions = yield* Effect.replicateEffect(client.newSession({ cwd: "/" }), job.sessions)
  start()
  yield* Effect.forEach(sessions, (session) => Stream.runForEach(session.stream(prompt), apply), {
    concurrency: "unbounded",
  })
  finish()
})

const platform = Layer.provideMerge(NodeChildProcessSpawner.layer, Layer.merge(NodeFileSystem.layer, NodePath.layer))
const program = job.work === "folded" || job.work === "sessions" ? throughClient : throughConnection
await Effect.runPromise(
  Effect.provide(Effect.scoped<void, unknown, Effect.Services<typeof program>>(program), platform),
)
