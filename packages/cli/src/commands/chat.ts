import type { Session } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Config from "../config/Config.ts"
import { makeConversation } from "../conversation/Conversation.ts"
import { attach } from "../conversation/prompt.ts"
import { explain, Failure, fromCause, usage } from "../Failure.ts"
import * as History from "../saved/history.ts"
import { canAskOn, stdout } from "../stdio.ts"
import type { Stop } from "../Stop.ts"
import { pretty } from "../terminal/index.ts"
import { clip } from "../terminal/layout.ts"
import { promptRows, readLine } from "../terminal/lineEditor.ts"
import { oneLine } from "../text.ts"
import type { Invocation } from "../usage/parse.ts"
import { interpret, suggestions } from "./slash.ts"

const cancelled = new Failure({ kind: "interrupted", message: "Cancelled" })

/** `acpe chat`. A turn that fails is shown and the chat goes on, unless the agent has gone. */
export const chat = Effect.fnUntraced(function* ({ flags, operands }: Invocation, stop: Stop) {
  const needsTerminal = usage("chat needs a terminal", "In a script, use `acpe run --session NAME` for each turn.")
  if (!canAskOn(stdout)) return yield* needsTerminal
  const config = yield* Config.load(flags)
  let attachments = [...(yield* attach(flags.file))]
  const { screen, view, person } = yield* pretty(flags.verbose === true, config.cwd)
  if (person === undefined) return yield* needsTerminal
  const { cyan, dim } = screen.style
  const conversation = makeConversation({ flags, config, stop, view, person, inChat: true })
  // Keys and signals arrive as callbacks.
  const context = yield* Effect.context<never>()
  let history = yield* History.load

  /** What Ctrl-C does, unless it is the second in a row. With nothing set, it leaves. */
  let onInterrupt: (() => void) | undefined
  let interrupted = false
  stop.interceptInterrupt = () => {
    if (interrupted) stop.insist()
    if (interrupted || onInterrupt === undefined) return false
    interrupted = true
    onInterrupt()
    return true
  }

  const read = (session: Session.Session) => {
    const state = () => Effect.runSyncWith(context)(session.state)
    const footer = () => {
      const settings = state().options.filter(({ category }) => category === "model" || category === "mode")
      const facts = [
        ...settings.map(({ value }) => value),
        ...(attachments.length > 0 ? [`${attachments.length} attached`] : []),
        "/help",
      ]
      return interrupted ? "Press Ctrl-C again to leave" : oneLine(facts.join(" · "))
    }
    return readLine(screen, {
      lead: [cyan("› "), "  "],
      history,
      above: () => [...screen.progress(), ""],
      below: () => [dim(clip(`  ${footer()}`, screen.columns))],
      suggest: (line) => suggestions(state(), line),
      main: { onKey: () => (interrupted = false), onOpen: (clear) => (onInterrupt = clear) },
    })
  }

  const turn = Effect.fnUntraced(function* (session: Session.Session, text: string) {
    onInterrupt = () => void Effect.runForkWith(context)(conversation.cancel)
    conversation.startAfresh()
    const refusal = yield* Effect.catch(
      Effect.as(conversation.ask(session, text, attachments), undefined),
      Effect.succeed,
    )
    attachments = []
    view.finish(yield* conversation.conclude(refusal ?? (interrupted ? cancelled : undefined)))
  })

  const loop = Effect.fnUntraced(function* (session: Session.Session) {
    view.idle()
    for (let first = operands.join(" "); ; first = "") {
      const line = first || (yield* read(session))
      if (line === undefined) return
      if (line.trim() === "") continue
      history = [line, ...history.filter((other) => other !== line)]
      view.print("prompt", promptRows(screen, line))
      yield* History.add(line)
      const outcome = yield* interpret({ session, person, width: screen.columns }, line).pipe(
        Effect.catch(({ message }) => Effect.sync(() => void view.warn(message))),
        Effect.raceFirst(Effect.callback<undefined>((resume) => void (onInterrupt = () => resume(Effect.undefined)))),
      )
      if (outcome?._tag === "Exit") return
      if (outcome?._tag === "Prompt") yield* turn(session, line)
      else if (outcome?._tag === "Done") {
        attachments.push(...(outcome.attachments ?? []))
        view.print("step", outcome.rows)
      }
    }
  })

  const talk = Effect.flatMap(conversation.open, ({ client, session }) =>
    Effect.raceFirst(
      loop(session),
      Effect.flatMap(client.closed, (closed) => explain(closed)),
    ),
  )
  const summary = yield* Effect.gen(function* () {
    const failure = yield* Effect.matchCause(stop.guard(talk), { onSuccess: () => undefined, onFailure: fromCause })
    onInterrupt = undefined
    yield* conversation.close
    return yield* conversation.conclude(failure)
  }).pipe(Effect.scoped)
  // Between turns there is nothing to sum up.
  view.finish(summary.stopReason === undefined ? { ...summary, sessionId: undefined } : summary)
  return summary.failure
}, Effect.scoped)
