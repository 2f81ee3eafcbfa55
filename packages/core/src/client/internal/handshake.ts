import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import * as Connection from "../../connection/Connection.ts"
import type { Version } from "../../protocol/Protocol.ts"
import type { Offer } from "../../session/adapter/Adapter.ts"
import { mayNeedVersion1, negotiate } from "../../session/adapter/negotiate.ts"
import type * as Agent from "../Agent.ts"
import { type ConnectError, ProfileFailed } from "../errors.ts"
import type { Options } from "../options.ts"
import * as Profile from "../../agents/Profile.ts"
import { inChildScope } from "./inChildScope.ts"
import type { Handshaken } from "./Link.ts"

export interface Dial {
  readonly agent: Agent.Service
  readonly options: Options<unknown>
  readonly offer: Offer
  readonly serves: Connection.Options["serves"]
  /** The policy allows everything, so nothing depends on the agent asking. */
  readonly permissive: boolean
}

/** Gives the effect that connects. It remembers what earlier attempts showed about the agent. */
export const dialer = ({ agent, options, offer, serves, permissive }: Dial) => {
  let protocol: Version | "auto" = options.protocol ?? "auto"
  let profile = options.profile === false ? undefined : (options.profile ?? agent.profile)

  const attempt = inChildScope(
    Effect.fnUntraced(function* (scope) {
      const transport = yield* agent.connect({ ...profile?.env, ...profile?.ask?.env })
      const connection = yield* Connection.make(transport, {
        outbound: options.outbound,
        maxFrameBytes: options.maxFrameBytes,
        queue: { spillDirectory: options.queue?.spillDirectory, maxSpillBytes: options.queue?.maxSpillBytes },
        deadlines: {
          handshake: options.deadlines?.handshake ?? (agent.downloads ? "10 minutes" : undefined),
          control: options.deadlines?.control,
        },
        serves,
      })
      const adapter = yield* negotiate(connection, offer, protocol)
      return { connection, adapter, reorders: transport.reorders === true, close: Scope.close(scope, Exit.void) }
    }),
  )

  const connect: Effect.Effect<Handshaken & { readonly close: Effect.Effect<void> }, ConnectError, Scope.Scope> =
    Effect.gen(function* () {
      const opened = yield* Effect.catch(attempt, (error) => {
        if (protocol !== "auto" || error._tag === "ConnectFailed" || !mayNeedVersion1(error)) return Effect.fail(error)
        protocol = 1
        return Effect.onError(attempt, () => Effect.sync(() => (protocol = "auto")))
      })
      // A later connection that fails says nothing about the version, and the sessions depend on it.
      protocol = opened.adapter.info.protocolVersion
      const recognised =
        profile || options.profile === false ? undefined : Profile.byReportedName(opened.adapter.info.name)
      profile ??= recognised
      const needed = permissive ? undefined : profile?.ask?.env
      if (needed === undefined || (!agent.remote && !recognised)) return { ...opened, profile }

      yield* opened.close
      if (!agent.remote) return yield* connect
      const message = `${agent.name} asks before it acts only if it is started with ${Object.keys(needed).join(" and ")}, which cannot be set from here`
      return yield* new ProfileFailed({ message })
    })
  return Effect.withSpan(connect, "acp initialize", { kind: "client", captureStackTrace: false })
}
