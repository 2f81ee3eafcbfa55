/** An application in the test's own process: one workflow, a runner and the simulated agent. */
import { type Agent, type Session } from "@acp-effect/core"
import * as Durable from "@acp-effect/core/Durable"
import { SimAgent } from "@acp-effect/testkit"
import { Effect, Layer, Schema, type Scope } from "effect"
import { Workflow, type WorkflowEngine } from "effect/workflow"
import { Place } from "../workspace/place.ts"
import { inPlace } from "../workspace/turns.ts"
import { createDatabase, type Kind, recipeFor } from "./databases.ts"
import { until } from "./until.ts"

export const Flow = Workflow.make("Flow", {
  payload: { key: Schema.String },
  idempotencyKey: ({ key }) => key,
  success: Schema.String,
  error: Durable.StepError,
})

type Everywhere = Agent.Platform | Durable.Runs | WorkflowEngine.WorkflowEngine | Scope.Scope | Agent.Agent

interface App {
  readonly agent: Parameters<typeof SimAgent.layer>[0]
  readonly flow: (
    key: string,
    place: Place,
  ) => Effect.Effect<unknown, Durable.StepError, Everywhere | Durable.CurrentRun | WorkflowEngine.WorkflowInstance>
  readonly concurrency?: number
  readonly databaseInWorkspace?: boolean
}

export const testApp = async <E>(kind: Kind, app: App, test: (place: Place) => Effect.Effect<void, E, Everywhere>) => {
  const place = new Place({ notes: "mine\n" }).commit()
  const database = await createDatabase(kind, app.databaseInWorkspace ? place.cwd : place.root)
  const live = Durable.toLayer(Flow, ({ key }) =>
    Effect.map(app.flow(key, place), (result) => JSON.stringify(result ?? null)),
  ).pipe(
    Layer.provideMerge([
      recipeFor(database, { runner: true, concurrency: app.concurrency }),
      SimAgent.layer(app.agent),
    ]),
  )
  await inPlace(
    place,
    Effect.provide(
      Effect.suspend(() => test(place)),
      live,
    ),
  )
}

/** The simulated agent is no process, so no sandbox can hold it. */
export const stagedIn = <T extends Session.Tools = {}>({ cwd }: Place, options?: Partial<Durable.StagedOptions<T>>) =>
  Durable.staged<T>({ ...options, cwd, stage: { sandbox: "off" } })

export const start = (key = "run") => Durable.start(Flow, { key })

export const resultOf = (key = "run") => Effect.map(Flow.execute({ key }), (json): unknown => JSON.parse(json))

/** Answers the verdict that the run comes to wait for. */
export const answer = Effect.fnUntraced(function* (id: string, given: Durable.Answer) {
  const { waitsFor } = yield* until(id, "waiting")
  yield* (yield* Durable.Runs).answer(id, waitsFor[0]!.name, given)
})
