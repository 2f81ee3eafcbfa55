import * as Effect from "effect/Effect"
import type * as Supervisor from "../permission/Supervisor.ts"
import { ErrorCode, type RpcError } from "../protocol/Protocol.ts"

export const failure = (message: string): RpcError => ({ code: ErrorCode.internalError, message })

// Agents recognise a missing file by these words as well as by the code.
export const notFound = (what: string): RpcError => ({
  code: ErrorCode.resourceNotFound,
  message: `Resource not found: ${what}`,
})

/** Passes a call about the path `named` through the supervisor, and gives the real path that it was allowed for. */
export const permit = Effect.fnUntraced(function* <R>(
  session: Supervisor.Session,
  named: string,
  call: Effect.Effect<Supervisor.HostCall, never, R>,
) {
  const { verdict, by, request } = yield* session.authorize(call)
  if (verdict === "cancel")
    return yield* Effect.fail<RpcError>({ code: ErrorCode.requestCancelled, message: "Cancelled" })
  if (verdict === "reject") return yield* Effect.fail(failure(`Permission denied: ${request.title}`))
  // An answer can take hours, and a link may have been put in the way since.
  const path = yield* session.resolve(named)
  if (path === undefined || path !== request.paths[0]?.path)
    return yield* Effect.fail(failure(`Cannot be sure where ${named} leads`))
  return { path, by }
})
