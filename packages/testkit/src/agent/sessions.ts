import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import { RpcError } from "../errors.ts"
import { at, type Fields, stringAt } from "../json.ts"
import { invalidParams } from "./failures.ts"
import { prompt } from "./prompt.ts"
import { connectServers } from "./servers.ts"
import { configOptions, setMode, setOption, settings } from "./settings.ts"
import { activityOf, answer, report, type Scene, show } from "./stage.ts"

/** Deals with a call. What it yields is the result, unless it has answered itself. */
export type Method = (scene: Scene) => Effect.Effect<Fields | void, RpcError>

const loggedIn =
  (method: Method): Method =>
  (scene) =>
    scene.link.world.script.loginRequired && !scene.link.world.store.loggedIn
      ? Effect.fail(new RpcError({ code: -32000, message: "Authentication required" }))
      : method(scene)

const known =
  (method: Method): Method =>
  (scene) => {
    const { script, store } = scene.link.world
    const { sessionId } = scene.session
    if (script.adoptSessions) store.add(scene.session)
    return store.sessions.has(sessionId)
      ? method(scene)
      : Effect.fail(new RpcError({ code: -32002, message: `Session not found: ${sessionId}`, data: { sessionId } }))
  }

const open: Method = Effect.fnUntraced(function* (scene) {
  const { pick, script } = scene.link.world
  yield* connectServers(scene)
  const early = script.faults?.earlyUpdate
  const commands = script.commands ?? (early ? [{ name: "early", description: "Came before its session" }] : undefined)
  const sessionUpdate = "available_commands_update"
  const announce = commands
    ? show(scene, {
        v1: { sessionUpdate, availableCommands: commands },
        v2: { sessionUpdate, availableCommands: commands.map((command) => ({ type: "command", ...command })) },
      })
    : Effect.void
  const respond = answer(scene, { result: { sessionId: scene.session.sessionId, ...settings(scene) } })
  yield* early || pick("order", 2) === 1 ? Effect.andThen(announce, respond) : Effect.andThen(respond, announce)
})

const replay = Effect.fnUntraced(function* ({ link, session }: Scene) {
  const started = new Set<string>()
  const children = new Set<string>()
  for (const { v1, v2, child } of session.history.slice()) {
    const update = link.version === 1 ? v1 : v2
    const kind = stringAt(update, "sessionUpdate")
    if (!update || (link.version === 1 && (child || kind === "subagent_update") && !link.clientHas("subagents")))
      continue
    if (kind === "subagent_update") children.add(String(update.sessionId))
    const messageId = stringAt(update, "messageId")
    if (link.version === 2 && messageId !== undefined && !started.has(`${kind} ${messageId}`)) {
      started.add(`${kind} ${messageId}`)
      const sessionUpdate = kind?.replace(/_chunk$/, "")
      yield* link.update(child ?? session.sessionId, { sessionUpdate, messageId, content: [] })
    }
    yield* link.update(child ?? session.sessionId, update)
  }
  if (link.version === 2)
    for (const id of [...children, session.sessionId]) yield* link.update(id, { sessionUpdate: "replay_complete" })
})

const reopen: Method = Effect.fnUntraced(function* (scene) {
  const { call, link, session } = scene
  const from = stringAt(call.params, "replayFrom.type")
  if (from !== undefined && from !== "start") return yield* invalidParams(`Cannot replay from ${from}`)
  session.cwd = stringAt(call.params, "cwd") ?? session.cwd
  yield* connectServers(scene)
  const respond = answer(scene, { result: settings(scene) })
  if (link.world.script.faults?.lateReplay) yield* respond
  if (call.method === "session/load" || from === "start") yield* replay(scene)
  yield* report(scene)
  if (!call.answered) yield* respond
})

const close: Method = Effect.fnUntraced(function* (scene) {
  const activity = activityOf(scene)
  const prompts = activity.prompts.slice()
  activity.background.clear()
  yield* Deferred.succeed(activity.closed, undefined)
  for (const call of prompts) call.survivesCancel = false
  for (const call of prompts.toReversed()) call.cancel()
  for (const { done } of prompts) yield* done.await
  scene.activities.delete(scene.session.sessionId)
})

const list: Method = ({ call, link }) => {
  const { script, store } = link.world
  const cursor = stringAt(call.params, "cursor")
  const cwd = stringAt(call.params, "cwd")
  const start = cursor === undefined ? 0 : Number(/^after-(\d+)$/.exec(cursor)?.[1])
  if (Number.isNaN(start)) return Effect.fail(invalidParams(`Unknown cursor ${JSON.stringify(cursor)}`))
  const end = start + (script.pageSize ?? 50)
  const all = [...store.sessions.values()].filter((session) => cwd === undefined || session.cwd === cwd)
  return Effect.succeed({
    sessions: all.slice(start, end).map(({ sessionId, cwd, title }) => ({ sessionId, cwd, title })),
    nextCursor: end < all.length ? `after-${end}` : undefined,
  })
}

const cancelItem =
  (field: string): Method =>
  (scene) => {
    const id = stringAt(scene.call.params, field) ?? ""
    const cancel = activityOf(scene).cancellable.get(id)
    return cancel
      ? Effect.andThen(answer(scene, { result: {} }), Effect.asVoid(Deferred.succeed(cancel, undefined)))
      : Effect.fail(invalidParams(`${id} cannot be cancelled`))
  }

export const sessionMethods: Readonly<Record<string, Method>> = {
  "session/new": loggedIn(open),
  "session/load": loggedIn(known(reopen)),
  "session/resume": loggedIn(known(reopen)),
  "session/fork": loggedIn(
    known((scene) => {
      const sessionId = scene.link.world.store.nextId()
      const cwd = stringAt(scene.call.params, "cwd") ?? scene.session.cwd
      return open({ ...scene, session: { ...structuredClone(scene.session), sessionId, cwd, keys: [] } })
    }),
  ),
  "session/prompt": loggedIn(known(prompt)),
  "session/cancel": (scene) =>
    Effect.sync(() => {
      if (scene.link.world.script.faults?.ignoreCancel) return
      const { sessionId } = scene.session
      // Last first, so that a held prompt does not start when the one before it ends.
      for (const call of [...scene.calls].toReversed())
        if (call.method === "session/prompt" && call.params.sessionId === sessionId) call.cancel()
      const child = activityOf(scene).cancellable.get(sessionId)
      if (child) Deferred.doneUnsafe(child, Effect.void)
    }),
  "session/close": known(close),
  "session/delete": known((scene) =>
    Effect.map(close(scene), () => void scene.link.world.store.sessions.delete(scene.session.sessionId)),
  ),
  "session/list": loggedIn(list),
  "session/set_title": known(({ call, session }) =>
    Effect.sync(() => ({ title: (session.title = stringAt(call.params, "title")) })),
  ),
  "session/set_mode": known((scene) => setMode(scene, scene.call.params.modeId)),
  "session/set_config_option": known((scene) =>
    Effect.map(setOption(scene, scene.call.params.configId, at(scene.call.params, "value")), () => ({
      configOptions: configOptions(scene),
    })),
  ),
  "tool_call/cancel": cancelItem("toolCallId"),
  "terminal/cancel": cancelItem("terminalId"),
}
