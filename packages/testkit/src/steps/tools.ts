import * as Cause from "effect/Cause"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { errorOf } from "../agent/failures.ts"
import { activityOf, Call, emit, newId, play, report, type Scene, show, Stage } from "../agent/stage.ts"
import { RpcError } from "../errors.ts"
import { type Fields, textBlock } from "../json.ts"
import type { Scenario } from "../script.ts"
import { ask, type Options, type Verdict } from "./questions.ts"
import type { Step } from "./speech.ts"

/** A tool call. */
export interface Tool {
  readonly title: string
  readonly id?: string
  /** The name under which the model called it. */
  readonly name?: string
  /** `read`, `edit`, `delete`, `move`, `search`, `execute`, `fetch`, …; `other` by default. */
  readonly kind?: string
  /** What it touches, absolute or relative to the session's folder. */
  readonly paths?: ReadonlyArray<string>
  readonly input?: unknown
  /** Text to show once it has completed. */
  readonly output?: string
  /** Asks for permission first, with the default options or with these. */
  readonly ask?: boolean | Options | undefined
  /** In v2, lets the client cancel this call alone. */
  readonly cancellable?: boolean | undefined
}

export const resolve = ({ session }: Scene, path: string) =>
  /^(?:[a-z]:)?[\\/]/i.test(path) ? path : `${session.cwd.replace(/[\\/]$/, "")}/${path}`

export const textContent = (text: string) => [{ type: "content", content: textBlock(text) }]

export const patchTool = (scene: Scene, toolCallId: string, v1: Fields, v2 = v1) =>
  emit(scene, {
    v1: { sessionUpdate: "tool_call_update", toolCallId, ...v1 },
    v2: { sessionUpdate: "tool_call_update", toolCallId, ...v2 },
  })

/** Runs `work` unless the client cancels the item `id` first. True if it ran to its end. */
export const unlessCancelled = <E>(scene: Scene, id: string, work: Effect.Effect<unknown, E, Stage>) =>
  Effect.suspend(() => {
    const { cancellable } = activityOf(scene)
    const cancel = Deferred.makeUnsafe<void>()
    cancellable.set(id, cancel)
    return Effect.raceFirst(Effect.as(work, true), Effect.as(Deferred.await(cancel), false)).pipe(
      Effect.ensuring(Effect.sync(() => cancellable.delete(id))),
    )
  })

/** A whole tool call. An `RpcError` from the work fails the call, not the turn. */
export const runTool = Effect.fnUntraced(function* (
  scene: Scene,
  tool: Tool,
  work: (toolCallId: string) => Effect.Effect<unknown, unknown, Stage>,
  content?: { readonly v1: ReadonlyArray<Fields>; readonly v2: ReadonlyArray<Fields> },
) {
  const toolCallId = tool.id ?? newId(scene, "tool")
  const locations = tool.paths?.map((path) => ({ path: resolve(scene, path) }))
  const call = {
    toolCallId,
    title: tool.title,
    name: tool.name,
    kind: tool.kind ?? "other",
    locations,
    rawInput: tool.input,
  }
  const v1 = { ...call, status: "pending", content: content?.v1 }
  const v2 = { ...call, status: "pending", content: content?.v2 }
  const finish = (status: string, text?: string) => {
    const rest = text === undefined ? {} : { content: textContent(text) }
    // v1 has no cancelled status: the client marks what a cancel left unfinished.
    if (status !== "cancelled") return patchTool(scene, toolCallId, { status, ...rest })
    return emit(scene, { v2: { sessionUpdate: "tool_call_update", toolCallId, status } })
  }
  activityOf(scene).open = undefined
  yield* emit(scene, { v1: { sessionUpdate: "tool_call", ...v1 }, v2: { sessionUpdate: "tool_call_update", ...v2 } })

  return yield* Effect.gen(function* () {
    // A request may repeat the call, or only name it.
    const toolCall = scene.link.world.pick("order", 2) === 1 ? { toolCallId } : scene.link.version === 1 ? v1 : v2
    const verdict: Verdict = tool.ask
      ? yield* ask({ title: tool.title, toolCall, options: tool.ask === true ? undefined : tool.ask })
      : { allowed: true, kind: "unasked" }
    if (!verdict.allowed) return yield* Effect.as(finish("failed"), verdict)

    const status = "in_progress"
    const start = patchTool(
      scene,
      toolCallId,
      { status },
      { status, ...(tool.cancellable && { capabilities: { cancel: {} } }) },
    )
    const steps = Effect.andThen(start, work(toolCallId))
    const exit = yield* Effect.exit(
      tool.cancellable ? unlessCancelled(scene, toolCallId, steps) : Effect.as(steps, true),
    )
    if (Exit.isSuccess(exit))
      return yield* exit.value
        ? Effect.as(finish("completed", tool.output), verdict)
        : Effect.as(finish("cancelled"), { allowed: false, kind: "cancelled" } satisfies Verdict)
    const error = Cause.squash(exit.cause)
    if (!(error instanceof RpcError))
      return yield* Cause.hasInterruptsOnly(exit.cause) ? Effect.interrupt : Effect.die(error)
    return yield* Effect.as(finish("failed", error.message), { allowed: false, kind: "error" } satisfies Verdict)
  }).pipe(Effect.onInterrupt(() => finish("cancelled")))
})

