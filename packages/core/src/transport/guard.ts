/** Ends what we started when our own process ends without warning, as after `kill -9`, when no finalizer runs. */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as ChildProcess from "effect/process/ChildProcess"
import * as Stream from "effect/Stream"
import { waitAtMost } from "./realTime.ts"

/** How long a process has between TERM and KILL, in milliseconds. */
export const grace = 2000

// Its input ends when we do, and a line on it means that the child has exited. From then on it watches what is left: it
// forgets an empty group, whose number may be given to a stranger, and leaves once there are no daemons either.
// A daemon has left the group, and is known by the mark in its environment. Times are in tenths of a second.
const script = `PATH=/usr/bin:/bin:$PATH target=$1 mark=$2 patience=$3 ended=
group() { kill -s 0 -- "$target" || target=; left=$target; [ "$left" ]; }
daemons() { [ "$mark" ] && left=$(grep -lsF "$mark" /proc/[0-9]*/environ | cut -d/ -f3) && [ "$left" ]; }
stays() { n=$2; while $1; do [ "$n" = 0 ] && return; n=$((n - 1)); sleep 0.1; done; return 1; }
finish() { stays $1 $2 || return; kill -s TERM -- $left; stays $1 ${grace / 100} && kill -s KILL -- $left; }
if read -r _; then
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

/** Starts a process, and beside it a shell that outlives us just long enough to send TERM and then KILL. */
export const guarded = Effect.fnUntraced(function* (
  { command, args, options }: ChildProcess.StandardCommand,
  { patience = 0, endDaemons }: Options,
) {
  // A name of its own, so that it adds to the mark of a client that started us. A seeded `Random` would repeat it.
  const mark = endDaemons === "never" ? "" : `ACP_EFFECT_OWNER_${crypto.randomUUID().replaceAll("-", "")}`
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
  const child = yield* ChildProcess.make(command, args, {
    ...options,
    env: { ...options.env, ...(mark && { [mark]: "1" }) },
  })

  const target = options.detached === false ? `${child.pid}` : `-${child.pid}`
  const input = Stream.concat(
    Stream.fromEffect(Effect.as(Effect.ignore(child.exitStatus), Uint8Array.of(10))),
    Stream.fromEffectDrain(Deferred.await(dismissed)),
  )
  watching = yield* ChildProcess.make("/bin/sh", ["-c", script, "guard", target, mark, `${patience / 100}`], {
    stdin: input,
    stdout: "ignore",
    stderr: "ignore",
  }).pipe(
    Effect.tap((guard) => guard.unref),
    Effect.flatMap((guard) => guard.exitStatus),
    Effect.scoped,
    // Windows has no such shell.
    Effect.ignore,
    Effect.forkDetach({ startImmediately: true }),
  )
  return child
}, Effect.uninterruptible)
