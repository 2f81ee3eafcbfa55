/** A step is a named piece of a run, made of activities. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Latch from "effect/Latch"
import type * as Schema from "effect/Schema"
import * as Semaphore from "effect/Semaphore"
import * as Activity from "effect/workflow/Activity"
import type { WorkflowInstance } from "effect/workflow/WorkflowEngine"
import { RunError, StepError } from "./model.ts"
import type { Address, Records, Traces } from "./records.ts"
import type { Runner } from "./runner.ts"
import type { Place } from "./tables.ts"

/** The run that a step belongs to. `Durable.toLayer` provides it. */
export class CurrentRun extends Context.Service<
  CurrentRun,
  {
    readonly key: string
    readonly instance: WorkflowInstance["Service"]
    readonly runner: Runner
    readonly records: Records
    /** Of the steps so far, in this pass through the workflow's code. */
    readonly names: Set<string>
    /** Opened when a cancelled run comes to a step that it has not done. */
    readonly caughtUp: Latch.Latch
  }
>()("@acp-effect/core/Durable/CurrentRun") {}

/** So that a step which kills its runner does not do so for ever. */
const maxStarts = 10

/** An agent or a check outlives its killed runner by this much at most, and may write until then. */
const orphanTime = "6 seconds"

/** How much later than its agent a runner may learn of a signal that went to both. */
const signalTime = "1 second"

/** One activity of a step. */
export interface Part<S extends Schema.Constraint> {
  readonly part: string
  readonly success: S
  /** Whether a result may be that of a process which was ended from outside. */
  readonly isDoubtful?: ((result: S["Type"]) => boolean) | undefined
}

/** What an activity knows of its conversation. */
export interface Scene extends Traces {
  readonly note: (traces: Parameters<Records["note"]>[1]) => Effect.Effect<unknown>
}

/** Makes the steps of one conversation, which take turns. It is known by the name of the first. */
export const makeSteps = Effect.fnUntraced(function* (stage?: Place) {
  const { instance, runner, records, names, caughtUp } = yield* CurrentRun
  const inOrder = Semaphore.makeUnsafe(1)
  let first: string | undefined
  let count = 0

  const claim = Effect.fnUntraced(function* (given: string) {
    if (!/^[^\p{C}#]{1,100}$/u.test(given)) {
      const message = `A step's name is 1 to 100 printable characters other than #, not ${JSON.stringify(given)}`
      return yield* new RunError({ reason: { _tag: "Invalid" }, message })
    }
    const attempt = yield* Activity.CurrentAttempt
    const name = attempt === 1 ? given : `${given}#${attempt}`
    if (names.has(name))
      return yield* new RunError({
        reason: { _tag: "DuplicateName" },
        message: `This run already has a step named ${name}`,
      })
    names.add(name)
    return name
  })

  const begin = Effect.fnUntraced(function* (address: Address) {
    const { id, step } = address
    const state = yield* records.move("running", { step })
    // The cancel is on its way here. Only a compensation may still work.
    if (state === "cancelling" && !instance.interrupted) return yield* Effect.andThen(caughtUp.open, Effect.never)
    const traces = yield* records.begin(address, stage)
    if (traces === undefined) {
      const message = `The run has already gone past the step ${step}, which is in a race or was added since`
      return yield* new RunError({ reason: { _tag: "OutOfOrder" }, message })
    }
    const message = `The step ${step} was cut off ${maxStarts} times`
    if (traces.starts > maxStarts) return yield* new RunError({ reason: { _tag: "TooManyStarts" }, message })
    const scene: Scene = { ...traces, note: (it) => records.note(id, it) }
    return scene
  })

  const inPlace = Effect.fnUntraced(function* <A, E, R>({ id, step, activity }: Address, work: Effect.Effect<A, E, R>) {
    const known = (yield* records.conversations).find((it) => it.id === id)
    if (known?.activity === activity && known.starts > 0) yield* Effect.sleep(orphanTime)
    return yield* runner.withPlace({ isNew: known === undefined, onWait: records.move("queued", { step }) })(work)
  })

  /** A shutdown ends a runner's children with it. What comes of that must not be stored, so the step is left unfinished. */
  const unlessClosing = Effect.repeat(Effect.sleep(signalTime), { while: () => runner.closing.size > 0 })

  const stepOf = (id: string, name: string) => ({
    /** As it was given, with the number of the attempt under `Activity.retry`. */
    name,
    /** A turn or a check is `long`. */
    activity: <S extends Schema.Constraint, R>(
      { part, success, isDoubtful, long }: Part<S> & { readonly long?: boolean },
      execute: (scene: Scene) => Effect.Effect<S["Type"], StepError, R>,
    ) => {
      const address = { id, step: name, activity: `${part}/${name}`, position: count++ }
      const work = Effect.scoped(Effect.flatMap(begin(address), execute))
      return Activity.make({
        name: `acp/1/${address.activity}`,
        success,
        error: StepError,
        execute: (long ? inPlace(address, work) : runner.withDisk(work)).pipe(
          Effect.tap((result) => (isDoubtful?.(result) ? unlessClosing : Effect.void)),
          Effect.tapError(() => Effect.andThen(unlessClosing, records.note(id, { starts: 0 }))),
          runner.withConversation(instance.executionId, id),
        ),
      })
    },
  })

  return <A, E, R>(given: string, body: (step: ReturnType<typeof stepOf>) => Effect.Effect<A, E, R>) =>
    Effect.flatMap(claim(given), (name) =>
      inOrder.withPermit(Effect.suspend(() => body(stepOf((first ??= name), name)))),
    )
})

export type Steps = Effect.Success<ReturnType<typeof makeSteps>>

export type Step = Parameters<Parameters<Steps>[1]>[0]
