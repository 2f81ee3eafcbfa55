/** A private copy of a workspace. What an agent does there reaches the real files only on a verdict. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { unknown } from "../permission/outline.ts"
import * as Policy from "../permission/Policy.ts"
import * as Supervisor from "../permission/Supervisor.ts"
import type { Change } from "./account.ts"
import { makeChangeSet } from "./change/describe.ts"
import type { ChangeSet } from "./ChangeSet.ts"
import { compose, fileOf } from "./change/delta.ts"
import { removeTree } from "./change/disk.ts"
import { hasEntry, writeRecord } from "./change/entries.ts"
import { type Home, homeOf } from "./change/home.ts"
import { leaveNote } from "./change/notes.ts"
import { transact } from "./change/transaction.ts"
import { type Conflict, failingTo, WorkspaceError } from "./errors.ts"
import * as Journal from "./Journal.ts"
import * as Sandbox from "./Sandbox.ts"
import type { Services } from "./sandbox/model.ts"
import { isWithin, moved } from "./sandbox/plan.ts"
import type { Setting } from "./snapshot/camera.ts"
import { findGit } from "./snapshot/git.ts"
import { namesIn } from "./snapshot/repository.ts"
import { homeFolder, now, ownOutput } from "./snapshot/store.ts"
import { build } from "./stage/build.ts"
import { type Checked, runLine } from "./stage/check.ts"
import type { Backstage } from "./stage/model.ts"
import { policyIn } from "./stage/policy.ts"
import { followProgress } from "./stage/progress.ts"
import {
  checkName,
  hold,
  readRecord,
  removeStage,
  shelfOf,
  type StageRecord,
  stagesIn,
  treeIn,
} from "./stage/record.ts"
import { standInFor, viewOf } from "./stage/standIn.ts"

export type { Checked }

/** Where to look for stages. */
export interface Location {
  /** The workspace. */
  readonly cwd: string
  /** The witness's store, if that is not the default one. */
  readonly store?: string | undefined
}

/** What to stage. */
export interface Options extends Location {
  /** If a stage of that name waits, the work goes on in it. By default the name is new, and starts with the label. */
  readonly name?: string | undefined
  /** What it is for, such as the agent's name. */
  readonly label?: string | undefined
  /** With `off`, or with `auto` where there is no sandbox, the copy is at another path. Default: `auto`. */
  readonly sandbox?: Sandbox.Mode | undefined
  /** More files and folders that its changes mark as protected. Absolute. */
  readonly protect?: ReadonlyArray<string> | undefined
  /** Files and folders to leave out of the copy, such as the application's logs. Absolute. */
  readonly ignore?: ReadonlyArray<string> | undefined
}

/** What all stages say of themselves. */
export interface About {
  readonly name: string
  readonly label: string
  /** The real path of what it is a copy of. */
  readonly workspace: string
  /** In milliseconds of real time. */
  readonly createdAt: number
}

/** A stage in a list. */
export interface Waiting extends About {
  /** When a session last began in it, or else when it was made. */
  readonly usedAt: number
  /** How many files wait in it. `undefined` while it is in use. */
  readonly files: number | undefined
}

/** What waits in a stage. */
export interface Changes extends ChangeSet {
  /**
   * Writes these very changes, or those at some paths, to the workspace, all or nothing. It keeps the user's edits to
   * other lines. The rest goes on waiting. Gives the files that it wrote.
   */
  readonly apply: (paths?: ReadonlyArray<string>) => Effect.Effect<ReadonlyArray<Change>, Conflict | WorkspaceError>
}

/** The sandbox of a check. With a policy, what that denies is hidden. */
export interface CheckOptions extends Sandbox.Settings {
  readonly policy?: Policy.Policy<unknown> | undefined
  /** Stops the check when it completes, as `Effect.sleep("10 minutes")` does. The output so far is kept. */
  readonly until?: Effect.Effect<unknown> | undefined
}

