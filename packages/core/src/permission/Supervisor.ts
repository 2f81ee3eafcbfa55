/** Settles every permission request: by policy where it can, and otherwise by waiting for a person. */
import * as Arr from "effect/Array"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { platformIn } from "../transport/platform.ts"
import type { Authority } from "./authority.ts"
import type { Answer, PermissionRequest } from "./model.ts"
import { withoutDenials } from "./outline.ts"
import * as Policy from "./Policy.ts"
import { type Session, type SessionOptions, superviseSession } from "./supervisedSession.ts"
import { type Answerer, type Desk, type Limits, makeWaitingRoom } from "./waitingRoom.ts"

export type { Authorization } from "./deliberation.ts"
export type { HostCall, Session, SessionOptions, Violation } from "./supervisedSession.ts"
export type { Basis } from "./grants.ts"
export type { Answer, Answerer, Limits }

/** How a supervisor decides. With none of these it is in `review` mode and has nobody to ask. */
export type Options<R = never> = Limits & {
  /**
   * Who answers what the policy leaves to a person. A callback runs once per request and is interrupted if the request
   * is settled first; if it fails, that request is rejected. `"manual"` promises that the application will call `answer`,
   * so requests wait even before anything watches them. With neither, such requests are rejected at once.
   */
  readonly reviewer?: Answerer<PermissionRequest, Answer, R>
  /** More files and folders to count as protected, such as the one that the policy was read from. Absolute. */
  readonly protect?: ReadonlyArray<string> | undefined
} & (
    | { readonly mode?: Policy.Mode | undefined; readonly policy?: undefined }
    | { readonly policy: Policy.Policy<R>; readonly mode?: undefined }
  )

/** The requests that wait for a person, over all sessions. */
export interface Service extends Desk<PermissionRequest, Answer> {
  /** Whether the policy lets everything through, so that an agent need not be made to ask. */
  readonly allowsEverything: boolean
  /** What is certain about its policy. */
  readonly outline: Policy.Outline
  /** @internal Its own say, and that of the supervisors around it when it was made. */
  readonly authorities: Arr.NonEmptyReadonlyArray<Authority>
  /** Supervises one session until the Scope closes, for a client of your own on a bare `Connection`. */
  readonly session: (options: SessionOptions) => Effect.Effect<Session, never, Scope.Scope>
}

/** Decides what agents may do. One supervisor serves any number of sessions and connections. */
export class Supervisor extends Context.Service<Supervisor, Service>()("@acp-effect/core/Supervisor") {}

/** Makes a supervisor. */
export const make = Effect.fnUntraced(function* <R = never>(options: Options<R> = {}) {
  const context = yield* Effect.context<R>()
  const policy = options.policy ?? Policy.make({ mode: options.mode })
  const authority: Authority = {
    policy: { ...policy, judge: (request) => Effect.provideContext(policy.judge(request), context) },
    hasDenials: !withoutDenials.has(policy.judge),
    room: makeWaitingRoom<PermissionRequest, Answer, R>(options.reviewer, context, options),
    protect: options.protect ?? [],
    deadline: Duration.fromInputUnsafe(options.deadline ?? Infinity),
    cancelAtDeadline: options.onDeadline === "cancel",
    platform: platformIn(context),
  }
  // It takes the place of an outer one in the context, and must not silence it.
  const authorities = Arr.append(Context.getOrUndefined(context, Supervisor)?.authorities ?? [], authority)
  return Supervisor.of({
    ...authority.room.desk,
    allowsEverything: policy.allowsEverything,
    outline: Policy.outlineOf(policy),
    authorities,
    session: (session) => superviseSession({ ...session, onEvent: (event) => session.onEvent?.(event) }, authorities),
  })
})

/**
 * A supervisor for the client to use.
 *
 * ```ts
 * const SupervisorLive = Supervisor.layer({
 *   reviewer: (request) => Effect.succeed(request.kind === "edit" ? "allow" : "reject"),
 * })
 * ```
 */
export const layer = <R = never>(options?: Options<R>): Layer.Layer<Supervisor, never, NoInfer<R>> =>
  Layer.effect(Supervisor, make(options))
