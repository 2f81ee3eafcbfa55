import * as Effect from "effect/Effect"
import { RpcError } from "../errors.ts"
import { at } from "../json.ts"
import type { AuthMethod } from "../script.ts"
import { advertise, allCapabilities, missingCapability } from "./capabilities.ts"
import { invalidParams } from "./failures.ts"
import type { Link } from "./link.ts"
import { type Method, sessionMethods } from "./sessions.ts"
import { answer, type Scene, Stage } from "./stage.ts"

const authMethodsOf = ({ world: { script } }: Link): ReadonlyArray<AuthMethod> =>
  script.authMethods ?? (script.loginRequired ? [{ id: "login", name: "Log in" }] : [])

const spellAuthMethod = (version: 1 | 2, { id, name = id, terminal }: AuthMethod) => {
  if (version === 1) return { id, name, ...(terminal && { type: "terminal", ...terminal }) }
  const env = Object.entries(terminal?.env ?? {}).map(([name, value]) => ({ name, value }))
  return { methodId: id, name, type: "agent", ...(terminal && { type: "terminal", args: terminal.args, env }) }
}

/** The version to answer an offer with, if there is one. An agent that knows only v1 always names that. */
export const negotiate = ({ world }: Link, offer: unknown) => {
  const { versions = [1, 2] } = world.script
  if (!versions.includes(2)) return 1
  return versions.toSorted((a, b) => b - a).find((version) => version <= Number(offer))
}

const initialize: Method = ({ call, link }) => {
  const {
    name = "simulated-agent",
    capabilities = allCapabilities,
    without = [],
    versions = [1, 2],
  } = link.world.script
  const requested = call.params.protocolVersion
  const protocolVersion = negotiate(link, requested)
  if (protocolVersion === undefined)
    return Effect.fail(
      new RpcError({ code: -32022, message: "Unsupported protocol version", data: { requested, supported: versions } }),
    )
  const info = { name, version: "1.0.0" }
  const advertised = advertise(
    capabilities.filter((capability) => !without.includes(capability)),
    protocolVersion,
  )
  const authMethods = authMethodsOf(link)
    .filter(({ terminal }) => !terminal || link.clientHas("auth.terminal"))
    .map((method) => spellAuthMethod(protocolVersion, method))
  return Effect.succeed(
    protocolVersion === 1
      ? { protocolVersion, agentInfo: info, agentCapabilities: advertised, authMethods }
      : { protocolVersion, info, capabilities: advertised, authMethods },
  )
}

const authStatus = ({ world: { script, store } }: Link) => ({
  state: store.loggedIn ? "authenticated" : script.loginRequired ? "unauthenticated" : "not_required",
})

const setLoggedIn = ({ link }: Scene, loggedIn: boolean) => {
  link.world.store.loggedIn = loggedIn
  return missingCapability(link.offered, link.version, "auth/status", {})
    ? Effect.void
    : link.send({ method: "auth/status_update", params: authStatus(link) })
}

const login: Method = (scene) => {
  const { methodId } = scene.call.params
  if (authMethodsOf(scene.link).some(({ id, terminal }) => id === methodId && !terminal))
    return setLoggedIn(scene, true)
  const problem = `${JSON.stringify(methodId)} is not a method that the login call takes`
  scene.link.world.journal.complain(problem)
  return Effect.fail(invalidParams(problem))
}

const logout: Method = (scene) => setLoggedIn(scene, false)

const methods = new Map(
  Object.entries<Method>({
    ...sessionMethods,
    initialize,
    authenticate: login,
    "auth/login": login,
    logout,
    "auth/logout": logout,
    "auth/status": ({ link }) => Effect.succeed(authStatus(link)),
    "$/cancel_request": ({ call: { params }, calls, link }) =>
      Effect.sync(() => {
        if (link.world.script.faults?.ignoreCancel) return
        for (const call of calls) if (call.id === at(params, "requestId") && !call.inserted) call.cancel()
      }),
  }),
)

/** What a correct agent does with the current call. */
export const builtIn = Stage.use(
  Effect.fnUntraced(function* (scene) {
    const { call, link } = scene
    call.handled = true
    const method = methods.get(call.method)
    if (!method && link.world.script.handlers?.[call.method] === undefined)
      return yield* new RpcError({ code: -32601, message: `Method not found: ${call.method}` })
    const result = yield* method?.(scene) ?? Effect.void
    if (!call.answered) yield* answer(scene, { result: result ?? {} })
  }),
)
