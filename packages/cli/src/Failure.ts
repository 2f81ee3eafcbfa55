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
  /** The agent's own error. */
  readonly rpc?: { readonly method: string; readonly code: number; readonly data: unknown } | undefined
}> {}

export const exitCodeOf = (failure: Failure | undefined): number => (failure ? exitCodes[failure.kind] : 0)

export const isSignal = ({ kind }: Failure): boolean => exitCodes[kind] > 128 && kind !== "pipe"

export const usage = (message: string, hint?: string) => new Failure({ kind: "usage", message, hint })

export const amend = (failure: Failure, more: Partial<Pick<Failure, "message" | "hint" | "stderr">>) => {
  const { kind, message, hint, stderr, rpc } = failure
  return new Failure({ kind, message, hint, stderr, rpc, ...more })
}

/** For a file that could not be used; `action` is what was tried, such as `read notes.txt`. */
export const cannot =
  (action: string) =>
  ({ reason }: PlatformError) => {
    const cause = reason.cause instanceof Error ? /^\w+: ([^,]+)/.exec(reason.cause.message)?.[1] : undefined
    return usage(`Cannot ${action}: ${cause ?? reason.description ?? reason._tag}`)
  }

// Agents often put the real cause in `data`, under a message as empty as "Internal error".
const withData = (message: string, data: unknown) => {
  const text = typeof data === "string" ? data : JSON.stringify(data ?? {})
  return shorten(text === "{}" || message.includes(text) ? message : `${message} ${text}`, 2000)
}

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
        return new Failure({ kind: "agent", message: `${method} failed (${code}): ${said}`, rpc })
      const what = limit === "rate" ? "The agent has hit a rate limit" : "The agent's quota is spent"
      return new Failure({ kind: "limit", message: `${what}: ${said}`, rpc })
    }
    case "LoginRequired":
      return new Failure({
        kind: "login",
        message: `The agent needs a login: ${withData(message, error.data)}`,
        hint: "Run `acpe login` with the same --agent, or set the agent's API key.",
      })
    case "ConnectionClosed":
      return new Failure({ kind: "agent", message, stderr: error.stderr })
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
