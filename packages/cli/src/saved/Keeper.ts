/** Saves one conversation as it goes on. */
import type { Session } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Ref from "effect/Ref"
import * as Semaphore from "effect/Semaphore"
import type { Summary } from "../conversation/Outcome.ts"
import type { Message } from "../conversation/prompt.ts"
import { exitCodeOf, type Failure } from "../Failure.ts"
import type { Beat } from "../views/Narrator.ts"
import { View } from "../views/View.ts"
import { nearby } from "../views/wording.ts"
import * as Head from "./head.ts"
import { lock } from "./lock.ts"
import { prune } from "./prune.ts"
import { entriesOfState, Scribe } from "./Scribe.ts"
import * as Transcript from "./transcript.ts"

const maxMebibytes = 64

/** Takes a conversation's place for this process, until the Scope closes. */
export const claim = Effect.fnUntraced(function* (key: string, name?: string) {
  const place = yield* Head.placeOf(key)
  yield* lock(place, name)
  return { place, name, earlier: yield* Head.read(place) }
})

export type Claim = Effect.Success<ReturnType<typeof claim>>

export type About = Pick<Head.Head, "cwd" | "agent" | "stage">

export const makeKeeper = Effect.fnUntraced(function* (
  { place, name, earlier }: Claim,
  about: About,
  session: Session.Session,
  /** The session has a history that the agent has replayed and that we have no transcript of. */
  adopted: boolean,
) {
  const [fs, view] = [yield* FileSystem.FileSystem, yield* View]
  const scribe = new Scribe(session.cwd)
  const inOrder = Semaphore.makeUnsafe(1)
  const past = adopted
    ? entriesOfState(yield* session.state, session.cwd)
    : Transcript.entriesOfTurns(earlier?.turns ?? [])
  const pastPrompts = past.flatMap((entry) => (entry.type === "prompt" ? [entry.text] : []))
  const found = earlier && !earlier.turns ? yield* Effect.option(fs.stat(place.transcriptFile)) : undefined
  const kept = yield* Ref.make({
    head: earlier?.head,
    /** Of the transcript. 0 means that it is yet to be started. */
    size: found?._tag === "Some" ? Number(found.value.size) : 0,
    gaveUp: false,
  })

  const giveUp = (why: string) =>
    Effect.map(
      Ref.update(kept, (it) => ({ ...it, gaveUp: true })),
      () => view.warn(`The rest of this conversation is not saved. ${why}`),
    )

  const append = Effect.fnUntraced(function* (entries: ReadonlyArray<Transcript.Entry>) {
    const { size, gaveUp } = yield* Ref.get(kept)
    if (gaveUp) return
    const bytes = Transcript.encode(size === 0 ? [Transcript.formatEntry, ...past, ...entries] : entries)
    if (size + bytes.length > maxMebibytes * 2 ** 20) return yield* giveUp(`It is over ${maxMebibytes} MiB.`)
    yield* Transcript.write(place, bytes, size === 0 ? "w" : "a")
    yield* Ref.update(kept, (it) => ({ ...it, size: size + bytes.length }))
  })

  const saving = (work: Effect.Effect<void, Failure, FileSystem.FileSystem>) =>
    inOrder.withPermit(Effect.provideService(work, FileSystem.FileSystem, fs))
  const trying = (work: Effect.Effect<void, Failure, FileSystem.FileSystem>) =>
    Effect.catch(saving(work), ({ message }) => giveUp(message))

  const start = Effect.fnUntraced(function* ({ text, files }: Message) {
    const { head: old, size, gaveUp } = yield* Ref.get(kept)
    if (gaveUp && size === 0) return
    const [at, called] = [new Date().toISOString(), old?.name ?? name]
    const head: Head.Head = {
      version: 2,
      ...(called !== undefined && { name: called }),
      title: old?.title ?? Head.titleOf(pastPrompts[0] ?? (text || files.join(", "))),
      ...(old?.stage !== undefined && { stage: old.stage }),
      ...about,
      sessionId: session.id,
      updatedAt: at,
      turnCount: (old?.turnCount ?? pastPrompts.length) + 1,
    }
    // A version 1 head holds the old turns until the transcript does.
    yield* append([...scribe.said(), { type: "prompt", at, text, files }])
    yield* Head.write(place, head)
    yield* Ref.update(kept, (it) => ({ ...it, head }))
  })

  const end = Effect.fnUntraced(function* ({ failure, text, changedFiles }: Summary) {
    const { head } = yield* Ref.get(kept)
    if (head === undefined) return
    // The agent never took the first prompt, so there is no conversation to continue.
    if (head.turnCount === 1 && text === "" && (failure?.kind === "login" || failure?.kind === "usage"))
      return yield* Effect.andThen(Head.remove(place), Ref.set(kept, { head: undefined, size: 0, gaveUp: false }))
    const ending = { at: new Date().toISOString(), exitCode: exitCodeOf(failure), problem: failure?.message }
    const changed = changedFiles.slice(0, 1000).map((path) => nearby(path, session.cwd))
    yield* append([...scribe.said(), { type: "end", ...ending, changedFiles: changed }])
  })

  const add = (take: () => ReadonlyArray<Transcript.Entry>) =>
    trying(
      Effect.suspend(() => {
        const entries = take()
        return entries.length === 0 || Ref.getUnsafe(kept).head === undefined ? Effect.void : append(entries)
      }),
    )
  // A kill then loses only the last moment's text.
  yield* Effect.forkScoped(
    Effect.forever(
      Effect.delay(
        add(() => scribe.said()),
        "1 second",
      ),
    ),
  )

  return {
    place,
    exists: Effect.map(Ref.get(kept), ({ head }) => head !== undefined),
    /** Call it before the prompt is sent. Whoever has named the conversation relies on its being saved. */
    turnStarted: (message: Message) => (name === undefined ? trying(start(message)) : saving(start(message))),
    inserted: ({ text, files }: Message) =>
      add(() => [...scribe.said(), { type: "prompt", at: new Date().toISOString(), text, files, inserted: true }]),
    observe: (beats: ReadonlyArray<Beat>) => add(() => scribe.next(beats)),
    turnEnded: (summary: Summary) => trying(Effect.andThen(end(summary), prune)),
  }
})

export type Keeper = Effect.Success<ReturnType<typeof makeKeeper>>
