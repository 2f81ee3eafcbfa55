import type * as Arr from "effect/Array"
import type * as Duration from "effect/Duration"
import type { Answer, PermissionRequest } from "./model.ts"
import type { Platform } from "./paths.ts"
import * as Policy from "./Policy.ts"
import type { WaitingRoom } from "./waitingRoom.ts"

/** One supervisor's say. Where a session has several, each must agree. */
export interface Authority {
  readonly policy: Policy.Policy
  /** Whether a rule of the policy could deny anything. */
  readonly hasDenials: boolean
  readonly room: WaitingRoom<PermissionRequest, Answer>
  readonly protect: ReadonlyArray<string>
  readonly deadline: Duration.Duration
  readonly cancelAtDeadline: boolean
  /** As found where the supervisor was made. */
  readonly platform: Platform | undefined
}

export const policyOf = (authorities: Arr.NonEmptyReadonlyArray<Authority>): Policy.Policy =>
  authorities.map(({ policy }) => policy).reduce(Policy.stricter)

/** What it would leave to a person is refused. */
export const withoutReviewer = (authority: Authority): Authority => ({
  ...authority,
  room: { ...authority.room, staffed: false },
})
