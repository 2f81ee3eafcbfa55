import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Config from "../config/Config.ts"
import { makeConversation } from "../conversation/Conversation.ts"
import { formatOf, play, readTask } from "../conversation/oneShot.ts"
import { Outcome } from "../conversation/Outcome.ts"
import { canAskOn, stderr } from "../stdio.ts"
import type { Stop } from "../Stop.ts"
import type { Flags, Invocation } from "../usage/parse.ts"
import { jsonView } from "../views/json.ts"
import { textView } from "../views/text.ts"

const terminal = Effect.promise(() => import("../terminal/index.ts"))

/** The output, and the person at the terminal if there is one. */
const surface = Effect.fnUntraced(function* (flags: Flags, config: Config.Config | undefined) {
  const format = formatOf(flags, config)
  const verbose = flags.verbose === true
  const cwd = config?.cwd ?? ""
  if (format === "pretty") return yield* (yield* terminal).pretty(verbose, cwd)
  const view = format === "json" ? jsonView() : textView(verbose)
  return { view, person: canAskOn(stderr) ? (yield* terminal).personOnStderr(cwd) : undefined }
})

/** `acpe run`. However it ends, the view gets one summary. */
export const run = Effect.fnUntraced(function* (invocation: Invocation, stop: Stop) {
  const { flags, mistake } = invocation
  const loaded = yield* Effect.result(mistake ? Effect.fail(mistake) : Config.load(flags))
  const { view, person } = yield* surface(flags, Result.getOrUndefined(loaded))
  if (Result.isFailure(loaded)) {
    view.finish(new Outcome().summarize({ failure: loaded.failure, sessionId: undefined, agent: undefined }, ""))
    return loaded.failure
  }
  const config = loaded.success
  const setup = { flags, config, stop, view, person }
  if (flags.stage) return yield* (yield* Effect.promise(() => import("./staged.ts"))).runStaged(invocation, setup)

  const conversation = makeConversation(setup)
  const talk = Effect.gen(function* () {
    const { text, attachments } = yield* readTask(invocation, config, stop, person?.readPrompt)
    const { session } = yield* conversation.open
    yield* conversation.ask(session, text, attachments)
  })
  const summary = yield* play(conversation, stop, talk)
  let { failure } = summary
  if (flags.patch !== undefined) {
    const { savePatchOfRun } = yield* Effect.promise(() => import("../verdicts/patchFile.ts"))
    const saved = yield* Effect.result(savePatchOfRun(flags.patch, config.cwd, summary, (it) => view.warn(it)))
    if (Result.isFailure(saved)) failure ??= saved.failure
  }
  view.finish({ ...summary, failure })
  return failure
}, Effect.scoped)
