/** An agent's questions to the user: a form to fill in, or a URL to visit. Providing this service advertises them. */
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as PubSub from "effect/PubSub"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type * as V1 from "../protocol/generated/V1.ts"
import type * as V2 from "../protocol/generated/V2.ts"
import { ErrorCode, type RpcError } from "../protocol/Protocol.ts"
import { keepNewest } from "../queue/keepNewest.ts"
import { watching } from "../queue/waiting.ts"
import { checkContent, type Field, toField, type Value } from "./form.ts"
import {
  type Answerer,
  attend,
  type Case,
  type Desk,
  type Hearing,
  InvalidAnswer,
  type Limits,
  makeWaitingRoom,
} from "./waitingRoom.ts"

export { checkField, type Choice, type Field, type Value } from "./form.ts"

/** The two ways to ask. */
export type Mode = "form" | "url"

interface Asked {
  /** Never used again, not even after a restart. */
  readonly id: string
  /** Who is asking. Show it. */
  readonly agent: string
  readonly message: string
  /** Absent when the question belongs to one of our requests instead, such as a login. */
  readonly sessionId?: string | undefined
  readonly toolCallId?: string | undefined
}

/** A form. Let the user review their answers before you accept it. */
export interface Form extends Asked {
  readonly mode: "form"
  readonly title?: string | undefined
  readonly description?: string | undefined
  readonly fields: ReadonlyArray<Field>
}

/** A page to visit. Show the whole URL, and open it only with the user's consent; the library never does. */
export interface Url extends Asked {
  readonly mode: "url"
  /** Normalised, and always `http:` or `https:`. */
  readonly url: string
  readonly elicitationId: string
}

/** A question from an agent, the same for v1 and v2. */
export type Elicitation = Form | Url

/** `decline` says that the user refused; `cancel`, that they dismissed the question. For a URL, `accept` is consent. */
export type Answer =
  | { readonly action: "accept"; readonly content?: Readonly<Record<string, Value | undefined>> }
  | { readonly action: "decline" | "cancel" }

/** How questions are answered. At a limit the agent is told `decline`; if the handler fails, `cancel`. */
export interface Options<R = never> extends Limits {
  /** A callback, interrupted if the question is settled first; by default the application calls `answer`. */
  readonly handler?: Answerer<Elicitation, Answer, R>
  /** The modes to offer. Default both. */
  readonly modes?: ReadonlyArray<Mode> | undefined
}

/** The params of `elicitation/create`. */
export type Params = V1.CreateElicitationRequest | V2.CreateElicitationRequest

/** The service's view of one connection. */
export interface Connection {
  /** Completes `reply`, unless someone else does first, and ends once it is complete. */
  readonly ask: (params: Params, reply: Deferred.Deferred<unknown, RpcError>) => Effect.Effect<void>
  /** Takes an `elicitation/complete`. Gives the question that it ends; an unknown or finished id is ignored. */
  readonly complete: (elicitationId: string) => Effect.Effect<Url | undefined>
}

/** The questions that wait for the user, over all connections. */
export interface Service extends Desk<Elicitation, Answer> {
  readonly modes: ReadonlyArray<Mode>
  /** URL questions that the agent reports finished, from now on. A slow reader keeps the latest 64. */
  readonly completions: Stream.Stream<Url>
  /** Serves one connection until the Scope closes. The client calls this; applications need not. */
  readonly connection: (options: { readonly agent: string }) => Effect.Effect<Connection, never, Scope.Scope>
}

/** Holds agents' questions until they are answered. */
export class Elicitations extends Context.Service<Elicitations, Service>()("@acp-effect/core/Elicitations") {}

const maxFields = 256
const maxUnfinishedUrls = 256

const read = (params: Params, asked: Pick<Asked, "id" | "agent">): Result.Result<Elicitation, string> => {
  const scope = (key: "sessionId" | "toolCallId") =>
    Predicate.hasProperty(params, key) && Predicate.isString(params[key]) ? params[key] : undefined
  const scoped = { ...asked, message: params.message, sessionId: scope("sessionId"), toolCallId: scope("toolCallId") }
  if (params.mode === "url") {
    const url = URL.parse(params.url)
    if (url?.protocol !== "https:" && url?.protocol !== "http:") return Result.fail("The URL must be http or https")
    return Result.succeed({ ...scoped, mode: "url", url: url.href, elicitationId: params.elicitationId })
  }
  if (params.mode !== "form") return Result.fail("Unknown mode")
  const { title, description, properties, required } = params.requestedSchema
  const entries = Object.entries(properties ?? {})
  if (entries.length > maxFields) return Result.fail(`A form may have ${maxFields} fields`)
  const fields = entries.flatMap(([name, property]) => toField(name, property, required?.includes(name) ?? false) ?? [])
  const missing = required?.find((name) => !fields.some((field) => field.name === name))
  if (missing !== undefined) return Result.fail(`The required field ${JSON.stringify(missing)} cannot be shown`)
  return Result.succeed({
    ...scoped,
    mode: "form",
    title: title ?? undefined,
    description: description ?? undefined,
    fields,
  })
}

