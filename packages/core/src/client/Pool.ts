/** Shares connected agents between fibers, by key. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as MutableHashMap from "effect/MutableHashMap"
import * as Option from "effect/Option"
import * as RcMap from "effect/RcMap"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import * as Supervisor from "../permission/Supervisor.ts"
import type * as Client from "./Client.ts"
import { authoritiesIn, under } from "./internal/authorities.ts"
import { inChildScope } from "./internal/inChildScope.ts"

/** Settings of a pool. */
export interface Options<Key, E, R> {
  /** Connects the agent of a key, as `Client.connect` does, with the services that the pool was made with. */
  readonly connect: (key: Key) => Effect.Effect<Client.Service, E, R>
  /** Agents alive at once. Past it an unused one is closed to make room, or else the caller waits. Default: 8. */
  readonly limit?: number | undefined
  /** How long an unused agent stays alive. Default: 1 minute. */
  readonly idleTime?: Duration.Input | undefined
}

/** A pool of clients. */
export interface Pool<Key, E> {
  /**
   * The key's client, for the length of the Scope. One that has ended, or failed to connect, is replaced. A borrower's
   * supervisor can refuse what the pool's would allow, but not the reverse.
   */
  readonly get: (key: Key) => Effect.Effect<Client.Service, E, Scope.Scope>
}

/** The client as one borrower sees it. */
const lend = Effect.fnUntraced(function* (client: Client.Service, own: Context.Context<never>) {
  const authorities = authoritiesIn(yield* Effect.context()).filter((it) => !authoritiesIn(own).includes(it))
  if (authorities.length === 0) return client
  const supervised = under(authorities)
  const lent: Client.Service = {
    ...client,
    get info() {
      return client.info
    },
    get profile() {
      return client.profile
    },
    get sandbox() {
      return client.sandbox
    },
    get told() {
      return client.told
    },
    newSession: (options) => supervised(client.newSession(options)),
    loadSession: (id, options) => supervised(client.loadSession(id, options)),
    resumeSession: (id, options) => supervised(client.resumeSession(id, options)),
  }
  return lent
})

/**
 * Makes a pool. Its Scope closes every agent in it.
 *
 * ```ts
 * const pool = yield* Pool.make({ connect: (name: string) => Client.connect(name), limit: 4 })
 * const session = yield* (yield* pool.get("codex")).newSession()
 * ```
 */
export const make = Effect.fnUntraced(function* <Key, E, R>(
  options: Options<Key, E, R>,
): Effect.fn.Return<Pool<Key, E>, never, Scope.Scope | R> {
  const context = Context.merge(
    Context.make(Supervisor.Supervisor, yield* Supervisor.make()),
    yield* Effect.context<R>(),
  )
  const poolScope = yield* Effect.scope
  const slots = Semaphore.makeUnsafe(Math.max(1, options.limit ?? 8))
  const users = MutableHashMap.empty<Key, number>()
  const clock = yield* Clock.Clock
  const nobodyWaits = Latch.makeUnsafe(true)
  let waiting = 0
  let longestLoan = 0

  const evictUnused = Effect.gen(function* () {
    const unused = [...(yield* RcMap.keys(clients))].find((key) => !MutableHashMap.has(users, key))
    if (unused !== undefined) yield* RcMap.invalidate(clients, unused)
  })

  const takeSlot = Effect.gen(function* () {
    const free = yield* Effect.acquireRelease(slots.takeIfAvailable(1), (taken) =>
      taken ? slots.release(1) : Effect.void,
    )
    if (free) return
    waiting++
    nobodyWaits.closeUnsafe()
    const served = Effect.sync(() => --waiting === 0 && nobodyWaits.openUnsafe())
    yield* Effect.andThen(evictUnused, slots.takeScoped(1)).pipe(Effect.ensuring(served))
  })

  // In a Scope of its own, so that an agent that has failed frees its slot while borrowers still hold the entry.
  const lookup = (key: Key) =>
    inChildScope(
      Effect.fnUntraced(function* (scope) {
        yield* takeSlot
        // With the pool's services alone: a supervisor of the first borrower's must not decide for the others.
        const client = yield* Effect.setContext(options.connect(key), Context.add(context, Scope.Scope, scope))
        const drop = Effect.andThen(RcMap.invalidate(clients, key), Scope.close(scope, Exit.void))
        const watch = Effect.andThen(client.closed, Effect.forkIn(drop, poolScope, { startImmediately: true }))
        yield* Effect.forkScoped(watch, { startImmediately: true })
        return client
      }),
    ).pipe(Effect.tapCause(() => RcMap.invalidate(clients, key)))

  const idleTimeToLive = options.idleTime ?? "1 minute"
  const clients: RcMap.RcMap<Key, Client.Service, E> = yield* RcMap.make({ lookup, idleTimeToLive })

  const count = (key: Key, change: number) =>
    Effect.sync(() =>
      MutableHashMap.modifyAt(users, key, (old) =>
        Option.filter(Option.some(Option.getOrElse(old, () => 0) + change), (sum) => sum > 0),
      ),
    )
  const enter = (key: Key) => Effect.map(count(key, 1), () => clock.currentTimeMillisUnsafe())
  const leave = (key: Key, since: number) =>
    Effect.flatMap(count(key, -1), () => {
      longestLoan = Math.max(longestLoan, clock.currentTimeMillisUnsafe() - since)
      return waiting > 0 ? evictUnused : Effect.void
    })
  // Else a steady stream of borrowers would keep every agent in use. It is limited, as one of them may hold the key already.
  const giveWay = Effect.suspend(() =>
    waiting > 0 && longestLoan > 0 ? Effect.timeoutOption(nobodyWaits.await, 2 * longestLoan) : Effect.void,
  )
  return {
    get: Effect.fnUntraced(function* (key) {
      if (MutableHashMap.has(users, key)) yield* giveWay
      yield* Effect.acquireRelease(enter(key), (since) => leave(key, since))
      return yield* lend(yield* RcMap.get(clients, key), context)
    }),
  }
})
