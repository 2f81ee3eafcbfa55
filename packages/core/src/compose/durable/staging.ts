/** A conversation's stage, which is open only while a step works in it. Each step starts from the last one's checkpoint. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import { WorkspaceError } from "../../workspace/errors.ts"
import * as Journal from "../../workspace/Journal.ts"
import * as Stage from "../../workspace/Stage.ts"
import { CurrentRun } from "./step.ts"
import type { Place } from "./tables.ts"

/** Settings of a conversation's stage. */
export type StageOptions = Pick<Stage.Options, "store" | "sandbox" | "protect" | "ignore">

const isBusy = (error: unknown) => Schema.is(WorkspaceError)(error) && error.reason._tag === "Busy"

/** Someone may be looking at the stage, or a runner that has lost the run may have yet to let go of it. */
export const whenFree = <A, E extends { readonly _tag: string }, R>(effect: Effect.Effect<A, E, R>) =>
  Effect.retry(effect, { while: isBusy, schedule: Schedule.spaced("250 millis") })

/** Removes the stage, if there is one. */
export const drop = (place: Place) =>
  whenFree(Effect.scoped(Effect.flatMap(Stage.open(place), (stage) => stage.discard))).pipe(
    Effect.catchReason("WorkspaceError", "NotFound", () => Effect.void),
  )

/** Opens it as it was at the checkpoint, whatever a step that was cut off has done since. */
export const reopen = Effect.fnUntraced(function* (place: Place, checkpoint: string) {
  const stage = yield* whenFree(Stage.open(place))
  yield* stage.rollBack(checkpoint)
  return stage
})

const fresh = Effect.fnUntraced(function* (place: Place, options: StageOptions) {
  const { runner, key } = yield* CurrentRun
  const ignore = [...runner.ownFiles, ...(options.ignore ?? [])]
  yield* drop(place)
  return yield* whenFree(runner.withStore(Stage.make({ ...options, ...place, ignore, label: key.slice(0, 100) })))
})

const isEmpty = (stage: Stage.Stage) => Effect.map(stage.changes, ({ files }) => files.length === 0)

/**
 * Does some work in the stage, all or nothing, and gives a checkpoint if the stage has changes afterwards. A stage with
 * none goes when it is closed, so one that the work has emptied is put back: the work may yet have to be done again.
 */
export const inStage = Effect.fnUntraced(function* <A, E, R>(
  { place, options, checkpoint }: { place: Place; options: StageOptions; checkpoint: string | undefined },
  work: (stage: Stage.Stage) => Effect.Effect<A, E, R>,
) {
  const stage = yield* checkpoint === undefined ? fresh(place, options) : reopen(place, checkpoint)
  const takeBack = Effect.ignore(checkpoint === undefined ? stage.discard : stage.rollBack(checkpoint))
  const value = yield* Effect.onError(work(stage), (cause) =>
    // After an interrupt the stage may be another runner's, so it is touched only if closing it would remove it.
    Cause.hasInterruptsOnly(cause) ? Effect.ignore(Effect.when(takeBack, isEmpty(stage))) : takeBack,
  )
  if (!(yield* isEmpty(stage))) return { value, checkpoint: yield* stage.checkpoint }
  yield* takeBack
  return { value, checkpoint: undefined }
})

/** For a cancelled run, whose runner may have been killed in the middle of an apply. */
export const abandon = Effect.fnUntraced(
  function* (place: Place) {
    const { runner } = yield* CurrentRun
    yield* runner.withStore(Journal.recover(place))
    yield* drop(place)
  },
  Effect.timeout("30 seconds"),
  (dropping, { name }) =>
    Effect.catch(dropping, (error) => Effect.logWarning(`The stage ${name} is left behind`, error)),
)
