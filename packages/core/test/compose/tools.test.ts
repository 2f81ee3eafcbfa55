import { type Client, Policy, type Profile, type Session, Supervisor } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Context, Deferred, Effect, Exit, Fiber, Schema, Scope } from "effect"
import { Tool, Toolkit } from "effect/ai"
import { TestClock } from "effect/testing"
import { expectTypeOf } from "vitest"
import { connected, cwd, paramsOf, versions } from "../client/harness.ts"

const parameters = Schema.Struct({ command: Schema.String, path: Schema.optionalKey(Schema.String) })
const tools = Toolkit.make(Tool.make("note", { parameters, success: Schema.String, failure: Schema.String }))
const noting = (note: (command: string) => Effect.Effect<string, string>) =>
  Effect.provide(tools.toLayer({ note: ({ command }) => note(command) }))
const echo = noting((command) => Effect.succeed(`noted ${command}`))
const calls = (input: Record<string, unknown>, ask = true) =>
  Effect.flatMap(Sim.callTool("note", input, { ask }), ({ output }) => Sim.say(`${output}`))

interface Server {
  readonly url: string
  readonly headers: ReadonlyArray<{ readonly value: string }>
}
const serversIn = (params: ReadonlyArray<unknown>) =>
  (params as Array<{ mcpServers: Array<Server> }>).flatMap(({ mcpServers }) => mcpServers)

describe.each(versions)("v%d", (protocol) => {
  it.effect("giving a tool allows it, and its arguments are no command and no path", () =>
    Effect.gen(function* () {
      const rules = [Policy.deny({ commands: ["git push"] }), Policy.deny({ paths: [".env"] })]
      const { client } = yield* connected({ prompt: calls({ command: "git push", path: ".env" }) }, { protocol })
      const session = yield* client.newSession({
        cwd,
        tools,
        supervisor: { policy: Policy.make({ mode: "read-only", rules }) },
      })
      expect(yield* session.ask("go")).toMatchObject({ text: "noted git push", refused: [] })
    }).pipe(echo),
  )

  it.effect.each([true, false])("a rule holds in the handler, whether or not the agent asks (%s)", (ask) =>
    Effect.gen(function* () {
      const seen: Array<unknown> = []
      const policy = Policy.make({ mode: "allow-all", rules: [Policy.ask({ tools: ["app/note"] })] })
      const { client } = yield* connected({ prompt: calls({ command: "x" }, ask) }, { protocol })
      const session = yield* client
        .newSession({
          cwd,
          tools,
          supervisor: { policy, reviewer: ({ input }) => Effect.sync(() => (seen.push(input), "reject")) },
        })
        .pipe(noting(() => Effect.die("It ran")))
      expect(yield* session.ask("go")).toMatchObject({
        text: expect.stringContaining("refused"),
        refused: [{ tool: "app/note" }],
      })
      expect(seen).toEqual(['command: "x"'])
    }),
  )

  it.effect("a slow tool stops the idle deadline, and is interrupted with its turn", () =>
    Effect.gen(function* () {
      const [started, interrupted] = [yield* Deferred.make<void>(), yield* Deferred.make<void>()]
      const slow = Effect.andThen(Deferred.succeed(started, undefined), Effect.never).pipe(
        Effect.onInterrupt(() => Deferred.succeed(interrupted, undefined)),
      )
      const prompt = Effect.andThen(Sim.ignoreCancel, calls({ command: "x" }))
      const { client } = yield* connected({ prompt }, { protocol, deadlines: { idle: "1 second" } })
      const turn = yield* (yield* noting(() => slow)(client.newSession({ cwd, tools }))).prompt("go")
      yield* Effect.andThen(Deferred.await(started), TestClock.adjust("10 seconds"))
      const settling = yield* Effect.forkChild(turn.settled)
      yield* Effect.andThen(turn.cancel, Deferred.await(interrupted))
      expect((yield* Fiber.join(settling)).stopReason).toBe("cancelled")
    }),
  )

  it.effect("a resumed or forked session has the tools too, and the model reads a failure", () =>
    Effect.gen(function* () {
      const { client } = yield* connected({ prompt: calls({ command: "x" }) }, { protocol })
      const id = yield* Effect.scoped(Effect.map(echo(client.newSession({ cwd, tools })), (it) => it.id))
      const session = yield* noting(() => Effect.fail("Out of ink"))(client.resumeSession(id, { cwd, tools }))
      for (const each of [session, yield* session.fork()]) expect((yield* each.ask("go")).text).toContain("Out of ink")
    }),
  )
})

it.live("each session has a server of its own, which wants its secret and ends with it", () =>
  Effect.gen(function* () {
    const { sim, client } = yield* connected({ prompt: calls({ command: "x" }) })
    const scope = yield* Scope.make()
    const open = (who: string) =>
      noting(() => Effect.succeed(who))(Scope.provide(client.newSession({ cwd, tools }), scope))
    const sessions = [yield* open("first"), yield* open("second"), yield* client.newSession({ cwd })]
    const said = yield* Effect.forEach(sessions, ({ ask }) => Effect.map(ask("go"), ({ text }) => text))
    expect(said).toEqual(["first", "second", "There is no tool note"])

    const [first, second] = serversIn(yield* paramsOf(sim, "session/new"))
    const status = (authorization: string) =>
      Effect.promise(() =>
        fetch(first!.url, { headers: { authorization } }).then(
          ({ status }) => status,
          () => "closed",
        ),
      )
    expect(yield* Effect.forEach(["", second!.headers[0]!.value, first!.headers[0]!.value], status)).toEqual([
      401, 401, 405,
    ])
    yield* Scope.close(scope, Exit.void)
    expect(yield* status(first!.headers[0]!.value)).toBe("closed")
  }),
)

