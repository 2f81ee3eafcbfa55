import type * as Arr from "effect/Array"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { constVoid } from "effect/Function"
import type * as Pull from "effect/Pull"
import type * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { wanted } from "../../session/answer.ts"
import { checkBudget } from "../../session/budget.ts"
import type { TurnError } from "../../session/errors.ts"
import type * as Prompt from "../../session/Prompt.ts"
import { promptBlocks } from "../../session/promptBlocks.ts"
import * as Family from "../../session/state/Family.ts"
import * as SessionState from "../../session/state/SessionState.ts"
import { need } from "../../session/workspace.ts"
import { InvalidRequest } from "../../connection/errors.ts"
import type * as Session from "../Session.ts"
import { TextFollower } from "../TextFollower.ts"
import type { Auth } from "./auth.ts"
import type { Driver } from "./Driver.ts"
import type { Lifeline } from "./lifeline.ts"
import { setOption } from "./settings.ts"
import type { TurnRecord } from "./TurnRecord.ts"

interface Outside extends Pick<Session.Session, "fork">, Pick<Auth, "onDemand"> {
  readonly lifeline: Lifeline
  /** Closes the session's Scope. */
  readonly dispose: Effect.Effect<void>
}

type Options = Session.AskOptions & Partial<Session.OutputOptions<Schema.Constraint>>

type Pulled = Pull.Pull<Arr.NonEmptyReadonlyArray<Session.Event>, TurnError>

/** Of events that come one at a time, those from a turn's start to its end. Then the stream ends as the turn did. */
const withinTurn = (pull: Pulled, id: number) => {
  let started = false
  let seen = false
  let end: Pull.Pull<never, TurnError> | undefined
  const sift: Pulled = Effect.flatMap(pull, (events) => {
    const event = events[0]
    if (event._tag === "Closed") end = Effect.fail(event.error)
    else if (event._tag === "TurnStarted") started ||= event.turnId === id
    else if (event._tag === "TurnEnded" && event.turnId === id) {
      seen = true
      end = Effect.andThen(Effect.fromResult(event.result), Cause.done())
    }
    return started || end ? Effect.succeed(events) : sift
  })
  return { pull: Effect.suspend(() => end ?? sift), hasSeenResult: () => seen }
}

/** Leaves out the updates that come while a turn is being checked, which may answer the next prompt. */
const ofOwnWork = () => {
  let own: number | undefined
  let isOver = false
  return (event: Session.Event) => {
    if (event._tag === "TurnStarted") own ??= event.turnId
    else if (event._tag === "Changed" && event.turnId === own) isOver = event.change._tag === "TurnEnded"
    return !isOver || event._tag !== "Update"
  }
}

const settled = ({ ended }: TurnRecord) => Effect.flatMap(ended.await, ({ result }) => Effect.fromResult(result))

const reportOf = ({ ended }: TurnRecord) => Effect.map(ended.await, ({ report }) => report)

