/** A chat's turns and commands with one running agent. */
import type { Policy, SessionState } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type { Conversation, Talk } from "../conversation/Conversation.ts"
import { Failure, usage } from "../Failure.ts"
import * as History from "../saved/history.ts"
import type { TerminalPerson } from "../terminal/index.ts"
import { promptRows } from "../terminal/lineEditor.ts"
import { oneLine } from "../text.ts"
import type { PrettyView } from "../views/pretty.ts"
import type { Desk } from "./Desk.ts"
import { withMentions } from "./mentions.ts"
import { interpret, isCommand } from "./slash.ts"

export interface Room {
  readonly desk: Desk
  readonly view: PrettyView
  readonly person: TerminalPerson
  /** The agent's options that the user has changed, by id. */
  readonly options: Map<string, SessionState.ConfigOption>
  /** Fails if the mode cannot be had. */
  readonly checkMode: (mode: Policy.Mode) => Effect.Effect<void, Failure>
}

const cancelled = new Failure({ kind: "interrupted", message: "Cancelled" })

/** Ends when the user leaves, or with the permission mode that the agent is to be started again in. */
export const loop = Effect.fnUntraced(function* (room: Room, conversation: Conversation, talk: Talk) {
  const { desk, view, person } = room
  const { input } = desk
  const { screen } = person
  const { session, client } = talk
  // Keys and signals arrive as callbacks.
  const context = yield* Effect.context<never>()
  const warn = ({ message }: Failure) => Effect.sync(() => void view.warn(message))
  const note = (text: string) => view.print("step", [screen.style.dim(oneLine(text))])
  const messageOf = (line: string) => desk.withAttachments(withMentions(line, session.cwd))
  const accept = (line: string) => {
    input.drop()
    view.print("prompt", promptRows(screen, line))
    return History.add(line)
  }

  /** A command, and all that is sent after it, waits for the end of the turn. */
  const insertNext = Effect.gen(function* () {
    const line = yield* Effect.interruptible(input.peek)
    if (line === undefined || isCommand(line) || !talk.canInsert()) return yield* Effect.interruptible(Effect.never)
    yield* Effect.andThen(
      Effect.forkDetach(accept(line), { startImmediately: true }),
      Effect.catch(talk.insert(messageOf(line)), warn),
    )
  })

  const turn = Effect.fnUntraced(function* (line: string) {
    desk.activity = { _tag: "Working", cancel: () => void Effect.runForkWith(context)(conversation.cancel) }
    yield* conversation.startAfresh
    const inserting = Effect.forever(Effect.uninterruptible(insertNext))
    const inserter = yield* Effect.forkChild(Effect.andThen(talk.exchange.underWay, inserting))
    const refusal = yield* Effect.match(talk.ask(messageOf(line)), {
      onSuccess: () => undefined,
      onFailure: (it) => it,
    })
    yield* Fiber.interrupt(inserter)
    const summary = yield* conversation.conclude(refusal ?? (talk.exchange.isCancelled ? cancelled : undefined))
    if (summary.failure && summary.failure !== cancelled) input.takeBack()
    view.finish(summary)
  })

  const mayRestart = Effect.fnUntraced(function* (mode: Policy.Mode) {
    const { load, resume } = client.info.capabilities
    if (!load && !resume && (yield* talk.hasPast))
      return yield* usage("That takes a restart, and this agent cannot continue a conversation after one")
    yield* room.checkMode(mode)
    return true
  })

  desk.session = { mode: talk.terms.mode, state: () => Effect.runSyncWith(context)(session.state) }
  while (true) {
    desk.activity = { _tag: "Idle" }
    view.idle()
    const line = yield* input.peek
    if (line === undefined) return undefined
    yield* accept(line)
    const abandoned = Effect.callback<undefined>((resume) => {
      desk.activity = { _tag: "Command", cancel: () => resume(Effect.undefined) }
    })
    const meaning = yield* Effect.raceFirst(abandoned, Effect.catch(interpret(talk, person, line), warn))
    switch (meaning?._tag) {
      case "Exit":
        return undefined
      case "Prompt":
        yield* turn(line)
        break
      case "Shown":
        view.print("step", meaning.rows)
        break
      case "Attached":
        desk.attach(meaning.message)
        note(`Attached ${meaning.message.files.join(", ")}`)
        break
      case "OptionSet":
        room.options.set(meaning.option.id, meaning.option)
        note(`${meaning.option.id}: ${meaning.option.value}`)
        break
      case "Permissions":
        if (yield* Effect.catch(mayRestart(meaning.mode), warn)) return meaning.mode
    }
  }
})
