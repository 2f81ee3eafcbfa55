/** Whose say counts. Every supervisor that the application has put around a call has one, and each can only refuse more. */
import * as Arr from "effect/Array"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { type Authority, policyOf } from "../../permission/authority.ts"
import { type Service, Supervisor } from "../../permission/Supervisor.ts"

const Inherited = Context.Reference<ReadonlyArray<Authority>>("@acp-effect/core/InheritedAuthorities", {
  defaultValue: () => [],
})

export const authoritiesIn = (context: Context.Context<never>): ReadonlyArray<Authority> => {
  const supervisor = Context.getOrUndefined(context, Supervisor)
  return [...Context.get(context, Inherited), ...(supervisor?.authorities ?? [])]
}

interface Client {
  readonly supervisor: Service
  readonly authorities: ReadonlyArray<Authority>
}

/** A client's authorities and these. Its default supervisor has a say only where nobody else does. */
export const together = (client: Client, others: ReadonlyArray<Authority>): Arr.NonEmptyReadonlyArray<Authority> => {
  const given = [...new Set([...client.authorities, ...others])]
  return Arr.isArrayNonEmpty(given) ? given : client.supervisor.authorities
}

export const policyUnder = (client: Client, others: ReadonlyArray<Authority> = []) => policyOf(together(client, others))

/** Gives these a say in the sessions that the effect opens, besides the supervisor that is provided there. */
export const under =
  (authorities: ReadonlyArray<Authority>) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.updateService(effect, Inherited, (others) => [...authorities, ...others])
