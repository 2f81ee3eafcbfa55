import type * as Arr from "effect/Array"
import * as Schema from "effect/Schema"
import { AgentError, type RequestError, type TimedOut } from "../connection/errors.ts"
import { ErrorCode } from "../protocol/Protocol.ts"
import { limitOf } from "./limits.ts"

/** The agent did not advertise what was asked for, so nothing was sent; or it would not take a model or a mode. */
export class Unsupported extends Schema.TaggedError<Unsupported>()("Unsupported", {
  feature: Schema.String,
  /** What the agent has instead, where there is a choice. */
  offered: Schema.optional(Schema.Array(Schema.String)),
  /** What the agent did, where it was asked all the same. */
  reason: Schema.optional(Schema.String),
}) {
  override get message(): string {
    const { feature, offered, reason } = this
    const instead = offered === undefined ? "" : `; it offers ${offered.length > 0 ? offered.join(", ") : "none"}`
    return `The agent does not support ${feature}${instead}${reason ? `. ${reason}` : ""}`
  }
}

/** The agent wants a login first. `client.info.authMethods` lists the ways. */
export class LoginRequired extends Schema.TaggedError<LoginRequired>()("LoginRequired", {
  method: Schema.String,
  message: Schema.String,
  data: Schema.optional(Schema.Unknown),
}) {}

/** Tells a limit, and the want of a login, from an agent's other errors. */
export const classify = (error: AgentError): AgentError | LoginRequired => {
  const { method, code, message, data } = error
  const limit = limitOf(error)
  if (limit !== undefined) return new AgentError({ method, code, message, data, limit })
  // Some agents pass on the HTTP status of a key that was refused.
  return code === ErrorCode.authenticationRequired || code === 401
    ? new LoginRequired({ method, message, data })
    : error
}

/** The agent changed files without a permission that the policy requires, or ran a command or read a file that a rule denies. */
export class UnpermittedChange extends Schema.TaggedError<UnpermittedChange>()("UnpermittedChange", {
  toolCallId: Schema.String,
  title: Schema.String,
  /** The files that it changed, as far as they are known. */
  paths: Schema.Array(Schema.String),
  command: Schema.optional(Schema.String),
  reads: Schema.optional(Schema.Array(Schema.String)),
}) {
  /** One error for several deeds. It has the tool call of the first. */
  static of(
    deeds: Arr.NonEmptyReadonlyArray<Pick<UnpermittedChange, "toolCallId" | "title" | "paths" | "command" | "reads">>,
  ): UnpermittedChange {
    const [{ toolCallId, title }] = deeds
    const reads = [...new Set(deeds.flatMap((deed) => deed.reads ?? []))]
    return new UnpermittedChange({
      toolCallId,
      title,
      paths: [...new Set(deeds.flatMap(({ paths }) => paths))],
      command: deeds.find(({ command }) => command !== undefined)?.command,
      ...(reads.length > 0 && { reads }),
    })
  }

  override get message(): string {
    const { title, paths, command, reads } = this
    const denied = [command !== undefined && `ran \`${command}\``, reads && `read ${reads.join(", ")}`].filter(Boolean)
    const changed = paths.length > 0 ? paths.join(", ") : denied.length === 0 && `files (${title})`
    return [
      denied.length > 0 && `The agent ${denied.join(" and ")} without permission; a rule denies it`,
      changed && `The agent changed ${changed} without permission`,
    ]
      .filter(Boolean)
      .join(". ")
  }
}

/** A turn or its session has spent a budget. Work that was under way was cancelled. */
export class BudgetExceeded extends Schema.TaggedError<BudgetExceeded>()("BudgetExceeded", {
  limit: Schema.Literals(["toolCalls", "tokens", "cost", "time"]),
  of: Schema.Literals(["turn", "session"]),
  /** Time is in milliseconds. */
  max: Schema.Finite,
  spent: Schema.Finite,
}) {
  override get message(): string {
    const { limit, of, max } = this
    const amount = {
      toolCalls: `${max} tool call${max === 1 ? "" : "s"}`,
      tokens: `${max} tokens`,
      cost: `${max} in cost`,
      time: `${max / 1000} s`,
    }[limit]
    return `The ${of} has spent its budget of ${amount}`
  }
}

/** The agent's last message is not the value that was asked for, even after it was told so. */
export class InvalidOutput extends Schema.TaggedError<InvalidOutput>()("InvalidOutput", {
  problem: Schema.String,
  /** All that it said in the turn, and its last message. */
  text: Schema.String,
  finalText: Schema.String,
  stopReason: Schema.String,
}) {
  override get message(): string {
    return `The agent's answer does not fit the schema: ${this.problem}`
  }
}

/** The prompt was cancelled before the agent had accepted it. */
export class PromptCancelled extends Schema.TaggedError<PromptCancelled>()("PromptCancelled", {}) {
  override readonly message = "The prompt was cancelled before the agent accepted it"
}

/** How any call through the client can fail. */
export type CallError = RequestError | LoginRequired

/** How a turn can fail. */
export type TurnError = CallError | UnpermittedChange | BudgetExceeded | InvalidOutput | Unsupported

/**
 * What a check has found: a deed without permission, or that a rule never said whether it was one; a spent budget, or that
 * the agent does not report what a budget needs.
 */
export type Fault = UnpermittedChange | TimedOut | BudgetExceeded | Unsupported
