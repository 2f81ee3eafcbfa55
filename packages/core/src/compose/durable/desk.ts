/** Runs as seen from outside. All of it is reads and writes of our tables, so no runner need be up. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { AlreadyAnswered, Answer, hasEnded, type Question, type Run, RunError, type State } from "./model.ts"
import { objectionTo } from "./selection.ts"
import { columns, markCancelled, rejectOverdue, storable, storeAnswer } from "./tables.ts"

/** Which runs. */
export interface Filter {
  readonly workflow?: string | undefined
  readonly key?: string | undefined
  readonly states?: ReadonlyArray<State> | undefined
  /** From 1 to 10,000. Default: 1,000. */
  readonly limit?: number | undefined
  /** For the next page: the id of the last run of this one. */
  readonly after?: string | undefined
}

/** What any process can do with runs. */
export interface Desk {
  /** The newest first. */
  readonly list: (filter?: Filter) => Effect.Effect<ReadonlyArray<Run>, RunError | SqlError>
  readonly get: (id: string) => Effect.Effect<Run, RunError | SqlError>
  /** The change that a run holds, or has held, for the verdict of that name. */
  readonly question: (id: string, name: string) => Effect.Effect<Question, RunError | SqlError>
  /** Stores the verdict. Of several, exactly one succeeds. */
  readonly answer: (
    id: string,
    name: string,
    answer: Answer,
  ) => Effect.Effect<void, AlreadyAnswered | RunError | SqlError>
  /** Stores the cancel. The run is `cancelled` once its runner has stopped its agents and dropped its stages. */
  readonly cancel: (id: string) => Effect.Effect<void, RunError | SqlError>
}

interface RunRow extends Pick<Run, "id" | "workflow" | "state"> {
  readonly run_key: string
  readonly step: string | null
  readonly waits: string | null
  readonly error: string | null
  readonly started_at: number
  readonly updated_at: number
}

interface VerdictRow {
  readonly run: string
  readonly name: string
  readonly answer: string | null
}

const maxListed = 10_000
const maxCommentLength = 65_536

const invalid = (message: string) => new RunError({ reason: { _tag: "Invalid" }, message })
const ended = ({ key, state }: Run) =>
  new RunError({ reason: { _tag: "Ended" }, message: `The run ${key} is ${state}` })
const takesAnswers = ({ state }: Pick<Run, "state">) => !hasEnded(state) && state !== "cancelling"
const answerIn = ({ answer }: Pick<VerdictRow, "answer">) => (answer === null ? undefined : columns.answer.read(answer))

const runOf = (row: RunRow, asked: ReadonlyArray<VerdictRow> = []): Run => {
  const open = takesAnswers(row) ? asked.filter(({ answer }) => answer === null) : []
  const others = row.state === "waiting" && row.waits !== null ? columns.waits.read(row.waits) : []
  return {
    id: row.id,
    workflow: row.workflow,
    key: row.run_key,
    state: row.state,
    step: row.step ?? undefined,
    waitsFor: [...open.map(({ name }) => ({ kind: "verdict" as const, name })), ...others],
    verdicts: asked.map((it) => ({ name: it.name, answer: answerIn(it) })),
    error: row.error ?? undefined,
    startedAt: row.started_at,
    updatedAt: row.updated_at,
  }
}

/** `notify` tells a runner in this process that there is something to deliver. */
export const makeDesk = (sql: SqlClient, notify: Effect.Effect<void>): Desk => {
  const describe = Effect.fnUntraced(function* (rows: ReadonlyArray<RunRow>) {
    if (rows.length === 0) return []
    const ids = rows.map(({ id }) => id)
    const asked = yield* sql<VerdictRow>`SELECT run, name, answer FROM acp_verdicts
      WHERE ${sql.in("run", ids)} ORDER BY position`
    const byRun = Map.groupBy(asked, ({ run }) => run)
    return rows.map((row) => runOf(row, byRun.get(row.id)))
  })

  const list: Desk["list"] = Effect.fn("Durable.list")(function* (filter = {}) {
    const { workflow, key, states, after, limit = 1000 } = filter
    if (!Number.isInteger(limit) || limit < 1 || limit > maxListed)
      return yield* invalid(`A list has from 1 to ${maxListed} runs, not ${limit}`)
    const last = after === undefined ? undefined : yield* get(after)
    const tests = [
      workflow !== undefined && sql`workflow = ${storable(workflow)}`,
      key !== undefined && sql`run_key = ${storable(key)}`,
      states !== undefined && sql.in("state", states),
      last !== undefined && sql`(started_at, id) < (${last.startedAt}, ${last.id})`,
    ].filter((test) => test !== false)
    return yield* describe(
      yield* sql<RunRow>`SELECT * FROM acp_runs WHERE ${sql.and(tests)} ORDER BY started_at DESC, id DESC LIMIT ${limit}`,
    )
  })

  const get: Desk["get"] = Effect.fnUntraced(function* (id) {
    const [run] = yield* describe(yield* sql<RunRow>`SELECT * FROM acp_runs WHERE id = ${storable(id)}`)
    return run ?? (yield* new RunError({ reason: { _tag: "NotFound" }, message: `There is no run ${id}` }))
  })

  const question: Desk["question"] = Effect.fnUntraced(function* (id, name) {
    const [row] = yield* sql<VerdictRow & { subject: string; patch: string | null }>`SELECT * FROM acp_verdicts
      WHERE run = ${storable(id)} AND name = ${storable(name)}`
    if (row) return { name, ...columns.subject.read(row.subject), patch: row.patch ?? undefined, answer: answerIn(row) }
    const message = `The run ${(yield* get(id)).key} has not asked for a verdict named ${name}`
    return yield* new RunError({ reason: { _tag: "NotFound" }, message })
  })

  const answer: Desk["answer"] = Effect.fn("Durable.answer")(function* (id, name, given) {
    const answer = yield* Effect.mapError(
      Schema.decodeEffect(Answer)(given, { onExcessProperty: "error" }),
      ({ message }) => invalid(message),
    )
    const comment = answer._tag === "Revise" ? answer.comment : answer._tag === "Reject" ? answer.reason : undefined
    if (comment !== undefined && comment.length > maxCommentLength)
      return yield* invalid(`A comment has at most ${maxCommentLength} characters`)
    // The deadline holds also while no runner is up.
    yield* rejectOverdue(sql, storable(id))
    const asked = yield* question(id, name)
    if (asked.answer) return yield* new AlreadyAnswered({ answer: asked.answer })
    const objection = answer._tag === "Approve" ? objectionTo(answer, asked.files) : undefined
    if (objection) return yield* objection

    if (yield* storeAnswer(sql, { run: id, name }, answer)) return yield* notify
    const winner = (yield* question(id, name)).answer
    return yield* winner ? new AlreadyAnswered({ answer: winner }) : ended(yield* get(id))
  })

  const cancel: Desk["cancel"] = Effect.fn("Durable.cancel")(function* (id) {
    if (yield* markCancelled(sql, id)) return yield* notify
    const run = yield* get(id)
    if (run.state !== "cancelled") return yield* ended(run)
  })

  return { list, get, question, answer, cancel }
}
