import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Config from "../config/Config.ts"
import { parseTime } from "../config/time.ts"
import { makeConversation } from "../conversation/Conversation.ts"
import { attach, readStdin } from "../conversation/prompt.ts"
import { Outcome } from "../conversation/Outcome.ts"
import { type Failure, fromCause, usage } from "../Failure.ts"
import { canAskOn, stderr, stdout } from "../stdio.ts"
import type { Stop } from "../Stop.ts"
import type { Flags, Invocation } from "../usage/parse.ts"
import { jsonView } from "../views/json.ts"
import { textView } from "../views/text.ts"

const terminal = Effect.promise(() => import("../terminal/index.ts"))

/** The output, and the person at the terminal if there is one. */
const surface = Effect.fnUntraced(function* (flags: Flags, config: Config.Config | undefined) {
  const format = flags.format ?? (config && Config.setting(config, "format")) ?? (stdout.isTerminal ? "pretty" : "text")
  const verbose = flags.verbose === true
  const cwd = config?.cwd ?? ""
  if (format === "pretty") return yield* (yield* terminal).pretty(verbose, cwd)
  const view = format === "json" ? jsonView() : textView(verbose)
  return { view, person: canAskOn(stderr) ? (yield* terminal).personOnStderr(cwd) : undefined }
})

/** `acpe run`. However it ends, the view gets one summary. */
export const run = Effect.fnUntraced(function* ({ flags, operands, mistake }: Invocation, stop: Stop) {
  const loaded = yield* Effect.result(mistake ? Effect.fail(mistake) : Config.load(flags))
  const { view, person } = yield* surface(flags, Result.getOrUndefined(loaded))
  if (Result.isFailure(loaded)) {
    view.finish(new Outcome().summarize({ failure: loaded.failure, sessionId: undefined, agent: undefined }, ""))
    return loaded.failure
  }
  const config = loaded.success
  const conversation = makeConversation({ flags, config, stop, view, person })

  const talk = Effect.gen(function* () {
    yield* stop.after(yield* parseTime(flags.timeout ?? Config.setting(config, "timeout"), "The timeout"))
    const attachments = yield* attach(flags.file)
    stop.phase = "the wait for a prompt on stdin"
    const text = operands.length > 0 ? operands.join(" ") : yield* person?.readPrompt ?? readStdin
    if (text.trim() === "" && attachments.length === 0)
      return yield* usage("The prompt is empty", "Give it as arguments or on stdin.")
    stop.phase = "start-up"
    const { session } = yield* conversation.open
    yield* conversation.ask(session, text, attachments)
  })

  const summary = yield* Effect.gen(function* () {
    const failure: Failure | undefined = yield* Effect.matchCause(stop.guard(talk), {
      onSuccess: () => undefined,
      onFailure: fromCause,
    })
    const complete = yield* conversation.close
    // A deadline that passes while a finished agent is leaving has cut nothing short.
    const late = complete && stop.reason?.kind === "timeout" ? undefined : stop.reason
    return yield* conversation.conclude(failure ?? late)
  }).pipe(Effect.scoped)
  view.finish(summary)
  return summary.failure
}, Effect.scoped)
