import * as Cause from "effect/Cause"
import { ExpectationFailed, RpcError } from "../errors.ts"
import type { Message } from "../json.ts"
import type { Journal } from "./journal.ts"

/** The error to answer with. Anything but an `RpcError` was not meant, and fails the test too. */
export const errorOf = (journal: Journal, cause: Cause.Cause<unknown>): NonNullable<Message["error"]> => {
  const error = Cause.squash(cause)
  if (error instanceof RpcError) return { code: error.code, message: error.message, data: error.data }
  if (Cause.hasInterruptsOnly(cause)) return { code: -32800, message: "Request cancelled" }
  // An expectation has already left its complaint.
  if (!(error instanceof ExpectationFailed)) journal.complain(`The scenario failed: ${Cause.pretty(cause)}`)
  return { code: -32603, message: error instanceof Error ? error.message : String(error) }
}

export const invalidParams = (message: string) => new RpcError({ code: -32602, message })
