import * as Effect from "effect/Effect"
import { frame } from "../agent/link.ts"
import { configOptions, setMode, setOption } from "../agent/settings.ts"
import { activityOf, emit, idOf, newId, type Scene, show, Stage, turnOf } from "../agent/stage.ts"
import { chunk } from "../agent/store.ts"
import { RpcError } from "../errors.ts"
import { type Fields, textBlock } from "../json.ts"
import type { Turn } from "../script.ts"

/** A step of a scenario. */
export type Step<A = void, E = never> = Effect.Effect<A, E, Stage>

/** The prompt, the session and the protocol version. */
export const turn: Step<Turn> = Stage.useSync(turnOf)

const messageFor = (scene: Scene, kind: string, given?: string) => {
  const activity = activityOf(scene)
  const messageId = given ?? (activity.open?.kind === kind ? activity.open.messageId : newId(scene, "message"))
  activity.open = { kind, messageId }
  return messageId
}

const speak =
  (kind: string) =>
  (content: string | Fields, options?: { readonly messageId?: string | undefined }): Step =>
    Stage.use((scene) => {
      const messageId = messageFor(scene, kind, options?.messageId)
      if (typeof content !== "string") return emit(scene, chunk(kind, messageId, content))
      const characters = scene.link.world.script.seed === undefined ? [] : Array.from(content)
      const cut = characters.slice(0, scene.link.world.pick("order", characters.length)).join("").length
      const pieces = cut === 0 ? [content] : [content.slice(0, cut), content.slice(cut)]
      return Effect.forEach(pieces, (text) => emit(scene, chunk(kind, messageId, textBlock(text))), { discard: true })
    })

/** Says text, or any content block. It continues the last message unless something else came between. */
export const say = speak("agent_message")

/** Like `say`, as a thought. */
export const think = speak("agent_thought")

/** Makes the next `say` or `think` start a message of its own. */
export const endMessage: Step = Stage.useSync((scene) => void (activityOf(scene).open = undefined))

/** Sends `count` chunks ("0 ", "1 ", …) as fast as the client reads. They are not kept in the history. */
export const flood = (
  count: number,
  options?: { readonly text?: ((n: number) => string) | undefined; readonly thought?: boolean | undefined },
): Step =>
  Stage.use(
    Effect.fnUntraced(function* (scene) {
      if (count === 0) return
      const kind = options?.thought ? "agent_thought" : "agent_message"
      const messageId = messageFor(scene, kind)
      for (let n = 0; n < count;) {
        let frames = ""
        while (n < count && frames.length < 16_384) {
          const update = chunk(kind, messageId, textBlock(options?.text?.(n) ?? `${n} `)).v2
          frames += frame({ method: "session/update", params: { sessionId: idOf(scene), update } })
          n++
        }
        yield* scene.link.write(frames)
      }
    }),
  )

/** A line of a plan; a bare string is pending. */
export type PlanEntry =
  | string
  | {
      readonly content: string
      readonly status?: "pending" | "in_progress" | "completed"
      readonly priority?: "high" | "medium" | "low"
    }

/** Shows a plan, in place of the last one. */
export const plan = (lines: ReadonlyArray<PlanEntry>): Step =>
  Stage.use((scene) => {
    const entries = lines.map((line) => ({
      priority: "medium",
      status: "pending",
      ...(typeof line === "string" ? { content: line } : line),
    }))
    activityOf(scene).open = undefined
    return emit(scene, {
      v1: { sessionUpdate: "plan", entries },
      v2: { sessionUpdate: "plan_update", plan: { type: "items", planId: "plan", entries } },
    })
  })

/** Reports how full the context window is, and the cost so far. */
export const usage = (amounts: {
  readonly used: number
  readonly size: number
  readonly cost?: { readonly amount: number; readonly currency: string }
}): Step =>
  Stage.use((scene) => {
    const update = { sessionUpdate: "usage_update", ...amounts }
    return emit(scene, { v1: update, v2: update })
  })

/** Adds to the tokens that it reports when the turn ends. */
export const tokens = ({ input, output }: { readonly input: number; readonly output: number }): Step =>
  Stage.useSync(({ call }) => {
    const inputTokens = input + (call.usage?.inputTokens ?? 0)
    const outputTokens = output + (call.usage?.outputTokens ?? 0)
    call.usage = { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens }
  })

/** Changes a config option, or the mode (`"mode"`), and tells the client. */
export const configure = (id: string, value: string | boolean): Step<void, RpcError> =>
  Stage.use((scene) =>
    id === "mode" && scene.link.version === 1 && scene.link.world.script.modes
      ? Effect.andThen(
          setMode(scene, value),
          show(scene, { v1: { sessionUpdate: "current_mode_update", currentModeId: value } }),
        )
      : Effect.flatMap(setOption(scene, id, value), () =>
          scene.link.update(idOf(scene), {
            sessionUpdate: "config_option_update",
            configOptions: configOptions(scene),
          }),
        ),
  )

/** Ends the turn here, with a reason such as `max_tokens` or `refusal`. */
export const stop = (reason = "end_turn"): Step<never> =>
  Stage.use(({ call }) => {
    call.stopReason = reason
    return Effect.interrupt
  })

/** Fails the turn, or the request that a handler is answering. The code is -32603 unless given. */
export const fail = (
  message: string,
  options?: { readonly code?: number | undefined; readonly data?: unknown },
): Effect.Effect<never, RpcError> =>
  Effect.fail(new RpcError({ message, code: options?.code ?? -32603, data: options?.data }))
