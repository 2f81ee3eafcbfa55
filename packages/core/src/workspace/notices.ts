/** A turn leaves a notice in the store of what it may change, so that a turn in any other process is not blamed for it. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Latch from "effect/Latch"
import * as Schema from "effect/Schema"
import { replaceFile } from "../transport/files.ts"
import { waitAtMost } from "../transport/realTime.ts"
import type { Evidence } from "./attribution.ts"
import { namesIn, textOf } from "./snapshot/repository.ts"
import { newId, now } from "./snapshot/store.ts"

type Claims = Evidence["others"]

// A notice is renewed while its turn goes on, so that one which a crash leaves behind soon lapses.
const renewEvery = 5000
const goodFor = 3 * renewEvery
const keptFor = 24 * 60 * 60 * 1000

const noticeSchema = () =>
  Schema.fromJsonString(
    Schema.Struct({
      version: Schema.Literal(1),
      until: Schema.Finite,
      files: Schema.Array(Schema.String),
      roots: Schema.Array(Schema.String),
    }),
  )

/**
 * Keeps a notice up until the Scope closes. Call `renew` with whatever may be more to claim, and `end` as the turn ends.
 * What the same `owner` has claimed for an earlier turn explains nothing in this one.
 */
export const postNotice = Effect.fnUntraced(function* (
  store: string,
  claims: () => Claims,
  owner: string = crypto.randomUUID(),
) {
  const fs = yield* FileSystem.FileSystem
  const folder = `${store}/notices`
  const own = `${folder}/${newId()}-${owner}`
  const stale = Latch.makeUnsafe()
  let posted = { files: new Set<string>(), roots: new Set<string>() }
  let endedAt: number | undefined
  const end = () => void (endedAt ??= now())
  const write = Effect.fnUntraced(
    function* () {
      const { files, roots } = claims()
      posted = { files: new Set(files), roots: new Set(roots) }
      if (files.length + roots.length === 0) return
      yield* fs.makeDirectory(folder, { recursive: true, mode: 0o700 })
      const text = JSON.stringify({ version: 1, until: endedAt ?? now() + goodFor, files, roots })
      yield* replaceFile(fs, own, (draft) => fs.writeFileString(draft, text))
    },
    (writing) => Effect.uninterruptible(Effect.ignore(writing)),
  )
  const prune = Effect.gen(function* () {
    for (const name of yield* namesIn(folder))
      if (!(Number.parseInt(name) > now() - keptFor)) yield* Effect.ignore(fs.remove(`${folder}/${name}`))
  })
  yield* Effect.addFinalizer(() => (end(), Effect.andThen(prune, write())))
  yield* waitAtMost(stale.await, renewEvery).pipe(
    Effect.andThen(stale.close),
    Effect.andThen(write()),
    Effect.forever,
    Effect.forkScoped,
  )

  /** What the others have claimed for any moment since then. */
  const othersSince = Effect.fnUntraced(function* (since: number) {
    const decode = Schema.decodeUnknownOption(noticeSchema())
    const read = Effect.fnUntraced(function* (file: string) {
      const notice = decode(yield* textOf(file))
      if (notice._tag === "None") return []
      return notice.value.until > since ? [notice.value] : []
    })
    const names = (yield* namesIn(folder)).filter((name) => !name.endsWith(".new") && !name.endsWith(owner))
    const notices = (yield* Effect.forEach(names, (name) => read(`${folder}/${name}`), { concurrency: 16 })).flat()
    const found: Claims = { files: notices.flatMap(({ files }) => files), roots: notices.flatMap(({ roots }) => roots) }
    return found
  })
  const renew = ({ files, roots } = claims()) => {
    if (files.some((it) => !posted.files.has(it)) || roots.some((it) => !posted.roots.has(it))) stale.openUnsafe()
  }
  return { renew, othersSince, end }
})
