import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Predicate from "effect/Predicate"
import type { RpcError } from "../errors.ts"
import { type Fields, type Id, type Message, objectsAt, stringAt } from "../json.ts"
import type { Scenario, Turn } from "../script.ts"
import type { Link } from "./link.ts"
import type { Session, Spelled } from "./store.ts"

/** One message from the client, while it is being dealt with. */
export class Call {
  /** Nothing built in is left to do for it. */
  handled = false
  answered = false
  /** A v2 prompt that is part of the conversation; only `session/cancel` stops it now. */
  inserted = false
  /** The scenario deals with a cancel itself, and is not interrupted by one. */
  survivesCancel = false
  stopReason: string | undefined
  usage: { readonly inputTokens: number; readonly outputTokens: number; readonly totalTokens: number } | undefined
  readonly cancelled = Deferred.makeUnsafe<void>()
  readonly done = Latch.makeUnsafe()
  readonly method: string
  readonly id: Id | undefined
  readonly params: Fields
  constructor({ method = "", id, params = {} }: Message) {
    this.method = method
    this.id = id
    this.params = params
  }

  get isCancelled() {
    return Deferred.isDoneUnsafe(this.cancelled)
  }

  cancel() {
    Deferred.doneUnsafe(this.cancelled, Effect.void)
  }
}

/** What a session is doing on one connection. */
export class Activity {
  state: "idle" | "running" | "requires_action" = "idle"
  /** The questions that foreground work has open. */
  questions = 0
  /** The prompts in arrival order; the first is playing. */
  readonly prompts: Array<Call> = []
  readonly background = new Map<string, Fields>()
  /** The tool calls, terminals and subagents that can be cancelled now. */
  readonly cancellable = new Map<string, Deferred.Deferred<void>>()
  readonly closed = Deferred.makeUnsafe<void>()
  /** Those of its MCP servers. */
  tools: Effect.Effect<ReadonlyArray<{ readonly name: string; readonly server: Fields }>> = Effect.succeed([])
  /** The message that the next chunk of its kind continues. */
  open: { readonly kind: string; readonly messageId: string } | undefined
}

/** One connection, as the steps see it. */
export interface Peer {
  readonly link: Link
  readonly calls: Set<Call>
  readonly activities: Map<string, Activity>
  /** Runs work that may outlast its call, until the connection ends. */
  readonly fork: (work: Effect.Effect<unknown, unknown>) => Effect.Effect<void>
}

export interface Scene extends Peer {
  readonly call: Call
  readonly session: Session
  /** Set inside a subagent: its id, and the scene that started it. */
  readonly child?: { readonly sessionId: string; readonly parent: Scene } | undefined
  readonly inBackground?: boolean
  /** The agent's own way to deal with the call. */
  readonly builtIn: Effect.Effect<void, RpcError, Stage>
}

/** What steps need in order to play. The simulated agent provides it. */
export class Stage extends Context.Service<Stage, Scene>()("@acp-effect/testkit/Stage") {}

export const idOf = (scene: Scene) => scene.child?.sessionId ?? scene.session.sessionId

export const activityOf = (scene: Scene): Activity => {
  const activity = scene.activities.get(idOf(scene)) ?? new Activity()
  scene.activities.set(idOf(scene), activity)
  return activity
}

export const newId = ({ session }: Scene, kind: string) => `${kind}-${++session.lastId}`

export const turnOf = (scene: Scene): Turn => ({
  version: scene.link.version,
  connection: scene.link.number,
  method: scene.call.method,
  id: scene.call.id,
  params: scene.call.params,
  sessionId: idOf(scene),
  cwd: scene.session.cwd,
  text: objectsAt(scene.call.params, "prompt")
    .flatMap((block) => stringAt(block, "text") ?? [])
    .join(""),
  number: scene.session.prompts,
  config: { ...scene.session.config },
})

export const play = <A>(scene: Scene, scenario: Scenario<A>) =>
  Effect.suspend(() => (Effect.isEffect(scenario) ? scenario : scenario(turnOf(scene)))).pipe(
    Effect.provideService(Stage, scene),
  )

/** Sends an update in the connection's version. */
export const show = (scene: Scene, { v1, v2 }: Spelled) => {
  const update = scene.link.version === 1 ? v1 : v2
  return update ? scene.link.update(idOf(scene), update) : Effect.void
}

/** Sends an update and keeps it for replay. */
export const emit = (scene: Scene, update: Spelled) =>
  Effect.suspend(() => {
    scene.session.history.push({ ...update, child: scene.child?.sessionId })
    return show(scene, update)
  })

/** Reports the session's state, after changing it if one is given. In v1 only a subagent has one. */
export const report = (scene: Scene, state?: Activity["state"], outcome?: Fields) =>
  Effect.suspend(() => {
    const activity = activityOf(scene)
    activity.state = state ?? activity.state
    const current = { state: activity.state, ...outcome }
    if (scene.link.version === 2)
      return show(scene, {
        v2: { sessionUpdate: "state_update", ...current, background: [...activity.background.values()] },
      })
    return scene.child
      ? show(scene.child.parent, { v1: { sessionUpdate: "subagent_update", sessionId: idOf(scene), state: current } })
      : Effect.void
  })

const opensSession = /^session\/(?:new|fork|load|resume)$/

/** Answers the call. Whatever a result promises holds from then on, also when a handler made it up. */
export const answer = ({ call, link, session }: Scene, outcome: Pick<Message, "result" | "error">) =>
  Effect.suspend(() => {
    call.handled = call.answered = true
    if (call.id === undefined) return Effect.void
    const { store } = link.world
    if (outcome.error === undefined && call.method === "initialize") {
      link.offered = outcome.result
      link.version = Predicate.hasProperty(outcome.result, "info") ? 2 : 1
    }
    if (outcome.error === undefined && opensSession.test(call.method)) {
      const sessionId = stringAt(outcome.result, "sessionId") ?? session.sessionId
      if (!store.sessions.has(sessionId))
        store.add(sessionId === session.sessionId ? session : store.blank(sessionId, session.cwd))
    }
    const { id } = call
    const unsaved = { code: -32603, message: "The simulated agent cannot write its stateFile" }
    const saved = Effect.onError(store.save, (cause) =>
      Cause.hasDies(cause) ? link.send({ id, error: unsaved }) : Effect.void,
    )
    return Effect.andThen(saved, link.send({ id, ...outcome }))
  })
