/** What a runner writes down about one run. */
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { State, Subject, Wait } from "./model.ts"
import { columns, patiently, type Place, storable } from "./tables.ts"

/** What has to outlive a step that never ended. All else about a conversation is in the results of its steps. */
export interface Traces {
  /** How often the latest activity has begun since it last failed. */
  readonly starts: number
  readonly session: string | null
  /** The last step whose prompt may have reached that session. */
  readonly prompted: string | null
  /** The last step that wrote to the workspace. */
  readonly applied: string | null
  readonly stage: Place | undefined
}

/** An activity: its conversation, its step, its own name, and its place among those of the conversation. */
export interface Address {
  readonly id: string
  readonly step: string
  readonly activity: string
  readonly position: number
}

const maxErrorLength = 4096

const stageIn = ({ stage }: { readonly stage: string | null }) =>
  stage === null ? undefined : columns.stage.read(stage)

export const recordsOf = (sql: SqlClient, run: string) => {
  /** Gives the state that it has afterwards, since a cancel and an end both stand. */
  const move = Effect.fnUntraced(function* (
    state: "queued" | "running" | "waiting",
    { step, waits = [], error }: { step?: string; waits?: ReadonlyArray<Wait>; error?: string | undefined } = {},
  ) {
    const [moved] = yield* sql`UPDATE acp_runs SET state = ${state}, step = COALESCE(${step ?? null}, step),
      waits = ${columns.waits.write(waits)}, error = ${error === undefined ? null : storable(error, maxErrorLength)},
      updated_at = ${yield* Clock.currentTimeMillis}
      WHERE id = ${run} AND state IN ('queued', 'running', 'waiting') RETURNING id`
    return moved ? state : (yield* sql<{ state: State }>`SELECT state FROM acp_runs WHERE id = ${run}`)[0]?.state
  }, patiently)

  const end = Effect.fnUntraced(function* (state: State, error?: string) {
    yield* sql`UPDATE acp_verdicts SET patch = NULL, expires_at = NULL, undelivered = 0 WHERE run = ${run}`
    yield* sql`UPDATE acp_runs SET state = ${state}, updated_at = ${yield* Clock.currentTimeMillis},
      error = ${error === undefined ? null : storable(error, maxErrorLength)}
      WHERE id = ${run} AND state IN ('queued', 'running', 'waiting', 'cancelling')`
  }, patiently)

  /** Gives nothing if the conversation has gone past this activity. `stage` counts only for its first. */
  const begin = Effect.fnUntraced(function* ({ id, activity, position }: Address, stage: Place | undefined) {
    const [row] = yield* sql<Omit<Traces, "stage"> & { stage: string | null }>`
      INSERT INTO acp_conversations AS old (run, id, activity, position, starts, stage)
      VALUES (${run}, ${id}, ${activity}, ${position}, 1, ${stage ? columns.stage.write(stage) : null})
      ON CONFLICT (run, id) DO UPDATE SET activity = excluded.activity, position = excluded.position,
        starts = CASE WHEN old.activity = excluded.activity THEN old.starts + 1 ELSE 1 END
      WHERE old.activity = excluded.activity OR old.position < excluded.position
      RETURNING starts, session, prompted, applied, stage`
    const traces: Traces | undefined = row && { ...row, stage: stageIn(row) }
    return traces
  }, patiently)

  const note = (id: string, traces: Partial<Omit<Traces, "stage">>) =>
    patiently(sql`UPDATE acp_conversations SET ${sql.update(traces)} WHERE run = ${run} AND id = ${id}`)

  /** Each with the last activity that it has begun. */
  const conversations = Effect.map(
    patiently(sql<{ id: string; activity: string; starts: number; stage: string | null }>`
      SELECT id, activity, starts, stage FROM acp_conversations WHERE run = ${run}`),
    (rows) => rows.map((row) => ({ ...row, stage: stageIn(row) })),
  )

  const ask = Effect.fnUntraced(function* (
    name: string,
    { subject, patch, timeout }: { subject: Subject; patch: string | undefined; timeout: Duration.Input },
  ) {
    const expiry = (yield* Clock.currentTimeMillis) + Duration.toMillis(timeout)
    yield* sql`INSERT INTO acp_verdicts (run, name, position, subject, patch, expires_at)
      VALUES (${run}, ${name}, (SELECT COUNT(*) FROM acp_verdicts WHERE run = ${run}), ${columns.subject.write(subject)},
        ${patch === undefined ? null : storable(patch)}, ${Number.isFinite(expiry) ? expiry : null})
      ON CONFLICT DO NOTHING`
  }, patiently)

  return { move, end, begin, note, conversations, ask }
}

export type Records = ReturnType<typeof recordsOf>
