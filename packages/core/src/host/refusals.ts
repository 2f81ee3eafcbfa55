import * as Effect from "effect/Effect"
import type * as Supervisor from "../permission/Supervisor.ts"
import { ErrorCode, type RpcError } from "../protocol/Protocol.ts"

export const failure = (message: string): RpcError => ({ code: ErrorCode.internalError, message })

// Agents recognise a missing file by these words as well as by the code.
export const notFound = (what: string): RpcError => ({
  code: ErrorCode.resourceNotFound,
  message: `Resource not found: ${what}`,
})

/** Where a path leads, or an error if that cannot be known. */
export const resolve = (session: Supervisor.Session, path: string): Effect.Effect<string, RpcError> =>
  Effect.flatMap(session.resolve(path), (real) =>
    real === undefined ? Effect.fail(failure(`Cannot tell where ${path} leads`)) : Effect.succeed(real),
  )

/** Passes a call through the supervisor, and gives the real path that it was allowed for. */
export const permit = Effect.fnUntraced(function* (session: Supervisor.Session, call: Supervisor.HostCall) {
  const { verdict, by, request } = yield* session.authorize(call)
  if (verdict === "cancel")
    return yield* Effect.fail<RpcError>({ code: ErrorCode.requestCancelled, message: "Cancelled" })
  if (verdict === "reject") return yield* Effect.fail(failure(`Permission denied: ${request.title}`))
  // An answer can take hours, and a link may have been put in the way since.
  const named = call._tag === "Run" ? (call.cwd ?? ".") : call.path
  const path = yield* resolve(session, named)
  if (path !== request.paths[0]?.path) return yield* Effect.fail(failure(`${named} no longer leads where it did`))
  return { path, by }
})