/** A stage that this Scope has to itself. If changes are left in it when the Scope closes, it waits on the disk. */
export interface Stage extends About {
  /** The `cwd` for sessions: the workspace's own path in a sandbox, and otherwise the copy's. */
  readonly cwd: string
  /** Why no sandbox keeps the agent from the real workspace, if none does. */
  readonly problem: string | undefined
  /** Makes a supervisor that sees the copy, and asks about no ordinary edit in it unless a rule says so. */
  readonly supervisor: <R = never>(options?: Supervisor.Options<R>) => Effect.Effect<Supervisor.Service, never, R>
  /** What has changed in it and has not been applied. */
  readonly changes: Effect.Effect<Changes, WorkspaceError>
  /** Runs a shell line in it, such as the tests, and then takes back what that wrote. The agent should be idle. */
  readonly check: (
    line: string,
    options?: CheckOptions,
  ) => Effect.Effect<Checked, WorkspaceError | Sandbox.SandboxUnavailable>
  /** Names the copy as it is now. The name holds for as long as the stage waits, in any process. */
  readonly checkpoint: Effect.Effect<string, WorkspaceError>
  /** Puts the copy back as it was at a checkpoint, but for its ignored folders and its repository. */
  readonly rollBack: (checkpoint: string) => Effect.Effect<void, WorkspaceError>
  /** Gives up what has not been applied. The copy goes when the Scope closes. */
  readonly discard: Effect.Effect<void>
  /** @internal What a client needs of it. */
  readonly backstage: Backstage
}

const limits = { files: 200_000, bytes: 4 * 2 ** 30, fileBytes: 10 * 2 ** 20 }

const settingFor = Effect.fnUntraced(function* (folder: string, ignore: ReadonlyArray<string> = []) {
  const fs = yield* FileSystem.FileSystem
  const real = yield* Effect.forEach(ignore, (file) => Effect.orElseSucceed(fs.realPath(file), () => file))
  const setting: Setting = { git: yield* findGit, store: folder, home: yield* homeFolder, ignore: real, limits }
  return setting
})

