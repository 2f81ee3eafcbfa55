/** Finishes the record of turns whose process was killed. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { grace } from "../../transport/guard.ts"
import type { Picture } from "../snapshot/model.ts"
import { namesIn } from "../snapshot/repository.ts"
import * as Store from "../snapshot/store.ts"
import * as Witness from "../Witness.ts"
import type { Delta } from "./delta.ts"
import { lookAt } from "./disk.ts"
import { addEntry } from "./entries.ts"
import { markMovedIn } from "./movedIn.ts"
import { holdMarker, markerSchema, pulseMillis } from "./openTurn.ts"

const timeOf = ({ mtime }: FileSystem.File.Info) => Option.getOrUndefined(mtime)?.getTime() ?? Infinity

const record = Effect.fnUntraced(function* (store: string, id: string, text: string, endedAt: number) {
  const fs = yield* FileSystem.FileSystem
  const { pictures: marked, ...about } = yield* Schema.decodeEffect(markerSchema())(text)
  const pictures: Array<Picture> = []
  for (const { root, series, id } of marked) {
    const found = yield* Store.read(series, root, id)
    if (found) pictures.push({ root, series, id, contents: found.contents, repositories: [] })
  }
  const witness = yield* Witness.make({ cwd: about.workspace, roots: pictures.map(({ root }) => root), store })
  const { content } = yield* witness.since({ _tag: "Snapshot", takenAt: 0, store, pictures, reason: undefined })

  // What the agent did is no longer known, so the time decides. That of a deletion is its folder's.
  const attributed = Effect.fnUntraced(function* (delta: Delta) {
    const { folder, info } = yield* lookAt(delta)
    return { ...delta, foreign: timeOf(info ?? (yield* fs.stat(folder))) > endedAt }
  })
  const found = yield* Effect.forEach(content.deltas, attributed, { concurrency: 16 })
  const { deltas } = yield* markMovedIn(found, pictures, Number.parseInt(id))
  if (deltas.length > 0)
    yield* addEntry(store, { ...about, ...content, kind: "turn", undoes: [], uncovered: [], deltas }, id)
})

export const recordKilledTurns = Effect.fnUntraced(function* (store: string) {
  const fs = yield* FileSystem.FileSystem
  const settle = Effect.fnUntraced(function* (id: string) {
    const file = `${Store.openTurnsIn(store)}/${id}`
    yield* holdMarker(store, id)
    // The agent outlives its client by a little.
    const endedAt = timeOf(yield* fs.stat(file)) + pulseMillis + 2 * grace
    yield* Effect.ignore(record(store, id, yield* fs.readFileString(file), endedAt))
    yield* fs.remove(file)
  }, Effect.scoped)
  for (const id of yield* namesIn(Store.openTurnsIn(store))) yield* Effect.ignore(settle(id))
})
