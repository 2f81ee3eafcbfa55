import type { Policy } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Result from "effect/Result"
import { Desk } from "../chat/Desk.ts"
import { loop, type Room } from "../chat/loop.ts"
import { recap } from "../chat/recap.ts"
import { besides } from "../config/files.ts"
import { resolvePermissions } from "../config/permissions.ts"
import { makeConversation, type Setup } from "../conversation/Conversation.ts"
import { around } from "../conversation/Person.ts"
import { isStdin } from "../conversation/pipes.ts"
import { attach } from "../conversation/prompt.ts"
import { locate } from "../conversation/thread.ts"
import { explain, fromCause, usage } from "../Failure.ts"
import * as History from "../saved/history.ts"
import { Stdio } from "../Stdio.ts"
import { Stop } from "../Stop.ts"
import { pretty } from "../terminal/index.ts"
import type { Flags, Invocation } from "../usage/parse.ts"
import { View } from "../views/View.ts"

/** What the user has set since the start outlasts a restart. */
const withOptions = (flags: Flags, options: Room["options"]): Flags => {
  const valueOf = (wanted: string) =>
    [...options.values()].find(({ category }) => category === wanted)?.value.toString()
  const [model = flags.model, mode = flags.mode] = [valueOf("model"), valueOf("mode")]
  const others = [...options.values()].filter(({ category }) => category !== "model" && category !== "mode")
  const set = [...(flags.set ?? []), ...others.map(({ id, value }) => `${id}=${value}`)]
  return { ...flags, ...(model && { model }), ...(mode && { mode }), set }
}

/** From the agent's start to its end. Gives a failure, or what it is to be started again with. */
const sitting = Effect.fnUntraced(function* (setup: Setup, room: Room, isFirst: boolean) {
  const stop = yield* Stop
  const { desk, view, person } = room
  const conversation = yield* makeConversation(setup)
  const talking = Effect.gen(function* () {
    const talk = yield* conversation.open
    if (isFirst) yield* recap(talk, person.screen, view)
    const gone = Effect.flatMap(talk.client.closed, (closed) => explain(closed))
    const mode = yield* Effect.raceFirst(loop(room, conversation, talk), gone)
    return mode && { permissions: mode, agent: talk.terms.choice.name, thread: yield* talk.sequel }
  })
  const ending = yield* Effect.matchCause(stop.guard(talking), {
    onSuccess: Result.succeed,
    onFailure: (cause) => Result.fail(fromCause(cause)),
  })
  desk.activity = { _tag: "Starting" }
  yield* conversation.close
  const summary = yield* conversation.conclude(Result.isFailure(ending) ? ending.failure : undefined)
  // Between turns there is nothing to sum up.
  view.finish(summary.stopReason === undefined ? { ...summary, sessionId: undefined } : summary)
  return { failure: summary.failure, again: summary.failure ? undefined : Result.getOrUndefined(ending) }
}, Effect.scoped)

/** `acpe chat`. A turn that fails is shown and the chat goes on, unless the agent has gone. */
export const chat = Effect.fnUntraced(function* ({ flags, operands }: Invocation) {
  const [{ stdout }, stop, fs] = [yield* Stdio, yield* Stop, yield* FileSystem.FileSystem]
  const needsTerminal = usage("chat needs a terminal", "In a script, use `acpe run --continue` for each turn.")
  if (!stdout.canAsk) return yield* needsTerminal
  if (flags.file?.some(isStdin)) return yield* usage("In a chat, stdin is the keyboard and cannot be attached")
  const { config, thread } = yield* locate(flags)
  const attached = yield* stop.guard(attach(flags.file))
  // Keys that came between taking the keyboard and opening the line would be lost.
  const history = yield* History.load
  const { screen, view, person } = yield* pretty(flags.verbose === true, config.cwd)
  if (person === undefined) return yield* needsTerminal
  const desk = new Desk(screen, stop, config.cwd, history, attached)
  if (operands.join("").trim() !== "") desk.input.send(operands.join(" "))
  yield* screen.keep(desk.input)

  const checkMode = (permissions: Policy.Mode) =>
    resolvePermissions({ ...flags, permissions }, config).pipe(
      Effect.flatMap(({ mode }) =>
        mode === permissions ? Effect.void : usage(`This checkout's .acpe.json limits permissions to ${mode}`),
      ),
      Effect.provideService(FileSystem.FileSystem, fs),
    )
  const room: Room = { desk, view, person, options: new Map(), checkMode }
  const patient = around(person, (question) => Effect.andThen(desk.input.makeWay, question))
  // The sandbox, and what the agent is told, are fixed at its start. So another permission mode takes another start.
  for (let setup: Setup = { flags, config, thread, person: patient, inChat: true }, count = 1; ; count++) {
    const { failure, again } = yield* Effect.provideService(sitting(setup, room, count === 1), View, view)
    if (again === undefined) return failure
    const { thread, agent, permissions } = again
    const record = flags.record && besides(flags.record, `${count + 1}`)
    const same = thread._tag === "Saved" ? flags : { ...flags, agent }
    setup = { ...setup, thread, flags: { ...withOptions(same, room.options), permissions, ...(record && { record }) } }
  }
}, Effect.scoped)
