import type { Shape } from "./shape.ts"

/** A kind of message, named for the side that handles it. */
export type Kind = "agentRequest" | "agentNotification" | "clientRequest" | "clientNotification"

/** What one method carries. */
export interface Method {
  readonly params: Shape
  readonly result?: Shape
  readonly unstable?: true
}

/** The methods of one protocol version. */
export type MethodTable = Readonly<Record<Kind, ReadonlyMap<string, Method>>>
