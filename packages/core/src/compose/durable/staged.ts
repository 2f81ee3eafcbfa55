/** A conversation on a private copy of the workspace, with checks and verdicts between its turns. */
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Schema from "effect/Schema"
import * as DurableDeferred from "effect/workflow/DurableDeferred"
import type * as Agent from "../../client/Agent.ts"
import type * as Session from "../../client/Session.ts"
import type * as Stage from "../../workspace/Stage.ts"
import { type Conversation, type InWorkflow, makeAsk, type Memory } from "./conversation.ts"
import { ChangedFile, Checked, type Outcome, type StepError } from "./model.ts"
import { verdictNamed } from "./relay.ts"
import { objectionTo, selected, type Selection } from "./selection.ts"
import { drop, inStage, reopen, type StageOptions, whenFree } from "./staging.ts"
import { CurrentRun, makeSteps, type Part, type Scene, type Step } from "./step.ts"
import type { Options } from "./turn.ts"

/** Settings of a staged conversation. */
export interface StagedOptions<T extends Session.Tools = {}> extends Options<T> {
  readonly stage?: StageOptions | undefined
}

/** Settings of one verdict. */
export interface VerdictOptions {
  /** For the reviewer. */
  readonly note?: string | undefined
  /** After this long with no answer, the changes are rejected. Default: never. */
  readonly timeout?: Duration.Input | undefined
}

/** A conversation whose changes reach the workspace only when they are applied. A turn that fails leaves none. */
export interface Staged extends Conversation {
  /** Runs a shell line in the stage, and takes back what it wrote. It is stopped after an hour, or `timeout`. */
  readonly check: (
    name: string,
    line: string,
    options?: { readonly timeout?: Duration.Input | undefined },
  ) => Effect.Effect<Stage.Checked, StepError, InWorkflow>
  /** Holds the changes until someone answers, however long that takes, and then does as they say. */
  readonly verdict: (name: string, options?: VerdictOptions) => Effect.Effect<Outcome, StepError, InWorkflow>
  /** Applies the changes without asking anyone, and gives the files. What `paths` leaves out stays in the stage. */
  readonly apply: (
    name: string,
    selection?: Selection,
  ) => Effect.Effect<ReadonlyArray<ChangedFile>, StepError, InWorkflow>
  /** Drops the changes. The next turn has a fresh copy of the workspace. */
  readonly discard: (name: string) => Effect.Effect<void, StepError, InWorkflow>
}

const maxPatchBytes = 2 ** 20
const maxNoteLength = 65_536

const worked = <A>(value: Schema.Codec<A, unknown>) =>
  Schema.Struct({ value, checkpoint: Schema.UndefinedOr(Schema.String) })

const readablePatch = (changes: Stage.Changes) =>
  Effect.match(changes.patch({ binary: false }), {
    onSuccess: (bytes) => (bytes.length > maxPatchBytes ? undefined : new TextDecoder().decode(bytes)),
    onFailure: () => undefined,
  })

/**
 * A conversation with the `Agent` service, on a copy of the workspace.
 *
 * ```ts
 * const agent = yield* Durable.staged({ cwd })
 * yield* agent.ask("fix", "Make the failing test pass")
 * const { output } = yield* agent.check("test", "npm test")
 * const outcome = yield* agent.verdict("review", { note: output })
 * ```
 */
