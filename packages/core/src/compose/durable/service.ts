/** The service that a process holds its runs by. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import type { MigrationError } from "effect/sql/Migrator"
import { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type * as Workflow from "effect/workflow/Workflow"
import { type Desk, makeDesk } from "./desk.ts"
import { migrate } from "./migrations.ts"
import { RunError } from "./model.ts"
import { makeRunner, type Runner } from "./runner.ts"
import { enlist } from "./tables.ts"

/** Settings of this process. */
export interface Options {
  /** How many turns and checks it runs at once. A run that waits for a verdict takes no place. Default: 4. */
  readonly concurrency?: number | undefined
}

/** The runs in one database. */
export interface Service extends Desk {
  /** @internal What `toLayer` needs of it. */
  readonly runner: Runner
}

/** Lists runs, answers them and cancels them. */
export class Runs extends Context.Service<Runs, Service>()("@acp-effect/core/Durable/Runs") {}

/** Keeps the runs in an SQLite or PostgreSQL database, which is usually the engine's. */
export const layer = ({ concurrency = 4 }: Options = {}): Layer.Layer<
  Runs,
  RunError | MigrationError | SqlError,
  SqlClient
> =>
  Layer.effect(
    Runs,
    Effect.gen(function* () {
      if (!(concurrency >= 1 && Math.floor(concurrency) === concurrency))
        return yield* new RunError({ reason: { _tag: "Invalid" }, message: `Cannot run ${concurrency} turns at once` })
      const sql = (yield* SqlClient).withoutTransforms()
      yield* Effect.provideService(migrate, SqlClient, sql)
      const runner = yield* makeRunner(sql, concurrency)
      const notify = Effect.sync(() => runner.listeners.forEach((latch) => latch.openUnsafe()))
      return { ...makeDesk(sql, notify), runner }
    }),
  )

/** Starts a run, unless one with its key exists, and gives its id. It is in the list even before a runner has seen it. */
export const start = Effect.fn("Durable.start")(function* <
  Name extends string,
  Payload extends Workflow.AnyStructSchema,
  Success extends Schema.Top,
  Error extends Schema.Top,
>(workflow: Workflow.Workflow<Name, Payload, Success, Error>, payload: Payload["~type.make.in"]) {
  const { runner } = yield* Runs
  const made = yield* Effect.mapError(
    workflow.payloadSchema.makeEffect(payload),
    (issue) => new RunError({ reason: { _tag: "Invalid" }, message: new Schema.SchemaError(issue).message }),
  )
  const id = yield* workflow.execute(payload, { discard: true })
  // If this process dies here, the runner lists it.
  yield* enlist(runner.sql, { id, workflow: workflow._tag, key: workflow.idempotencyKey(made) })
  return id
})
