/** What a session's agent is yet to be told, as text files in `notes/v1/SESSION/`. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import { namesIn, textOf } from "../snapshot/repository.ts"
import { keyOf, newId, notesIn } from "../snapshot/store.ts"
import type { Home } from "./home.ts"

const maxNamed = 50

const folderOf = ({ store, workspace }: Home, session: string) =>
  Path.Path.useSync((path) => `${notesIn(store)}/${keyOf(path, `${workspace}/${session}`)}`)

/** The change has been made by now, so a note that cannot be left does not fail it. */
export const leaveNote = Effect.fnUntraced(
  function* (home: Home, sessions: ReadonlyArray<string>, sentence: string, paths: ReadonlyArray<string>) {
    const fs = yield* FileSystem.FileSystem
    if (paths.length === 0) return
    const named = paths.slice(0, maxNamed).map((path) => JSON.stringify(path))
    const more = paths.length > maxNamed ? ` and ${paths.length - maxNamed} more` : ""
    for (const session of sessions) {
      const folder = yield* folderOf(home, session)
      yield* fs.makeDirectory(folder, { recursive: true, mode: 0o700 })
      yield* fs.writeFileString(`${folder}/${newId()}`, `${sentence} ${named.join(", ")}${more}.`)
    }
  },
  (leaving) => Effect.ignore(leaving),
)

export const readNotes = Effect.fnUntraced(function* (home: Home, session: string) {
  const fs = yield* FileSystem.FileSystem
  const folder = yield* folderOf(home, session)
  const files = (yield* namesIn(folder)).toSorted().map((name) => `${folder}/${name}`)
  if (files.length === 0) return undefined
  const notes = yield* Effect.forEach(files, textOf)
  return {
    text: `[${notes.join(" ")} Read these files again before you rely on them.]`,
    delivered: Effect.forEach(files, (file) => Effect.ignore(fs.remove(file)), { discard: true }),
  }
})