export const staged = Effect.fnUntraced(function* <T extends Session.Tools = {}>(
  options: StagedOptions<T>,
): Effect.fn.Return<Staged, never, CurrentRun | Agent.Agent | Agent.Platform | Session.ServicesOf<T>> {
  const { key, runner, records } = yield* CurrentRun
  const needs = Context.pick(CurrentRun, FileSystem.FileSystem, Path.Path, ChildProcessSpawner)
  const here = Effect.provideContext(needs(yield* Effect.context<CurrentRun | Agent.Platform>()))
  const path = yield* Path.Path
  const { stage: settings = {}, client: { witness, sandbox } = {}, policy } = options
  const cwd = path.resolve(options.cwd)
  const given = settings.store ?? (typeof witness === "object" ? witness.store : undefined)
  const store = given && path.resolve(cwd, given)
  const name = `${/[a-z\d][\w-]{0,31}/i.exec(key)?.[0] ?? "run"}-${crypto.randomUUID().slice(0, 8)}`
  const step = yield* makeSteps({ name, cwd, store })
  const memory: Memory = { news: [] }
  /** There is one only while the stage has changes. Like the memory, it comes from the results of the steps. */
  let latest: string | undefined

  // The first step has put the stage on record, under the name that its pass had drawn.
  const placeOf = (scene: Scene) => scene.stage ?? { name, cwd, store }

  const clear = Effect.fnUntraced(function* ({ activity }: Step) {
    yield* activity({ part: "discard", success: Schema.Void }, (scene) => here(drop(placeOf(scene))))
    latest = undefined
  })

  const within = Effect.fnUntraced(function* <S extends Schema.Codec<unknown, unknown>>(
    step: Step,
    { part, success, isDoubtful }: Part<S>,
    work: (scene: Scene, stage: Stage.Stage) => Effect.Effect<S["Type"], StepError>,
  ) {
    const from = latest
    const { value, checkpoint } = yield* step.activity(
      {
        part,
        success: worked<S["Type"]>(success),
        isDoubtful: ({ value }) => isDoubtful?.(value) ?? false,
        long: true,
      },
      (scene) =>
        here(inStage({ place: placeOf(scene), options: settings, checkpoint: from }, (stage) => work(scene, stage))),
    )
    if (from !== undefined && checkpoint === undefined) yield* clear(step)
    latest = checkpoint
    return value
  })

  const ask = yield* makeAsk(options, { step, memory, within })

  const check: Staged["check"] = (name, line, { timeout = "1 hour" } = {}) => {
    const limit = Duration.toMillis(timeout)
    const settings = { ...(typeof sandbox === "string" ? { mode: sandbox } : sandbox), policy }
    const run = Effect.fnUntraced(function* (stage: Stage.Stage) {
      let notice = ""
      const until = Effect.map(Effect.sleep(limit), () => (notice = `The check was stopped after ${limit / 1000} s.`))
      const checked = yield* stage.check(line, { ...settings, until })
      return { ...checked, output: checked.output + notice }
    })
    return step(name, (it) =>
      within(it, { part: "check", success: Checked, isDoubtful: ({ exitCode }) => exitCode !== 0 }, (_, stage) =>
        run(stage),
      ),
    )
  }

  /** The files that wait. With `hold`, they are also put before a person. */
  const look = ({ name, activity }: Step, checkpoint: string, hold?: VerdictOptions) =>
    activity(
      { part: "look", success: Schema.Array(ChangedFile) },
      Effect.fnUntraced(function* (scene) {
        const stage = yield* reopen(placeOf(scene), checkpoint)
        const changes = yield* stage.changes
        const { files, omitted } = changes
        const subject = {
          workspace: stage.workspace,
          stage: stage.name,
          files,
          omitted,
          note: hold?.note?.slice(0, maxNoteLength),
        }
        if (hold)
          yield* records.ask(name, {
            subject,
            patch: yield* readablePatch(changes),
            timeout: hold.timeout ?? Duration.infinity,
          })
        return files
      }, here),
    )

  const discard = Effect.fnUntraced(function* (step: Step) {
    yield* clear(step)
    memory.news.push("Your changes so far have been discarded, so read the files again before you rely on them.")
  })

  const apply = Effect.fnUntraced(function* (
    { name, activity }: Step,
    checkpoint: string,
    selection: Selection,
    all: ReadonlyArray<ChangedFile>,
    rest: "drop" | "keep",
  ) {
    const files = selected(selection, all)
    const stays = rest === "keep" && files.length < all.length
    yield* activity(
      { part: "apply", success: Schema.Void },
      Effect.fnUntraced(function* (scene) {
        if (scene.applied === name) return stays ? undefined : yield* drop(placeOf(scene))
        const stage = yield* reopen(placeOf(scene), checkpoint)
        // The stage itself knows what a runner had applied before it was killed.
        const changes = yield* stage.changes
        const left = selection.paths && selected(selection, changes.files).map(({ path }) => path)
        // Once the files are written the stage goes, so the record must not be left out.
        const write = Effect.andThen(changes.apply(left), scene.note({ applied: name }))
        yield* whenFree(runner.withStore(Effect.uninterruptible(write)))
        if (!stays) yield* stage.discard
      }, here),
    )
    if (stays) return files
    latest = undefined
    if (files.length < all.length)
      memory.news.push("Only some of your changes have been kept, so read the files again before you rely on them.")
    return files
  })

  const verdict = Effect.fnUntraced(function* (
    step: Step,
    options: VerdictOptions,
  ): Effect.fn.Return<Outcome, StepError, InWorkflow> {
    const checkpoint = latest
    if (checkpoint === undefined) return { _tag: "Unchanged" }
    const files = yield* look(step, checkpoint, options)
    const answer = yield* DurableDeferred.await(verdictNamed(step.name))
    if (answer._tag === "Approve")
      return { _tag: "Applied", files: yield* apply(step, checkpoint, answer, files, "drop") }
    // If the stage has been settled in another way, its changes may well be in the workspace.
    yield* step.activity({ part: "find", success: Schema.Void }, (scene) =>
      Effect.asVoid(here(reopen(placeOf(scene), checkpoint))),
    )
    if (answer._tag === "Revise") return answer
    yield* discard(step)
    return { _tag: "Rejected", reason: answer.reason }
  })

  const applyUnasked = Effect.fnUntraced(function* (step: Step, selection: Selection) {
    const checkpoint = latest
    if (checkpoint === undefined) return []
    const files = yield* look(step, checkpoint)
    return yield* objectionTo(selection, files) ?? apply(step, checkpoint, selection, files, "keep")
  })

  return {
    ask,
    check,
    verdict: (name, options = {}) => step(name, (it) => verdict(it, options)),
    apply: (name, selection = {}) => step(name, (it) => applyUnasked(it, selection)),
    discard: (name) => step(name, (it) => (latest === undefined ? Effect.void : discard(it))),
  }
})
