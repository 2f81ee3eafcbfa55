import type { Client } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, Stream } from "effect"
import { connected, cwd, opened, settle, versions } from "./harness.ts"

const authMethods = [{ id: "key" }, { id: "browser", terminal: { args: ["login"], env: { MODE: "tty" } } }]
const locked = { authMethods, loginRequired: true, prompt: Sim.say("in") }
const choose = (id: string) => (methods: ReadonlyArray<Client.AuthMethod>) =>
  Effect.succeed(methods.find((method) => method.id === id))
const isLogin = ({ method }: { readonly method?: string | undefined }) =>
  method === "authenticate" || method === "auth/login"

describe.each(versions)("v%i", (protocol) => {
  it.effect("login, status and logout by hand", () =>
    Effect.gen(function* () {
      const { client } = yield* connected(locked, { protocol })
      expect((yield* Effect.flip(client.newSession({ cwd })))._tag).toBe("LoginRequired")
      yield* client.login("key")
      expect((yield* client.authStatus).state).toBe("authenticated")
      yield* Effect.andThen(client.newSession({ cwd }), client.logout)
      expect((yield* client.authStatus).state).toBe("unauthenticated")
    }),
  )

  it.effect("calls that are refused together share one login on demand", () =>
    Effect.gen(function* () {
      const { client, sim } = yield* connected(locked, { protocol, login: choose("key") })
      yield* Effect.replicateEffect(client.newSession({ cwd }), 3, { concurrency: 3 })
      expect(yield* sim.sent(isLogin)).toHaveLength(1)
    }),
  )

  it.effect("a prompt that is refused before any work is sent again after the login", () =>
    Effect.gen(function* () {
      const refusals = [Sim.fail("Log in", { code: -32000 })]
      const handlers = { "session/prompt": () => refusals.pop() ?? Effect.void }
      const { session } = yield* opened(
        { authMethods, handlers, prompt: Sim.say("in") },
        { protocol, login: choose("key") },
      )
      expect((yield* session.ask("go")).text).toBe("in")
    }),
  )

  it.effect("one that is refused after work has begun is not", () =>
    Effect.gen(function* () {
      const prompt = Effect.andThen(Sim.say("began"), Sim.fail("Expired", { code: -32000 }))
      const { session, sim } = yield* opened({ authMethods, prompt }, { protocol, login: choose("key") })
      expect((yield* Effect.flip(session.ask("go")))._tag).toBe("LoginRequired")
      expect(yield* sim.sent("session/prompt")).toHaveLength(1)
    }),
  )

  it.effect("client rule 30: a terminal login runs the command and reconnects, and never reaches the login call", () =>
    Effect.gen(function* () {
      const { session, sim } = yield* opened(locked, { protocol, terminalLogin: true, login: choose("browser") })
      expect((yield* session.ask("go")).text).toBe("in")
      expect((yield* sim.connections).map(({ open }) => open)).toEqual([false, true])
      yield* sim.expectNone(isLogin)
    }),
  )

  it.effect("client rule 30: no login or logout without methods, and an unrecognised state is unknown", () =>
    Effect.gen(function* () {
      const { client, sim } = yield* opened({ without: ["logout"] }, { protocol })
      expect((yield* Effect.flip(client.login("key"))).message).toBe(
        "The agent does not support the login method key; it offers none",
      )
      expect((yield* Effect.flip(client.logout))._tag).toBe("Unsupported")
      const latest = (state: string) =>
        Effect.all([
          sim.perform(Sim.notify("auth/status_update", { state })),
          settle,
          Stream.runCollect(Stream.take(client.authStatusChanges, 1)),
        ])
      expect((yield* latest("not_required"))[2]).toMatchObject([{ state: "not_required" }])
      expect((yield* latest("half_way"))[2]).toMatchObject([{ state: "unknown" }])
    }),
  )

  it.effect("a prompt survives the reconnect of the terminal login that it led to", () =>
    Effect.gen(function* () {
      const handlers = {
        "session/prompt": ({ connection }: Sim.Turn) =>
          connection === 1 ? Sim.fail("Log in", { code: -32000 }) : Effect.void,
      }
      const options = { protocol, terminalLogin: true, login: choose("browser") }
      const { session } = yield* opened({ authMethods, handlers, prompt: Sim.say("in") }, options)
      expect((yield* session.ask("go")).text).toBe("in")
    }),
  )
})

it.effect("an HTTP 401 that the agent passes on means a login too", () =>
  Effect.gen(function* () {
    const { session } = yield* opened(Sim.fail("API key not valid", { code: 401 }))
    expect((yield* Effect.flip(session.ask("go")))._tag).toBe("LoginRequired")
  }),
)

it.effect("a call that waits for a login to be picked ends with the client", () =>
  Effect.gen(function* () {
    const { client } = yield* connected(locked, { login: () => Effect.never })
    const opening = yield* Effect.forkChild(Effect.flip(client.newSession({ cwd })))
    yield* Effect.andThen(settle, client.close)
    expect((yield* Fiber.join(opening))._tag).toBe("ConnectionClosed")
  }),
)
