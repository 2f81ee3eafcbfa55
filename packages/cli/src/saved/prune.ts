import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import { join } from "node:path"
import * as Head from "./head.ts"
import { lock } from "./lock.ts"

const hour = 3_600_000
const maxAge = 30 * 24 * hour
const maxUnnamed = 1000

const removeUnlessUsed = Effect.fnUntraced(
  function* (saved: Head.Saved) {
    yield* lock(saved)
    if ((yield* Head.read(saved))?.head.updatedAt === saved.head.updatedAt) yield* Head.remove(saved)
  },
  Effect.scoped,
  Effect.ignore(),
)

/** Removes old conversations that have no name. It reads every head, so it looks once an hour. */
export const prune = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const marker = join(yield* Head.sessionsFolder, "pruned")
  const last = Option.flatMap(yield* Effect.option(fs.stat(marker)), ({ mtime }) => mtime)
  if (Option.exists(last, (at) => Math.abs(Date.now() - at.getTime()) < hour)) return
  yield* fs.writeFileString(marker, "\n", { mode: 0o600 })
  const unnamed = (yield* Head.list).all.filter(({ head }) => head.name === undefined)
  const old = unnamed.filter(({ head }, at) => at >= maxUnnamed || Date.now() - Date.parse(head.updatedAt) > maxAge)
  yield* Effect.forEach(old, removeUnlessUsed, { discard: true })
}).pipe(Effect.ignore())
