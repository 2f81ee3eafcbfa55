import { inspect } from "node:util"
import { Supervisor } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { expect, it } from "@effect/vitest"
import { Effect, Option, Redacted, Tracer } from "effect"
import { opened, paramsOf, settle } from "./harness.ts"

it.effect("requests, turns and permission waits are spans, linked through _meta and free of content", () =>
  Effect.gen(function* () {
    const spans: Array<Tracer.NativeSpan> = []
    const tracer = Tracer.make({ span: (options) => spans[spans.push(new Tracer.NativeSpan(options)) - 1]! })
    const mcpServers = [{ name: "m", command: "/bin/m", env: { KEY: Redacted.make("private key") } }]
    const sim = yield* Effect.gen(function* () {
      const { session, sim } = yield* opened(
        Effect.andThen(Sim.ask({ command: "private command" }), Sim.say("private answer")),
        {},
        { mcpServers },
      )
      yield* Effect.andThen(Effect.withSpan(session.ask("private prompt", { meta: { mine: 1 } }), "app"), settle)
      return sim
    }).pipe(Effect.provide(Supervisor.layer({ reviewer: () => Effect.succeed("allow") })), Effect.withTracer(tracer))

    const named = (name: string) => spans.find((span) => span.name === name)!
    const context = (name: string) => `00-${named(name).traceId}-${named(name).spanId}-01`
    expect(spans.map(({ name }) => name)).toEqual(
      expect.arrayContaining(["acp initialize", "Supervisor.waitForPerson"]),
    )
    expect(Option.getOrUndefined(named("acp turn").parent)).toBe(named("app"))
    expect(named("acp turn").attributes.get("acp.stop_reason")).toBe("end_turn")
    expect(yield* paramsOf(sim, "session/new")).toMatchObject([{ _meta: { traceparent: context("acp session/new") } }])
    expect(yield* paramsOf(sim, "session/prompt")).toMatchObject([
      { _meta: { mine: 1, traceparent: context("acp turn") } },
    ])
    expect(
      inspect(
        spans.map(({ name, attributes, events }) => [name, attributes, events]),
        { depth: 9 },
      ),
    ).not.toContain("private")
    for (const span of spans.filter(({ name }) => name.startsWith("acp")))
      expect(inspect(span.status, { depth: 9 })).not.toContain("private")
  }),
)
