/** What the engine does not keep: the list of runs, their sessions and their verdicts. For SQLite and PostgreSQL. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import * as Migrator from "effect/sql/Migrator"
import { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { Answer, Subject, Wait } from "./model.ts"

const first = Effect.gen(function* () {
  const sql = yield* SqlClient
  yield* sql`CREATE TABLE acp_runs (
    id TEXT PRIMARY KEY, workflow TEXT NOT NULL, run_key TEXT NOT NULL, state TEXT NOT NULL, step TEXT, waits TEXT,
    error TEXT, started_at DOUBLE PRECISION NOT NULL, updated_at DOUBLE PRECISION NOT NULL)`
  yield* sql`CREATE INDEX acp_runs_by_state ON acp_runs (state, workflow)`
  yield* sql`CREATE INDEX acp_runs_by_age ON acp_runs (started_at, id)`
  yield* sql`CREATE TABLE acp_conversations (
    run TEXT NOT NULL, id TEXT NOT NULL, step TEXT NOT NULL, starts INTEGER NOT NULL, session TEXT, prompted TEXT,
    applied TEXT, stage TEXT, PRIMARY KEY (run, id))`
  yield* sql`CREATE TABLE acp_verdicts (
    run TEXT NOT NULL, name TEXT NOT NULL, position INTEGER NOT NULL, subject TEXT NOT NULL, patch TEXT, answer TEXT,
    undelivered INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (run, name))`
  yield* sql`CREATE INDEX acp_verdicts_undelivered ON acp_verdicts (run) WHERE undelivered = 1`
})

const migrations = { "1_runs": first }

/** Makes the tables, or brings them up to this version. */
export const migrate = Effect.gen(function* () {
  const sql = yield* SqlClient
  yield* Migrator.make({})({ table: "acp_migrations", loader: Migrator.fromRecord(migrations) })
  const later = yield* sql`SELECT name FROM acp_migrations WHERE migration_id > ${Object.keys(migrations).length}`
  const message = "The runs in this database were stored by a later version of acp-effect"
  if (later.length > 0) return yield* new Migrator.MigrationError({ kind: "BadState", message })
})

const json = <S extends Schema.Codec<unknown, unknown>>(schema: S) => {
  const codec = Schema.fromJsonString(schema)
  return { schema: codec, write: Schema.encodeSync(codec), read: Schema.decodeSync(codec) }
}

/** Where a conversation's stage is. */
export const Place = Schema.Struct({ name: Schema.String, cwd: Schema.String, store: Schema.optional(Schema.String) })
export type Place = typeof Place.Type

/** The columns that hold JSON. */
export const columns = {
  answer: json(Answer),
  subject: json(Subject),
  waits: json(Schema.Array(Wait)),
  stage: json(Place),
}

/** PostgreSQL's text can hold neither a zero byte nor half a character. */
export const storable = (text: string, maxLength = Infinity): string =>
  text.slice(0, maxLength).toWellFormed().replaceAll("\0", "\ufffd")

/** Puts a run in the list, unless it is there. */
export const enlist = (sql: SqlClient, run: { id: string; workflow: string; key: string }) =>
  Effect.flatMap(
    Clock.currentTimeMillis,
    (now) => sql`INSERT INTO acp_runs (id, workflow, run_key, state, started_at, updated_at)
      VALUES (${run.id}, ${run.workflow}, ${storable(run.key)}, 'queued', ${now}, ${now}) ON CONFLICT DO NOTHING`,
  )

const backOff = Schedule.min([Schedule.exponential("200 millis"), Schedule.spaced("10 seconds")])

/** An outage of the database must not become the result of a run, so a runner waits it out, as the engine does. */
export const patiently = <A, R>(query: Effect.Effect<A, SqlError, R>): Effect.Effect<A, never, R> =>
  query.pipe(
    Effect.tapError((error) => Effect.logWarning("Cannot reach the table of runs; trying again", error)),
    Effect.retry(backOff),
    Effect.orDie,
  )
