import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { ConnectFailed } from "../transport/errors.ts"
import type { Transport } from "../transport/Transport.ts"

/** Changes to the environment of an agent's process; `undefined` unsets a variable. */
export type Environment = Readonly<Record<string, string | undefined>>

/** How to reach one agent. The client may connect more than once: to fall back to v1, or to reconnect. */
export class Agent extends Context.Service<
  Agent,
  {
    /** What to call the agent in messages. */
    readonly name: string
    readonly connect: (env: Environment) => Effect.Effect<Transport, ConnectFailed, Scope.Scope>
  }
>()("@acp-effect/core/Agent") {}
