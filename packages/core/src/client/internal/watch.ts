/** The witness of one session: snapshots around its turns, set against what the agent did. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import type { TimedOut } from "../../connection/errors.ts"
import type { Examination, Violation, Weighed } from "../../permission/audit.ts"
import type { Deed } from "../../permission/deeds.ts"
import { fromToolCall } from "../../permission/inputs.ts"
import type { PermissionDecided } from "../../permission/model.ts"
import type { Supervised } from "../../permission/supervisedSession.ts"
import type { ToolCall } from "../../session/state/SessionState.ts"
import type { Workspace } from "../../session/workspace.ts"
import { posixPath } from "../../transport/platform.ts"
import { withinRealTime } from "../../transport/realTime.ts"
import { type Account, byPath } from "../../workspace/account.ts"
import { attribute } from "../../workspace/attribution.ts"
import { markOpen } from "../../workspace/change/openTurn.ts"
import { type Ledger, makeLedger, type Reported } from "../../workspace/ledger.ts"
import { postNotice } from "../../workspace/notices.ts"
import { recordTurn } from "../../workspace/recordTurn.ts"
import type { Status } from "../../workspace/snapshot/compare.ts"
import { nameFrom, nameInside } from "../../workspace/snapshot/names.ts"
import { writtenByOthers } from "../../workspace/snapshot/openFiles.ts"
import { textOf } from "../../workspace/snapshot/repository.ts"
import type * as Witness from "../../workspace/Witness.ts"
import type { Environment } from "./environment.ts"

/** The files that the agent says it changed, and those that we wrote for it. */
export type Claimed = ReadonlyMap<string, Status>

export interface Watch {
  /** Whether there is a snapshot to compare with, so that every tool call is evidence, finished or not. */
  readonly isOn: () => boolean
  readonly prepare: (turn: number) => Effect.Effect<void>
  /** Like `check`, it gives an Effect only if there is more to do. */
  readonly decided: (event: PermissionDecided, deed: Effect.Effect<Deed | undefined>) => Effect.Effect<void> | undefined
  /** From here on the request stands for the call: allowed it is a deed of its own, and refused it is none. */
  readonly asked: (sessionId: string, call: ToolCall) => void
  /** What became of a write that we make for the agent. */
  readonly written: (file: string, succeeded: boolean) => void
  /** Notes a tool call, and gives what it has done without permission as far as the disk bears that out. */
  readonly check: (
    sessionId: string,
    call: ToolCall,
    examined: Examination,
  ) => Effect.Effect<Violation | undefined, TimedOut> | undefined
  /** Gives the violations that `check` has not. */
  readonly compare: (turn: number, claimed: Claimed, hurried: boolean) => Effect.Effect<ReadonlyArray<Violation>>
  readonly end: (turn: number, claimed: Claimed) => Account
}

interface Setup {
  readonly environment: Environment
  readonly id: string
  readonly workspace: Workspace
  readonly supervised: Supervised
  readonly inTime: <A>(deed: string | undefined, check: Effect.Effect<A>) => Effect.Effect<A, TimedOut>
}

interface Watched {
  before?: Witness.Snapshot
  problem: string
  account?: Account
}

/** Tells a call from all others of a session and its children. */
export const keyOf = (sessionId: string, call: ToolCall): string => `${sessionId} ${call.position}`

/** Stands for work that no turn is open for. */
const noTurn = -1
const unfinished = "The turn ended before the disk was compared."
const hurriedPatience = "2 seconds"

