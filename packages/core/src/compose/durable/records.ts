/** What a runner writes down about one run. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { State, Subject, Wait } from "./model.ts"
import { columns, patiently, type Place, storable } from "./tables.ts"

/** What has to outlive a step that never ended. All else about a conversation is in the results of its steps. */
export interface Traces {
  /** How often this step has begun, this time included. */
  readonly starts: number
  readonly session: string | null
  /** The last step whose prompt may have reached that session. */
  readonly prompted: string | null
  /** The last step that wrote to the workspace. */
  readonly applied: string | null
  readonly stage: Place | undefined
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
    yield* sql`UPDATE acp_verdicts SET patch = NULL, undelivered = 0 WHERE run = ${run}`
    yield* sql`UPDATE acp_runs SET state = ${state}, updated_at = ${yield* Clock.currentTimeMillis},
      error = ${error === undefined ? null : storable(error, maxErrorLength)}
      WHERE id = ${run} AND state IN ('queued', 'running', 'waiting', 'cancelling')`
  }, patiently)

  /** `stage` counts only for the conversation's first step. */
  const begin = Effect.fnUntraced(function* (id: string, step: string, stage: Place | undefined) {
    const rows = yield* sql<Omit<Traces, "stage"> & { stage: string | null }>`
      INSERT INTO acp_conversations (run, id, step, starts, stage)
      VALUES (${run}, ${id}, ${step}, 1, ${stage ? columns.stage.write(stage) : null})
      ON CONFLICT (run, id) DO UPDATE SET step = excluded.step,
        starts = CASE WHEN acp_conversations.step = excluded.step THEN acp_conversations.starts + 1 ELSE 1 END
      RETURNING starts, session, prompted, applied, stage`
    const traces: Traces = { ...rows[0]!, stage: stageIn(rows[0]!) }
    return traces
  }, patiently)

  const note = (id: string, traces: Partial<Pick<Traces, "session" | "prompted" | "applied">>) =>
    patiently(sql`UPDATE acp_conversations SET ${sql.update(traces)} WHERE run = ${run} AND id = ${id}`)

  /** Each with the last activity that it has begun. */
  const conversations = Effect.map(
    patiently(sql<{ id: string; activity: string; stage: string | null }>`SELECT id, step AS activity, stage
      FROM acp_conversations WHERE run = ${run}`),
    (rows) => rows.map((row) => ({ ...row, stage: stageIn(row) })),
  )

  const ask = (name: string, subject: Subject, patch: string | undefined) =>
    patiently(sql`INSERT INTO acp_verdicts (run, name, position, subject, patch)
      VALUES (${run}, ${name}, (SELECT COUNT(*) FROM acp_verdicts WHERE run = ${run}),
        ${columns.subject.write(subject)}, ${patch === undefined ? null : storable(patch)}) ON CONFLICT DO NOTHING`)

  return { move, end, begin, note, conversations, ask }
}

export type Records = ReturnType<typeof recordsOf>