/** For a stage whose lock the Scope holds. */
const attach = Effect.fnUntraced(function* (home: Home, folder: string, found: StageRecord) {
  const onDisk = Effect.provideContext(yield* Effect.context<Services>())
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const { workspace, label, createdAt, problem, protect } = found
  const name = path.basename(folder)
  const cwd = problem === undefined ? workspace : treeIn(folder)
  const view = problem === undefined ? yield* viewOf(folder, found) : fs
  const inView = Effect.provideService(FileSystem.FileSystem, view)
  const progress = followProgress(yield* settingFor(folder), found)
  const oneAtATime = Semaphore.makeUnsafe(1)
  let record = found
  let discarded = false
  const update = (change: (record: StageRecord) => Partial<StageRecord>) =>
    oneAtATime.withPermit(Effect.suspend(() => writeRecord(folder, (record = { ...record, ...change(record) }))))
  const noteApplied = (step: StageRecord["applied"]) =>
    update(({ applied }) => ({ applied: compose(applied, step), applying: undefined, files: undefined }))
  // A process that was killed just after its last write has left that to be noted.
  const { applying } = found
  if (applying && (yield* hasEntry(home.store, workspace, applying.id))) yield* noteApplied(applying.step)
  const pending = Effect.suspend(() =>
    discarded ? Effect.succeed({ deltas: [], folders: [], omitted: [] }) : progress.pending(record.applied),
  )

  const changes: Stage["changes"] = Effect.gen(function* () {
    const { objects } = progress
    const { folders, ...waiting } = yield* pending
    const { changeSet, deltasAt } = yield* makeChangeSet({ ...waiting, workspace, objects, protect })
    const apply = Effect.fn("Stage.apply")(
      function* (paths?: ReadonlyArray<string>) {
        if (discarded)
          return yield* new WorkspaceError({ reason: { _tag: "NotFound" }, message: `The stage ${name} is discarded` })
        const step = yield* deltasAt(paths)
        if (step.length === 0) return []
        const { sessions } = record
        const written = yield* transact({
          ...home,
          kind: "apply",
          label: name,
          sessions,
          undoes: [],
          objects,
          steps: [step],
          folders,
          announce: (id) => update(() => ({ applying: { id, step }, files: undefined })),
        })
        yield* noteApplied(step)
        return written
      },
      failingTo(`apply the stage ${name}`),
      onDisk,
    )
    return { ...changeSet, apply }
  }).pipe(failingTo(`read the stage ${name}`), onDisk)

  // Whatever goes wrong here, the stage stays.
  yield* Effect.addFinalizer(() =>
    Effect.gen(function* () {
      if (discarded) return yield* removeStage(folder)
      const files = (yield* changes).files.length
      yield* files === 0 ? removeStage(folder) : update(() => ({ files }))
    }).pipe(Effect.ignore, onDisk),
  )

  const scope = yield* Effect.scope
  /** Work on the copy ends with the Scope, which may remove it. */
  const whileOpen = <A, E, R>(work: Effect.Effect<A, E, R>) =>
    Effect.flatMap(
      Effect.acquireUseRelease(Effect.forkIn(work, scope, { uninterruptible: false }), Fiber.await, Fiber.interrupt),
      (exit): Effect.Effect<A, E | WorkspaceError> =>
        Exit.hasInterrupts(exit)
          ? new WorkspaceError({ reason: { _tag: "NotFound" }, message: `The stage ${name} is closed` })
          : exit,
    )

  const sandbox: Backstage["sandbox"] = Effect.fnUntraced(function* (options) {
    if (problem !== undefined) return yield* Sandbox.make(options)
    const standIn = yield* Effect.mapError(
      standInFor(folder, found),
      ({ message }) => new Sandbox.SandboxUnavailable({ message }),
    )
    const roots = [workspace, ...options.roots.filter((root) => !isWithin(workspace, root))]
    return yield* inView(Sandbox.make({ ...options, mode: "strict", roots, standIn, store: home.store }))
  }, onDisk)

  const stage: Stage = {
    name,
    label,
    workspace,
    createdAt,
    cwd,
    problem,
    changes,
    supervisor: <R>({ mode, policy = Policy.make({ mode }), ...options }: Supervisor.Options<R> = {}) =>
      Supervisor.make<R>({
        ...options,
        policy: policyIn(cwd, workspace, policy),
        protect: options.protect?.flatMap((file) => [file, moved(file, workspace, cwd)]),
      }).pipe(inView, Effect.provideService(Path.Path, path)),
    check: Effect.fn("Stage.check")(
      function* (line, { policy, until, ...settings } = {}) {
        const outline = { ...unknown, deny: policy ? Policy.outlineOf(policy).deny : [] }
        const confined = yield* sandbox({ ...settings, roots: [cwd], outline })
        return yield* whileOpen(
          Effect.acquireUseRelease(progress.look, () => runLine(line, cwd, confined, until), progress.restore),
        )
      },
      failingTo(`run the check in the stage ${name}`),
      onDisk,
    ),
    checkpoint: Effect.map(progress.take, ({ id }) => id).pipe(failingTo(`read the stage ${name}`), onDisk),
    rollBack: (checkpoint) => progress.returnTo(checkpoint).pipe(failingTo(`roll back the stage ${name}`), onDisk),
    discard: Effect.gen(function* () {
      const lost =
        record.sessions.length === 0
          ? []
          : yield* Effect.match(pending, { onSuccess: (it) => it.deltas, onFailure: () => [] })
      discarded = true
      yield* leaveNote(
        home,
        record.sessions,
        "The user has discarded your changes to",
        lost.map((it) => it.name),
      )
    }).pipe(onDisk),
    backstage: {
      folder,
      view,
      sandbox,
      camera: { root: cwd, take: Effect.map(whileOpen(progress.take), (picture) => ({ ...picture, root: cwd })) },
      isIntact: (file) =>
        onDisk(progress.pending([])).pipe(
          Effect.map(({ deltas }) => !deltas.some((it) => isWithin(file, fileOf(it)) || isWithin(fileOf(it), file))),
          Effect.orElseSucceed(() => false),
        ),
      admit: (id) =>
        onDisk(
          Effect.ignore(
            update(({ sessions }) => ({ sessions: [...new Set([...sessions, id])], usedAt: now(), files: undefined })),
          ),
        ),
    },
  }
  return stage
})

/** Removes the folders of stages whose making or removal was cut short. */
const sweep = Effect.fnUntraced(function* (shelf: string) {
  const fs = yield* FileSystem.FileSystem
  const isLitter = (name: string) => Effect.map(fs.exists(`${shelf}/${name}/record.json`), (has) => !has)
  const remove = Effect.fnUntraced(
    function* (name: string) {
      yield* hold(shelf, name, 1)
      if (yield* isLitter(name)) yield* removeTree(`${shelf}/${name}`)
    },
    (removing) => Effect.ignore(Effect.scoped(removing)),
  )
  const names = (yield* namesIn(shelf)).filter((name) => !name.startsWith("."))
  yield* Effect.forEach(yield* Effect.filter(names, isLitter), remove)
  return names
})

/**
 * Copies a workspace, with its uncommitted work and its ignored folders. Give it to a client as its `stage` option.
 *
 * ```ts
 * const stage = yield* Stage.make({ cwd })
 * const client = yield* Client.make({ stage }).pipe(Effect.provideServiceEffect(Supervisor.Supervisor, stage.supervisor()))
 * yield* (yield* client.newSession({ cwd: stage.cwd })).ask("Fix the failing test")
 * yield* (yield* stage.changes).apply()
 * ```
 */
