import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"

/** Runs the effect in a Scope of its own within the current one, which is closed at once if it fails. */
export const inChildScope = <A, E, R>(make: (scope: Scope.Closeable) => Effect.Effect<A, E, R>) =>
  Effect.flatMap(Effect.flatMap(Effect.scope, Scope.fork), (scope) =>
    Effect.onError(Scope.provide(make(scope), scope), (cause) => Scope.close(scope, Exit.failCause(cause))),
  )
