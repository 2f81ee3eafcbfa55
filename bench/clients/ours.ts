/** acp-effect with its defaults: validation on, the `suspend` policy, one event at a time. */
import * as Agent from "@acp-effect/core/Agent"
import * as Client from "@acp-effect/core/Client"
import * as Connection from "@acp-effect/core/Connection"
import * as Policy from "@acp-effect/core/Policy"
import * as Supervisor from "@acp-effect/core/Supervisor"
import * as NodeChildProcessSpawner from "@effect/platform-node/NodeChildProcessSpawner"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import * as Stream from "effect/Stream"
import { agent, allTallied, cwd, finish, job, prompt, stallMillis, start, tally } from "./job.ts"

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

const theAgent = Effect.gen(function* () {
  if (job.recording === undefined) return yield* Agent.command(agent)
  const { Recording, SimAgent } = yield* Effect.promise(() => import("@acp-effect/testkit"))
  if (job.work !== "replay") return (yield* Recording.recorder(job.recording)).agent(yield* Agent.command(agent))
  const replayed = SimAgent.layer(Recording.replay(yield* Recording.read(job.recording)))
  return Context.get(yield* Layer.build(replayed), Agent.Agent)
})

const connect = Effect.provideServiceEffect(Client.make(), Agent.Agent, theAgent)

/** None of them matches, so each request meets them all. */
const rules = Array.from({ length: job.rules ?? 0 }, (_, n) =>
  [
    () => Policy.deny({ paths: [`secrets-${n}/**`, `*.key${n}`] }),
    () => Policy.deny({ commands: [`deploy-${n} *`] }),
    () => Policy.allow({ kind: "edit", paths: [`packages/part-${n}/**`] }),
    () => Policy.allow({ commands: [`make target-${n}`] }),
  ][n % 4]!(),
)

/** Each request is judged by the default policy and then by a reviewer, and the workspace is witnessed. */
const throughClient = Effect.gen(function* () {
  const reviewed = Supervisor.make({ policy: Policy.make({ rules }), reviewer: () => Effect.succeed("allow") })
  const client = yield* Effect.provideServiceEffect(connect, Supervisor.Supervisor, reviewed)
  const sessions = yield* Effect.replicateEffect(client.newSession({ cwd }), job.sessions)
  for (let n = 0; n < (job.watchers ?? 0); n++)
    yield* Effect.forkScoped(Stream.runDrain(sessions[0]!.watch()), { startImmediately: true })
  start()
  yield* Effect.forEach(sessions, (session) => Stream.runForEach(session.stream(prompt), apply), {
    concurrency: "unbounded",
  })
  finish()
})

/** Until the history is in the state, and a consumer has had all of it, for which the longest needs more room. */
const history = Effect.gen(function* () {
  const client = yield* connect
  start()
  const session = yield* client.loadSession(`${job.count}`, { cwd, keepUnread: 1 << 30 })
  yield* Effect.raceFirst(
    Effect.promise(() => allTallied),
    Stream.runForEach(session.events, apply),
  )
  finish()
})

const platform = Layer.provideMerge(NodeChildProcessSpawner.layer, Layer.merge(NodeFileSystem.layer, NodePath.layer))
const program =
  job.work === "history"
    ? history
    : ["folded", "sessions", "turns", "questions", "replay"].includes(job.work)
      ? throughClient
      : throughConnection
await Effect.runPromise(
  Effect.provide(Effect.scoped<void, unknown, Effect.Services<typeof program>>(program), platform),
)