export const make = Effect.fn("Stage.make")(
  function* (options: Options) {
    const fs = yield* FileSystem.FileSystem
    const { label = "stage", sandbox = "auto" } = options
    const stem = /[a-z][\w-]{0,23}/i.exec(label)?.[0] ?? "stage"
    const { name = `${stem}-${crypto.randomUUID().slice(0, 6)}` } = options
    yield* checkName(name)
    const home = yield* homeOf(options)
    const shelf = yield* shelfOf(home)
    const folder = `${shelf}/${name}`
    // A change that is half written must not be copied.
    yield* Journal.recover(home)
    yield* sweep(shelf)
    yield* hold(shelf, name)
    const earlier = yield* readRecord(folder)
    if (earlier?.problem !== undefined && sandbox === "strict")
      return yield* new Sandbox.SandboxUnavailable({ message: `The stage ${name} was made without a sandbox.` })
    if (earlier) return yield* attach(home, folder, earlier)

    const record = yield* Effect.gen(function* () {
      yield* fs.makeDirectory(folder, { recursive: true, mode: 0o700 })
      const setting = yield* settingFor(folder, [home.store, ...ownOutput, ...(options.ignore ?? [])])
      const made = {
        ...(yield* build(setting, home.workspace, sandbox)),
        label,
        createdAt: now(),
        protect: options.protect ?? [],
        applied: [],
        sessions: [],
      }
      return yield* Effect.as(writeRecord(folder, made), made)
    }).pipe(Effect.onError(() => Effect.ignore(removeStage(folder))))
    return yield* attach(home, folder, record)
  },
  (effect, { cwd }): Effect.Effect<Stage, WorkspaceError | Sandbox.SandboxUnavailable, Services | Scope.Scope> =>
    failingTo(`make a stage of ${cwd}`)(effect),
)

/** Opens a stage that waits, in this process or days later in another. */
export const open = Effect.fn("Stage.open")(
  function* (options: Location & { readonly name: string }) {
    const { name } = options
    yield* checkName(name)
    const home = yield* homeOf(options)
    const shelf = yield* shelfOf(home)
    yield* hold(shelf, name)
    const record = yield* readRecord(`${shelf}/${name}`)
    if (record?.workspace !== home.workspace)
      return yield* new WorkspaceError({
        reason: { _tag: "NotFound" },
        message: `No stage named ${name} waits for ${home.workspace}`,
      })
    return yield* attach(home, `${shelf}/${name}`, record)
  },
  (effect, { name }): Effect.Effect<Stage, WorkspaceError, Services | Scope.Scope> =>
    failingTo(`open the stage ${name}`)(effect),
)

/** The stages of a workspace, or with `all` of every workspace, the last used first. */
export const list = Effect.fn("Stage.list")(
  function* (options: Location & { readonly all?: boolean | undefined }) {
    const home = yield* homeOf(options)
    const all = Effect.map(namesIn(stagesIn(home.store)), (keys) => keys.map((key) => `${stagesIn(home.store)}/${key}`))
    const stages: Array<Waiting> = []
    for (const shelf of options.all ? yield* all : [yield* shelfOf(home)])
      for (const name of yield* sweep(shelf)) {
        const read = Effect.orElseSucceed(readRecord(`${shelf}/${name}`), () => undefined)
        const found = yield* read
        if (found === undefined || (!options.all && found.workspace !== home.workspace)) continue
        // One whose process was killed has yet to be counted, which closing it does.
        const count =
          found.files === undefined
            ? attach({ ...home, workspace: found.workspace }, `${shelf}/${name}`, found)
            : Effect.void
        const free = yield* Effect.result(Effect.scoped(Effect.andThen(hold(shelf, name, 1), count)))
        const record = yield* read
        if (record === undefined) continue
        const { label, workspace, createdAt, usedAt = createdAt } = record
        stages.push({
          name,
          label,
          workspace,
          createdAt,
          usedAt,
          files: Result.isSuccess(free) ? record.files : undefined,
        })
      }
    return stages.toSorted((a, b) => b.usedAt - a.usedAt)
  },
  (effect): Effect.Effect<ReadonlyArray<Waiting>, WorkspaceError, Services> => failingTo("list the stages")(effect),
)
