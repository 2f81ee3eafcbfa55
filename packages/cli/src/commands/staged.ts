import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { makeConversation } from "../conversation/Conversation.ts"
import { formatOf, play, readTask, startDeadline } from "../conversation/oneShot.ts"
import type { Summary } from "../conversation/Outcome.ts"
import { words } from "../conversation/prompt.ts"
import { report } from "../Failure.ts"
import { Stdio } from "../Stdio.ts"
import { Stop } from "../Stop.ts"
import { reviewStage } from "../terminal/verdict.ts"
import type { Invocation } from "../usage/parse.ts"
import { explained } from "../verdicts/failures.ts"
import { savePatch } from "../verdicts/patchFile.ts"
import { makeStaging, stageJson } from "../verdicts/staging.ts"
import { omissionLines, waitingLine } from "../verdicts/wording.ts"
import { View } from "../views/View.ts"
import type { RunSetup } from "./run.ts"

/** `acpe run --stage`. With a person there, each turn ends in a review, whose comment is the next prompt. */
export const runStaged = Effect.fnUntraced(function* (invocation: Invocation, setup: RunSetup) {
  const { flags, config, person } = setup
  const [{ stdout, stderr }, stop, view] = [yield* Stdio, yield* Stop, yield* View]
  const isJson = formatOf(flags, config, stdout) === "json"
  const warn = (message: string) => view.warn(message)
  const staging = yield* makeStaging(flags, config)
  const conversation = yield* makeConversation({ ...setup, staging: staging.open })

  const afterTurn = Effect.fnUntraced(function* (summary: Summary) {
    staging.noticeEscapes(summary)
    const stage = staging.current()?.stage
    if (stage && flags.patch !== undefined) yield* savePatch(flags.patch, yield* explained(stage.changes), warn)
  })

  /** The turn that the person has been shown the end of, unless another has begun. */
  let reviewed: Summary | undefined
  const talk = Effect.gen(function* () {
    yield* startDeadline(flags, config)
    const message = yield* readTask(invocation, person?.readPrompt, warn)
    const { ask } = yield* conversation.open
    yield* ask(message)
    const stage = staging.current()?.stage
    while (person && stage) {
      reviewed = yield* conversation.conclude(undefined)
      yield* afterTurn(reviewed)
      if (!isJson) view.finish(reviewed)
      stop.phase = "the review"
      const verdict = yield* conversation.alone(reviewStage(person.screen, stage, reviewed.failure?.kind !== "agent"))
      if (typeof verdict === "string") return
      reviewed = undefined
      yield* conversation.startAfresh
      yield* ask(words(verdict.comment))
    }
  })

  const last = yield* play(conversation, talk)
  const stage = staging.current()?.stage
  const left = yield* Effect.result(
    Effect.andThen(reviewed ? Effect.void : afterTurn(last), stage ? explained(stage.changes) : Effect.undefined),
  )
  const changes = Result.getOrUndefined(left)
  const fresh = last.failure ?? (Result.isFailure(left) ? left.failure : undefined)
  const summary = { ...(reviewed ?? last), failure: fresh ?? reviewed?.failure }
  if (isJson || reviewed === undefined) view.finish(summary, { stage: stageJson(stage, changes) })
  else if (fresh) stderr.write(report(fresh))

  const lines = [
    ...(changes && !reviewed && flags.patch === undefined ? omissionLines(changes) : []),
    ...(stage && changes?.files.length ? [waitingLine(stage, changes.files.length)] : []),
  ]
  if (!isJson) stderr.write(lines.map((line) => `acpe: ${line}\n`).join(""))
  return summary.failure
})
