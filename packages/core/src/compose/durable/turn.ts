/** One turn, from starting the agent to ending it. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Agent } from "../../client/Agent.ts"
import * as Client from "../../client/Client.ts"
import * as Schemas from "../../client/Schemas.ts"
import type * as Session from "../../client/Session.ts"
import * as Supervisor from "../../permission/Supervisor.ts"
import type * as Policy from "../../permission/Policy.ts"
import type * as Prompt from "../../session/Prompt.ts"
import type { Stage } from "../../workspace/Stage.ts"
import { CurrentRun, type Scene } from "./step.ts"

/** Settings of a conversation: those of its session, and these. */
export interface Options<T extends Session.Tools = {}> extends Omit<
  Session.Options<T>,
  "cwd" | "supervisor" | "budget"
> {
  /** The workspace. Every runner must find it at this path. */
  readonly cwd: string
  /** It settles every request. What it leaves to a person is refused. Default: the `review` mode. */
  readonly policy?: Policy.Policy | undefined
  /** For each turn that has none of its own. */
  readonly budget?: Session.Budget | undefined
  /** Each turn has a client, and so an agent's process, of its own. */
  readonly client?: Omit<Client.Options, "stage" | "workspace"> | undefined
}

export type AskOptions<S extends Schema.Constraint> = Session.PromptOptions & Partial<Session.OutputOptions<S>>

/** The result of a turn. */
export type Settled = Omit<typeof Schemas.Settled.Type, "output"> & {
  readonly sessionId: string
  /** An earlier start of this turn had prompted the agent, and was cut off. */
  readonly restarted: boolean
}

const { output: _, ...fields } = Schemas.Settled.fields

export const settledWith = <S extends Schema.Constraint>(output: S) =>
  Schema.Struct({ ...fields, sessionId: Schema.String, restarted: Schema.Boolean, output })

interface Turn<T extends Session.Tools, S extends Schema.Constraint> {
  readonly options: Options<T>
  readonly name: string
  readonly input: Prompt.Input
  readonly ask: AskOptions<S>
  /** The last turn that ended well. */
  readonly previous?: string | undefined
  /** What has become of the agent's work since then. */
  readonly news: ReadonlyArray<string>
}

const noteOn = (unfinished: "interrupted" | "failed", staged: boolean) =>
  [
    unfinished === "interrupted"
      ? "Your work on the request below was interrupted before it was finished."
      : "Your previous turn did not finish.",
    staged
      ? "The changes that it made to files have been taken back."
      : "Some of its changes may have been made, so look at the files before you go on.",
  ].join(" ")

const connect = Effect.fnUntraced(function* <T extends Session.Tools>(
  { cwd, client = {}, policy, additionalDirectories, mcpServers }: Options<T>,
  scene: Scene,
  stage: Stage | undefined,
) {
  const workspace = { cwd: stage?.cwd ?? cwd, additionalDirectories, mcpServers }
  const supervisor = yield* (stage?.supervisor ?? Supervisor.make)(policy ? { policy } : {})
  const { witness = stage !== undefined || (yield* Agent).process !== undefined } = client
  const given = typeof witness === "object" ? witness : {}
  const ignore = [...(yield* CurrentRun).runner.ownFiles, ...(given.ignore ?? [])]
  const made = Client.make({
    ...client,
    witness: witness !== false && { ...given, ignore, store: scene.stage?.store ?? given.store },
    workspace,
    stage,
  })
  return { client: yield* Effect.provideService(made, Supervisor.Supervisor, supervisor), cwd: workspace.cwd }
})

export const takeTurn = Effect.fnUntraced(function* <T extends Session.Tools, S extends Schema.Constraint>(
  { options, name, input, ask, previous, news }: Turn<T, S>,
  scene: Scene,
  stage: Stage | undefined,
) {
  const { client, cwd } = yield* connect(options, scene, stage)
  const settings = { ...options, cwd, budget: undefined }
  const session = yield* scene.session === null
    ? client.newSession(settings)
    : Effect.catchIf(
        client.resumeSession(scene.session, settings),
        // Before any turn has ended nothing is lost by starting anew, and the agent may never have saved the session.
        ({ _tag }) => previous === undefined && (_tag === "ResumeFailed" || _tag === "Unsupported"),
        () => client.newSession(settings),
      )
  const restarted = scene.starts > 1 && scene.prompted === name
  const unfinished = scene.prompted !== null && scene.prompted !== previous
  const notes = [...news, ...(unfinished ? [noteOn(restarted ? "interrupted" : "failed", stage !== undefined)] : [])]
  const prompt =
    notes.length === 0 ? input : [`[${notes.join(" ")}]\n\n`, ...(typeof input === "string" ? [input] : input)]

  yield* scene.note({ session: session.id, prompted: name })
  const { output, repairs, meta, budget = options.budget } = ask
  const settled: Session.Settled = yield* output
    ? session.ask(prompt, { meta, budget, output, repairs })
    : session.ask(prompt, { meta, budget })
  return { ...settled, output: settled.output, sessionId: session.id, restarted }
})
