import type * as Deferred from "effect/Deferred"
import type * as Result from "effect/Result"
import type * as Protocol from "../protocol/Protocol.ts"
import type { ResponseError } from "./errors.ts"
import type { Gap } from "../queue/entryList.ts"
import type { Closed } from "../queue/eventQueue.ts"

/** A custom method. The protocol reserves the leading underscore for them. */
export type ExtensionMethod = `_${string}`

/** A method that we can call. */
export type Method = Protocol.AgentRequest | ExtensionMethod

/** The params of a method; anything, for a custom one. */
export type ParamsOf<M> = M extends Protocol.AgentRequest | Protocol.AgentNotification ? Protocol.Params<M> : unknown

/** The result of a method; anything, for a custom one. */
export type ResultOf<M> = M extends Protocol.AgentRequest ? Protocol.Result<M> : unknown

/** A `session/update`. */
export interface Update {
  readonly _tag: "Update"
  readonly sessionId: string
  readonly update: Protocol.SessionUpdate
  /** The length of its frame. */
  readonly bytes: number
}

/** The answer to a `send`, at its place on the wire. Checking `method` narrows `result`. */
export type Response<M extends Method = Method> = M extends unknown
  ? {
      readonly _tag: "Response"
      readonly id: number
      readonly method: M
      /** As given to `send`. */
      readonly label: unknown
      readonly result: Result.Result<ResultOf<M>, ResponseError>
    }
  : never

/** The answer to a permission request. */
export type PermissionOutcome =
  | { readonly outcome: "selected"; readonly optionId: string }
  | { readonly outcome: "cancelled" }

/** The agent asks for permission. Complete `decision` from any fiber, at any time; the first completion is sent. */
export interface PermissionRequested {
  readonly _tag: "PermissionRequested"
  readonly id: Protocol.RequestId
  readonly sessionId: string
  readonly params: Protocol.Params<"session/request_permission">
  /** Completed with `cancelled` for you on cancel (v1), withdrawal and closure. */
  readonly decision: Deferred.Deferred<PermissionOutcome>
}

/** Any other request of the agent's, for a method named by the `serves` option. */
export interface Request {
  readonly _tag: "Request"
  readonly id: Protocol.RequestId
  readonly method: string
  readonly params: unknown
  /** Completed for you on withdrawal and closure. */
  readonly reply: Deferred.Deferred<unknown, Protocol.RpcError>
}

/** Any notification other than an update. */
export interface Notification {
  readonly _tag: "Notification"
  readonly method: string
  readonly params: unknown
  /** The length of its frame. */
  readonly bytes: number
}

/** Something was wrong, and the connection went on. */
export interface Diagnostic {
  readonly _tag: "Diagnostic"
  /** `unsupervised` is a permission request for no known session, which the client has answered `cancelled`. */
  readonly kind:
    | "not-a-frame"
    | "stray-response"
    | "invalid"
    | "repaired"
    | "too-deep"
    | "refused"
    | "unsupervised"
    | "unconfined"
  readonly message: string
}

/** What the reader puts in the queue. */
export type Received = Update | Response | PermissionRequested | Request | Notification | Diagnostic

/** All that happens on a connection, in wire order. */
export type Event = Received | Gap | Closed
