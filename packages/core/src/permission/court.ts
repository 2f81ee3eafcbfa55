/** What one session's requests are decided with, and its reports are audited against. */
import type * as Arr from "effect/Array"
import type * as Clock from "effect/Clock"
import type * as Effect from "effect/Effect"
import type { Reading } from "../agents/model.ts"
import type { ToolCall } from "../session/state/model.ts"
import type { Always } from "./always.ts"
import type { Authority } from "./authority.ts"
import type { Deed } from "./deeds.ts"
import type { Place } from "./describe.ts"
import type { Grants } from "./grants.ts"
import type { PermissionEvent } from "./model.ts"
import type { Platform } from "./paths.ts"
import type { Policy } from "./Policy.ts"

/** Those who have a say, and what follows from that. It can change from turn to turn. */
export interface Panel {
  readonly authorities: Arr.NonEmptyReadonlyArray<Authority>
  /** The strictest reading of all their policies. */
  readonly policy: Policy
  /** The one whose deadline comes first. */
  readonly hastiest: Authority
  readonly place: Place
}

export interface Court {
  panel: Panel
  readonly platform: Platform
  readonly clock: Clock.Clock
  readonly grants: Grants
  readonly always: (authority: Authority) => Always
  readonly interpret: (call: ToolCall) => Reading | undefined
  /** A decision comes with what the request can do to files. */
  readonly report: (event: PermissionEvent, deed?: Effect.Effect<Deed | undefined>) => void
}
