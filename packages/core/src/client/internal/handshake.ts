import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import * as Connection from "../../connection/Connection.ts"
import type { Version } from "../../protocol/Protocol.ts"
import type { Offer } from "../../session/adapter/adapter.ts"
import { mayNeedVersion1, negotiate } from "../../session/adapter/negotiate.ts"
import type { ConnectError } from "../errors.ts"
import * as Profile from "../../agents/Profile.ts"
import type { Environment } from "./environment.ts"
import { inChildScope } from "./inChildScope.ts"
import type { Handshaken } from "./Link.ts"

export interface Dial {
  readonly environment: Environment
  readonly offer: Offer
  readonly serves: Connection.Options["serves"]
}

const isBeforeHandshake = (error: ConnectError) =>
  error._tag === "ConnectFailed" || error._tag === "ProfileFailed" || error._tag === "SandboxUnavailable"

/** Gives the effect that connects. It remembers what earlier attempts showed about the agent. */
export const dialer = ({ environment, offer, serves }: Dial) => {
  const { agent, options, launcher, witnesses } = environment
  let protocol: Version | "auto" = options.protocol ?? "auto"
  let profile = options.profile === false ? undefined : (options.profile ?? agent.profile)

  const attempt = inChildScope(
    Effect.fnUntraced(function* (scope) {
      const transport = yield* launcher.start(profile)
      if (typeof witnesses !== "string") environment.fork(witnesses.warmUp)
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
      return { connection, adapter, scope, reorders: transport.reorders === true, close: Scope.close(scope, Exit.void) }
    }),
  )

  const connect: Effect.Effect<Handshaken & { readonly close: Effect.Effect<void> }, ConnectError, Scope.Scope> =
    Effect.gen(function* () {
      const opened = yield* Effect.catch(attempt, (error) => {
        if (protocol !== "auto" || isBeforeHandshake(error) || !mayNeedVersion1(error)) return Effect.fail(error)
        protocol = 1
        return Effect.onError(attempt, () => Effect.sync(() => (protocol = "auto")))
      })
      // A later connection that fails says nothing about the version, and the sessions depend on it.
      protocol = opened.adapter.info.protocolVersion
      const recognised =
        profile || options.profile === false ? undefined : Profile.byReportedName(opened.adapter.info.name)
      profile ??= recognised
      if (
        !recognised ||
        (yield* Scope.provide(launcher.recognise(recognised), opened.scope).pipe(Effect.onError(() => opened.close)))
      )
        return { ...opened, profile }
      yield* opened.close
      return yield* connect
    })
  return Effect.withSpan(connect, "acp initialize", { kind: "client", captureStackTrace: false })
}