it.effect("an agent that shares servers between sessions gets a process for each session with tools", () =>
  Effect.gen(function* () {
    const profile: Profile.Profile = {
      names: ["sharing"],
      program: "",
      tried: false,
      dialect: { sharesMcpServers: true },
    }
    const { sim, client } = yield* connected({ prompt: calls({ command: "x" }) }, { profile })
    const session = yield* client.newSession({ cwd, tools })
    expect((yield* session.ask("go")).text).toBe("noted x")
    expect(yield* sim.connections).toMatchObject([{ open: true }, { open: true }])
    yield* session.close
    expect(yield* sim.connections).toMatchObject([{ open: true }, { open: false }])
  }).pipe(echo),
)

it.effect("so does a session that an agent could not close, and would resume with its old server", () =>
  Effect.gen(function* () {
    const { sim, client } = yield* connected({ prompt: calls({ command: "x" }), without: ["close"] }, { protocol: 1 })
    const { id } = yield* Effect.scoped(client.newSession({ cwd, tools }))
    expect((yield* (yield* client.resumeSession(id, { cwd, tools })).ask("go")).text).toBe("noted x")
    expect(yield* sim.connections).toHaveLength(2)
  }).pipe(echo),
)

it("the tools' handlers and services are in the requirements", () => {
  class Database extends Context.Service<Database, {}>()("Database") {}
  const kit = Toolkit.make(Tool.make("lookup", { dependencies: [Database] }))
  const withTools = (client: Client.Service) => client.newSession({ tools: kit })
  const without = (client: Client.Service) => client.newSession({ cwd })
  expectTypeOf<Effect.Services<ReturnType<typeof withTools>>>().toEqualTypeOf<
    Scope.Scope | Tool.Handler<"lookup"> | Database
  >()
  expectTypeOf<Effect.Services<ReturnType<typeof without>>>().toEqualTypeOf<Scope.Scope>()
})

it.effect.each([
  ["a person", true, {}, ["rm", "ls"], "rm"],
  ["a person, for the calls that it picks", ({ command }: { command: string }) => command === "rm", {}, ["rm"], "rm"],
  ["a person, if it cannot say", () => Effect.die("Broken"), {}, ["rm", "ls"], "rm"],
  ["nobody if a rule allows it", true, { rules: [Policy.allow({ tools: ["app/note"] })] }, [], undefined],
  ["nobody in allow-all", true, { mode: "allow-all" }, [], undefined],
] as const)("a tool that needs approval asks %s", ([, needsApproval, policy, asked, refused]) =>
  Effect.gen(function* () {
    const careful = Toolkit.make(Tool.make("note", { parameters, success: Schema.String, needsApproval }))
    const [seen, ran]: [Array<unknown>, Array<string>] = [[], []]
    const reviewer = ({ input }: { readonly input?: string }) =>
      Effect.sync(() => (seen.push(input), input?.includes("rm") ? ("reject" as const) : ("allow" as const)))
    const { client } = yield* connected({ prompt: Effect.all([calls({ command: "rm" }), calls({ command: "ls" })]) })
    const session = yield* client
      .newSession({ cwd, tools: careful, supervisor: { policy: Policy.make(policy), reviewer } })
      .pipe(Effect.provide(careful.toLayer({ note: ({ command }) => Effect.sync(() => (ran.push(command), "")) })))
    yield* session.ask("go")
    expect(seen).toEqual(asked.map((command) => `command: "${command}"`))
    expect(ran).toEqual(["rm", "ls"].filter((command) => command !== refused))
  }),
)

it.effect("a handler that asks the session which waits for it gets an error", () =>
  Effect.gen(function* () {
    const { client } = yield* connected({ prompt: calls({ command: "x" }) })
    const session: Session.Session = yield* client
      .newSession({ cwd, tools })
      .pipe(noting(() => Effect.mapBoth(session.ask("And?"), { onSuccess: String, onFailure: String })))
    expect((yield* session.ask("go")).text).toContain("a session that waits for it")
  }),
)

it.effect("so does one that asks a session whose own tool waits for it", () =>
  Effect.gen(function* () {
    const { client } = yield* connected({ prompt: ({ text }: Sim.Turn) => calls({ command: text }) })
    const asks = (other: () => Session.Session) =>
      noting(() => Effect.mapBoth(other().ask("And?"), { onSuccess: ({ text }) => text, onFailure: String }))
    const first: Session.Session = yield* asks(() => second)(client.newSession({ cwd, tools }))
    const second: Session.Session = yield* asks(() => first)(client.newSession({ cwd, tools }))
    expect((yield* first.ask("go")).text).toContain("a session that waits for it")
  }),
)

it.effect("the supervisor around a turn governs a session that its tool opens", () =>
  Effect.gen(function* () {
    const prompt = ({ text }: Sim.Turn) => (text === "outer" ? calls({ command: "x" }) : Sim.run("make"))
    const { client } = yield* connected({ prompt }).pipe(Effect.provide(Supervisor.layer({ mode: "allow-all" })))
    const inner = Effect.flatMap(client.newSession({ cwd }), (it) => it.ask("inner"))
    const refusals = Effect.mapBoth(inner, {
      onSuccess: ({ refused }) => `${refused.length} refused`,
      onFailure: String,
    })
    const session = yield* client.newSession({ cwd, tools }).pipe(noting(() => Effect.scoped(refusals)))
    const strict = Effect.provide(session.ask("outer"), Supervisor.layer({ mode: "read-only" }))
    expect([(yield* strict).text, (yield* session.ask("outer")).text]).toEqual(["1 refused", "0 refused"])
  }),
)
