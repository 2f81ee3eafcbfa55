import type { ConnectError, OpenError, ResumeFailed, TurnError } from "@acp-effect/core"
import * as Cause from "effect/Cause"
import * as Data from "effect/Data"
import type { PlatformError } from "effect/PlatformError"
import { harmless, lastLines, shorten } from "./text.ts"

const exitCodes = {
  agent: 1,
  limit: 1,
  unconfirmed: 1,
  output: 1,
  conflict: 1,
  internal: 1,
  usage: 2,
  timeout: 3,
  session: 4,
  permission: 5,
  login: 6,
  stopped: 7,
  budget: 7,
  schema: 1,
  hangup: 129,
  interrupted: 130,
  quit: 131,
  pipe: 141,
  terminated: 143,
}

/** Any ending other than success, in the words that the user gets. */
export class Failure extends Data.TaggedError("Failure")<{
  readonly kind: keyof typeof exitCodes
  readonly message: string
  /** What to do about it. */
  readonly hint?: string | undefined
  /** The end of the agent's stderr. */
  readonly stderr?: string | undefined
  /** The same may well work a little later. */
  readonly passing?: boolean | undefined
  /** The agent's own error. */
  readonly rpc?: { readonly method: string; readonly code: number; readonly data: unknown } | undefined
}> {}

export const exitCodeOf = (failure: Failure | undefined): number => (failure ? exitCodes[failure.kind] : 0)

export const isSignal = ({ kind }: Failure): boolean => exitCodes[kind] > 128 && kind !== "pipe"

export const usage = (message: string, hint?: string) => new Failure({ kind: "usage", message, hint })

export const amend = (failure: Failure, more: Partial<Pick<Failure, "message" | "hint" | "stderr" | "passing">>) => {
  const { kind, message, hint, stderr, passing, rpc } = failure
  return new Failure({ kind, message, hint, stderr, passing, rpc, ...more })
}

/** What the system says, without the code and the name of its call. */
export const reasonOf = (cause: unknown): string | undefined => {
  const [, code, reason] = (cause instanceof Error && /^(\w+): ([^,]+)/.exec(cause.message)) || []
  return code === "ENOSPC" || code === "EDQUOT" ? diskIsFull : reason
}

const diskIsFull = "the disk is full"

/** For a file that could not be used; `action` is what was tried, such as `read notes.txt`. */
export const cannot =
  (action: string) =>
  ({ reason }: PlatformError) => {
    const why = reasonOf(reason.cause) ?? reason.description ?? reason._tag
    return new Failure({ kind: why === diskIsFull ? "output" : "usage", message: `Cannot ${action}: ${why}` })
  }

// Agents often put the real cause in `data`, under a message as empty as "Internal error".
const withData = (message: string, data: unknown) => {
  const text = typeof data === "string" ? data : JSON.stringify(data ?? {})
  return shorten(text === "{}" || message.includes(text) ? message : `${message} ${text}`, 2000)
}

const outage =
  /overloaded|(temporarily|service) unavailable|bad gateway|gateway time|internal server error|high demand|ECONN(RESET|REFUSED)|ETIMEDOUT|EAI_AGAIN|socket hang up|(connection|network) error|fetch failed|stream disconnected|\b(http|status|code|error|response)\W{0,4}(50[0234]|529)\b/i

const isOutage = (code: number, words: string) => (code >= 500 && code < 600) || outage.test(words)

export type ClientError = ConnectError | OpenError | ResumeFailed | TurnError

export const explain = (error: ClientError | Failure): Failure => {
  const { message } = error
  switch (error._tag) {
    case "Failure":
      return error
    case "AgentError": {
      const { method, code, data, limit } = error
      const [said, rpc] = [withData(message, data), { method, code, data }]
      if (limit === undefined)
        return new Failure({
          kind: "agent",
          message: `${method} failed (${code}): ${said}`,
          rpc,
          passing: isOutage(code, said),
        })
      const what = limit === "rate" ? "The agent has hit a rate limit" : "The agent's quota is spent"
      return new Failure({ kind: "limit", message: `${what}: ${said}`, rpc, passing: limit === "rate" })
    }
    case "LoginRequired":
      return new Failure({ kind: "login", message: `The agent needs a login: ${withData(message, error.data)}` })
    case "ConnectionClosed":
      return new Failure({
        kind: "agent",
        message,
        stderr: error.stderr,
        passing: error.reason === "TransportFailed" && outage.test(message),
      })
    case "ConnectFailed":
    case "InvalidResponse":
      return new Failure({ kind: "agent", message })
    case "ProfileFailed":
      return error.untrusted?.length
        ? usage(message, "Read those settings, then run `acpe trust`.")
        : new Failure({ kind: "agent", message, hint: "`--permissions allow-all` runs it without that." })
    case "SandboxUnavailable":
      return usage(`Cannot set up the sandbox: ${message}`)
    case "Unsupported":
    case "InvalidRequest":
      return usage(message)
    case "TimedOut":
      return new Failure({ kind: "timeout", message })
    case "ResumeFailed":
      return new Failure({ kind: "session", message })
    case "BudgetExceeded":
      return new Failure({ kind: "budget", message })
    case "InvalidOutput":
      return new Failure({ kind: "schema", message })
    case "UnpermittedChange":
      return new Failure({ kind: "permission", message: shorten(message, 2000) })
  }
}

export const fromCause = (cause: Cause.Cause<ClientError | Failure>): Failure => {
  const failed = cause.reasons.find(Cause.isFailReason)
  return failed ? explain(failed.error) : new Failure({ kind: "internal", message: Cause.pretty(cause) })
}

/** The lines for stderr. A reader that has left needs no telling. */
export const report = ({ kind, message, hint, stderr = "" }: Failure): string => {
  if (kind === "pipe") return ""
  const lines = [`acpe: ${message}`, ...lastLines(stderr, 10).map((line) => `  | ${line}`), ...(hint ? [hint] : [])]
  return `${harmless(lines.join("\n"))}\n`
}
