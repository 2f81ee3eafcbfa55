/** A turn that may change files leaves a marker in `open/`, so that it reaches the history even if we are killed. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Schema from "effect/Schema"
import { sleepReal } from "../../transport/realTime.ts"
import * as Lock from "../Lock.ts"
import { newId, now, openTurnsIn } from "../snapshot/store.ts"

export const markerSchema = () =>
  Schema.fromJsonString(
    Schema.Struct({
      version: Schema.Literal(1),
      workspace: Schema.String,
      label: Schema.String,
      sessions: Schema.Array(Schema.String),
      /** The snapshots from before the turn. */
      pictures: Schema.Array(Schema.Struct({ root: Schema.String, series: Schema.String, id: Schema.String })),
    }),
  )

/** The marker is touched this often, so its time says when the process died. */
export const pulseMillis = 2000

export const holdMarker = (store: string, id: string) => Lock.acquire(`${store}/locks`, id, 1)

/** The marker lasts until the Scope closes. */
export const markOpen = Effect.fnUntraced(function* (
  store: string,
  marker: Omit<ReturnType<typeof markerSchema>["Type"], "version">,
) {
  const fs = yield* FileSystem.FileSystem
  const id = newId()
  const file = `${openTurnsIn(store)}/${id}`
  yield* holdMarker(store, id)
  yield* fs.makeDirectory(openTurnsIn(store), { recursive: true, mode: 0o700 })
  yield* Effect.acquireRelease(fs.writeFileString(file, JSON.stringify({ version: 1, ...marker })), () =>
    Effect.ignore(fs.remove(file)),
  )
  yield* sleepReal(pulseMillis).pipe(
    Effect.flatMap(() => fs.utimes(file, new Date(now()), new Date(now()))),
    Effect.forever,
    Effect.forkScoped,
  )
})