/** Shows a tool call from pending to its end, playing `work` while it runs. `Sim.fail` in there fails the call. */
export const tool = (tool: Tool, work: Scenario = Effect.void): Step<Verdict> =>
  Stage.use((scene) => runTool(scene, tool, () => play(scene, work)))

/** Starts a cancellable tool call that outlives the turn and its cancel, and goes on at once. v2 lists it as background. */
export const background = (tool: Tool, work: Scenario): Step =>
  Stage.use((outer) => {
    const scene = { ...outer, call: new Call({ params: outer.call.params }), inBackground: true }
    const activity = activityOf(scene)
    const id = tool.id ?? newId(scene, "tool")
    const begin = Effect.suspend(() => {
      activity.background.set(id, { type: "tool_call", toolCallId: id })
      return report(scene)
    })
    const end = Effect.suspend(() => (activity.background.delete(id) ? report(scene) : Effect.void))
    const call = runTool(scene, { cancellable: true, ...tool, id }, () => Effect.andThen(begin, play(scene, work)))
    return scene.fork(Effect.raceFirst(Effect.andThen(play(scene, call), end), Deferred.await(activity.closed)))
  })

/** Plays `scenario` in a child session. For a v1 client that knows no subagents, it plays inside a tool call. */
export const subagent = (title: string, scenario: Scenario): Step =>
  Stage.use(
    Effect.fnUntraced(function* (parent) {
      if (parent.link.version === 1 && !parent.link.clientHas("subagents"))
        return yield* Effect.asVoid(tool({ title, kind: "think" }, scenario))
      const sessionId = `${parent.session.sessionId}-${newId(parent, "child")}`
      const scene = { ...parent, child: { sessionId, parent } }
      const announced = { sessionUpdate: "subagent_update", sessionId, title }
      const live = { ...announced, capabilities: { cancel: {} } }
      activityOf(parent).open = undefined
      parent.session.history.push({ v1: announced, v2: announced, child: parent.child?.sessionId })
      const steps = show(parent, { v1: live, v2: live }).pipe(
        Effect.andThen(report(scene, "running")),
        Effect.andThen(play(scene, scenario)),
      )
      const outcome = yield* unlessCancelled(scene, sessionId, steps).pipe(
        Effect.matchCause({
          onSuccess: (finished) => ({ stopReason: finished ? "end_turn" : "cancelled" }),
          onFailure: (cause) =>
            scene.call.stopReason === undefined
              ? { stopReason: "error", error: errorOf(scene.link.world.journal, cause) }
              : { stopReason: scene.call.stopReason },
        }),
        Effect.onInterrupt(() => report(scene, "idle", { stopReason: "cancelled" })),
      )
      // A `stop` in there ended the child, not its parent.
      scene.call.stopReason = undefined
      yield* report(scene, "idle", outcome)
    }),
  )
