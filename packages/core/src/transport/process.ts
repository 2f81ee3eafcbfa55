import type * as Cause from "effect/Cause"
import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import type { PlatformError } from "effect/PlatformError"
import * as ChildProcess from "effect/process/ChildProcess"
import type { ChildProcessHandle, ExitStatus } from "effect/process/ChildProcessSpawner"
import * as Pull from "effect/Pull"
import * as Queue from "effect/Queue"
import type * as Redacted from "effect/Redacted"
import * as Sink from "effect/Sink"
import * as Stream from "effect/Stream"
import { fromBytes } from "./bytes.ts"
import { ConnectFailed, ConnectionClosed, failed } from "./errors.ts"
import { grace, guarded } from "./guard.ts"
import { waitAtMost } from "./realTime.ts"
import { Tail } from "./tail.ts"
import type { Transport } from "./contract.ts"
import { untilExit } from "./untilExit.ts"

/** An agent's process. */
export interface Command {
  readonly command: string
  readonly args?: ReadonlyArray<string> | undefined
  readonly cwd?: string | undefined
  /** Added to our own environment; `undefined` unsets a variable. */
  readonly env?: Readonly<Record<string, string | Redacted.Redacted | undefined>> | undefined
  /** `false` passes on nothing of our own environment. */
  readonly extendEnv?: boolean | undefined
  /** Spares what the agent starts outside its process group, such as a browser for a login. */
  readonly keepDaemons?: boolean | undefined
  /** Sees stderr as it is written. The agent never waits for it: over 4 Mi characters behind, it misses the oldest. */
  readonly onStderr?: ((text: string) => Effect.Effect<void>) | undefined
}

const stderrTailLength = 8 * 1024
const maxUnseenLength = 4 * 1024 * 1024

const unrunnable = "it is not an executable file"

export const whyNotStarted = ({ command, cwd }: Command, cause: PlatformError): string => {
  const { _tag, module } = cause.reason
  const why =
    module === "FileSystem"
      ? `the folder ${cwd} ${_tag === "NotFound" ? "does not exist" : "cannot be entered"}`
      : _tag === "NotFound"
        ? "no such program"
        : _tag === "PermissionDenied"
          ? unrunnable
          : cause.message
  return `Cannot start ${command}: ${why}`
}

/** Says what starting the command would, for one that is to be started by another program. */
export const checkStartable = Effect.fnUntraced(function* ({ command, cwd, env }: Command) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const search =
    typeof env?.PATH === "string" ? env.PATH : yield* Effect.orElseSucceed(Config.String("PATH"), () => "/usr/bin:/bin")
  const files = (command.includes("/") ? [""] : search.split(":")).map((folder) =>
    path.resolve(cwd ?? "", folder, command),
  )
  const found = yield* Effect.forEach(files, (file) => Effect.orElseSucceed(fs.stat(file), () => undefined))
  if (found.some((file) => file?.type === "File" && (file.mode & 0o111) !== 0)) return
  return yield* new ConnectFailed({
    message: `Cannot start ${command}: ${found.some(Boolean) ? unrunnable : "no such program"}`,
  })
})

const gone = (status: ExitStatus | undefined, stderr: string) =>
  new ConnectionClosed(
    status === undefined
      ? { reason: "Ended", message: "The agent closed its output", stderr }
      : status._tag === "Exited"
        ? { reason: "Exited", message: `The agent exited with code ${status.code}`, exitCode: status.code, stderr }
        : { reason: "Exited", message: `The agent was killed by ${status.signal}`, signal: status.signal, stderr },
  )

const drainStderr = Effect.fnUntraced(function* (child: ChildProcessHandle, onStderr: Command["onStderr"]) {
  const tail = new Tail(stderrTailLength)
  let unseen = new Tail(maxUnseenLength)
  const bell = yield* Queue.sliding<void, Cause.Done>(1)
  const observe = () => {
    const { text } = unseen
    unseen = new Tail(maxUnseenLength)
    return onStderr && text !== "" ? onStderr(text) : Effect.void
  }
  const observer = yield* Effect.forkScoped(Stream.runForEach(Stream.fromQueue(bell), observe))
  const reader = yield* child.stderr.pipe(
    Stream.decodeText(),
    Stream.runForEach((text) => {
      tail.append(text)
      unseen.append(text)
      return Queue.offer(bell, undefined)
    }),
    Effect.ignore,
    Effect.forkScoped,
  )
  const stderrTail = Effect.map(waitAtMost(Fiber.await(reader), 200), () => tail.text)
  const stderrSeen = onStderr
    ? stderrTail.pipe(Effect.andThen(Queue.end(bell)), Effect.andThen(waitAtMost(Fiber.await(observer), "1 second")))
    : Effect.void
  return { stderrTail, stderrSeen: Effect.asVoid(stderrSeen) }
})

/** Starts an agent and speaks over its stdio. The Scope owns it and all that it starts, which also end if we are killed. */
export const spawn = Effect.fnUntraced(function* (command: Command) {
  const start = ChildProcess.make(command.command, command.args ?? [], {
    cwd: command.cwd,
    env: { ...command.env },
    extendEnv: command.extendEnv ?? true,
  })
  const { child, end: kill } = yield* Effect.mapError(
    guarded(start, { patience: grace, endDaemons: command.keepDaemons ? "never" : "with the scope" }),
    (cause) => new ConnectFailed({ message: whyNotStarted(command, cause), cause }),
  )
  const { stderrTail, stderrSeen } = yield* drainStderr(child, command.onStderr)

  let status: ExitStatus | undefined
  const exit = yield* Effect.forkScoped(Effect.map(child.exitStatus, (ended) => void (status = ended)))
  const exited = Fiber.await(exit)
  const end = waitAtMost(exited, 500).pipe(
    Effect.andThen(stderrTail),
    Effect.flatMap((stderr) => Effect.fail(gone(status, stderr))),
  )
  const input = Stream.transformPull(Stream.mapError(untilExit(child.stdout, exited), failed), (read) =>
    Effect.succeed(Pull.catchDone(read, () => end)),
  )
  const output = Sink.mapError(
    child.stdin,
    () => new ConnectionClosed({ reason: "TransportFailed", message: "The agent closed its input" }),
  )
  const stop = yield* Effect.cached(
    Effect.uninterruptible(waitAtMost(exited, grace).pipe(Effect.andThen(kill), Effect.andThen(stderrSeen))),
  )
  yield* Effect.addFinalizer(() => stop)
  const transport: Transport = { ...fromBytes({ input, output }), stop }
  return transport
})
