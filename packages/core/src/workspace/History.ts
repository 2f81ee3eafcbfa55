/** What the turns in a workspace changed, to look at and to take back. The client records every turn that it witnesses. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Change } from "./account.ts"
import { makeChangeSet, playable } from "./change/describe.ts"
import type { ChangeSet } from "./ChangeSet.ts"
import { invert, isLarge, largeMoves } from "./change/delta.ts"
import { entriesInEffect, type Stored } from "./change/entries.ts"
import { foldersBefore } from "./change/folders.ts"
import { homeOf } from "./change/home.ts"
import { leaveNote, readNotes } from "./change/notes.ts"
import { ownWork } from "./change/ownWork.ts"
import { transact } from "./change/transaction.ts"
import { type Conflict, failingTo, WorkspaceError } from "./errors.ts"
import * as Journal from "./Journal.ts"
import type { Services } from "./sandbox/model.ts"

/** Whose history. */
export interface Options {
  readonly cwd: string
  /** The witness's store, if that is not the default one. */
  readonly store?: string | undefined
}

/** Something that changed the workspace. */
export interface Entry {
  readonly kind: "turn" | "apply" | "undo" | "redo"
  /** When it ended, in milliseconds of real time. */
  readonly at: number
  /** The agent's name, or the stage's. */
  readonly label: string
}

/** Which turns. A turn that changed nothing does not count, and a stage that was applied counts as one. */
export interface Selection {
  /** The latest one by default. If there are fewer, it is all of them. */
  readonly count?: number | undefined
  readonly sessionId?: string | undefined
  /** Only those that ended at or after this time, in milliseconds. */
  readonly since?: number | undefined
  /** Includes what changed during those turns and is not the agent's work. */
  readonly others?: boolean | undefined
}

/** Some entries, and what they changed together. */
export interface Past extends ChangeSet {
  /** The newest first. It is empty if there are none. */
  readonly entries: ReadonlyArray<Entry>
  /** Takes them back, all or nothing, and keeps later edits to other lines. Gives the files that it wrote. */
  readonly undo: Effect.Effect<ReadonlyArray<Change>, Conflict | WorkspaceError>
}

/** What an agent should hear before it goes on. */
export interface Note {
  /** Send it with the next prompt. */
  readonly text: string
  /** Run it once that prompt is sent. */
  readonly delivered: Effect.Effect<void>
}

/** The past of one workspace. It is on the disk, so every process sees the same. */
export interface Service {
  /** The latest turns that have not been undone. */
  readonly turns: (selection?: Selection) => Effect.Effect<Past, WorkspaceError>
  /** The latest undo that stands. Undoing it brings its turns back. */
  readonly lastUndo: (selection?: Pick<Selection, "sessionId">) => Effect.Effect<Past, WorkspaceError>
  /** Says which of a session's changes have been undone, brought back or discarded since it was last told. */
  readonly noteFor: (sessionId: string) => Effect.Effect<Note | undefined>
}

/** The history as a service. */
export class History extends Context.Service<History, Service>()("@acp-effect/core/History") {}

const timeOf = ({ id }: Stored) => Number.parseInt(id)

/**
 * ```ts
 * const history = yield* History.make({ cwd })
 * const last = yield* history.turns()
 * if (last.files.some((file) => file.protected)) yield* last.undo
 * ```
 */
export const make = Effect.fn("History.make")(function* (
  options: Options,
): Effect.fn.Return<Service, WorkspaceError, Services> {
  const onDisk = Effect.provideContext(yield* Effect.context<Services>())
  const home = yield* homeOf(options)
  yield* Journal.recover(home)

  const find = Effect.fnUntraced(
    function* (kind: "undo" | "redo", selection: Selection = {}) {
      const { count = 1, sessionId, since = 0, others = false } = selection
      if (!(count >= 1 && Math.floor(count) === count))
        return yield* new WorkspaceError({ reason: { _tag: "Invalid" }, message: `Cannot go back ${count} turns` })
      const isWanted = (entry: Stored) =>
        (kind === "redo" ? entry.kind === "undo" : entry.kind === "turn" || entry.kind === "apply") &&
        timeOf(entry) >= since &&
        (sessionId === undefined || entry.sessions.includes(sessionId)) &&
        (kind === "redo" || entry.uncovered.length > 0 || entry.deltas.some(({ foreign }) => others || !foreign))
      const entries = (yield* entriesInEffect(home.store, home.workspace)).filter(isWanted).slice(0, count)
      const parts = entries.map(({ deltas }) => {
        const moves = largeMoves(deltas.filter(({ foreign }) => others || !foreign))
        return playable(deltas, (delta) => {
          if (delta.foreign && !others) return "is not the agent's work"
          if (delta.movedIn) return "was moved in from where snapshots do not look, and may be the only copy"
          return isLarge(delta.before) && !moves.has(delta) ? "was too large to keep" : undefined
        })
      })
      const objects = [...new Set(entries.flatMap((entry) => entry.objects))]
      const played = parts.map(({ deltas }) => deltas)
      const { changeSet } = yield* makeChangeSet({
        ...home,
        objects,
        deltas: yield* ownWork(played, objects, entries[0]?.objects.at(-1) ?? ""),
        omitted: [
          ...parts.flatMap(({ omitted }) => omitted),
          ...entries.flatMap(({ uncovered }) => uncovered.map((file) => [file, "is not kept in snapshots"] as const)),
        ],
      })

      const undo = Effect.gen(function* () {
        const [latest] = entries
        if (latest === undefined)
          return yield* new WorkspaceError({
            reason: { _tag: "NotFound" },
            message: `There is nothing to ${kind} in ${home.workspace}`,
          })
        const sessions = [...new Set(entries.flatMap((entry) => entry.sessions))]
        const steps = played.map(invert)
        const folders = foldersBefore(entries.map((entry, at) => ({ ...entry, deltas: played[at]! })))
        const undoes = entries.map(({ id }) => id)
        const written = yield* transact({
          ...home,
          kind,
          label: latest.label,
          sessions,
          undoes,
          objects,
          steps,
          folders,
        })
        const news = kind === "undo" ? "The user has undone your changes to" : "The user has restored your changes to"
        yield* leaveNote(
          home,
          sessions,
          news,
          written.map(({ path }) => path),
        )
        return written
      })
      const past: Past = {
        ...changeSet,
        entries: entries.map((entry) => ({ kind: entry.kind, at: timeOf(entry), label: entry.label })),
        undo: onDisk(Effect.withSpan(undo, `History.${kind}`)),
      }
      return past
    },
    failingTo("read the history"),
    onDisk,
  )

  return {
    turns: (selection) => find("undo", selection),
    lastUndo: (selection) => find("redo", { sessionId: selection?.sessionId }),
    noteFor: (sessionId) => onDisk(readNotes(home, sessionId)),
  }
})

/** Provides the history of one workspace. */
export const layer = (options: Options): Layer.Layer<History, WorkspaceError, Services> =>
  Layer.effect(History, make(options))
