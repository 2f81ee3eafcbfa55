import type * as Effect from "effect/Effect"
import type * as McpSchema from "effect/ai/McpSchema"
import type * as Tool from "effect/ai/Tool"
import type * as Toolkit from "effect/ai/Toolkit"

export type Tools = Record<string, Tool.Any>

/** What serving these tools needs: their handlers, and the services that those use. */
export type ServicesOf<T extends Tools> =
  | Tool.HandlersFor<T>
  | Exclude<Tool.HandlerServices<T[keyof T]>, McpSchema.McpRequestContext>

/** The server's name in requests and rules. */
export const serverName = "app"

/** Its name for the agent: one that nobody's own server has, and that a resumed conversation already knows. */
export const wireName = "acpeffectapp"

export interface Call {
  readonly name: string
  readonly input: unknown
  /** The tool says so of this call. */
  readonly needsApproval: boolean
}

/** Runs the handler of a call, or fails with what to tell the model instead. */
export type Gate = <A, E>(call: Call, handler: Effect.Effect<A, E>) => Effect.Effect<A, E | string>

export interface Setup<T extends Tools> {
  readonly toolkit: Toolkit.Toolkit<T>
  readonly gate: Gate
}
