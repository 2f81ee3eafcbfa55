import type * as Protocol from "../../protocol/Protocol.ts"
import type { Change } from "./changes.ts"
import type { SessionState } from "./state.ts"
import * as v1 from "./v1.ts"
import * as v2 from "./v2.ts"

export type * from "./changes.ts"

/** Says what one protocol version's messages mean. Apply each change to the state that it was read against. */
export interface Reader {
  /** Reads the `update` of a `session/update`. */
  update(this: void, state: SessionState, update: Protocol.SessionUpdate): Change
  /** Reads the result of `session/new`, `load`, `resume`, `fork` or `set_config_option`. */
  setup(this: void, result: object): ReadonlyArray<Change>
  /** Reads the tool call inside a permission request. */
  toolCall(this: void, state: SessionState, toolCall: { readonly toolCallId: string }): Change
}

/** The reader for a negotiated version. */
export const reader = (version: Protocol.Version): Reader => (version === 1 ? v1 : v2)
