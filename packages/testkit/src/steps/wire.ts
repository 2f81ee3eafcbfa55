import * as Deferred from "effect/Deferred"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { describe, fits, type Patience, type Pattern, type Sent } from "../agent/journal.ts"
import { answer, idOf, play, Stage } from "../agent/stage.ts"
import type { ExpectationFailed, RpcError } from "../errors.ts"
import type { Fields, Id, Message } from "../json.ts"
import type { Scenario } from "../script.ts"
import type { Step } from "./speech.ts"

/** Sends any update as it stands, for this session or another. It is not kept in the history. */
export const update = (update: Fields, sessionId?: string): Step =>
  Stage.use((scene) => scene.link.update(sessionId ?? idOf(scene), update))

/** Sends any notification. */
export const notify = (method: string, params: Fields = {}): Step =>
  Stage.use(({ link }) => link.send({ method, params }))

/**
 * Sends any request and yields the client's result. `sessionId` is added to the params unless they have that key.
 * Interrupting it withdraws the request, except that v1 leaves that to the client's own cancel.
 */
export const request = (
  method: string,
  params: Fields = {},
  options?: { readonly id?: Id | undefined },
): Step<unknown, RpcError> =>
  Stage.use((scene) => {
    const { call, link } = scene
    const id = options?.id === undefined ? link.nextId() : options.id
    return Effect.flatten(link.ask(id, method, { sessionId: idOf(scene), ...params })).pipe(
      Effect.onInterrupt(() =>
        link.outstanding.has(id) && (link.version === 2 || !call.isCancelled)
          ? link.send({ method: "$/cancel_request", params: { requestId: id } })
          : Effect.void,
      ),
    )
  })

/** Sends any message, such as a response that nobody asked for. */
export const send = (message: Message): Step =>
  Stage.use(({ link }) =>
    message.method !== undefined && message.id !== undefined
      ? Effect.asVoid(link.ask(message.id, message.method, message.params ?? {}))
      : link.send(message),
  )

/** Writes exactly these bytes; a frame needs its own newline. */
export const raw = (data: string | Uint8Array): Step =>
  Stage.use(({ link }) => {
    link.wroteRaw = true
    return link.write(data)
  })

/** Answers the current request with this result, now. */
export const respond = (result: unknown): Step => Stage.use((scene) => answer(scene, { result }))

/** In a handler: does what the agent would have done, now, so that more steps can follow. */
export const byDefault: Step<void, RpcError> = Stage.use(({ builtIn, call }) => (call.handled ? Effect.void : builtIn))

/** Keeps the agent from answering the current request: the scenario wrote the answer raw, or there is to be none. */
export const handled: Step = Stage.useSync(({ call }) => void (call.handled = call.answered = true))

/** Writes to the agent's stderr. */
export const stderr = (text: string): Step => Stage.use(({ link }) => link.stderr(text))

/** Ends the agent as a process would end. What it wrote before still arrives. */
export const exit = (code: number, stderr?: string): Step<never> =>
  Stage.use(({ link }) => Effect.andThen(link.exit(code, stderr), Effect.interrupt))

/** Waits on the Effect clock, so a `TestClock` can skip it. */
export const wait = (duration: Duration.Input): Effect.Effect<void> => Effect.sleep(duration)

/** Does nothing until the turn is cancelled. */
export const hang: Effect.Effect<never> = Effect.never

/** From here on, a cancel does not interrupt the scenario. The turn still ends as `cancelled`, unless it uses `stop`. */
export const ignoreCancel: Step = Stage.useSync(({ call }) => void (call.survivesCancel = true))

/** Waits for the client to cancel, then goes on. */
export const awaitCancel: Step = Effect.andThen(
  ignoreCancel,
  Stage.use(({ call }) => Deferred.await(call.cancelled)),
)

/** Plays `scenario` once the current turn or request is over, and goes on at once. */
export const afterwards = (scenario: Scenario): Step =>
  Stage.use((scene) => scene.fork(Effect.andThen(scene.call.done.await, play(scene, scenario))))

/** Reads nothing from the client while `steps` play. */
export const withoutReading = <A, E>(steps: Step<A, E>): Step<A, E> =>
  Stage.use(({ link }) => link.reading.close.pipe(Effect.andThen(steps), Effect.ensuring(link.reading.open)))

/** Waits until the client has sent such a message on this connection. If it never does, the test fails. */
export const expect = (pattern: Pattern, patience?: Patience): Step<Sent, ExpectationFailed> =>
  Stage.use(({ link }) => {
    const { journal } = link.world
    const find = () => journal.sent.find((message) => message.connection === link.number && fits(pattern)(message))
    return journal
      .until(find, () => describe(pattern), patience)
      .pipe(
        Effect.onExit((exit) =>
          Effect.sync(() => {
            if (Exit.isFailure(exit) && !find()) journal.complain(`The client never sent ${describe(pattern)}`)
          }),
        ),
      )
  })
