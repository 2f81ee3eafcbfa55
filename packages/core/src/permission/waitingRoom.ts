import * as Cause from "effect/Cause"
import type * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"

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

/** One question. `answer` and `refuse` complete `outcome`, and do nothing once it is complete. */
export interface Case<Question, Answer, Outcome, E> {
  readonly question: Question
  readonly outcome: Deferred.Deferred<Outcome, E>
  readonly answer: (answer: Answer) => Effect.Effect<boolean, InvalidAnswer>
  readonly refuse: (why: Refusal) => void
  readonly onWait?: () => void
  /** Runs as soon as `outcome` is complete, without waiting for a callback to stop. */
  readonly onSettled?: Effect.Effect<unknown>
}

export interface WaitingRoom<Question, Answer, Outcome, E> {
  readonly desk: Desk<Question, Answer>
  /** Puts the question to a person and lists it until interrupted. Run it inside `attend`. */
  readonly wait: (entry: Case<Question, Answer, Outcome, E>) => Effect.Effect<void>
  /** Runs `work` until the question is settled, by that work, the deadline or anyone else. */
  readonly attend: (entry: Case<Question, Answer, Outcome, E>, work: Effect.Effect<void>) => Effect.Effect<void>
}

export const describeFailure = (cause: Cause.Cause<unknown>): string => {
  const error = Cause.squash(cause)
  return Predicate.isError(error)
    ? error.message || error.name
    : Predicate.isString(error)
      ? error
      : Cause.pretty(cause)
}

export const makeWaitingRoom = <Question extends { readonly id: string }, Answer, Outcome, E, R>(
  answerer: Answerer<Question, Answer, R>,
  context: Context.Context<R>,
  { maxPending = 64, overflow = "reject-newest", deadline }: Limits,
): WaitingRoom<Question, Answer, Outcome, E> => {
  type Entry = Case<Question, Answer, Outcome, E>
  const entries = new Map<string, Entry>()
  let changed = Deferred.makeUnsafe<void>()

  // Whoever holds the Deferred may have completed it, so that is what says whether a question still waits.
  const waiting = () => [...entries.values()].filter(({ outcome }) => !Deferred.isDoneUnsafe(outcome))
  const questions = () => waiting().map(({ question }) => question)
  const announce = () => {
    const previous = changed
    changed = Deferred.makeUnsafe()
    Deferred.doneUnsafe(previous, Effect.void)
  }

  const desk: Desk<Question, Answer> = {
    pending: Effect.sync(questions),
    changes: Stream.suspend(() => {
      let next = Effect.void
      const take = () => {
        next = Deferred.await(changed)
        return questions()
      }
      return Stream.fromEffectRepeat(Effect.suspend(() => Effect.map(next, take)))
    }),
    requests: Stream.suspend(() => {
      const seen = new WeakSet<Question>()
      const take: Effect.Effect<Question> = Effect.suspend(() => {
        const question = questions().find((it) => !seen.has(it))
        if (question === undefined) return Effect.andThen(Deferred.await(changed), take)
        seen.add(question)
        return Effect.succeed(question)
      })
      return Stream.fromEffectRepeat(take)
    }),
    answer: (id, answer) => Effect.suspend(() => entries.get(id)?.answer(answer) ?? Effect.succeed(false)),
  }

  const admit = (entry: Entry) => {
    const others = waiting()
    const refused = others.length < maxPending ? undefined : overflow === "reject-oldest" ? (others[0] ?? entry) : entry
    if (refused === entry) return entry.refuse({ _tag: "Overflow" })
    entries.set(entry.question.id, entry)
    refused?.refuse({ _tag: "Overflow" })
    if (!Deferred.isDoneUnsafe(entry.outcome)) entry.onWait?.()
    announce()
  }

  const unlist = (entry: Entry) =>
    Effect.sync(() => {
      if (entries.delete(entry.question.id)) announce()
    })

  const consult = (entry: Entry) =>
    Predicate.isFunction(answerer) && !Deferred.isDoneUnsafe(entry.outcome)
      ? Effect.suspend(() => answerer(entry.question)).pipe(
          Effect.provideContext(context),
          Effect.flatMap(entry.answer),
          Effect.catchCause((cause) =>
            Effect.sync(() => entry.refuse({ _tag: "ReviewerFailed", message: describeFailure(cause) })),
          ),
          Effect.asVoid,
        )
      : Effect.void

  const wait = (entry: Entry): Effect.Effect<void> =>
    answerer === undefined
      ? Effect.sync(() => entry.refuse({ _tag: "Nobody" }))
      : Effect.sync(() => admit(entry)).pipe(
          Effect.andThen(() => consult(entry)),
          Effect.andThen(Effect.never),
          Effect.ensuring(unlist(entry)),
        )

  const attend = (entry: Entry, work: Effect.Effect<void>): Effect.Effect<void> => {
    const expire = Effect.sync(() => entry.refuse({ _tag: "Deadline" }))
    return Effect.raceAllFirst([
      Effect.exit(Deferred.await(entry.outcome)).pipe(
        Effect.andThen(entry.onSettled ?? Effect.void),
        Effect.andThen(unlist(entry)),
      ),
      deadline === undefined ? Effect.never : Effect.delay(expire, deadline),
      Effect.andThen(work, Effect.never),
    ])
  }

  return { desk, wait, attend }
}
