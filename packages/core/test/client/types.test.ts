import { type Agent, Client, type Connection, Extension, type Session } from "@acp-effect/core"
import { expectTypeOf, it } from "@effect/vitest"
import { Effect, Schema, type Scope, type Stream } from "effect"

// The type checker is what runs these.
type Failures<T> = Effect.Error<T> extends { readonly _tag: infer Tag } ? Tag : never
type Wire = "AgentError" | "InvalidResponse" | "TimedOut" | "InvalidRequest" | "ConnectionClosed"

it("wrong params do not compile", () => {
  const Ping = Extension.request("_ping", { params: Schema.Struct({ n: Schema.Finite }), result: Schema.String })
  const Bare = Extension.request("ping", { params: Schema.Struct({}), result: Schema.String })
  const calls = (connection: Connection.Service, client: Client.Service, session: Session.Session) => ({
    right: [
      connection.request("session/set_mode", { sessionId: "s", modeId: "m" }),
      client.request(Ping, { n: 1 }),
    ] as const,
    wrong: [
      // @ts-expect-error no such method
      connection.request("session/create", {}),
      // @ts-expect-error the prompt is missing
      connection.send("session/prompt", { sessionId: "s" }),
      // @ts-expect-error a request is no notification
      connection.notify("session/new", { cwd: "/", mcpServers: [] }),
      // @ts-expect-error an image needs its data
      session.ask([{ type: "image", mimeType: "image/png" }]),
      // @ts-expect-error the Schema says number
      client.request(Ping, { n: "1" }),
      // @ts-expect-error a custom method needs its underscore
      client.request(Bare, {}),
    ],
  })
  expectTypeOf<Effect.Success<ReturnType<typeof calls>["right"][1]>>().toEqualTypeOf<string>()
})

it("error channels are narrow", () => {
  expectTypeOf<Failures<ReturnType<Connection.Service["newSession"]>>>().toEqualTypeOf<Wire>()
  expectTypeOf<Failures<ReturnType<Connection.Service["notify"]>>>().toEqualTypeOf<
    "InvalidRequest" | "ConnectionClosed"
  >()
  expectTypeOf<Stream.Error<Connection.Service["events"]>["_tag"]>().toEqualTypeOf<"ConsumerConflict">()
  expectTypeOf<Failures<ReturnType<Session.Session["prompt"]>>>().toEqualTypeOf<
    "Unsupported" | "InvalidRequest" | "ConnectionClosed"
  >()
  expectTypeOf<Failures<Session.Turn["settled"]>>().toEqualTypeOf<
    Wire | "LoginRequired" | "UnpermittedChange" | "BudgetExceeded" | "InvalidOutput" | "Unsupported"
  >()
  expectTypeOf<Effect.Error<Session.Session["cancel"]>>().toBeNever()
})

it("a response narrows by its method, and acceptance has no stop reason", () => {
  type Opened = Extract<Connection.Event, { _tag: "Response"; method: "session/new" }>["result"]
  expectTypeOf<Extract<Opened, { _tag: "Success" }>["success"]["sessionId"]>().toEqualTypeOf<string>()
  expectTypeOf<keyof Effect.Success<Session.Turn["accepted"]>>().toEqualTypeOf<"messageId">()
})

it("a client with no options needs only an agent and a Scope, wherever it is made", () => {
  const two = Effect.all([Client.make(), Client.make({ protocol: 1 })])
  expectTypeOf<Effect.Services<typeof two>>().toEqualTypeOf<Agent.Agent | Scope.Scope>()
})
