/** Goes around a workflow's code, to keep its row in the list true and to stop it at a cancel. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Formatter from "effect/Formatter"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as DurableDeferred from "effect/workflow/DurableDeferred"
import * as Workflow from "effect/workflow/Workflow"
import { WorkflowEngine, WorkflowInstance } from "effect/workflow/WorkflowEngine"
import type { Wait } from "./model.ts"
import { recordsOf } from "./records.ts"
import { makeRelay, verdictPrefix } from "./relay.ts"
import { Runs } from "./service.ts"
import { abandon } from "./staging.ts"
import { CurrentRun } from "./step.ts"
import { enlist, patiently } from "./tables.ts"

/** How long a cancelled run may take to go through its finished steps again, which sets up their compensations. */
const replayTime = "5 seconds"

const messageOf = (cause: Cause.Cause<unknown>) => {
  const error = Cause.squash(cause)
  if (!Predicate.isError(error)) return Formatter.format(error)
  return error.message || error.name
}

/** Notes what a run that has been put aside is waiting for. Its verdicts are on record already. */
const park = Effect.fnUntraced(function* (cause: Cause.Cause<unknown>) {
  const { instance, records } = yield* CurrentRun
  const engine = yield* WorkflowEngine
  if (!Cause.hasInterruptsOnly(cause)) {
    if (!Context.get(instance.workflow.annotations, Workflow.SuspendOnFailure)) return
    yield* records.move("waiting", {
      waits: [{ kind: "resume", name: instance.workflow._tag }],
      error: messageOf(cause),
    })
  } else if (instance.suspended) {
    const isOpen = (name: string) =>
      Effect.map(engine.deferredResult(DurableDeferred.make(name, anything)), Option.isNone)
    const names = [...instance.awaitedDeferreds.keys()].filter((name) => !name.startsWith(verdictPrefix))
    const waits = (yield* Effect.filter(names, isOpen)).map((name): Wait => ({ kind: "deferred", name }))
    yield* records.move("waiting", { waits })
  }
})

const anything = { success: Schema.Unknown, error: Schema.Unknown }

const endCancelled = Effect.gen(function* () {
  const { instance, runner, records } = yield* CurrentRun
  for (const { id, stage } of yield* records.conversations)
    yield* runner.withConversation(instance.executionId, id)(stage ? runner.withDisk(abandon(stage)) : Effect.void)
  yield* records.end("cancelled")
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
      const relay = yield* makeRelay(runner, workflow)

      const pass = Effect.fnUntraced(function* (payload: Payload["Type"], id: string) {
        const { instance, records, key, caughtUp } = yield* CurrentRun
        let own: Exit.Exit<unknown, unknown> | undefined
        // The engine runs the finalizers of earlier passes too, and tells those that all went well.
        yield* Workflow.addFinalizer((exit) => {
          if (instance.interrupted) return endCancelled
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
          Effect.raceFirst(stop),
          Effect.onExit((exit) => ((own = exit), Exit.isFailure(exit) ? park(exit.cause) : Effect.void)),
        )
      })

      yield* (yield* WorkflowEngine).register(workflow, (payload, id) =>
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
      yield* relay.run
    }),
  )
