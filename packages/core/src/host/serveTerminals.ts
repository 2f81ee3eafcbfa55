import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { toLine } from "../permission/shell.ts"
import type * as Supervisor from "../permission/Supervisor.ts"
import type * as V1 from "../protocol/generated/V1.ts"
import { failure, type HostFailed, notFound, permit, reporting } from "./refusals.ts"
import type * as Terminals from "./Terminals.ts"

/** A command was started for the agent. */
export interface TerminalStarted {
  readonly _tag: "TerminalStarted"
  readonly terminalId: string
  readonly command: string
  readonly cwd: string
}

/** A command ended. This keeps its output visible after the agent has released the terminal. */
export interface TerminalEnded extends Terminals.Output {
  readonly _tag: "TerminalEnded"
  readonly terminalId: string
  readonly command: string
}

type ById = { readonly terminalId: string }

export const serveTerminals = Effect.fnUntraced(function* (
  terminals: Terminals.Service,
  session: Supervisor.Session,
  onEvent: (event: TerminalStarted | TerminalEnded | HostFailed) => void,
) {
  const all = yield* Scope.fork(yield* Effect.scope, "parallel")
  const held = new Map<string, { readonly terminal: Terminals.Terminal; readonly release: Effect.Effect<void> }>()
  let places = 0
  let started = 0

  const find = ({ terminalId }: ById) =>
    Effect.suspend(() => {
      const found = held.get(terminalId)
      return found ? Effect.succeed(found) : Effect.fail(notFound(`terminal ${terminalId}`))
    })

  const start = Effect.fnUntraced(function* (params: V1.CreateTerminalRequest, scope: Scope.Closeable) {
    const args = params.args ?? []
    const env = Object.fromEntries((params.env ?? []).map(({ name, value }) => [name, value]))
    const command = args.length === 0 ? params.command : toLine([params.command, ...args])
    const folder = params.cwd ?? "."
    const failed = reporting(onEvent, "run", command)
    const call = Effect.succeed({ _tag: "Run", command, env, cwd: folder } as const)
    const { path: cwd } = yield* permit(session, folder, call, failed)
    const outputByteLimit = params.outputByteLimit ?? undefined
    const terminal = yield* Effect.mapError(
      terminals.start({ command: params.command, args, env, cwd, outputByteLimit }),
      ({ message }) => failed(message),
    )
    const terminalId = `terminal-${++started}`
    let reported = false
    const report = Effect.map(terminal.output, (output) => {
      if (!reported) onEvent({ _tag: "TerminalEnded", terminalId, command, ...output })
      reported = true
    })
    held.set(terminalId, { terminal, release: Scope.close(scope, Exit.void) })
    onEvent({ _tag: "TerminalStarted", terminalId, command, cwd })
    yield* Effect.forkScoped(Effect.andThen(terminal.exit, report))
    // Killing before the Scope does lets whoever waits for the exit learn the signal.
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => held.delete(terminalId)).pipe(Effect.andThen(terminal.kill), Effect.andThen(report)),
    )
    return { terminalId }
  })

  const create = Effect.fnUntraced(function* (params: V1.CreateTerminalRequest) {
    if (places >= terminals.maxPerSession)
      return yield* Effect.fail(failure(`A session may hold ${terminals.maxPerSession} terminals; release one first`))
    places++
    const scope = Scope.forkUnsafe(all)
    return yield* Effect.addFinalizer(() => Effect.sync(() => places--)).pipe(
      Effect.andThen(start(params, scope)),
      Scope.provide(scope),
      Effect.onError(() => Scope.close(scope, Exit.void)),
    )
  })

  return {
    "terminal/create": create,
    "terminal/output": (params: ById) => Effect.flatMap(find(params), ({ terminal }) => terminal.output),
    "terminal/wait_for_exit": (params: ById) => Effect.flatMap(find(params), ({ terminal }) => terminal.exit),
    "terminal/kill": (params: ById) => Effect.flatMap(find(params), ({ terminal }) => Effect.as(terminal.kill, {})),
    "terminal/release": (params: ById) => Effect.flatMap(find(params), ({ release }) => Effect.as(release, {})),
  }
})
