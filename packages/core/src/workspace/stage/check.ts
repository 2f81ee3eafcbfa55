import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as ChildProcess from "effect/process/ChildProcess"
import { guarded } from "../../transport/guard.ts"
import { waitAtMost } from "../../transport/realTime.ts"
import { Tail } from "../../transport/tail.ts"
import type { Sandbox } from "../Sandbox.ts"
import { now } from "../snapshot/store.ts"

/** How a command in a stage ended. */
export interface Checked {
  /** `null` if a signal ended it, or it was stopped. */
  readonly exitCode: number | null
  /** The last 8,192 characters of its stdout and stderr. */
  readonly output: string
  readonly durationMs: number
}

const maxOutputLength = 8192

/** Runs a shell line with no input. Nothing that it started outlives it. */
export const runLine = Effect.fnUntraced(function* (
  line: string,
  cwd: string,
  sandbox: Sandbox,
  until: Effect.Effect<unknown> = Effect.never,
) {
  const startedAt = now()
  const { command, args } = sandbox.confine({ command: "/bin/sh", args: ["-c", `exec 2>&1\n${line}`] })
  const options = { cwd, extendEnv: true, stdin: "ignore" } as const
  const { child, end } = yield* guarded(ChildProcess.make(command, args, options), { endDaemons: "with the scope" })
  const output = new Tail(maxOutputLength)
  const reading = yield* Effect.forkScoped(output.follow(child.all))
  const status = yield* Effect.raceFirst(child.exitStatus, Effect.as(until, undefined))
  if (status === undefined) yield* end
  // A process in the background can hold the pipes open for ever.
  yield* waitAtMost(Fiber.await(reading), "250 millis")
  const checked: Checked = {
    exitCode: status?._tag === "Exited" ? status.code : null,
    output: output.text,
    durationMs: now() - startedAt,
  }
  return checked
}, Effect.scoped)
