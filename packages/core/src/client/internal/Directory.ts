import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { keepNewest } from "../../queue/keepNewest.ts"
import * as Family from "../../session/state/Family.ts"
import type { Driver } from "./Driver.ts"

interface Entry {
  readonly driver: Driver
  /** Closes the session's Scope. */
  readonly dispose: Effect.Effect<void>
}

const maxEnded = 4096

/** The sessions of a client that have not ended. */
export class Directory {
  private readonly entries = new Map<string, Entry>()
  /** The latest sessions that have ended, whose late traffic is no other session's. */
  private readonly ended = new Set<string>()

  get drivers(): ReadonlyArray<Driver> {
    return [...this.entries.values()].flatMap(({ driver }) => (driver.error ? [] : [driver]))
  }

  get(id: string): Entry | undefined {
    const entry = this.entries.get(id)
    return entry?.driver.error ? undefined : entry
  }

  /** The session with this id, or the one that has a child with it. */
  driverOf(id: string): Driver | undefined {
    return this.get(id)?.driver ?? this.drivers.find(({ journal }) => Family.has(journal.family, id))
  }

  /** The only session that an id which nobody has announced can be working for. */
  parentFor(id: string): Driver | undefined {
    if (this.ended.has(id) || this.entries.has(id)) return undefined
    const { drivers } = this
    const [parent, ...others] = drivers.length > 1 ? drivers.filter(({ isAtWork }) => isAtWork) : drivers
    return others.length === 0 ? parent : undefined
  }

  /** Lists the session that the effect makes, until it has been closed with its Scope. */
  add<R>(
    make: Effect.Effect<Driver, never, R>,
    dispose: Effect.Effect<void>,
  ): Effect.Effect<Driver, never, R | Scope.Scope> {
    return Effect.gen({ self: this }, function* () {
      let entry: Entry | undefined
      yield* Effect.addFinalizer(() =>
        Effect.sync(() => {
          const id = entry?.driver.setup.id
          if (id === undefined) return
          if (this.entries.get(id) === entry) this.entries.delete(id)
          keepNewest(this.ended.add(id), maxEnded)
        }),
      )
      entry = { driver: yield* make, dispose }
      if (entry.driver.error === undefined) this.entries.set(entry.driver.setup.id, entry)
      return entry.driver
    }).pipe(Effect.uninterruptible)
  }
}
