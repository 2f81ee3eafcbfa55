/** The commands that a v1 agent runs through the client. Providing this service advertises terminals. */
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import * as ChildProcess from "effect/process/ChildProcess"
import { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { guarded } from "../transport/guard.ts"
import { whyNotStarted } from "../transport/process.ts"
import { waitAtMost } from "../transport/realTime.ts"
import { Tail } from "../transport/tail.ts"

/** A command could not be started. The agent is told the message. */
export class TerminalError extends Schema.TaggedError<TerminalError>()("TerminalError", { message: Schema.String }) {}

/** A command that the supervisor has allowed. */
export interface Command {
  /** A program, or a whole shell line when there are no `args`. */
  readonly command: string
  readonly args: ReadonlyArray<string>
  /** Added to the client's own environment. */
  readonly env: Readonly<Record<string, string>>
  readonly cwd: string
  /** How much output the agent wants kept. */
  readonly outputByteLimit: number | undefined
}

/** How a command ended. */
export interface ExitStatus {
  readonly exitCode: number | null
  readonly signal: string | null
}

/** The newest output, stdout and stderr together. */
export interface Output {
  readonly output: string
  readonly truncated: boolean
  readonly exitStatus?: ExitStatus
}

/** A running or finished command. */
export interface Terminal {
  readonly output: Effect.Effect<Output>
  /** Waits for the command to end. */
  readonly exit: Effect.Effect<ExitStatus>
  /** Ends the command and what it started, daemons aside. The output stays readable. */
  readonly kill: Effect.Effect<void>
}

/** Starts commands. Closing the Scope kills one. */
export interface Service {
  readonly start: (command: Command) => Effect.Effect<Terminal, TerminalError, Scope.Scope>
  /** How many terminals a session may hold until it releases one. */
  readonly maxPerSession: number
}

/** Where the agent's commands run. Use `layer` for child processes, or provide your own. */
export class Terminals extends Context.Service<Terminals, Service>()("@acp-effect/core/Terminals") {}

/** Limits on terminals. */
export interface Options {
  /** The most output kept for one terminal, whatever the agent asks for. Default 1 MiB. */
  readonly maxOutputBytes?: number | undefined
  /** Default 32. */
  readonly maxPerSession?: number | undefined
}

/** The last bytes of a tail. A code unit is at least a byte, so a tail of one unit more holds them all. */
const outputOf = ({ text, truncated }: Tail, limit: number): Output => {
  const bytes = new TextEncoder().encode(text)
  let start = Math.max(0, bytes.length - limit)
  while (((bytes[start] ?? 0) & 0xc0) === 0x80) start++
  const output = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(start))
  return { output, truncated: truncated || start > 0 }
}

/** Terminals as child processes, each in its own process group and with no input. */
export const make = Effect.fnUntraced(function* ({ maxOutputBytes = 1024 * 1024, maxPerSession = 32 }: Options = {}) {
  const spawner = yield* ChildProcessSpawner
  const start = Effect.fn("Terminals.start")(function* ({ command, args, env, cwd, outputByteLimit }: Command) {
    const options = { cwd, env, extendEnv: true, shell: args.length === 0, stdin: "ignore" } as const
    // A server that one command starts is there for the next.
    const { child, end: kill } = yield* guarded(ChildProcess.make(command, args, options), {
      endDaemons: "with us",
    }).pipe(
      Effect.provideService(ChildProcessSpawner, spawner),
      Effect.mapError((cause) => new TerminalError({ message: whyNotStarted({ command, cwd }, cause) })),
    )
    const limit = Math.max(0, Math.min(outputByteLimit ?? maxOutputBytes, maxOutputBytes))
    const tail = new Tail(limit + 1)
    // Each pipe is decoded alone, so that the other cannot split one of its characters.
    const reading = yield* Stream.merge(Stream.decodeText(child.stdout), Stream.decodeText(child.stderr)).pipe(
      Stream.runForEach((text) => Effect.sync(() => tail.append(text))),
      Effect.ignore,
      Effect.forkScoped,
    )
    const ended = yield* Deferred.make<ExitStatus>()
    let exitStatus: ExitStatus | undefined
    const end = (status: ExitStatus) => Effect.suspend(() => Deferred.succeed(ended, (exitStatus ??= status)))
    const unknown = { exitCode: null, signal: null }
    yield* Effect.addFinalizer(() => end(unknown))
    yield* child.exitStatus.pipe(
      Effect.map((it) =>
        it._tag === "Exited" ? { ...unknown, exitCode: it.code } : { ...unknown, signal: it.signal },
      ),
      Effect.orElseSucceed(() => unknown),
      // The last output may still be in the pipes, but a background process can hold them open for ever.
      Effect.tap(() => waitAtMost(Fiber.await(reading), "250 millis")),
      Effect.flatMap(end),
      Effect.forkScoped,
    )
    const terminal: Terminal = {
      output: Effect.sync(() => ({ ...outputOf(tail, limit), ...(exitStatus && { exitStatus }) })),
      exit: Deferred.await(ended),
      kill: Effect.asVoid(Effect.andThen(kill, Deferred.await(ended))),
    }
    return terminal
  })
  return Terminals.of({ start, maxPerSession })
})

/** Runs commands as child processes, with other limits. */
export const layerWith = (options: Options): Layer.Layer<Terminals, never, ChildProcessSpawner> =>
  Layer.effect(Terminals, make(options))

/**
 * Runs commands as child processes.
 *
 * ```ts
 * const ClientLive = Layer.provide(Client.layer(), Terminals.layer)
 * ```
 */
export const layer: Layer.Layer<Terminals, never, ChildProcessSpawner> = layerWith({})
