/** The columns of our tables, and the writes that runners and other processes both make. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { Answer, Subject, Wait } from "./model.ts"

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

/** False if another verdict or a cancel came first. */
export const storeAnswer = Effect.fnUntraced(
  function* (sql: SqlClient, { run, name }: { readonly run: string; readonly name: string }, answer: Answer) {
    // This locks the run's row, so that a verdict and a cancel come one after the other.
    const open = yield* sql`UPDATE acp_runs SET state = state
      WHERE id = ${run} AND state IN ('queued', 'running', 'waiting') RETURNING id`
    if (open.length === 0) return false
    const won =
      yield* sql`UPDATE acp_verdicts SET answer = ${columns.answer.write(answer)}, patch = NULL, undelivered = 1
      WHERE run = ${run} AND name = ${name} AND answer IS NULL RETURNING name`
    if (won.length === 0) return false
    yield* sql`UPDATE acp_runs SET state = 'queued', updated_at = ${yield* Clock.currentTimeMillis}
      WHERE id = ${run} AND state = 'waiting'`
    return true
  },
  (storing, sql) => sql.withTransaction(storing),
)

/** Those of one run, or some of any. */
export const rejectOverdue = Effect.fnUntraced(function* (sql: SqlClient, run?: string) {
  const overdue = yield* sql<{ run: string; name: string }>`SELECT run, name FROM acp_verdicts
    WHERE answer IS NULL AND expires_at <= ${yield* Clock.currentTimeMillis}
    AND ${sql.and(run === undefined ? [] : [sql`run = ${run}`])} LIMIT 200`
  for (const verdict of overdue) yield* storeAnswer(sql, verdict, { _tag: "Reject", reason: "No verdict came in time" })
})

/** False if there is no such run, or it has ended. */
export const markCancelled = Effect.fnUntraced(function* (sql: SqlClient, id: string) {
  const marked = yield* sql`UPDATE acp_runs SET state = 'cancelling', updated_at = ${yield* Clock.currentTimeMillis}
    WHERE id = ${storable(id)} AND state IN ('queued', 'running', 'waiting', 'cancelling') RETURNING id`
  return marked.length > 0
})

const backOff = Schedule.min([Schedule.exponential("200 millis"), Schedule.spaced("10 seconds")])

/** An outage of the database must not become the result of a run, so a runner waits it out, as the engine does. */
export const patiently = <A, R>(query: Effect.Effect<A, SqlError, R>): Effect.Effect<A, never, R> =>
  query.pipe(
    Effect.tapError((error) => Effect.logWarning("Cannot reach the table of runs; trying again", error)),
    Effect.retry(backOff),
    Effect.orDie,
  )
