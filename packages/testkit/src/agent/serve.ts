import { Transport } from "@acp-effect/core"
import type * as Cause from "effect/Cause"
import { withinRealTime } from "@acp-effect/core/plumbing"
import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import * as Queue from "effect/Queue"
import * as Stream from "effect/Stream"
import { RpcError } from "../errors.ts"
import { type Message, parseObject, stringAt } from "../json.ts"
import { callProblem, envelopeProblem, resultProblem } from "./conformance.ts"
import { errorOf } from "./failures.ts"
import { Link, type World, type Write } from "./link.ts"
import { builtIn, negotiate } from "./methods.ts"
import { answer, Call, type Peer, play, type Scene } from "./stage.ts"

const maxFrameBytes = 256 << 20

export const sceneFor = (peer: Peer, message: Message): Scene => {
  const { store } = peer.link.world
  const call = new Call(message)
  const sessionId =
    call.method === "session/new"
      ? store.nextId()
      : (stringAt(call.params, "sessionId") ?? [...store.sessions.keys()].at(-1) ?? "session-1")
  const session = store.sessions.get(sessionId) ?? store.blank(sessionId, stringAt(call.params, "cwd") ?? "/")
  return { ...peer, call, session, builtIn }
}

const handle = (peer: Peer, message: Message) => {
  const { link } = peer
  const { journal, script } = link.world
  const scene = sceneFor(peer, message)
  const { call } = scene
  if (call.method === "initialize") {
    link.client = call.params
    link.version = negotiate(link, call.params.protocolVersion) ?? link.version
  }
  const { handlers = {} } = script
  const handler = Object.hasOwn(handlers, call.method) ? handlers[call.method] : handlers["*"]
  const problem = callProblem(link, call, handler !== undefined)
  if (problem) journal.complain(problem.message)
  const rest = Effect.suspend(() => (call.handled ? Effect.void : play(scene, builtIn)))
  // A prompt has its own way to be cancelled.
  const withdrawn = Effect.flatMap(Deferred.await(call.cancelled), () =>
    call.answered || call.survivesCancel || call.method === "session/prompt" ? Effect.never : Effect.interrupt,
  )
  const work = problem
    ? Effect.fail(problem)
    : handler
      ? Effect.raceFirst(Effect.andThen(play(scene, handler), rest), withdrawn)
      : rest
  peer.calls.add(call)
  return work.pipe(
    Effect.catchCause((cause) => {
      const error = errorOf(journal, cause)
      const { answered, stopReason } = call
      return answered
        ? Effect.void
        : answer(scene, stopReason && link.version === 1 ? { result: { stopReason } } : { error })
    }),
    Effect.ensuring(Effect.suspend(() => (peer.calls.delete(call), call.done.open))),
  )
}

const settle = (link: Link, message: Message) => {
  const { journal } = link.world
  const { id = null, result, error } = message
  const request = link.claim(id)
  if (request) {
    const problem = error ? undefined : resultProblem(link, request.method, request.params, result)
    if (problem) journal.complain(`Invalid answer to ${request.label}: ${problem}`)
    Deferred.doneUnsafe(request.answer, error ? Effect.fail(new RpcError(error)) : Effect.succeed(result))
  } else if (id !== null && !link.wroteRaw)
    journal.complain(`The response with id ${JSON.stringify(id)} answers no open request: it is stray, or a second one`)
  journal.received({ ...message, connection: link.number, ...(request && { answers: request.method }) })
}

const receive = (peer: Peer, line: string) => {
  const { link } = peer
  const { journal } = link.world
  if (line.trim() === "") return Effect.void
  journal.note("client", line)
  const fields = parseObject(line)
  const problem = envelopeProblem(fields)
  if (problem) {
    journal.complain(`Invalid frame: ${problem}`)
    const id = fields?.method === undefined ? null : (fields.id ?? null)
    return peer.fork(
      link.write(`${JSON.stringify({ jsonrpc: "2.0", id, error: { code: -32600, message: problem } })}\n`),
    )
  }
  const { jsonrpc: _, ...message }: Message & { readonly jsonrpc?: unknown } = fields ?? {}
  if (message.method === undefined) return Effect.sync(() => settle(link, message))
  // The call is under way before anyone who waits for it goes on.
  const record = Effect.sync(() => journal.received({ ...message, connection: link.number }))
  return Effect.ensuring(peer.fork(handle(peer, message)), record)
}

interface Streams<E> extends Transport.ByteStreams<E> {
  readonly stderr: (text: string) => Effect.Effect<void>
}

/** Serves one connection in the Scope. `finished` yields the exit code once all output is written. */
export const serve = Effect.fnUntraced(function* <E>(
  world: World,
  number: number,
  streams: Streams<E>,
  linger: Duration.Input,
) {
  const writes = yield* Queue.bounded<Write, Cause.Done>(16)
  const link = new Link(world, number, streams.stderr, writes)
  const fibers = yield* FiberSet.make()
  // Runs before the fibers are interrupted, so that their last words cannot block.
  yield* Effect.addFinalizer(() => Effect.andThen(link.exit(137), Queue.shutdown(writes)))
  const peer: Peer = {
    link,
    calls: new Set(),
    activities: new Map(),
    fork: (work) =>
      work.pipe(
        Effect.catchCause((cause) => Effect.sync(() => errorOf(world.journal, cause))),
        FiberSet.run(fibers, { startImmediately: true }),
        Effect.asVoid,
      ),
  }

  const writer = yield* Stream.run(link.output(), streams.output).pipe(
    Effect.catch(() => Effect.andThen(link.exit(0), Queue.shutdown(writes))),
    Effect.forkScoped,
  )
  const read = Effect.gen(function* () {
    const greeting = sceneFor(peer, {})
    yield* peer.fork(Effect.ensuring(play(greeting, world.script.onConnect ?? Effect.void), greeting.call.done.open))
    yield* greeting.call.done.await
    yield* Transport.fromBytes(streams)
      .incoming({ maxFrameBytes })
      .pipe(
        Stream.runForEach((line) => link.reading.whenOpen(Effect.suspend(() => receive(peer, line)))),
        Effect.catch(({ reason }) =>
          reason === "FrameTooLarge"
            ? link.exit(1, `A frame is over the limit of ${maxFrameBytes} bytes\n`)
            : Effect.void,
        ),
      )
    link.abandonRequests()
    const limit = Duration.fromInputUnsafe(world.script.linger ?? linger)
    yield* Duration.isZero(limit) ? Effect.yieldNow : withinRealTime(FiberSet.awaitEmpty(fibers), limit)
    yield* link.exit(0)
  })
  yield* Effect.raceFirst(read, Deferred.await(link.exitCode)).pipe(
    Effect.andThen(FiberSet.clear(fibers)),
    Effect.forkScoped({ startImmediately: true }),
  )
  return { peer, finished: Effect.andThen(Fiber.await(writer), Deferred.await(link.exitCode)) }
})
