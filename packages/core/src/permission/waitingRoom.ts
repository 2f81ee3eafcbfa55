import * as Cause from "effect/Cause"
import type * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { Watched } from "../queue/watched.ts"

/** The answer does not fit the question, which goes on waiting. */
export class InvalidAnswer extends Schema.TaggedError<InvalidAnswer>()("InvalidAnswer", { message: Schema.String }) {}

/** Bounds on waiting for a person. None of them can turn into a yes. */
export interface Limits {
  /** How many questions may wait at once. Default 64. */
  readonly maxPending?: number | undefined
  /** Which question is refused when one more arrives. Default `reject-newest`. */
  readonly overflow?: "reject-newest" | "reject-oldest" | undefined
  /** How long a question may stay open. By default, for as long as its session. */
  readonly deadline?: Duration.Input | undefined
  /** What the agent is told at the deadline: that it was refused (the default), or cancelled. */
  readonly onDeadline?: "reject" | "cancel" | undefined
}

/** The questions that wait for a person. */
export interface Desk<Question, Answer> {
  /** Those waiting now, oldest first. */
  readonly pending: Effect.Effect<ReadonlyArray<Question>>
  /** That list, now and after each change. A slow reader skips to the latest. */
  readonly changes: Stream.Stream<ReadonlyArray<Question>>
  /** Each waiting question once, oldest first, including those that came before the stream was run. */
  readonly requests: Stream.Stream<Question>
  /** Answers from any fiber. True if this answer won; false if the question was already settled. */
  readonly answer: (id: string, answer: Answer) => Effect.Effect<boolean, InvalidAnswer>
}

/** Who answers: a callback, the application through the desk, or nobody. */
export type Answerer<Question, Answer, R> =
  | ((question: Question) => Effect.Effect<Answer, unknown, R>)
  | "manual"
  | undefined

export type Refusal =
  | { readonly _tag: "Nobody" | "Overflow" | "Deadline" }
  | { readonly _tag: "ReviewerFailed"; readonly message: string }

/** A question as it is put to a person. `answer` and `refuse` do nothing once it is settled. */
export interface Hearing<Question, Answer> {
  readonly question: Question
  readonly answer: (answer: Answer) => Effect.Effect<boolean, InvalidAnswer>
  readonly refuse: (why: Refusal) => void
  readonly onWait?: (() => void) | undefined
}

/** Something that has yet to be decided. */
export interface Case<Question, Answer> {
  /** Whoever holds its Deferred may complete it, so that is what says whether it still waits. */
  readonly isSettled: () => boolean
  /** Set while it waits for a person. */
  seat?: (Hearing<Question, Answer> & { readonly room: object; readonly order: number }) | undefined
  /** The one in which a callback works on its answer. */
  answering?: Fiber.Fiber<unknown, unknown>
}

/** The open cases of a session, or of a connection. It is their one registry; a desk only looks into it. */
export type Docket<Question, Answer> = ReadonlySet<Case<Question, Answer>>

export interface WaitingRoom<Question, Answer> {
  readonly desk: Desk<Question, Answer>
  /** Whether there is anybody to ask. */
  readonly staffed: boolean
  /** Puts a case of the docket to a person, and lists it until interrupted. */
  readonly wait: (
    docket: Docket<Question, Answer>,
    open: Case<Question, Answer>,
    hearing: Hearing<Question, Answer>,
  ) => Effect.Effect<never>
}

export const describeFailure = (cause: Cause.Cause<unknown>): string => {
  const error = Cause.squash(cause)
  return Predicate.isError(error)
    ? error.message || error.name
    : Predicate.isString(error)
      ? error
      : Cause.pretty(cause)
}

/** Runs the work, and its deadline if it has one, until `settled` completes. */
export const attend = (
  settled: Effect.Effect<unknown>,
  work: Effect.Effect<unknown>,
  deadline: Duration.Input | undefined,
  expire: () => void,
): Effect.Effect<void> =>
  Effect.raceAllFirst([
    Effect.asVoid(settled),
    ...(deadline === undefined ? [] : [Effect.andThen(Effect.delay(Effect.sync(expire), deadline), Effect.never)]),
    Effect.andThen(work, Effect.never),
  ])

export const makeWaitingRoom = <Question extends { readonly id: string }, Answer, R>(
  answerer: Answerer<Question, Answer, R>,
  context: Context.Context<R>,
  { maxPending = 64, overflow = "reject-newest" }: Limits,
): WaitingRoom<Question, Answer> => {
  const dockets = new Set<Docket<Question, Answer>>()
  const moves = new Watched(0)
  const announce = () => moves.set(moves.value + 1)

  const seatsIn = (docket: Docket<Question, Answer>) =>
    [...docket].flatMap(({ seat, isSettled }) => (seat?.room === room && !isSettled() ? [seat] : []))
  const seats = () => [...dockets].flatMap(seatsIn).sort((a, b) => a.order - b.order)
  const questions = () => seats().map(({ question }) => question)

  const desk: Desk<Question, Answer> = {
    pending: Effect.sync(questions),
    changes: Stream.map(moves.changes, questions),
    requests: Stream.suspend(() => {
      const seen = new WeakSet<Question>()
      const next = Effect.suspend(() => {
        const question = questions().find((it) => !seen.has(it))
        return question === undefined
          ? Cause.done()
          : Effect.as(
              Effect.sync(() => seen.add(question)),
              question,
            )
      })
      return Stream.flatMap(moves.changes, () => Stream.fromEffectRepeat(next))
    }),
    answer: (id, answer) =>
      Effect.suspend(() => {
        const seat = seats().find(({ question }) => question.id === id)
        return seat?.answer(answer) ?? Effect.succeed(false)
      }),
  }

  const consult = ({ question, answer, refuse }: Hearing<Question, Answer>) =>
    Predicate.isFunction(answerer)
      ? Effect.suspend(() => answerer(question)).pipe(
          Effect.provideContext(context),
          Effect.flatMap(answer),
          Effect.catchCause((cause) =>
            Effect.sync(() => refuse({ _tag: "ReviewerFailed", message: describeFailure(cause) })),
          ),
        )
      : Effect.void

  const wait: WaitingRoom<Question, Answer>["wait"] = (docket, open, hearing) => {
    const admit = () => {
      const others = seats()
      const full = others.length >= maxPending
      const oldest = full && overflow === "reject-oldest" ? others[0] : undefined
      if (answerer === undefined) return hearing.refuse({ _tag: "Nobody" })
      if (full && oldest === undefined) return hearing.refuse({ _tag: "Overflow" })
      open.seat = { ...hearing, room, order: moves.value }
      announce()
      dockets.add(docket)
      oldest?.refuse({ _tag: "Overflow" })
      if (!open.isSettled()) hearing.onWait?.()
    }
    const leave = Effect.sync(() => {
      if (open.seat?.room === room) open.seat = undefined
      if (seatsIn(docket).length === 0) dockets.delete(docket)
      announce()
    })
    // On a fiber of its own, so that a callback that is slow to stop does not keep its question listed.
    const consulted = Effect.suspend(() =>
      open.isSettled()
        ? Effect.void
        : Effect.forkChild(
            Effect.withFiber((fiber) => ((open.answering = fiber), consult(hearing))),
            { startImmediately: true },
          ),
    )
    return Effect.sync(admit).pipe(Effect.andThen(consulted), Effect.andThen(Effect.never), Effect.ensuring(leave))
  }

  const room: WaitingRoom<Question, Answer> = { desk, staffed: answerer !== undefined, wait }
  return room
}
