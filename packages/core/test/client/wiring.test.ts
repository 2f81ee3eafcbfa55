/** A supervisor governs wherever the application has put it. */
import { Agent, Client, Floor, Pool, Supervisor } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { expect, it } from "@effect/vitest"
import { Effect, Layer, Stream } from "effect"
import { readdirSync } from "node:fs"
import { next, onNode, workspace } from "../permission/harness.ts"
import { connected, cwd, opened, saidIn, settle } from "./harness.ts"

const asking = (kind: "read" | "execute") =>
  Effect.flatMap(Sim.tool({ title: kind, kind, paths: ["a"], ask: true }), ({ allowed }) => Sim.say(`${allowed}`))
const mode = (mode: "deny-all" | "allow-all") => Supervisor.layer({ mode })
const answerOf = (client: Client.Service) =>
  Effect.map(
    Effect.flatMap(client.newSession({ cwd }), ({ ask }) => ask("go")),
    ({ text }) => text,
  )

it.effect("merged beside the client", () =>
  Effect.gen(function* () {
    const layer = Layer.mergeAll(Client.layer(), mode("deny-all")).pipe(Layer.provide(SimAgent.layer(asking("read"))))
    expect(yield* Effect.provide(Effect.scoped(Client.Client.use(answerOf)), layer)).toBe("false")
  }),
)

it.effect("around one session, or one turn, and no other", () =>
  Effect.gen(function* () {
    const { client, session } = yield* opened({ prompt: asking("read") })
    expect(yield* Effect.provide(answerOf(client), mode("deny-all"))).toBe("false")
    expect((yield* Effect.provide(session.ask("go"), mode("deny-all"))).text).toBe("false")
    expect((yield* session.ask("go")).text).toBe("true")
  }),
)

it.effect("a session's can tighten the client's, and cannot loosen it", () =>
  Effect.gen(function* () {
    const clientIn = (its: "deny-all" | "allow-all") =>
      Effect.provide(connected({ prompt: asking("execute") }), mode(its))
    expect(yield* Effect.provide(answerOf((yield* clientIn("deny-all")).client), mode("allow-all"))).toBe("false")
    const { client } = yield* clientIn("allow-all")
    expect([yield* Effect.provide(answerOf(client), mode("deny-all")), yield* answerOf(client)]).toEqual([
      "false",
      "true",
    ])
  }),
)

it.effect("an inner layer does not silence an outer one", () =>
  Effect.gen(function* () {
    const job = Effect.flatMap(connected({ prompt: asking("execute") }), ({ client }) => answerOf(client))
    const inner = Effect.provide(job, mode("allow-all"))
    expect(yield* Effect.provide(inner, mode("deny-all"))).toBe("false")
  }),
)

it.effect("around a pool's client", () =>
  Effect.gen(function* () {
    const { agent } = yield* SimAgent.make(asking("read"))
    const pool = yield* Pool.make({ connect: () => Effect.provideService(Client.make(), Agent.Agent, agent) })
    const client = yield* Effect.provide(pool.get("sim"), mode("deny-all"))
    expect([yield* answerOf(client), yield* answerOf(yield* pool.get("sim"))]).toEqual(["false", "true"])
  }),
)

it.effect("links are followed, and a relative folder is resolved, with the platform given only to the agent", () =>
  Effect.gen(function* () {
    const outside = yield* onNode(workspace())
    const folder = yield* onNode(workspace({}, { link: outside }))
    const agent = Layer.provide(SimAgent.layer(Sim.edit("link/a.txt", "x")), NodeServices.layer)
    const client = Layer.provide(Client.layer(), [agent, Supervisor.layer({ mode: "allow-edits" })])
    yield* Client.Client.use(
      Effect.fnUntraced(function* ({ newSession }) {
        yield* (yield* newSession({ cwd: folder })).ask("go")
        expect((yield* newSession({ cwd: "." })).cwd).toBe(process.cwd())
      }, Effect.scoped),
    ).pipe(Effect.provide(client))
    expect(readdirSync(outside)).toEqual([])
  }),
)

it.effect("a verdict from before a restart answers nothing", () =>
  Effect.gen(function* () {
    const waiting = Effect.gen(function* () {
      const supervisor = yield* Supervisor.make({ reviewer: "manual" })
      const { session } = yield* Effect.provideService(
        opened({ prompt: asking("execute") }),
        Supervisor.Supervisor,
        supervisor,
      )
      yield* session.prompt("go")
      return { supervisor, request: yield* next(supervisor) }
    })
    const [before, after] = [yield* Effect.scoped(waiting), yield* waiting]
    expect(yield* after.supervisor.answer(before.request.id, "allow")).toBe(false)
    expect(yield* after.supervisor.pending).toHaveLength(1)
  }),
)

it.effect("a floor puts a question after all that was said before it, however slow the output is", () =>
  Effect.gen(function* () {
    const floor = new Floor()
    const screen: Array<string> = []
    const question = Effect.sync(() => (screen.push("?"), "allow" as const))
    const supervisor = Supervisor.layer({ reviewer: (request) => floor.ask(question, request) })
    const prompt = Effect.all([Sim.say("a"), Sim.say("b"), asking("execute")])
    const { session } = yield* Effect.provide(opened({ prompt }), supervisor)
    yield* Stream.runForEach(session.stream("go"), (event) =>
      Effect.andThen(
        settle,
        floor.show(
          Effect.sync(() => screen.push(saidIn([event]))),
          [event],
        ),
      ),
    )
    expect(screen.join("")).toBe("ab?true")
  }),
)