/** The session as the application sees it. */
export const sessionHandle = (driver: Driver, outside: Outside): Session.Session => {
  const { journal, setup } = driver
  const { queue } = journal
  const checkOpen = Effect.suspend(() => (driver.refusal ? Effect.fail(driver.refusal) : Effect.void))
  /** The current connection, for as long as the session is open. */
  const link = Effect.tap(Effect.andThen(checkOpen, outside.lifeline.link), checkOpen)

  const view = (sessionId: string): Session.View => ({
    id: sessionId,
    state: Effect.sync(() => journal.stateOf(sessionId)),
    changes: journal.changesOf(sessionId),
    cancel: Effect.gen(function* () {
      const parentId = Family.parentOf(journal.family, sessionId)
      const child = parentId === undefined ? undefined : SessionState.subagent(journal.stateOf(parentId), sessionId)
      yield* need(child?.cancellable === true, `cancelling the child session ${sessionId}`)
      journal.apply({ _tag: "CancelRequested" }, sessionId)
      yield* Effect.ignore(Effect.flatMap(link, ({ connection }) => connection.notify("session/cancel", { sessionId })))
    }),
    cancelToolCall: Effect.fnUntraced(function* (toolCallId) {
      const call = SessionState.toolCall(journal.stateOf(sessionId), toolCallId)
      yield* need(call?.cancellable === true, `cancelling the tool call ${toolCallId}`)
      yield* driver.call(yield* link, "tool_call/cancel", { sessionId, toolCallId })
    }),
    cancelTerminal: Effect.fnUntraced(function* (terminalId) {
      const terminal = SessionState.terminal(journal.stateOf(sessionId), terminalId)
      yield* need(terminal?.cancellable === true, `cancelling the terminal ${terminalId}`)
      yield* driver.call(yield* link, "terminal/cancel", { sessionId, terminalId })
    }),
  })

  const submit = Effect.fnUntraced(function* (input: Prompt.Input, inserts: boolean, options: Options = {}) {
    const { adapter, profile } = outside.lifeline.latest()
    const prompt = yield* promptBlocks(input, adapter.info.capabilities)
    yield* checkBudget(options.budget, "session/prompt", profile?.dialect?.reportsNoCost)
    // The caller's type has asked for the services that decoding needs.
    const value = options.output && (yield* wanted(options.output as Schema.Decoder<unknown>))
    yield* checkOpen
    const span = yield* Effect.makeSpan("acp turn", { attributes: { "acp.session.id": setup.id } })
    return driver.submit({
      ...options,
      prompt,
      wanted: value,
      inserts: inserts && !value,
      span,
      context: yield* Effect.context(),
    })
  }, Effect.uninterruptible)

  /** Gives what to call once the caller no longer waits for a turn. */
  const refuseCircle = Effect.withFiber((fiber) => {
    const message =
      "A reviewer or a tool cannot wait for a turn of a session that waits for it. Use `prompt`, or a session that does not."
    const leave = driver.overseer.supervised.waitsFor(fiber)
      ? undefined
      : setup.tools
        ? setup.tools.gate.await(fiber)
        : constVoid
    return leave ? Effect.succeed(leave) : Effect.fail(new InvalidRequest({ method: "session/prompt", message }))
  })

  const prompt = (input: Prompt.Input, options?: Options) =>
    Effect.map(submit(input, true, options), (record): Session.Turn => ({
      id: record.id,
      accepted: record.accepted.await,
      settled: settled(record),
      report: reportOf(record),
      cancel: Effect.sync(() => driver.cancel(record.id)),
    }))

  const ask = Effect.fnUntraced(
    function* (input: Prompt.Input, options?: Options) {
      // A consumer that was forked just before this gets to attach first.
      yield* Effect.yieldNow
      queue.expectNoConsumer()
      return yield* Effect.uninterruptibleMask(
        Effect.fnUntraced(function* (restore) {
          const record = yield* submit(input, false, options)
          const exit = yield* Effect.exit(restore(settled(record)))
          const report = options?.onReport ? Effect.flatMap(reportOf(record), options.onReport) : Effect.void
          if (!Exit.hasInterrupts(exit)) yield* restore(report)
          else yield* driver.abandon(record) ? Effect.forkDetach(report) : report
          return yield* exit
        }),
      )
    },
    (asking) => Effect.acquireUseRelease(refuseCircle, () => asking, Effect.sync),
  )

  // The prompt is submitted only once the stream has become the consumer of a queue that still takes events.
  const stream: Session.Session["stream"] = (input, options) =>
    Effect.gen(function* () {
      yield* Effect.acquireRelease(refuseCircle, Effect.sync)
      const events = yield* queue.subscribe
      if (queue.error) return yield* queue.error
      const record = yield* submit(input, false, options)
      const { pull, hasSeenResult } = withinTurn(events, record.id)
      yield* Effect.addFinalizer(() => Effect.sync(() => hasSeenResult() || driver.abandon(record)))
      return Stream.fromPull(Effect.succeed(pull))
    }).pipe(Effect.uninterruptible, Stream.unwrap)

  return {
    ...view(setup.id),
    cwd: setup.workspace.cwd,
    events: queue.events,
    batches: queue.batches,
    watch: (options = {}) => journal.watch(options, setup.isNew),
    // With an `output` in the options, the result has one of its type.
    prompt: prompt as Session.Session["prompt"],
    ask: ask as Session.Session["ask"],
    stream,
    streamText: (input, options) =>
      Stream.suspend(() => {
        const follower = new TextFollower(setup.id)
        return stream(input, options).pipe(
          Stream.filter(ofOwnWork()),
          Stream.map((event) => follower.next(event)),
          Stream.filter((text) => text !== ""),
        )
      }),
    cancel: Effect.sync(() => driver.cancel()),
    set: (option, value) => outside.onDemand(Effect.flatMap(link, (line) => setOption(driver, line, option, value))),
    setTitle: Effect.fnUntraced(function* (title) {
      const line = yield* link
      yield* need(line.adapter.info.capabilities.title, "setting a session's title")
      yield* driver.call(line, "session/set_title", { sessionId: setup.id, title }, (stored) => [
        { _tag: "InfoChanged", title: stored.title },
      ])
    }),
    fork: (options) => Effect.andThen(link, outside.fork(options)),
    children: Effect.sync(() => Family.children(journal.family).map(view)),
    close: Effect.ensuring(
      Effect.suspend(() => driver.close()),
      outside.dispose,
    ),
  }
}
