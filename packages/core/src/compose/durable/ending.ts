/** What is noted when a pass through a workflow's code ends. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Formatter from "effect/Formatter"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as DurableDeferred from "effect/workflow/DurableDeferred"
import * as Workflow from "effect/workflow/Workflow"
import { WorkflowEngine } from "effect/workflow/WorkflowEngine"
import type { Wait } from "./model.ts"
import { verdictPrefix } from "./relay.ts"
import { abandon } from "./staging.ts"
import { CurrentRun } from "./step.ts"
import { markCancelled, patiently } from "./tables.ts"

const anything = { success: Schema.Unknown, error: Schema.Unknown }

export const messageOf = (cause: Cause.Cause<unknown>): string => {
  const error = Cause.squash(cause)
  if (!Predicate.isError(error)) return Formatter.format(error)
  return error.message || error.name
}

/** Notes what a run that has been put aside is waiting for. Its verdicts are on record already. */
export const park = Effect.fnUntraced(function* (cause: Cause.Cause<unknown>) {
  const { instance, records } = yield* CurrentRun
  const engine = yield* WorkflowEngine
  // The failure of an activity reaches the workflow's code as an interrupt.
  const failure = Cause.hasInterruptsOnly(cause) ? instance.cause : cause
  if (failure) {
    if (!Context.get(instance.workflow.annotations, Workflow.SuspendOnFailure)) return
    yield* records.move("waiting", {
      waits: [{ kind: "resume", name: instance.workflow._tag }],
      error: messageOf(failure),
    })
  } else if (instance.suspended) {
    const isOpen = (name: string) =>
      Effect.map(engine.deferredResult(DurableDeferred.make(name, anything)), Option.isNone)
    const names = [...instance.awaitedDeferreds.keys()].filter((name) => !name.startsWith(verdictPrefix))
    const waits = (yield* Effect.filter(names, isOpen)).map((name): Wait => ({ kind: "deferred", name }))
    yield* records.move("waiting", { waits })
  }
})

/** The engine interrupts the run's children too, but would let their turns finish. */
export const endCancelled = Effect.fnUntraced(function* (children: Iterable<string>) {
  const { instance, runner, records } = yield* CurrentRun
  for (const child of children) yield* patiently(markCancelled(runner.sql, child))
  for (const { id, stage } of yield* records.conversations)
    yield* runner.withConversation(instance.executionId, id)(stage ? runner.withDisk(abandon(stage)) : Effect.void)
  yield* records.end("cancelled")
})
