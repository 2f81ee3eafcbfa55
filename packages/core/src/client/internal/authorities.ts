/** Whose say counts. Every supervisor that the application has put around a call has one, and each can only refuse more. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Authority } from "../../permission/authority.ts"
import { Supervisor } from "../../permission/Supervisor.ts"

const Inherited = Context.Reference<ReadonlyArray<Authority>>("@acp-effect/core/InheritedAuthorities", {
  defaultValue: () => [],
})

export const authoritiesIn = (context: Context.Context<never>): ReadonlyArray<Authority> => {
  const supervisor = Context.getOrUndefined(context, Supervisor)
  return [...Context.get(context, Inherited), ...(supervisor ? [supervisor.authority] : [])]
}

/** Gives these a say in the sessions that the effect opens, besides the supervisor that is provided there. */
export const under =
  (authorities: ReadonlyArray<Authority>) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.updateService(effect, Inherited, (others) => [...authorities, ...others])
