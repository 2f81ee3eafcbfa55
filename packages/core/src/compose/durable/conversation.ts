/** Turns that go on in one session, whichever process runs them. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { WorkflowEngine, WorkflowInstance } from "effect/workflow/WorkflowEngine"
import type { Agent } from "../../client/Agent.ts"
import type * as Session from "../../client/Session.ts"
import type * as Prompt from "../../session/Prompt.ts"
import type { Stage } from "../../workspace/Stage.ts"
import type { StepError } from "./model.ts"
import { type CurrentRun, makeSteps, type Part, type Scene, type Step, type Steps } from "./step.ts"
import { type AskOptions, type Options, type Settled, settledWith, takeTurn } from "./turn.ts"

/** What a step needs: that it is inside a workflow. */
export type InWorkflow = WorkflowEngine | WorkflowInstance

/** A conversation with one agent. Each step has a name that is unique in its run, and is done only once. */
export interface Conversation {
  /** A turn. If it is cut off, it starts again in the same session, and the agent is told so. */
  readonly ask: {
    <S extends Schema.Constraint>(
      name: string,
      input: Prompt.Input,
      options: Session.PromptOptions & Session.OutputOptions<S>,
    ): Effect.Effect<
      Settled & { readonly output: S["Type"] },
      StepError,
      InWorkflow | S["DecodingServices"] | S["EncodingServices"]
    >
    (name: string, input: Prompt.Input, options?: Session.PromptOptions): Effect.Effect<Settled, StepError, InWorkflow>
  }
}

/** What a conversation knows. It is not stored: each pass through the workflow gets it from the results of its steps. */
export interface Memory {
  previous?: string | undefined
  news: Array<string>
}

/** Runs a turn's activity in the conversation's place of work. */
export type Within = <S extends Schema.Codec<unknown, unknown>>(
  step: Step,
  activity: Part<S>,
  turn: (scene: Scene, stage?: Stage) => Effect.Effect<S["Type"], StepError>,
) => Effect.Effect<S["Type"], StepError, InWorkflow>

const isDoubtful = ({ stopReason }: Settled) => stopReason !== "end_turn"

export const makeAsk = Effect.fnUntraced(function* <T extends Session.Tools>(
  options: Options<T>,
  { step, memory, within }: { step: Steps; memory: Memory; within: Within },
) {
  const services = yield* Effect.context<CurrentRun | Agent | Session.ServicesOf<T>>()
  const ask = (given: string, input: Prompt.Input, ask: AskOptions<Schema.Codec<unknown, unknown>> = {}) =>
    step(
      given,
      Effect.fnUntraced(function* (step) {
        const success = settledWith(ask.output ?? Schema.UndefinedOr(Schema.Null))
        const turn = { ...memory, options, name: step.name, input, ask }
        const settled = yield* within(step, { part: "turn", success, isDoubtful }, (scene, stage) =>
          Effect.provideContext(Effect.scoped(takeTurn(turn, scene, stage)), services),
        )
        memory.previous = step.name
        memory.news = []
        return settled
      }),
    )
  // The overloads tie the type of `output`, and its services, to the Schema that decodes it here.
  return ask as Conversation["ask"]
})

/**
 * A conversation with the `Agent` service, in the workspace itself. Edits of a turn that is cut off stay there.
 *
 * ```ts
 * const agent = yield* Durable.conversation({ cwd })
 * const { output } = yield* agent.ask("triage", "Which tests fail?", { output: Schema.Array(Schema.String) })
 * ```
 */
export const conversation = Effect.fnUntraced(function* <T extends Session.Tools = {}>(
  options: Options<T>,
): Effect.fn.Return<Conversation, never, CurrentRun | Agent | Session.ServicesOf<T>> {
  const within: Within = (step, activity, turn) => step.activity({ ...activity, long: true }, turn)
  return { ask: yield* makeAsk(options, { step: yield* makeSteps(), memory: { news: [] }, within }) }
})
