import type * as Arr from "effect/Array"
import * as Cause from "effect/Cause"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type * as Pull from "effect/Pull"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { Capabilities } from "../../session/AgentInfo.ts"
import { promptBlocks } from "../../session/promptBlocks.ts"
import * as SessionState from "../../session/state/SessionState.ts"
import { need } from "../../session/Workspace.ts"
import type { TurnError } from "../errors.ts"
import type * as Session from "../Session.ts"
import { TextFollower } from "../TextFollower.ts"
import type { Auth } from "./auth.ts"
import type { Thread } from "./Feed.ts"
import type { LiveSession } from "./LiveSession.ts"
import { setOption } from "./settings.ts"

interface Outside extends Pick<Session.Session, "close" | "fork">, Pick<Auth, "onDemand"> {
  readonly capabilities: () => Capabilities
}

const view = (session: LiveSession, thread: Thread): Session.View => {
  const { id: sessionId, parent, state } = thread
  return {
    id: sessionId,
    state: Effect.sync(() => state.value),
    changes: state.changes,
    cancel: Effect.gen(function* () {
      const cancellable = parent && SessionState.subagent(parent.state.value, sessionId)?.cancellable
      yield* need(cancellable === true, `cancelling the child session ${sessionId}`)
      session.feed.apply({ _tag: "CancelRequested" }, thread)
      yield* Effect.ignore(
        Effect.flatMap(session.link, ({ connection }) => connection.notify("session/cancel", { sessionId })),
      )
    }),
    cancelToolCall: Effect.fnUntraced(function* (toolCallId) {
      yield* need(
        SessionState.toolCall(state.value, toolCallId)?.cancellable === true,
        `cancelling the tool call ${toolCallId}`,
      )
      yield* (yield* session.link).call("tool_call/cancel", { sessionId, toolCallId })
    }),
    cancelTerminal: Effect.fnUntraced(function* (terminalId) {
      yield* need(
        SessionState.terminal(state.value, terminalId)?.cancellable === true,
        `cancelling the terminal ${terminalId}`,
      )
      yield* (yield* session.link).call("terminal/cancel", { sessionId, terminalId })
    }),
  }
}

type Pulled<E> = Pull.Pull<Arr.NonEmptyReadonlyArray<Session.Event>, E>

/** Of events that come one at a time, those from a turn's start to its end. Then the stream ends as the turn did. */
const withinTurn = <E>(pull: Pulled<E>, id: number): Pulled<E | TurnError> => {
  let started = false
  let end: Pull.Pull<never, TurnError> | undefined
  const sift = Effect.flatMap(pull, (events): Pulled<E | TurnError> => {
    const event = events[0]
    if (event._tag === "Closed") end = Effect.fail(event.error)
    else if (event._tag === "TurnStarted") started ||= event.turnId === id
    else if (event._tag === "TurnEnded" && event.turnId === id)
      end = Effect.andThen(Effect.fromResult(event.result), Cause.done())
    return started || end ? Effect.succeed(events) : sift
  })
  return Effect.suspend(() => end ?? sift)
}

/** The session as the application sees it. */
export const sessionHandle = (session: LiveSession, outside: Outside): Session.Session => {
  const { feed, turns, setup } = session
  const { demand } = setup.hub
  const { queue } = feed

  const prompt: Session.Session["prompt"] = Effect.fnUntraced(function* (input, options = {}) {
    const blocks = yield* promptBlocks(input, outside.capabilities())
    if (session.error) return yield* session.error
    const [turn, drive] = turns.submit(blocks, options)
    // With the caller's services, so that the turn's span is a child of the caller's.
    session.fork(Effect.provideContext(drive, yield* Effect.context()))
    return {
      id: turn.id,
      accepted: demand.during(Deferred.await(turn.accepted)),
      settled: demand.during(Deferred.await(turn.settled)),
      cancel: turns.cancel(turn),
    }
  }, Effect.uninterruptible)

  const ask: Session.Session["ask"] = (input, options) =>
    Effect.gen(function* () {
      // A consumer that was forked just before this gets to attach first.
      yield* Effect.yieldNow
      queue.expectNoConsumer()
      return yield* Effect.acquireUseRelease(
        prompt(input, options),
        (turn) => turn.settled,
        (turn) => turn.cancel,
      )
    })

  // The prompt is sent only once the stream has become the consumer.
  const stream: Session.Session["stream"] = (input, options) =>
    Stream.transformPull(queue.events, (pull, scope) =>
      Effect.acquireRelease(prompt(input, options), (turn) => turn.cancel).pipe(
        Scope.provide(scope),
        Effect.map(({ id }) => withinTurn(pull, id)),
      ),
    )

  return {
    ...view(session, feed.root),
    cwd: setup.workspace.cwd,
    events: queue.events,
    batches: queue.batches,
    prompt,
    ask,
    stream,
    streamText: (input, options) =>
      Stream.suspend(() => {
        const follower = new TextFollower(setup.id)
        return stream(input, options).pipe(
          Stream.map((event) => follower.next(event)),
          Stream.filter((text) => text !== ""),
        )
      }),
    cancel: Effect.suspend(() => (session.error ? Effect.void : turns.cancel())),
    set: (option, value) =>
      outside.onDemand(Effect.flatMap(session.link, (link) => setOption(session, link, option, value))),
    setTitle: Effect.fnUntraced(function* (title) {
      const link = yield* session.link
      yield* need(link.adapter.info.capabilities.title, "setting a session's title")
      yield* link.call("session/set_title", { sessionId: setup.id, title }, (stored) =>
        feed.apply({ _tag: "InfoChanged", title: stored.title }),
      )
    }),
    fork: (options) => Effect.andThen(session.link, outside.fork(options)),
    children: Effect.sync(() => [...feed.children.values()].map((child) => view(session, child))),
    close: outside.close,
  }
}
