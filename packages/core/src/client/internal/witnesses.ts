/** The witnesses of a client. Sessions that work in the same folders share one, and with it their snapshots. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as RcMap from "effect/RcMap"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { follow } from "../../permission/paths.ts"
import * as Witness from "../../workspace/Witness.ts"
import type * as Agent from "../Agent.ts"
import type { Options } from "../options.ts"

interface Folders {
  readonly cwd: string
  readonly roots: ReadonlyArray<string>
}

interface Key extends Folders {
  /** Where they lead now, since a link may have been pointed elsewhere between two sessions. */
  readonly real: ReadonlyArray<string | undefined>
}

export interface Witnesses {
  readonly services: Context.Context<FileSystem.FileSystem | Path.Path | ChildProcessSpawner>
  readonly of: (folders: Folders) => Effect.Effect<Pick<Witness.Witness, "snapshot" | "between">, never, Scope.Scope>
  /** Gets ready for the sessions of the client's `workspace` option, while the agent first starts. */
  readonly warmUp: Effect.Effect<void>
}

/** All who ask while a snapshot is being taken share the next, so each gets one that began after it asked. */
const shared = Effect.fnUntraced(function* ({ snapshot, between, warmUp }: Witness.Witness) {
  const fork = yield* FiberSet.makeRuntime<never>()
  const oneAtATime = Semaphore.makeUnsafe(1)
  let next: Fiber.Fiber<Effect.Success<typeof snapshot>> | undefined
  const begin = Effect.suspend(() => ((next = undefined), snapshot))
  const take = Effect.andThen(Effect.yieldNow, oneAtATime.withPermit(begin))
  // A session can outlast its client, whose end interrupts the shared snapshot.
  const joined = Effect.suspend(() => Fiber.await((next ??= fork(take))))
  return { between, warmUp, snapshot: Effect.flatMap(joined, (exit) => (Exit.isSuccess(exit) ? exit : snapshot)) }
})

/** What it takes to run git on this disk, if the context has it all. */
export const programsIn = (context: Context.Context<never>): Witnesses["services"] | undefined => {
  const [fs, path, spawner] = [
    Context.getOrUndefined(context, FileSystem.FileSystem),
    Context.getOrUndefined(context, Path.Path),
    Context.getOrUndefined(context, ChildProcessSpawner),
  ]
  return (
    fs &&
    path &&
    spawner &&
    Context.make(FileSystem.FileSystem, fs).pipe(
      Context.add(Path.Path, path),
      Context.add(ChildProcessSpawner, spawner),
    )
  )
}

/** Or else why there are none. An agent that is no process of ours has them only on request. */
export const makeWitnesses = Effect.fnUntraced(function* (
  agent: Agent.Service,
  { witness: given, stage, workspace }: Options<unknown>,
  context: Context.Context<never>,
): Effect.fn.Return<Witnesses | string, never, Scope.Scope> {
  if (given === false) return "Snapshots are turned off."
  const found = programsIn(
    Context.merge((given ?? stage) ? context : Context.empty(), agent.platform ?? Context.empty()),
  )
  if (found === undefined) return "The agent is not known to work on this disk."
  const services = Context.merge(context, found)
  const [fs, path] = [Context.get(found, FileSystem.FileSystem), Context.get(found, Path.Path)]
  const lookup = Effect.fnUntraced(function* ({ cwd, roots }: Key) {
    const own = Context.add(services, Scope.Scope, yield* Effect.scope)
    // Where no sandbox keeps the agent from the original of its stage, that is watched too.
    const watched = { cwd, roots: [...roots, ...(stage ? [stage.workspace] : [])], standIn: stage?.backstage.camera }
    const witness = Witness.make({ ...(typeof given === "object" && given), ...watched })
    return yield* Effect.provideContext(Effect.flatMap(witness, shared), own)
  })
  const all = yield* RcMap.make({ lookup })
  const of = Effect.fnUntraced(function* ({ cwd, roots }: Folders) {
    const real = yield* Effect.forEach([cwd, ...roots], (root) => follow({ fs, path }, root))
    return yield* RcMap.get(all, { cwd, roots, real })
  })
  const scope = yield* Effect.scope
  const warmUp = Effect.gen(function* () {
    if (workspace?.cwd === undefined) return
    const roots = (workspace.additionalDirectories ?? []).map((root) => path.resolve(root))
    yield* (yield* of({ cwd: stage?.cwd ?? path.resolve(workspace.cwd), roots })).warmUp
  })
  return { services, of, warmUp: yield* Effect.cached(Scope.provide(warmUp, scope)) }
})
