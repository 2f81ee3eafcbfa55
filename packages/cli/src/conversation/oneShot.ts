/** What `run` and `compare` have in common: one prompt, and one summary however it ends. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Config from "../config/Config.ts"
import { parseTime } from "../config/time.ts"
import { type ClientError, type Failure, fromCause, usage } from "../Failure.ts"
import type { Output } from "../Stdio.ts"
import { Stop } from "../Stop.ts"
import type { Flags, Invocation } from "../usage/parse.ts"
import type { Conversation } from "./Conversation.ts"
import { isStdin, readBesideWords, readPipe } from "./pipes.ts"
import { attach, joined, words } from "./prompt.ts"

export const formatOf = (flags: Flags, config: Config.Config | undefined, stdout: Output) =>
  flags.format ?? (config && Config.setting(config, "format")) ?? (stdout.isTerminal ? "pretty" : "text")

export const timeoutOf = (flags: Flags, config: Config.Config) =>
  parseTime(flags.timeout ?? Config.setting(config, "timeout"), "The timeout")

export const startDeadline = Effect.fnUntraced(function* (flags: Flags, config: Config.Config) {
  yield* (yield* Stop).after(yield* timeoutOf(flags, config))
})

export const waitingForPrompt = "the wait for a prompt on stdin"

/** Reads the prompt. `typed` is the way to ask a person for it. */
export const readTask = Effect.fnUntraced(function* (
  { flags, operands }: Invocation,
  typed: Effect.Effect<string> | undefined,
  warn: (message: string) => void,
) {
  const stop = yield* Stop
  if (flags.patch !== undefined)
    yield* (yield* Effect.promise(() => import("../verdicts/patchFile.ts"))).checkPatchFile(flags.patch)
  stop.phase = waitingForPrompt
  const { file = [] } = flags
  const given = operands.join(" ") === "-" ? "" : operands.join(" ")
  const attached = yield* attach(file.filter((path) => !isStdin(path)))
  const wantsStdin = operands.length === 0 || operands.join(" ") === "-" || file.some(isStdin)
  const input = yield* wantsStdin ? (typed ?? readPipe("-")) : readBesideWords(warn)
  const message = joined(words(given), words(input), attached)
  if (message.text.trim() === "" && message.attachments.length === 0)
    return yield* usage("The prompt is empty", "Give it as arguments or on stdin.")
  stop.phase = "start-up"
  return message
})

/** Lets `talk` run until it ends or is stopped, and then lets the agent go. */
export const play = Effect.fnUntraced(function* <R>(
  conversation: Conversation,
  talk: Effect.Effect<void, Failure | ClientError, R | Scope.Scope>,
) {
  const stop = yield* Stop
  const failure = yield* Effect.matchCause(stop.guard(talk), { onSuccess: () => undefined, onFailure: fromCause })
  const complete = yield* conversation.close
  // A deadline that passes while a finished agent is leaving has cut nothing short.
  const late = complete && stop.reason?.kind === "timeout" ? undefined : stop.reason
  return yield* conversation.conclude(failure ?? late)
}, Effect.scoped)
