import { describe, expect, it } from "@effect/vitest"
import { Effect, Result } from "effect"
import * as fs from "node:fs"
import { join } from "node:path"
import { seeded } from "../connection/model/random.ts"
import { Place } from "./place.ts"
import { Generator, mergeTrees, readTree, type Tree, writeTree } from "./trees.ts"
import { inPlace, lastTurns, lastUndo, openCopy, turn } from "./turns.ts"

const seeds = Array.from({ length: Number(process.env.SEEDS ?? 12) }, (_, at) => at + 1)

const start = (seed: number) => {
  const generator = new Generator(seeded(seed))
  const place = new Place({ "../outside/keep": "untouched" })
  const base = new Map(generator.tree())
  writeTree(place.cwd, base)
  // Some are checkouts, with a file that is ignored, and some are plain folders.
  if (seed % 3 !== 0) place.sh("git init -q; echo '*.env' > .git/info/exclude")
  if (seed % 3 === 1) place.commit()
  return { generator, place, base, ...generator.work(base) }
}

/** Git knows of a file's rights only whether it may be run. */
const asGitHasIt = (tree: Tree) =>
  new Map(Array.from(tree, ([path, it]) => [path, "mode" in it ? { ...it, mode: it.mode & 0o100 } : it]))

describe("against a model, with random trees and edits", () => {
  it.each(seeds)("an apply is the three-way merge or nothing, and can be undone (%i)", (seed) => {
    const { generator, place, base, tree, renames } = start(seed)
    const mine = generator.meddle(base)
    const expected = mergeTrees(base, mine, tree, renames)
    return inPlace(
      place,
      Effect.gen(function* () {
        const stage = yield* openCopy(place)
        expect(readTree(stage.cwd)).toEqual(base)
        writeTree(stage.cwd, tree)
        const changes = yield* stage.changes

        fs.writeFileSync(join(place.root, "patch"), yield* changes.patch())
        const twin = join(place.root, "twin")
        fs.mkdirSync(twin)
        writeTree(twin, base)
        place.sh("cd ../twin; git apply --whitespace=nowarn ../patch")
        expect(asGitHasIt(readTree(twin))).toEqual(asGitHasIt(tree))

        writeTree(place.cwd, mine)
        const outcome = yield* Effect.result(changes.apply())
        expect(Result.isFailure(outcome) && outcome.failure._tag).toBe(expected ? false : "Conflict")
        expect(readTree(place.cwd)).toEqual(expected ?? mine)
        if (expected) yield* (yield* lastTurns(place)).undo
        expect(readTree(place.cwd)).toEqual(mine)
        expect(readTree(join(place.root, "outside")).size).toBe(1)
      }),
    )
  })

  it.each(seeds)("an undo is the three-way merge or nothing, and can be undone (%i)", (seed) => {
    const { generator, place, base, tree, renames } = start(seed + 1000)
    const mine = generator.meddle(tree)
    const expected = mergeTrees(tree, mine, base, new Map(Array.from(renames, ([from, to]) => [to, from])))
    return inPlace(
      place,
      Effect.gen(function* () {
        yield* turn(place, () => writeTree(place.cwd, tree))
        writeTree(place.cwd, mine)
        const outcome = yield* Effect.result((yield* lastTurns(place)).undo)
        expect(Result.isFailure(outcome) && outcome.failure._tag).toBe(expected ? false : "Conflict")
        expect(readTree(place.cwd)).toEqual(expected ?? mine)
        if (expected) yield* (yield* lastUndo(place)).undo
        expect(readTree(place.cwd)).toEqual(mine)
      }),
    )
  })
})
