/** An HTTP service on loopback: a writer whose edits wait for a verdict, and a reviewer that answers with a value. */
import { Client, Schemas, type Session, Supervisor } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { NodeHttpServer, NodeRuntime } from "@effect/platform-node"
import { Effect, Layer, Schema, Scope } from "effect"
import { Tool, Toolkit } from "effect/ai"
import { HttpRouter, HttpServer } from "effect/http"
import { HttpApi, HttpApiBuilder, HttpApiEndpoint, HttpApiError, HttpApiGroup, HttpApiSchema } from "effect/http-api"
import { createServer } from "node:http"
import { agentOr } from "./agent.ts"

const Tickets = Toolkit.make(
  Tool.make("ticket", { parameters: Schema.Struct({ id: Schema.Int }), success: Schema.String }),
)
const tickets = Tickets.toLayer({ ticket: ({ id }) => Effect.succeed(`Ticket ${id}: notes.txt should say beta`) })

const Review = Schema.Struct({ approved: Schema.Boolean, remarks: Schema.String })
const params = { id: Schema.String }
const error = [HttpApiError.NotFound, Schemas.TurnError]

const Api = HttpApi.make("agents").add(
  HttpApiGroup.make("tasks").add(
    HttpApiEndpoint.post("start", "/tasks", { payload: Schema.String, success: Schema.String }),
    HttpApiEndpoint.get("watch", "/tasks/:id/events", {
      params,
      error,
      success: HttpApiSchema.StreamSse({ data: Schemas.Sighting }),
    }),
    HttpApiEndpoint.get("review", "/tasks/:id/review", { params, error, success: Review }),
    HttpApiEndpoint.get("pending", "/requests", { success: Schema.Array(Schemas.PermissionRequest) }),
    HttpApiEndpoint.post("answer", "/requests/:id", { params, payload: Schemas.Answer, success: Schema.Boolean }),
  ),
)

const handlers = HttpApiBuilder.group(
  Api,
  "tasks",
  Effect.fn(function* (group) {
    const client = yield* Client.Client
    const desk = yield* Supervisor.make({ reviewer: "manual" })
    const services = yield* Effect.context<Scope.Scope | Layer.Success<typeof tickets>>()
    const tasks = new Map<string, { session: Session.Session; turn: Session.Turn }>()
    const find = (id: string) => Effect.mapError(Effect.fromNullishOr(tasks.get(id)), () => new HttpApiError.NotFound())

    const start = Effect.fn(function* (task: string) {
      const session = yield* client.newSession({ tools: Tickets, supervisor: desk, budget: { toolCalls: 50 } })
      tasks.set(session.id, { session, turn: yield* session.prompt(task) })
      return session.id
    })
    const review = Effect.fn(function* (id: string) {
      const { changedFiles } = yield* (yield* find(id)).turn.settled
      const reviewer = yield* Effect.orDie(client.newSession({ supervisor: { mode: "read-only" } }))
      return (yield* reviewer.ask(`Review the changes to ${changedFiles.join(", ")}`, { output: Review })).output
    }, Effect.scoped)

    return group.handleAll({
      start: ({ payload }) => Effect.orDie(Effect.provideContext(start(payload), services)),
      watch: ({ params }) => Effect.map(find(params.id), ({ session }) => session.watch()),
      review: ({ params }) => review(params.id),
      pending: () => desk.pending,
      answer: ({ params, payload }) => Effect.orElseSucceed(desk.answer(params.id, payload), () => false),
    })
  }),
)

const agent = agentOr(
  Effect.fn(function* ({ text }) {
    if (text.startsWith("Review")) return yield* Sim.say('{"approved": true, "remarks": "It does what was asked."}')
    yield* Sim.say(`${(yield* Sim.callTool("ticket", { id: 7 })).output}.`)
    yield* Sim.say((yield* Sim.edit("notes.txt", "beta\n")).allowed ? "Done." : "Left alone.")
  }),
)

HttpRouter.serve(HttpApiBuilder.layer(Api), { disableLogger: true, disableListenLog: true }).pipe(
  Layer.provide(Layer.provide(handlers, [Layer.provide(Client.layer(), agent), tickets])),
  HttpServer.withLogAddress,
  Layer.provide(NodeHttpServer.layer(createServer, { host: "127.0.0.1", port: Number(process.env.PORT ?? 3000) })),
  Layer.launch,
  NodeRuntime.runMain,
)
