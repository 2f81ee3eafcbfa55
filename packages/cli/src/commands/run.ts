import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Config from "../config/Config.ts"
import { makeConversation, type Setup } from "../conversation/Conversation.ts"
import { formatOf, play, readTask, startDeadline } from "../conversation/oneShot.ts"
import { Outcome } from "../conversation/Outcome.ts"
import { locate } from "../conversation/thread.ts"
import { Stdio } from "../Stdio.ts"
import type { TerminalPerson } from "../terminal/index.ts"
import type { Flags, Invocation } from "../usage/parse.ts"
import { jsonView } from "../views/json.ts"
import { textView } from "../views/text.ts"
import { View } from "../views/View.ts"

const terminal = Effect.promise(() => import("../terminal/index.ts"))

export type RunSetup = Setup & { readonly person: TerminalPerson | undefined }

/** The output, and the person at the terminal if there is one. */
const surface = Effect.fnUntraced(function* (flags: Flags, config: Config.Config | undefined) {
  const stdio = yield* Stdio
  const format = formatOf(flags, config, stdio.stdout)
  const verbose = flags.verbose === true
  const cwd = config?.cwd ?? ""
  if (format === "pretty") return yield* (yield* terminal).pretty(verbose, cwd)
  const view = format === "json" ? jsonView(stdio) : textView(stdio, verbose, flags["output-schema"] !== undefined)
  return { view, person: stdio.stderr.canAsk ? yield* (yield* terminal).personOnStderr(cwd) : undefined }
})

const runInPlace = Effect.fnUntraced(function* (invocation: Invocation, setup: RunSetup) {
  const { flags, config, person } = setup
  const view = yield* View
  const warn = (message: string) => view.warn(message)
  const conversation = yield* makeConversation(setup)
  const talk = Effect.gen(function* () {
    yield* startDeadline(flags, config)
    const message = yield* readTask(invocation, person?.readPrompt, warn)
    yield* (yield* conversation.open).ask(message)
  })
  const summary = yield* play(conversation, talk)
  const { patch } = flags
  const patches = Effect.promise(() => import("../verdicts/patchFile.ts"))
  const saved =
    patch === undefined
      ? undefined
      : yield* Effect.result((yield* patches).savePatchOfRun(patch, config.cwd, summary, warn))
  const failure = summary.failure ?? (saved && Result.isFailure(saved) ? saved.failure : undefined)
  view.finish({ ...summary, failure })
  return failure
})

/** `acpe run`. However it ends, the view gets one summary. */
export const run = Effect.fnUntraced(function* (invocation: Invocation) {
  const { flags, mistake } = invocation
  const located = yield* Effect.result(mistake ? Effect.fail(mistake) : locate(flags))
  if (Result.isFailure(located)) {
    const { view } = yield* surface(
      flags,
      yield* Effect.orElseSucceed(Config.load({ ...flags, policy: [] }), () => undefined),
    )
    view.finish(new Outcome().summarize({ failure: located.failure, sessionId: undefined, agent: undefined }, ""))
    return located.failure
  }
  const { view, person } = yield* surface(flags, located.success.config)
  const start = flags.stage ? (yield* Effect.promise(() => import("./staged.ts"))).runStaged : runInPlace
  return yield* Effect.provideService(start(invocation, { ...located.success, flags, person }), View, view)
}, Effect.scoped)
