import type * as Duration from "effect/Duration"
import type { Version } from "../protocol/Protocol.ts"
import type { OutboundOptions } from "./outbox.ts"
import type { QueueOptions } from "../queue/options.ts"

/** How long the agent may take. None of them runs while we are the ones not reading. */
export interface Deadlines {
  /** For `initialize`. Default: 1 minute. */
  readonly handshake?: Duration.Input | undefined
  /** For every other request except prompts and logins. Default: 2 minutes. */
  readonly control?: Duration.Input | undefined
}

/** Settings of a connection. */
export interface Options {
  readonly queue?: QueueOptions | undefined
  readonly outbound?: OutboundOptions | undefined
  readonly deadlines?: Deadlines | undefined
  /** A longer frame closes the connection. Default: 64 MiB. */
  readonly maxFrameBytes?: number | undefined
  /** Which requests, besides permission requests, become `Request` events. The others are answered "not found". */
  readonly serves?: ((method: string, version: Version) => boolean) | undefined
}

/** Settings of one request. */
export interface CallOptions {
  /** Replaces the method's usual deadline. */
  readonly deadline?: Duration.Input | undefined
  /** Comes back on the `Response` event, which a consumer can meet before `send` has returned. */
  readonly label?: unknown
  /** For `send`: a response that comes after the `TimedOut` is an event as well, with the same id and label. */
  readonly lateResponse?: boolean | undefined
  /** Sends a method or params that the negotiated version does not define. */
  readonly unchecked?: boolean | undefined
}
