/** Goes around a workflow's code, to keep its row in the list true and to stop it at a cancel. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import type * as Schema from "effect/Schema"
import * as Workflow from "effect/workflow/Workflow"
import { WorkflowEngine, WorkflowInstance } from "effect/workflow/WorkflowEngine"
import { endCancelled, messageOf, park } from "./ending.ts"
import { recordsOf } from "./records.ts"
import { makeRelay } from "./relay.ts"
import { Runs } from "./service.ts"
import { CurrentRun } from "./step.ts"
import { enlist, patiently } from "./tables.ts"

/** How long a cancelled run may take to go through its finished steps again, which sets up their compensations. */
const replayTime = "5 seconds"

/** The same engine, which also notes the runs that are started as children. */
const noting = (engine: WorkflowEngine["Service"], children: Set<string>): WorkflowEngine["Service"] => ({
  ...engine,
  execute: (workflow, options) => {
    if (!options.detached) children.add(options.executionId)
    return engine.execute(workflow, options)
  },
})

/**
 * As the workflow's own `toLayer`, for code that has durable turns in it. Its runs are listed, and can be cancelled.
 *
 * ```ts
 * const FixLive = Durable.toLayer(Fix, Effect.fn(function* ({ cwd, task }) {
 *   const agent = yield* Durable.staged({ cwd })
 *   yield* agent.ask("fix", task)
 *   return yield* agent.verdict("review")
 * }))
 * ```
 */
export const toLayer = <
  Name extends string,
  Payload extends Workflow.AnyStructSchema,
  Success extends Schema.Top,
  Error extends Schema.Top,
  R,
>(
  workflow: Workflow.Workflow<Name, Payload, Success, Error>,
  execute: (payload: Payload["Type"], executionId: string) => Effect.Effect<Success["Type"], Error["Type"], R>,
) =>
  Layer.effectDiscard(
    Effect.gen(function* () {
      const { runner } = yield* Runs
      const engine = yield* WorkflowEngine
      const relay = yield* makeRelay(runner, workflow)

      const pass = Effect.fnUntraced(function* (payload: Payload["Type"], id: string) {
        const { instance, records, key, caughtUp } = yield* CurrentRun
        const children = new Set<string>()
        let own: Exit.Exit<unknown, unknown> | undefined
        // The engine runs the finalizers of earlier passes too, and tells those that all went well.
        yield* Workflow.addFinalizer((exit) => {
          if (instance.interrupted) return endCancelled(children)
          if (own === undefined || (Exit.isFailure(own) && Cause.hasInterruptsOnly(own.cause))) return Effect.void
          return Exit.isSuccess(exit) ? records.end("done") : records.end("failed", messageOf(exit.cause))
        })
        yield* patiently(enlist(runner.sql, { id, workflow: workflow._tag, key }))
        const isLate = (yield* records.move("running")) === "cancelling"
        if (isLate) yield* relay.cancelled(id)
        // The engine would let a running activity finish. It applies a cancel when the run is put aside.
        const due: Effect.Effect<unknown> = isLate
          ? Effect.timeoutOption(caughtUp.await, replayTime)
          : relay.cancelled(id)
        const stop = Effect.andThen(due, Workflow.suspend(instance))
        return yield* Effect.suspend(() => execute(payload, id)).pipe(
          Effect.provideService(WorkflowEngine, noting(engine, children)),
          Effect.raceFirst(stop),
          Effect.onExit((exit) => ((own = exit), Exit.isFailure(exit) ? park(exit.cause) : Effect.void)),
        )
      })

      // The engine gives running activities some time when this Layer closes. These two finalizers go around that.
      yield* Effect.addFinalizer(() => Effect.sync(() => runner.closing.delete(workflow)))
      yield* engine.register(workflow, (payload, id) =>
        Effect.provideServiceEffect(
          pass(payload, id),
          CurrentRun,
          WorkflowInstance.useSync((instance) => ({
            key: workflow.idempotencyKey(payload),
            instance,
            runner,
            records: recordsOf(runner.sql, id),
            names: new Set<string>(),
            caughtUp: Latch.makeUnsafe(),
          })),
        ),
      )
      yield* Effect.addFinalizer(() => Effect.sync(() => runner.closing.add(workflow)))
      yield* relay.run
    }),
  )
