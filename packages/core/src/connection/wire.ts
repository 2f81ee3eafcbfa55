import type * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import type * as Protocol from "../protocol/Protocol.ts"
import type { Diagnostic, Received } from "./events.ts"
import type { Options } from "./options.ts"
import type { Outbox } from "./outbox.ts"
import type { Demand } from "../queue/demand.ts"
import { detach } from "../queue/detach.ts"
import type { EventQueue } from "../queue/eventQueue.ts"
import type { Stopwatch } from "../queue/stopwatch.ts"

/** What the parts of one connection share. */
export interface Wire {
  /** Version 1 until `initialize` says otherwise. */
  version: Protocol.Version
  codec: Protocol.Codec
  readonly options: Options
  readonly queue: EventQueue<Received>
  readonly outbox: Outbox
  readonly demand: Demand
  readonly agentTime: Stopwatch
  /** Starts a fiber at once, which ends with the connection's Scope. */
  readonly fork: (effect: Effect.Effect<void>) => Fiber.Fiber<void>
}

export const encodeFrame = (message: object): string => `{"jsonrpc":"2.0",${JSON.stringify(message).slice(1)}`

/** A bounded copy: a slice would keep the whole read that it came from alive. */
export const excerpt = (text: string): string => detach(text.slice(0, 200)) + (text.length > 200 ? "…" : "")

export const diagnose = (wire: Wire, kind: Diagnostic["kind"], message: string): void =>
  wire.queue.offer({ _tag: "Diagnostic", kind, message }, message.length)
