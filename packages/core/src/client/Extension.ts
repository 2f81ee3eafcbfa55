/** Custom methods in both directions, typed by your Schemas. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { ErrorCode, type RpcError } from "../protocol/Protocol.ts"

/** A custom request. Only a method that starts with `_` can be sent; any can be handled. */
export interface Request<Params, Result, Method extends string = string> {
  readonly method: Method
  readonly params: Schema.Codec<Params, unknown>
  readonly result: Schema.Codec<Result, unknown>
}

/** A custom notification. */
export interface Notification<Params, Method extends string = string> {
  readonly method: Method
  readonly params: Schema.Codec<Params, unknown>
}

/** What the client does when the agent calls a custom method. */
export interface Handler<R = never> {
  readonly kind: "request" | "notification"
  readonly method: string
  readonly run: (params: unknown) => Effect.Effect<unknown, RpcError, R>
}

/**
 * Defines a custom request.
 *
 * ```ts
 * const Search = Extension.request("_acme/search", { params: Schema.String, result: Schema.Array(Schema.String) })
 * const hits = yield* client.request(Search, "todo")
 * ```
 */
export const request = <const Method extends string, Params, Result>(
  method: Method,
  schemas: { readonly params: Schema.Codec<Params, unknown>; readonly result: Schema.Codec<Result, unknown> },
): Request<Params, Result, Method> => ({ method, ...schemas })

/** Defines a custom notification. */
export const notification = <const Method extends string, Params>(
  method: Method,
  params: Schema.Codec<Params, unknown>,
): Notification<Params, Method> => ({ method, params })

const decodeParams = <Params>(schema: Schema.Codec<Params, unknown>, raw: unknown) =>
  Effect.mapError(Schema.decodeUnknownEffect(schema)(raw), (error): RpcError => ({
    code: ErrorCode.invalidParams,
    message: `Invalid params: ${error.message}`,
  }))

/** Answers the agent's request. Each call has a fiber of its own, which is interrupted if the agent withdraws it. */
export const handle = <Params, Result, R>(
  definition: Request<Params, Result>,
  handler: (params: Params) => Effect.Effect<NoInfer<Result>, RpcError, R>,
): Handler<R> => ({
  kind: "request",
  method: definition.method,
  run: (raw) =>
    decodeParams(definition.params, raw).pipe(
      Effect.flatMap(handler),
      Effect.flatMap((result) => Effect.orDie(Schema.encodeEffect(definition.result)(result))),
    ),
})

/** Receives the agent's notifications, one at a time and in order. A slow handler holds up no session. */
export const on = <Params, R>(
  definition: Notification<Params>,
  handler: (params: Params) => Effect.Effect<unknown, never, R>,
): Handler<R> => ({
  kind: "notification",
  method: definition.method,
  run: (raw) => Effect.flatMap(decodeParams(definition.params, raw), handler),
})
