import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import { type AuthMethod, readAuthStatus } from "../../session/agentInfo.ts"
import { type CallError, LoginRequired, Unsupported } from "../../session/errors.ts"
import { need } from "../../session/workspace.ts"
import type { Lifeline } from "./lifeline.ts"
import type { Destinations } from "./Router.ts"

type Choose = (methods: ReadonlyArray<AuthMethod>) => Effect.Effect<AuthMethod | undefined>

/** Logging in and out, by hand or when the agent asks. */
export const makeAuth = ({ environment, asides }: Destinations, lifeline: Lifeline, choose: Choose | undefined) => {
  const oneAtATime = Semaphore.makeUnsafe(1)
  let logins = 0

  const login = Effect.fn("Client.login")(function* (
    methodId: string,
  ): Effect.fn.Return<void, CallError | Unsupported> {
    const { link } = yield* lifeline.line
    const { adapter, profile } = link
    const { authMethods } = adapter.info
    const method = authMethods.find(({ id }) => id === methodId)
    if (method === undefined)
      return yield* new Unsupported({
        feature: `the login method ${methodId}`,
        offered: authMethods.map(({ id }) => id),
      })
    if (method.type === "agent") yield* link.call(adapter.loginMethod, { methodId })
    else {
      if (environment.agent.runInTerminal === undefined)
        return yield* new Unsupported({ feature: "a terminal login from here" })
      const failed = (why: string) =>
        new LoginRequired({ method: methodId, message: `The login did not succeed: ${why}` })
      const run = environment.agent.runInTerminal(method.args, { ...profile?.env, ...method.env })
      const exitCode = yield* Effect.mapError(run, ({ message }) => failed(message))
      if (exitCode !== 0) return yield* failed(`its command exited with code ${exitCode}`)
      yield* lifeline.restart
    }
    logins++
  })

  /** The way to use a key from the environment. In a turn, a login that has lapsed is not replaced by one that is billed. */
  const byKey = ({ method }: LoginRequired) => {
    const { profile, adapter } = lifeline.latest()
    const { keyLogin: methodId, keyVariables: variables = [] } = profile ?? {}
    const hasKey = variables.some((name) => environment.agent.process?.env[name]?.trim())
    const applies = hasKey && logins === 0 && method !== "session/prompt"
    return applies ? adapter.info.authMethods.find(({ id, type }) => id === methodId && type === "agent") : undefined
  }

  /** Succeeds if a login has been made since the refusal. Calls that are refused together share one. */
  const recover = (refusal: LoginRequired): Effect.Effect<void, CallError> => {
    const before = logins
    return Effect.gen(function* () {
      if (logins > before) return
      const method =
        byKey(refusal) ??
        (choose &&
          (yield* Effect.raceFirst(choose(lifeline.latest().adapter.info.authMethods), Effect.flip(lifeline.closed))))
      yield* method ? Effect.catchTag(login(method.id), "Unsupported", () => refusal) : refusal
    }).pipe(oneAtATime.withPermits(1))
  }

  return {
    login,
    recover,
    /** Makes the call again after a login, if the agent asks for one. */
    onDemand: <A, E, R>(call: Effect.Effect<A, E, R>): Effect.Effect<A, E | CallError, R> =>
      Effect.catchIf(
        call,
        (error) => error instanceof LoginRequired,
        (refusal) => Effect.andThen(recover(refusal), call),
      ),
    logout: Effect.gen(function* () {
      const { link } = yield* lifeline.line
      yield* need(link.adapter.info.capabilities.logout, "logging out")
      yield* link.call(link.adapter.logoutMethod, {})
    }),
    status: Effect.gen(function* () {
      const { link } = yield* lifeline.line
      yield* need(link.adapter.info.capabilities.authStatus, "reporting its login state")
      return readAuthStatus(
        yield* link.call("auth/status", {}, (result) => asides.authStatus.set(readAuthStatus(result))),
      )
    }),
  }
}

export type Auth = ReturnType<typeof makeAuth>
