/** Ends what we started, also when our own process ends without warning, as after `kill -9`, when no finalizer runs. */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as ChildProcess from "effect/process/ChildProcess"
import { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { sleepReal, waitAtMost } from "./realTime.ts"

/** How long a process has between TERM and KILL, in milliseconds. */
export const grace = 2000

/** Starts the name of a variable that is in the environment of all that we start. */
export const markPrefix = "ACP_EFFECT_OWNER_"

// A group of zombies is over, since the init of a container may never reap them.
// A daemon has left the group, and is known by the mark in its environment. Times are in tenths of a second.
const functions = `PATH=/usr/bin:/bin:$PATH target=$1 mark=$2 patience=$3 ended=
zombies() { [ "$target" -lt 0 ] && [ -e /proc/self/stat ] && ! grep -qsE "\\) [^Z] [0-9]+ \${target#-} " /proc/[0-9]*/stat; }
group() { kill -s 0 -- "$target" && ! zombies || target=; left=$target; [ "$left" ]; }
daemons() { [ "$mark" ] && left=$(grep -lsF "$mark" /proc/[0-9]*/environ | cut -d/ -f3) && [ "$left" ]; }
stays() { n=$2; while $1; do [ "$n" = 0 ] && return; n=$((n - 1)); sleep 0.1; done; return 1; }
finish() { stays $1 $2 || return; kill -s TERM -- $left; stays $1 ${grace / 100} && kill -s KILL -- $left; }`

// `timeout` and interactive shells make groups of their own. Unlike a daemon, these stay in the session.
const endStrays = `id=\${target#-}
strays() {
  daemons || return
  left=$(for pid in $left; do grep -sE "\\) . [0-9]+ [0-9]+ $id " /proc/$pid/stat; done | grep -vE "\\) . [0-9]+ $id " | cut -d" " -f1)
  [ "$left" ]
}
finish strays 0`

// Its input ends when we do, and a line on it means that the child has exited. From then on it watches what is left: it
// forgets an empty group, whose number may be given to a stranger, and leaves once there are no daemons either.
const watch = `if read -r _; then
  group || daemons || exit
  trap ended=1 USR1
  exec 3<&0
  (read -r _ <&3; kill -s USR1 $$) &
  while [ -z "$ended" ] && { group || daemons; }; do sleep 1 & wait $!; done
  patience=0
fi
finish group $patience
finish daemons 0
kill 0`

interface Options {
  /** The milliseconds that it has to leave by itself, as it may at the end of its input. */
  readonly patience?: number
  /** When the processes that have left its group are ended. They can be found only on Linux. */
  readonly endDaemons: "with the scope" | "with us" | "never"
}

/**
 * Starts a process, and beside it a shell that outlives us just long enough to send TERM and then KILL. `end` does the same
 * to its group, as does closing the Scope.
 */
export const guarded = Effect.fnUntraced(function* (
  { command, args, options }: ChildProcess.StandardCommand,
  { patience = 0, endDaemons }: Options,
) {
  // A name of its own, so that it adds to the mark of a client that started us. A seeded `Random` would repeat it.
  const mark = endDaemons === "never" ? "" : `${markPrefix}${crypto.randomUUID().replaceAll("-", "")}`
  const dismissed = Deferred.makeUnsafe<void>()
  let watching: Fiber.Fiber<unknown> | undefined
  // Added first, so that it runs once the child is gone.
  if (endDaemons === "with the scope")
    yield* Effect.addFinalizer(() =>
      Effect.andThen(
        Deferred.succeed(dismissed, undefined),
        watching ? waitAtMost(Fiber.await(watching), 2 * grace) : Effect.void,
      ),
    )
  const own = yield* Scope.make()
  // By then `end` has been patient, so the spawner has only zombies to wait for.
  yield* Effect.addFinalizer(() =>
    Effect.flatMap(Effect.forkDetach(Scope.close(own, Exit.void), { startImmediately: true }), (closing) =>
      waitAtMost(Fiber.await(closing), 20),
    ),
  )
  const child = yield* ChildProcess.make(command, args, {
    ...options,
    env: { ...options.env, ...(mark && { [mark]: "1" }) },
    forceKillAfter: 0,
  }).pipe(Scope.provide(own))

  const spawner = yield* ChildProcessSpawner
  const target = options.detached === false ? `${child.pid}` : `-${child.pid}`
  const shell = (script: string, stdin: ChildProcess.CommandInput = "ignore") =>
    ChildProcess.make("/bin/sh", ["-c", `${functions}\n${script}`, "guard", target, mark, `${patience / 100}`], {
      stdin,
      stdout: "ignore",
      stderr: "ignore",
    })
  // Windows has no such shell.
  const succeeds = (script: string) =>
    Effect.match(spawner.exitCode(shell(script)), { onSuccess: (code) => code === 0, onFailure: () => false })

  const onlyZombies = Effect.gen(function* () {
    yield* Effect.ignore(child.exitStatus)
    yield* sleepReal(20)
    if (!(yield* succeeds("while group; do sleep 0.05; done"))) return yield* Effect.never
  })
  const endGroup = Effect.raceFirst(Effect.ignore(child.kill({ forceKillAfter: grace })), onlyZombies)
  const ending = endDaemons === "with us" ? [endGroup, succeeds(endStrays)] : [endGroup]
  const end = yield* Effect.cached(
    Effect.uninterruptible(Effect.all(ending, { concurrency: "unbounded", discard: true })),
  )
  yield* Effect.addFinalizer(() => end)

  const input = Stream.concat(
    Stream.fromEffect(Effect.as(Effect.ignore(child.exitStatus), Uint8Array.of(10))),
    Stream.fromEffectDrain(Deferred.await(dismissed)),
  )
  watching = yield* shell(watch, input).pipe(
    Effect.tap((guard) => guard.unref),
    Effect.flatMap((guard) => guard.exitStatus),
    Effect.scoped,
    Effect.ignore,
    Effect.forkDetach({ startImmediately: true }),
  )
  return { child, end }
}, Effect.uninterruptible)
