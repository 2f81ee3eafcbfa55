import * as Arr from "effect/Array"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { RpcError } from "../errors.ts"
import { objectsAt, stringAt, textBlock } from "../json.ts"
import type { Scenario } from "../script.ts"
import { flood } from "../steps/speech.ts"
import { errorOf, invalidParams } from "./failures.ts"
import { activityOf, answer, emit, newId, play, report, type Scene, show } from "./stage.ts"
import { chunk } from "./store.ts"

const scenarioFor = ({ link, session }: Scene): Scenario => {
  const scenarios = Arr.ensure<Scenario>(link.world.script.prompt ?? [])
  return scenarios[Math.min(session.prompts, scenarios.length) - 1] ?? Effect.void
}

/** Plays to the end or to a cancel, and says how it ended. */
const perform = Effect.fnUntraced(function* (scene: Scene, scenario: Scenario) {
  const { call, link } = scene
  const { faults } = link.world.script
  activityOf(scene).open = undefined
  const cancel = Effect.flatMap(Deferred.await(call.cancelled), () =>
    call.survivesCancel ? Effect.never : Effect.void,
  )
  const work = Effect.andThen(play(scene, flood(faults?.flood ?? 0, { thought: true })), play(scene, scenario))
  const exit = call.isCancelled ? Exit.void : yield* Effect.exit(Effect.raceFirst(work, cancel))
  if (Exit.isFailure(exit) && call.stopReason === undefined)
    return { stopReason: "error", error: errorOf(link.world.journal, exit.cause) }
  return { stopReason: call.stopReason ?? (call.isCancelled ? "cancelled" : "end_turn"), usage: call.usage }
})

/** Waits for the prompts before this one. False if it was cancelled first. */
const takeTurn = (scene: Scene) =>
  Effect.suspend(() => {
    const { prompts } = activityOf(scene)
    const earlier = prompts.slice(0, prompts.indexOf(scene.call))
    if (earlier.length === 0) return Effect.succeed(true)
    return Effect.raceFirst(
      Effect.forEach(earlier, ({ done }) => done.await),
      Deferred.await(scene.call.cancelled),
    ).pipe(Effect.map(() => !scene.call.isCancelled))
  })

/** Adds the prompt to the conversation. */
const insert = (scene: Scene) => {
  const { call, session } = scene
  const messageId = newId(scene, "message")
  const chunks = objectsAt(call.params, "prompt").map((block) => chunk("user_message", messageId, block))
  session.history.push(...chunks)
  session.prompts++
  return { messageId, chunks, scenario: scenarioFor(scene) }
}

const promptV1 = Effect.fnUntraced(function* (scene: Scene) {
  if (!(yield* takeTurn(scene))) return yield* answer(scene, { result: { stopReason: "cancelled" } })
  const { error, ...result } = yield* perform(scene, insert(scene).scenario)
  if (!scene.call.answered) yield* answer(scene, error ? { error } : { result })
})

// Every order of echo, response and `running` is allowed, and the response may even follow the idle.
const openings = ["ear", "era", "aer", "are", "rea", "rae", "er", "re"]

const promptV2 = Effect.fnUntraced(function* (scene: Scene) {
  const { call, link, session } = scene
  const { journal, pick, script, store } = link.world
  const activity = activityOf(scene)
  const content = objectsAt(call.params, "prompt")
  const key = stringAt(call.params, "idempotencyKey")
  const prompt = JSON.stringify(content)
  const earlierUse = () => session.keys.find((used) => used.key === key)
  const inserts = script.whileBusy === "insert"

  if (!inserts && !earlierUse() && !(yield* takeTurn(scene)))
    return yield* new RpcError({ code: -32800, message: "The prompt was cancelled before it was inserted" })
  const used = earlierUse()
  if (used?.prompt === prompt) return yield* answer(scene, { result: { messageId: used.messageId } })
  if (used) {
    journal.complain(`The idempotency key ${key} was used again for other content`)
    return yield* invalidParams("This idempotency key belongs to another prompt")
  }

  const { messageId, chunks, scenario } = insert(scene)
  if (key !== undefined) session.keys.push({ key, prompt, messageId })
  call.inserted = true
  const accept = answer(scene, { result: { messageId } })
  for (const step of openings[pick("order", openings.length)] ?? "") {
    if (step === "a") yield* accept
    else if (step === "r") yield* activity.state === "idle" ? report(scene, "running") : Effect.void
    else if (pick("order", 2) === 0) yield* show(scene, { v2: { sessionUpdate: "user_message", messageId, content } })
    else for (const piece of chunks) yield* show(scene, piece)
  }
  // An inserted prompt waits whether or not it is cancelled, so that the idle comes after all work has stopped.
  if (inserts) for (const { done } of activity.prompts.slice(0, activity.prompts.indexOf(call))) yield* done.await
  const outcome = yield* perform(scene, scenario)
  yield* store.save
  // One idle covers the prompts that were inserted meanwhile.
  if (!activity.prompts.some((other) => other !== call && other.inserted)) {
    yield* report(scene, "idle", outcome)
    if (pick("order", 4) === 1) yield* report(scene, "idle", outcome)
  }
  if (!call.answered) yield* accept
})

/** One prompt, from its arrival to the end of its work. */
export const prompt = Effect.fnUntraced(function* (scene: Scene) {
  const { prompts } = activityOf(scene)
  prompts.push(scene.call)
  yield* (scene.link.version === 1 ? promptV1(scene) : promptV2(scene)).pipe(
    Effect.ensuring(Effect.sync(() => prompts.splice(prompts.indexOf(scene.call), 1))),
  )
  if (scene.link.world.script.faults?.lateUpdate)
    yield* emit(scene, chunk("agent_message", newId(scene, "message"), textBlock("late")))
})
