/** The view and the person, who take turns on one screen. */
import { Elicitations, Files, Floor, type Session, Supervisor, Terminals } from "@acp-effect/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Stream from "effect/Stream"
import { Failure } from "../Failure.ts"
import { Stdio } from "../Stdio.ts"
import { Stop } from "../Stop.ts"
import { View } from "../views/View.ts"
import { AgentLog } from "./AgentLog.ts"
import type { Person } from "./Person.ts"

export const makeAudience = Effect.fnUntraced(function* (person: Person | undefined, verbose: boolean) {
  const [view, stop, { drained }] = [yield* View, yield* Stop, yield* Stdio]
  const floor = new Floor()
  const consumers: Array<Fiber.Fiber<unknown>> = []

  /** It completes once the output has taken it, which is how a slow reader slows the agent. */
  const show = (write: () => void, events?: ReadonlyArray<Session.Event>) =>
    Effect.andThen(floor.show(Effect.sync(write), events), drained)
  const log = new AgentLog(verbose ? (lines) => show(() => view.agentStderr(lines)) : undefined)

  /** Keeps the agent off the screen while the person is asked something. */
  const alone = <A, E, R>(question: Effect.Effect<A, E, R>, about?: { readonly id: string }) =>
    floor.ask(
      Effect.andThen(
        Effect.sync(() => view.endLine()),
        question,
      ),
      about,
    )

  /** What the client asks and serves with. An open form is dismissed once `cancelled` completes. */
  const services = Effect.fnUntraced(function* <R>(
    supervise: (reviewer: Supervisor.Options["reviewer"]) => Effect.Effect<Supervisor.Service, never, R>,
    cancelled: Effect.Effect<void>,
  ) {
    const supervisor = yield* supervise(person && ((request) => alone(person.review(request), request)))
    const context = Context.make(Supervisor.Supervisor, supervisor).pipe(
      Context.add(Files.Files, yield* Files.make()),
      Context.add(Terminals.Terminals, yield* Terminals.make()),
    )
    if (person === undefined) return context
    const dismissed = Effect.as(cancelled, { action: "cancel" } as const)
    const elicitations = yield* Elicitations.make({
      handler: (question) => Effect.raceFirst(dismissed, alone(person.elicit(question))),
    })
    return Context.add(context, Elicitations.Elicitations, elicitations)
  })

  const cannotShow = (defect: unknown) =>
    Effect.sync(() =>
      stop.request(new Failure({ kind: "internal", message: `Cannot show the output: ${String(defect)}` })),
    )

  const consume = <A, E>(stream: Stream.Stream<A, E>, handle: (item: A) => Effect.Effect<void>) =>
    Stream.runForEach(stream, handle).pipe(
      Effect.orDie,
      Effect.tapDefect(cannotShow),
      Effect.forkScoped({ startImmediately: true }),
      Effect.map((fiber) => void consumers.push(fiber)),
    )

  /** Waits until all has been shown. False if some of it was given up. */
  const finished = stop.briefly(Effect.suspend(() => Effect.andThen(Fiber.awaitAll(consumers), log.flush)))

  return { show, alone, services, consume, finished, log }
})