const toReply = (question: Elicitation, answer: Answer): Result.Result<Answer, string> => {
  if (answer.action !== "accept" || question.mode === "url") return Result.succeed({ action: answer.action })
  const content = new Map(Object.entries(answer.content ?? {}).filter(([, value]) => value !== undefined))
  const problem = checkContent(question.fields, content)
  return problem === undefined
    ? Result.succeed({ action: "accept", content: Object.fromEntries(content) })
    : Result.fail(problem)
}

/** Makes the service. */
export const make = Effect.fnUntraced(function* <R = never>(options: Options<R> = {}) {
  const { handler = "manual", modes = ["form", "url"], onDeadline = "reject" } = options
  const room = makeWaitingRoom<Elicitation, Answer, R>(handler, yield* Effect.context<R>(), options)
  const completed = yield* PubSub.sliding<Url>(64)

  const connection = Effect.fnUntraced(function* ({ agent }: { readonly agent: string }) {
    const open = new Set<Case<Elicitation, Answer> & { readonly dismiss: () => void }>()
    const unfinished = new Map<string, { readonly question: Url; readonly dismiss: () => void }>()
    let closed = false
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => {
        closed = true
        for (const { dismiss } of open) dismiss()
      }),
    )

    const ask: Connection["ask"] = Effect.fnUntraced(function* (params, reply) {
      const offered = modes.some((mode) => mode === params.mode)
      const parsed = offered
        ? read(params, { id: crypto.randomUUID(), agent })
        : Result.fail("This mode was not offered")
      if (Result.isFailure(parsed))
        return yield* Effect.asVoid(Deferred.fail(reply, { code: ErrorCode.invalidParams, message: parsed.failure }))
      const question = parsed.success
      let accepted = false
      const send = (answer: Answer) => {
        if (!Deferred.isDoneUnsafe(reply)) accepted = answer.action === "accept"
        return Deferred.doneUnsafe(reply, Effect.succeed(answer))
      }
      const dismiss = () => void send({ action: "cancel" })
      if (closed) return dismiss()
      const entry = { isSettled: () => Deferred.isDoneUnsafe(reply), dismiss }
      const hearing: Hearing<Elicitation, Answer> = {
        question,
        refuse: ({ _tag }) => {
          const declined = _tag === "Overflow" || (_tag === "Deadline" && onDeadline === "reject")
          send({ action: declined ? "decline" : "cancel" })
        },
        answer: (answer) =>
          Effect.suspend(() =>
            Result.match(toReply(question, answer), {
              onSuccess: (checked) => Effect.succeed(send(checked)),
              onFailure: (message) => Effect.fail(new InvalidAnswer({ message })),
            }),
          ),
      }
      open.add(entry)
      if (question.mode === "url") unfinished.set(question.elicitationId, { question, dismiss })
      keepNewest(unfinished, maxUnfinishedUrls)
      const waiting = Effect.withSpan(room.wait(open, entry, hearing), "Elicitations.waitForPerson", {
        attributes: { "acp.elicitation.mode": question.mode },
      })
      yield* Effect.ensuring(
        attend(Effect.exit(Deferred.await(reply)), waiting, options.deadline, () =>
          hearing.refuse({ _tag: "Deadline" }),
        ),
        Effect.sync(() => {
          dismiss()
          open.delete(entry)
          if (question.mode === "url" && !accepted && unfinished.get(question.elicitationId)?.question === question)
            unfinished.delete(question.elicitationId)
        }),
      )
    })

    const complete = Effect.fnUntraced(function* (elicitationId: string) {
      const found = unfinished.get(elicitationId)
      if (found === undefined) return undefined
      unfinished.delete(elicitationId)
      found.dismiss()
      yield* PubSub.publish(completed, found.question)
      return found.question
    })
    return { ask, complete }
  })

  return Elicitations.of({ ...room.desk, modes, completions: watching(Stream.fromPubSub(completed)), connection })
})

/**
 * The service, for the client to use.
 *
 * ```ts
 * const ElicitationsLive = Elicitations.layer({ handler: () => Effect.succeed({ action: "decline" }) })
 * ```
 */
export const layer = <R = never>(options?: Options<R>): Layer.Layer<Elicitations, never, NoInfer<R>> =>
  Layer.effect(Elicitations, make(options))
