import * as Effect from "effect/Effect"
import { activityOf, newId, report, type Scene, Stage } from "../agent/stage.ts"
import type { RpcError } from "../errors.ts"
import { at, type Fields, stringAt } from "../json.ts"
import type { Step } from "./speech.ts"
import { notify, request } from "./wire.ts"

/** The kinds of option that a permission request can offer. */
export type OptionKind = "allow_once" | "allow_always" | "reject_once" | "reject_always"

/** How the client answered. `kind` is that of the chosen option; `error` stands for an error or an invalid answer. */
export interface Verdict {
  readonly allowed: boolean
  readonly kind: OptionKind | "cancelled" | "error" | "unasked"
  readonly optionId?: string
}

/** The options to offer; by default one of each kind. Those given by kind alone get ids that reveal nothing. */
export type Options = ReadonlyArray<
  OptionKind | { readonly optionId: string; readonly name: string; readonly kind: OptionKind }
>

/** A permission request. */
export interface Question {
  readonly title?: string
  /** The tool call as it goes on the wire; a `toolCallId` is added if it has none. */
  readonly toolCall?: Fields
  /** A command line to approve, in place of a tool call. */
  readonly command?: string
  readonly options?: Options | undefined
}

const names = {
  allow_once: "Allow",
  allow_always: "Always allow",
  reject_once: "Reject",
  reject_always: "Always reject",
}

/** Foreground work is `requires_action` for as long as it has a question open. */
const waitingOnUser = <A, E>(scene: Scene, question: Step<A, E>): Step<A, E> => {
  const activity = activityOf(scene)
  if (scene.inBackground || activity.state === "idle") return question
  const resume = Effect.suspend(() =>
    --activity.questions === 0 && activity.state === "requires_action" && !scene.call.isCancelled
      ? report(scene, "running")
      : Effect.void,
  )
  return Effect.suspend(() => (activity.questions++ === 0 ? report(scene, "requires_action") : Effect.void)).pipe(
    Effect.andThen(question),
    Effect.ensuring(resume),
  )
}

const subjectOf = (scene: Scene, { title, toolCall, command }: Question): Fields => {
  const call = (fields?: Fields) => ({ toolCallId: fields?.toolCallId ?? newId(scene, "tool"), ...fields })
  if (scene.link.version === 1)
    return {
      toolCall: call(
        toolCall ??
          (command === undefined ? { title } : { title: title ?? command, kind: "execute", rawInput: { command } }),
      ),
    }
  return {
    title: title ?? stringAt(toolCall, "title") ?? command ?? "Allow this?",
    subject: toolCall
      ? { type: "tool_call", toolCall: call(toolCall) }
      : command === undefined
        ? undefined
        : { type: "command", command, cwd: scene.session.cwd },
  }
}

/** Asks for permission and yields the verdict. */
export const ask = (question: Question): Step<Verdict> =>
  Stage.use((scene) => {
    const given: Options = question.options ?? ["allow_once", "allow_always", "reject_once", "reject_always"]
    const first = scene.link.world.pick("order", given.length)
    const options = [...given.slice(first), ...given.slice(0, first)].map((option, n) =>
      typeof option === "string" ? { optionId: `option-${n + 1}`, name: names[option], kind: option } : option,
    )
    return waitingOnUser(scene, request("session/request_permission", { ...subjectOf(scene, question), options })).pipe(
      Effect.orElseSucceed(() => undefined),
      Effect.map((result): Verdict => {
        if (at(result, "outcome.outcome") === "cancelled") return { allowed: false, kind: "cancelled" }
        const chosen = options.find(({ optionId }) => optionId === at(result, "outcome.optionId"))
        if (!chosen) return { allowed: false, kind: "error" }
        return { allowed: chosen.kind.startsWith("allow"), kind: chosen.kind, optionId: chosen.optionId }
      }),
    )
  })

/** A form, as JSON Schema properties by name, or a page to visit. */
export type Elicitation = { readonly message: string } & (
  | { readonly fields: Readonly<Record<string, Fields>>; readonly required?: ReadonlyArray<string> }
  | { readonly url: string }
)

/** What the user did. It is `unsupported`, and nothing was sent, if the client did not advertise that mode. */
export interface Elicited {
  readonly action: string
  readonly content?: unknown
}

/** Asks the user for input. An accepted URL is reported complete at once. */
export const elicit = (elicitation: Elicitation): Step<Elicited, RpcError> =>
  Stage.use(
    Effect.fnUntraced(function* (scene) {
      const { call, link } = scene
      const details =
        "url" in elicitation
          ? { mode: "url", url: elicitation.url, elicitationId: `${scene.session.sessionId}-${newId(scene, "visit")}` }
          : {
              mode: "form",
              requestedSchema: { type: "object", properties: elicitation.fields, required: elicitation.required },
            }
      if (!link.clientHas(`elicitation.${details.mode}`)) return { action: "unsupported" }
      // Outside a session, as during a login, it belongs to the client's request.
      const scope = call.params.sessionId === undefined &&
        call.id !== undefined && { sessionId: undefined, requestId: call.id }
      const result = yield* waitingOnUser(
        scene,
        request("elicitation/create", { message: elicitation.message, ...details, ...scope }),
      )
      const action = stringAt(result, "action") ?? "cancel"
      if (details.elicitationId !== undefined && action === "accept")
        yield* notify("elicitation/complete", { elicitationId: details.elicitationId })
      return { action, content: at(result, "content") }
    }),
  )
