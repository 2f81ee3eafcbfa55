/** Settles every permission request: by policy where it can, and otherwise by waiting for a person. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Path from "effect/Path"
import type * as Scope from "effect/Scope"
import type { PermissionOutcome } from "../connection/events.ts"
import type { Answer, PermissionRequest } from "./model.ts"
import * as Policy from "./Policy.ts"
import { type Session, type SessionOptions, superviseSession } from "./supervisedSession.ts"
import { type Answerer, type Desk, type Limits, makeWaitingRoom } from "./waitingRoom.ts"

export type { Authorization, HostCall, Session, SessionOptions, Violation } from "./supervisedSession.ts"
export type { Answer, Limits }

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
  /** Supervises one session until the Scope closes. The client calls this; applications need not. */
  readonly session: (options: SessionOptions) => Effect.Effect<Session, never, Scope.Scope>
}

/** Decides what agents may do. One supervisor serves any number of sessions and connections. */
export class Supervisor extends Context.Service<Supervisor, Service>()("@acp-effect/core/Supervisor") {}

const posixPath = Effect.provide(Path.Path, Path.layer)

/** Makes a supervisor. It follows links with the `FileSystem` found here or, failing that, where a session is opened. */
export const make = Effect.fnUntraced(function* <R = never>(options: Options<R> = {}) {
  const context = yield* Effect.context<R>()
  const policy = options.policy ?? Policy.make({ mode: options.mode })
  const room = makeWaitingRoom<PermissionRequest, Answer, PermissionOutcome, never, R>(
    options.reviewer,
    context,
    options,
  )
  const find = <I, S>(key: Context.Key<I, S>) =>
    Effect.map(Effect.serviceOption(key), (local) =>
      Option.getOrUndefined(Option.orElse(Context.getOption(context, key), () => local)),
    )
  let requests = 0
  return Supervisor.of({
    ...room.desk,
    allowsEverything: policy.allowsEverything,
    session: Effect.fnUntraced(function* (session) {
      return yield* superviseSession(session, {
        platform: { fs: yield* find(FileSystem.FileSystem), path: (yield* find(Path.Path)) ?? (yield* posixPath) },
        judge: (request) => Effect.provideContext(policy.judge(request), context),
        room,
        protect: options.protect ?? [],
        allowsEverything: policy.allowsEverything,
        cancelAtDeadline: options.onDeadline === "cancel",
        nextId: () => `permission-${++requests}`,
      })
    }),
  })
})

/** A supervisor for the client to use. */
export const layer = <R = never>(options?: Options<R>): Layer.Layer<Supervisor, never, NoInfer<R>> =>
  Layer.effect(Supervisor, make(options))
