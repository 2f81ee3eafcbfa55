/** What `run` and `compare` have in common: one prompt, and one summary however it ends. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Config from "../config/Config.ts"
import { parseTime } from "../config/time.ts"
import { type ClientError, type Failure, fromCause, usage } from "../Failure.ts"
import { stdout } from "../stdio.ts"
import type { Stop } from "../Stop.ts"
import type { Flags, Invocation } from "../usage/parse.ts"
import type { Conversation } from "./Conversation.ts"
import { attach, readStdin } from "./prompt.ts"

export const formatOf = (flags: Flags, config: Config.Config | undefined) =>
  flags.format ?? (config && Config.setting(config, "format")) ?? (stdout.isTerminal ? "pretty" : "text")

export const timeoutOf = (flags: Flags, config: Config.Config) =>
  parseTime(flags.timeout ?? Config.setting(config, "timeout"), "The timeout")

/** Starts the deadline, and reads the prompt. `typed` is the way to ask a person for it. */
export const readTask = Effect.fnUntraced(function* (
  { flags, operands }: Invocation,
  config: Config.Config,
  stop: Stop,
  typed: Effect.Effect<string> | undefined,
) {
  yield* stop.after(yield* timeoutOf(flags, config))
  const attachments = yield* attach(flags.file)
  if (flags.patch !== undefined)
    yield* (yield* Effect.promise(() => import("../verdicts/patchFile.ts"))).checkPatchFile(flags.patch)
  stop.phase = "the wait for a prompt on stdin"
  const text = operands.length > 0 ? operands.join(" ") : yield* typed ?? readStdin
  if (text.trim() === "" && attachments.length === 0)
    return yield* usage("The prompt is empty", "Give it as arguments or on stdin.")
  stop.phase = "start-up"
  return { text, attachments }
})

export type Task = Effect.Success<ReturnType<typeof readTask>>

/** Lets `talk` run until it ends or is stopped, and then lets the agent go. */
export const play = <R>(
  conversation: Conversation,
  stop: Stop,
  talk: Effect.Effect<void, Failure | ClientError, R | Scope.Scope>,
) =>
  Effect.gen(function* () {
    const failure = yield* Effect.matchCause(stop.guard(talk), { onSuccess: () => undefined, onFailure: fromCause })
    const complete = yield* conversation.close
    // A deadline that passes while a finished agent is leaving has cut nothing short.
    const late = complete && stop.reason?.kind === "timeout" ? undefined : stop.reason
    return yield* conversation.conclude(failure ?? late)
  }).pipe(Effect.scoped)