export const makeWatch = Effect.fnUntraced(function* ({
  environment,
  id: sessionId,
  workspace: { cwd, additionalDirectories: roots = [] },
  supervised,
  inTime,
}: Setup): Effect.fn.Return<Watch, never, Scope.Scope> {
  const path = Context.getOrUndefined(environment.context, Path.Path) ?? (yield* posixPath)
  const fromClaims = (claimed: Claimed, changesProblem: string): Account => ({
    changes: Array.from(claimed, ([file, status]) => ({
      path: nameFrom(path, cwd, path.resolve(cwd, file)),
      status,
    })).toSorted(byPath),
    changedFiles: [...claimed.keys()],
    changesComplete: false,
    changesProblem,
  })
  /** What the sandbox lets the agent change by now. */
  const changeable = Effect.map(
    environment.launcher.reopened,
    (open) => (file: string) =>
      environment.launcher.sandbox().canChange(file) || open.some((it) => nameInside(path, it, file) !== undefined),
  )

  const { witnesses, options } = environment
  const { stage } = options
  yield* stage?.backstage.admit(sessionId) ?? Effect.void
  if (typeof witnesses === "string")
    return {
      isOn: () => false,
      prepare: () => Effect.void,
      decided: () => undefined,
      asked: () => {},
      written: () => {},
      check: (_, call, { audit }) => audit && inTime(call.title, audit),
      compare: () => Effect.succeed([]),
      end: (_, claimed) => fromClaims(claimed, witnesses),
    }

  const { services } = witnesses
  const onDisk = Effect.provideContext(services)
  const scope = yield* Effect.scope
  const witness = yield* witnesses.of({ cwd, roots })
  const textAt = (file: string) =>
    Effect.provideService(
      textOf(file),
      FileSystem.FileSystem,
      stage?.backstage.view ?? Context.get(services, FileSystem.FileSystem),
    )
  const turns = new Map<number, Watched>()
  const owner = crypto.randomUUID()

  /** Turns that overlap share their work, and so the evidence too. */
  const beginStretch = Effect.fnUntraced(function* (before: Witness.Snapshot, ledger: Ledger = makeLedger()) {
    const own = yield* Scope.fork(scope)
    // Worktrees share their tags, stash and configuration.
    const reach = before.pictures.flatMap(({ root, repositories }) => [
      root,
      ...repositories.flatMap(({ watched }) => watched),
    ])
    const claimsOf = (deeds: ReadonlyArray<Deed>) => {
      const allowed = deeds.filter((deed) => deed.allowed)
      const roots = allowed.some(({ anywhere }) => anywhere) ? reach : []
      return { files: [...new Set(allowed.flatMap(({ files }) => files))], roots }
    }
    // What is allowed in a copy at the same path explains nothing in the real workspace.
    const board = stage && stage.problem === undefined ? stage.backstage.folder : before.store
    const notice = yield* Scope.provide(
      postNotice(board, () => claimsOf(ledger.deeds()), owner),
      own,
    )
    const note = (key: unknown) => {
      const fill = ledger.reserve(key)
      return (reported: Reported) => notice.renew(claimsOf(fill(reported)))
    }
    const look = Effect.map(witness.snapshot, (now) => witness.between(before, now))
    const markOnce = Effect.gen(function* () {
      const workspace = yield* (yield* FileSystem.FileSystem).realPath(cwd)
      const pictures = before.pictures.map(({ root, series, id }) => ({ root, series, id }))
      yield* markOpen(before.store, { workspace, label: environment.agent.name, sessions: [sessionId], pictures })
    }).pipe(Scope.provide(own), Effect.ignore, Effect.uninterruptible, onDisk)
    // A stage keeps its changes anyway.
    const mark = stage ? Effect.void : yield* Effect.cached(markOnce)
    return { ledger, mark, notice, note, look, raised: new Set<string>(), close: Scope.close(own, Exit.void) }
  }, onDisk)
  let stretch: Effect.Success<ReturnType<typeof beginStretch>> | undefined

  /** Between turns: how the last one left the disk, and what has been allowed since it began. */
  let idle: { readonly after: Witness.Snapshot; readonly ledger: Ledger } | undefined

  const prepare: Watch["prepare"] = Effect.fnUntraced(function* (id) {
    const turn: Watched = { problem: unfinished }
    turns.set(id, turn)
    const before = yield* witness.snapshot
    if (before._tag === "Unavailable") turn.problem = before.reason
    else if (turns.has(id)) {
      turn.before = before
      stretch ??= yield* beginStretch(before)
    }
  })

  const decided: Watch["decided"] = ({ request, verdict }, footprint) => {
    const current = stretch
    ;(current ?? idle)?.ledger.answered(request, verdict === "allow")
    const fill = verdict === "allow" ? (current?.note ?? idle?.ledger.reserve)?.(request.id) : undefined
    if (fill === undefined) return undefined
    return Effect.flatMap(footprint, (deed) => {
      fill({ deeds: deed ? [deed] : [] })
      return deed && stretch ? stretch.mark : Effect.void
    })
  }

  /** Of the files that an edit reports, those where the disk shows it or cannot tell. */
  const borneOut = Effect.fnUntraced(function* (call: ToolCall, files: ReadonlyArray<string>, now: Witness.Comparison) {
    const { edits = [] } = fromToolCall(call)
    const hasItsText = Effect.fnUntraced(function* (file: string) {
      const own = yield* Effect.filter(edits, (edit) => Effect.map(supervised.resolve(edit.path), (it) => it === file))
      const text = own.length === 0 ? undefined : yield* textAt(file)
      return text === undefined || own.some(({ newText }) => text.includes(newText))
    })
    return yield* Effect.filter(files, (file) => {
      if (!now.covers(file)) return Effect.succeed(true)
      const changed = now.changes.some((change) => nameInside(path, file, change.file) !== undefined)
      return changed ? hasItsText(file) : Effect.succeed(false)
    })
  })

  const oneLateCheck = Semaphore.makeUnsafe(1)

  /** An unasked command that ends between turns is set against the disk as the last turn left it. */
  const checkLate = Effect.fnUntraced(
    function* (
      key: string,
      call: ToolCall,
      weigh: Examination["weigh"],
    ): Effect.fn.Return<Violation | undefined, TimedOut> {
      if (!idle || !weigh || (call.status !== "completed" && call.status !== "failed")) return undefined
      const { after, ledger } = idle
      const { deed, ...rest } = yield* inTime(call.title, weigh)
      ledger.reserve(key)({ ...rest, deeds: deed ? [deed] : [], completed: call.status === "completed" })
      if (turns.size > 0 || !ledger.deeds().some(({ allowed, toolCallId }) => !allowed && toolCallId === call.id))
        return undefined
      turns.set(noTurn, { before: after, problem: unfinished })
      stretch = yield* beginStretch(after, ledger)
      const found = yield* Effect.ensuring(
        compare(noTurn, new Map(), false),
        Effect.sync(() => end(noTurn, new Map())),
      )
      const paths = found.flatMap((it) => it.paths)
      return paths.length > 0 ? { toolCallId: call.id, title: call.title ?? call.kind, paths } : undefined
    },
    (checking) => oneLateCheck.withPermit(checking),
  )

  const asked: Watch["asked"] = (sessionId, call) => stretch?.note(keyOf(sessionId, call))({ deeds: [] })

  const written: Watch["written"] = (file, succeeded) =>
    succeeded ? stretch?.ledger.wrote(file) : stretch?.ledger.writeFailed(file)

  const check: Watch["check"] = (sessionId, call, examined) => {
    const [current, key, { audit }] = [stretch, keyOf(sessionId, call), examined]
    if (call.status === "failed") current?.ledger.callFailed(call.id)
    // The request that was allowed has left its own deed.
    const weigh = current?.ledger.hasAllowed(examined.granted) ? undefined : examined.weigh
    const fill = current?.note(key)
    if (!audit && !weigh) return void fill?.({ deeds: [] })
    const both = Effect.zip(audit ?? Effect.undefined, (current && weigh) ?? Effect.undefined)
    return Effect.flatMap(inTime(call.title, both), ([found, weighed]) =>
      current || found ? bearOut(call, found, weighed, current, fill) : checkLate(key, call, weigh),
    )
  }

  /** Notes what a check has found, and sets an edit that nobody allowed against the disk. */
  const bearOut = Effect.fnUntraced(function* (
    call: ToolCall,
    found: Violation | undefined,
    weighed: Weighed | undefined,
    current: typeof stretch,
    fill: ((reported: Reported) => void) | undefined,
  ) {
    const note = (...deeds: Array<Deed>) =>
      fill?.({ deeds, command: weighed?.command, answer: weighed?.answer, completed: call.status === "completed" })
    const deed = weighed?.deed
    if (deed && current) yield* current.mark
    const isAboutEdit = found !== undefined && (found.paths.length > 0 || !(found.command ?? found.reads))
    if (!isAboutEdit) return (note(...(deed ? [deed] : [])), found)

    const canChange = yield* changeable
    const possible = found.paths.filter(canChange)
    const now = current && (yield* current.look)
    const paths = now ? yield* borneOut(call, possible, now) : possible
    if (deed) {
      const unasked = { ...deed, allowed: false }
      note(
        { ...deed, anywhere: false, files: deed.files.filter((file) => !found.paths.includes(file)) },
        { ...unasked, anywhere: false, files: paths },
        { ...unasked, kind: "attempt", files: possible },
      )
    }
    for (const file of paths) current?.raised.add(file)
    const unnamed = found.paths.length === 0 && !now?.complete && canChange(cwd)
    return paths.length > 0 || unnamed || (found.command ?? found.reads) ? { ...found, paths } : undefined
  })

  /** Whether a file holds something else for the agent than on the disk, as one that is open in an editor does. */
  const isBuffered = Effect.fnUntraced(function* (file: string) {
    const served = yield* Effect.orElseSucceed(environment.host.files?.read(file) ?? Effect.undefined, () => undefined)
    return served !== undefined && served.replace(/^\ufeff/, "") !== (yield* textAt(file))?.replace(/^\ufeff/, "")
  })

  const compare: Watch["compare"] = Effect.fnUntraced(function* (id, claimed, hurried) {
    const [turn, current] = [turns.get(id), stretch]
    if (turn?.before === undefined || current === undefined) return []
    const { before } = turn
    const after = yield* hurried ? withinRealTime(witness.snapshot, hurriedPatience) : witness.snapshot
    idle = after?._tag === "Snapshot" ? { after, ledger: current.ledger } : undefined
    if (after === undefined) return []
    const now = witness.between(before, after)

    const canChange = yield* changeable
    const deeds = current.ledger.deeds()
    const named = new Set(deeds.flatMap(({ files, likely = [] }) => [...files, ...likely]))
    const unnamed = now.changes.flatMap(({ file, status }) => (status === "deleted" || named.has(file) ? [] : [file]))
    const ofOthers = Effect.zipWith(
      current.notice.othersSince(before.takenAt),
      writtenByOthers(unnamed),
      (claims, logs) => ({
        ...claims,
        files: [...claims.files, ...logs],
      }),
    )
    const gone = new Set(now.changes.flatMap(({ file, status }) => (status === "deleted" ? [file] : [])))
    const others = now.changes.length > 0 && deeds.length > 0 ? yield* onDisk(ofOthers) : { files: [], roots: [] }
    const judged = (permits: (file: string) => boolean) => {
      const whose = attribute({ deeds, others, gone, canChange, permits })
      return now.changes.map((change) => ({ ...change, by: whose(change.file) }))
    }
    const blamed = (all: ReturnType<typeof judged>) =>
      all.flatMap(({ by, ...change }) => (typeof by === "string" ? [] : [{ ...change, by }]))
    const permitted = yield* inTime("its changes", supervised.permitted(blamed(judged(() => false)))).pipe(
      Effect.orElseSucceed(() => new Set<string>()),
    )
    const seen = judged((file) => permitted.has(file))

    const listed = new Set(seen.map(({ file }) => file))
    const unseen = yield* Effect.filter(claimed, ([name]) =>
      Effect.flatMap(supervised.resolve(name), (file = name) => {
        if (listed.has(file)) return Effect.succeed(false)
        return now.covers(file) || !canChange(file) ? isBuffered(file) : Effect.succeed(true)
      }),
    )
    const reported = fromClaims(new Map(unseen), "")
    turn.account = {
      changes: [...seen.map(({ path, status }) => ({ path, status })), ...reported.changes].toSorted(byPath),
      changedFiles: [
        ...seen
          .filter(({ by }) => by !== "foreign")
          .map((it) => (it.path.startsWith("../") ? it.file : path.join(cwd, it.path))),
        ...reported.changedFiles,
      ],
      changesComplete: now.complete,
      changesProblem: now.reason,
    }
    const unkept = unseen.map(([name]) => path.resolve(cwd, name))
    yield* onDisk(recordTurn({ cwd, sessionId, label: environment.agent.name, stage }, before, now, seen, unkept))
    const fresh = blamed(seen).filter(({ file }) => !current.raised.has(file))
    for (const { file } of fresh) current.raised.add(file)
    return Array.from(
      Map.groupBy(fresh, ({ by }) => by),
      ([{ toolCallId, title }, changes]) => ({ toolCallId, title, paths: changes.map(({ file }) => file) }),
    )
  })

  const end: Watch["end"] = (id, claimed) => {
    const turn = turns.get(id)
    turns.delete(id)
    if (turns.size === 0 && stretch) {
      stretch.notice.end()
      environment.fork(Effect.uninterruptible(stretch.close))
      stretch = undefined
    }
    return turn?.account ?? fromClaims(claimed, turn?.problem ?? unfinished)
  }

  return { isOn: () => (stretch ?? idle) !== undefined, prepare, decided, asked, written, check, compare, end }
})
