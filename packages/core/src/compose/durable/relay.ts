/**
 * Hands stored verdicts and cancels to the engine. They are stored first and delivered from here, since the engine would
 * not tell a second verdict that it lost, and whoever gave one may be gone by now. Delivering one twice does no harm.
 */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import * as DurableDeferred from "effect/workflow/DurableDeferred"
import type * as Workflow from "effect/workflow/Workflow"
import { WorkflowEngine } from "effect/workflow/WorkflowEngine"
import { Answer } from "./model.ts"
import type { Runner } from "./runner.ts"
import { columns, patiently, rejectOverdue } from "./tables.ts"

const pollInterval = "250 millis"

export const verdictPrefix = "acp/1/verdict/"

export const verdictNamed = (name: string) => DurableDeferred.make(verdictPrefix + name, { success: Answer })

export const makeRelay = Effect.fnUntraced(function* ({ sql, listeners }: Runner, workflow: Workflow.Any) {
  const engine = yield* WorkflowEngine
  const watchers = new Set<{ readonly run: string; readonly stop: Deferred.Deferred<void> }>()
  let told = new Set<string>()

  const deliverCancels = Effect.gen(function* () {
    const rows = yield* sql<{ id: string }>`SELECT id FROM acp_runs
      WHERE state = 'cancelling' AND workflow = ${workflow._tag}`
    for (const { id } of rows) if (!told.has(id)) yield* engine.interrupt(workflow, id)
    told = new Set(rows.map(({ id }) => id))
    for (const { run, stop } of watchers) if (told.has(run)) yield* Deferred.succeed(stop, undefined)
  })

  const deliverVerdicts = Effect.gen(function* () {
    const rows = yield* sql<{ run: string; name: string; answer: string }>`SELECT run, name, answer
      FROM acp_verdicts JOIN acp_runs ON id = run WHERE undelivered = 1 AND workflow = ${workflow._tag} LIMIT 200`
    for (const { run, name, answer } of rows) {
      const verdict = verdictNamed(name)
      const token = DurableDeferred.tokenFromExecutionId(verdict, { workflow, executionId: run })
      yield* DurableDeferred.succeed(verdict, { token, value: columns.answer.read(answer) })
      yield* sql`UPDATE acp_verdicts SET undelivered = 0 WHERE run = ${run} AND name = ${name}`
    }
  })

  const news = Latch.makeUnsafe()
  const round = Effect.gen(function* () {
    news.closeUnsafe()
    // In a fiber of its own, since the engine answers some faults with a defect or an interrupt.
    const fiber = yield* Effect.forkChild(patiently(Effect.all([deliverCancels, rejectOverdue(sql), deliverVerdicts])))
    const exit = yield* Fiber.await(fiber)
    if (Exit.isFailure(exit)) yield* Effect.logWarning("Cannot deliver a verdict or a cancel; trying again", exit.cause)
    yield* Effect.timeoutOption(news.await, pollInterval)
  })

  return {
    run: Effect.gen(function* () {
      listeners.add(news)
      yield* Effect.addFinalizer(() => Effect.sync(() => listeners.delete(news)))
      yield* Effect.forkScoped(Effect.forever(round))
    }),
    /** Completes once the run is cancelled and the engine knows. */
    cancelled: (run: string): Effect.Effect<void> =>
      Effect.suspend(() => {
        if (told.has(run)) return Effect.void
        const watcher = { run, stop: Deferred.makeUnsafe<void>() }
        watchers.add(watcher)
        return Effect.ensuring(
          Deferred.await(watcher.stop),
          Effect.sync(() => watchers.delete(watcher)),
        )
      }),
  }
})
