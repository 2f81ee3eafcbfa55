/** What several turns come to, without what the user did to the same files between them. */
import * as Effect from "effect/Effect"
import { compose, type Delta, essenceOf, fileOf, type Side } from "./delta.ts"
import { mergeOver } from "./merge.ts"
import { openObjects } from "./objects.ts"
import { isPlainFile, modeAfter, renamesIn, textsOf } from "./plan.ts"

/**
 * Each file ends as the last turn left it, and starts as an undo would leave it. `steps` has the newest first, and
 * `into`, which is among the `sources`, takes the content that is merged.
 */
export const ownWork = Effect.fnUntraced(
  function* (steps: ReadonlyArray<ReadonlyArray<Delta>>, sources: ReadonlyArray<string>, into: string) {
    const opened = yield* Effect.cached(openObjects(sources))
    /** `now` with the change from `before` to `after` taken back. Lines that both changed are as they were before. */
    const without = Effect.fnUntraced(function* (
      before: Side | undefined,
      after: Side | undefined,
      now: Side | undefined,
    ) {
      if (!isPlainFile(before) || !isPlainFile(after) || !isPlainFile(now)) return before
      const objects = yield* opened
      yield* objects.extract([after.id, now.id, before.id])
      const texts = yield* textsOf(objects, [after, now, before])
      const merged = typeof texts === "string" ? undefined : mergeOver(...texts)
      const [id = before.id === after.id ? now.id : before.id] = yield* objects.store(into, merged ? [merged] : [])
      return { id, mode: modeAfter(after, now, before) }
    })

    const sum = new Map<string, Delta>()
    for (const step of steps) {
      const later = new Map(step.map((delta) => [delta, sum.get(fileOf(delta))]))
      const edited = step.filter((it) => later.get(it) && essenceOf(later.get(it)?.before) !== essenceOf(it.after))
      const startAs = (delta: Delta, before: Side | undefined) =>
        sum.set(fileOf(delta), { ...(later.get(delta) ?? delta), before })
      for (const delta of step) startAs(delta, delta.before)
      // An edit follows its file back to the old name.
      const renames = edited.some(({ before }) => !before) ? yield* renamesIn(yield* opened, step) : []
      const sourceOf = new Map(Array.from(renames, ([from, to]) => [to, from]))
      for (const delta of edited) {
        const source = sourceOf.get(delta) ?? delta
        startAs(source, yield* without(source.before, delta.after, later.get(delta)?.before))
      }
    }
    return compose([...sum.values()])
  },
  Effect.scoped,
  // A store that cannot be written must not keep the turns from being seen.
  (separating, steps) => Effect.orElseSucceed(separating, () => compose(...steps.toReversed())),
)
