import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import type { Attribution } from "./attribution.ts"
import { fileOf } from "./change/delta.ts"
import { addEntry } from "./change/entries.ts"
import { markMovedIn } from "./change/movedIn.ts"
import { nameInside } from "./snapshot/names.ts"
import type { Stage } from "./Stage.ts"
import type * as Witness from "./Witness.ts"

interface Turn {
  readonly cwd: string
  readonly sessionId: string
  readonly label: string
  readonly stage: Stage | undefined
}

/** Puts what a turn did to real files in the workspace's history. */
export const recordTurn = Effect.fnUntraced(
  function* (
    { cwd, sessionId, label, stage }: Turn,
    { store, pictures, takenAt }: Witness.Snapshot,
    { content }: Witness.Comparison,
    seen: ReadonlyArray<{ readonly file: string; readonly by: Attribution }>,
    /** What the agent says it changed where no snapshot looks. */
    unseen: ReadonlyArray<string>,
  ) {
    const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
    const isReal = (file: string) => stage === undefined || nameInside(path, stage.cwd, file) === undefined
    const real = seen.filter(({ file }) => isReal(file))
    const reported = unseen.filter(isReal)
    if (real.length + reported.length === 0) return
    const byFile = new Map(content.deltas.map((delta) => [fileOf(delta), delta]))
    const found = real.flatMap(({ file, by }) =>
      byFile.has(file) ? [{ ...byFile.get(file)!, foreign: by === "foreign" }] : [],
    )
    const { deltas, gone } = yield* markMovedIn(
      found,
      pictures.filter(({ root }) => isReal(root)),
      takenAt,
    )
    // An undo must not pass in silence over the loss of an ignored folder.
    const lost = real.some(({ by }) => by !== "foreign") ? gone : []
    yield* addEntry(store, {
      kind: "turn",
      workspace: stage?.workspace ?? (yield* fs.realPath(cwd)),
      label,
      sessions: [sessionId],
      undoes: [],
      deltas,
      folders: content.folders.filter(({ root }) => isReal(root)),
      uncovered: [
        ...real.flatMap(({ file, by }) => (byFile.has(file) || by === "foreign" ? [] : [file])),
        ...lost,
        ...reported,
      ],
      objects: content.objects.filter(
        (folder) => stage === undefined || !folder.startsWith(`${stage.backstage.folder}/`),
      ),
    })
  },
  Effect.catch((error) => Effect.logWarning(`This turn cannot be undone: ${error.message}`)),
  Effect.uninterruptible,
)
