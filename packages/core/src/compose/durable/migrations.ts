/** What the engine does not keep: the list of runs, their sessions and their verdicts. For SQLite and PostgreSQL. */
import * as Effect from "effect/Effect"
import * as Migrator from "effect/sql/Migrator"
import { SqlClient } from "effect/sql/SqlClient"

const first = Effect.gen(function* () {
  const sql = yield* SqlClient
  yield* sql`CREATE TABLE acp_runs (
    id TEXT PRIMARY KEY, workflow TEXT NOT NULL, run_key TEXT NOT NULL, state TEXT NOT NULL, step TEXT, waits TEXT,
    error TEXT, started_at DOUBLE PRECISION NOT NULL, updated_at DOUBLE PRECISION NOT NULL)`
  yield* sql`CREATE INDEX acp_runs_by_state ON acp_runs (state, workflow)`
  yield* sql`CREATE INDEX acp_runs_by_age ON acp_runs (started_at, id)`
  yield* sql`CREATE TABLE acp_conversations (
    run TEXT NOT NULL, id TEXT NOT NULL, activity TEXT NOT NULL, position INTEGER NOT NULL, starts INTEGER NOT NULL,
    session TEXT, prompted TEXT, applied TEXT, stage TEXT, PRIMARY KEY (run, id))`
  yield* sql`CREATE TABLE acp_verdicts (
    run TEXT NOT NULL, name TEXT NOT NULL, position INTEGER NOT NULL, subject TEXT NOT NULL, patch TEXT, answer TEXT,
    expires_at DOUBLE PRECISION, undelivered INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (run, name))`
  yield* sql`CREATE INDEX acp_verdicts_undelivered ON acp_verdicts (run) WHERE undelivered = 1`
  yield* sql`CREATE INDEX acp_verdicts_open ON acp_verdicts (expires_at) WHERE answer IS NULL`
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
