import * as Effect from "effect/Effect"
import type * as Supervisor from "../permission/Supervisor.ts"
import { ErrorCode, type RpcError } from "../protocol/Protocol.ts"

export const failure = (message: string): RpcError => ({ code: ErrorCode.internalError, message })

// Agents recognise a missing file by these words as well as by the code.
export const notFound = (what: string): RpcError => ({
  code: ErrorCode.resourceNotFound,
  message: `Resource not found: ${what}`,
})

/** A write or a command was allowed, but could not be carried out. The agent is told the same message. */
export interface HostFailed {
  readonly _tag: "HostFailed"
  readonly action: "write" | "run"
  /** The file's path, or the command. */
  readonly subject: string
  readonly message: string
}

/** Gives the agent's error for a message, and reports it to the application too. */
export const reporting =
  (onEvent: (event: HostFailed) => void, action: HostFailed["action"], subject: string) =>
  (message: string): RpcError => {
    onEvent({ _tag: "HostFailed", action, subject, message })
    return failure(message)
  }

/** Passes a call about the path `named` through the supervisor, and gives the real path that it was allowed for. */
export const permit = Effect.fnUntraced(function* <R>(
  session: Supervisor.Session,
  named: string,
  call: Effect.Effect<Supervisor.HostCall, never, R>,
  failed = failure,
) {
  const { verdict, by, request, basis } = yield* session.authorize(call)
  if (verdict === "cancel")
    return yield* Effect.fail<RpcError>({ code: ErrorCode.requestCancelled, message: "Cancelled" })
  if (verdict === "reject") return yield* Effect.fail(failure(`Permission denied: ${request.title}`))
  // An answer can take hours, and a link may have been put in the way since.
  const path = yield* session.resolve(named)
  if (path === undefined || path !== request.paths[0]?.path)
    return yield* Effect.fail(failed(`Cannot be sure where ${named} leads`))
  return { path, by, basis }
})
