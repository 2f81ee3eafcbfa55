import { Connection } from "@acp-effect/core"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { describe, expect, layer } from "@effect/vitest"
import { Deferred, Effect, Fiber, Queue, Stream } from "effect"
import { fixture, isRunning } from "../fixtures/processes.ts"
import { replayLength } from "../fixtures/sdkAgent.ts"
import { counted, textOf } from "./harness.ts"

const place = { cwd: "/", mcpServers: [] }
const say = (sessionId: string, text: string) => ({ sessionId, prompt: [{ type: "text" as const, text }] })

layer(NodeServices.layer, { excludeTestServices: true })((it) => {
  describe.each([1, 2] as const)("against an agent on the official SDK, v%i", (version) => {
    const start = Effect.gen(function* () {
      const pid = yield* Deferred.make<number>()
      const onStderr = (text: string) => Effect.asVoid(Deferred.succeed(pid, Number.parseInt(text)))
      const connection = yield* Connection.spawn({ ...fixture("sdkAgentProcess.ts", String(version)), onStderr })
      yield* connection.initialize(
        version === 1 ? { protocolVersion: 1 } : { protocolVersion: 2, info: { name: "test", version: "1" } },
      )
      return { connection, pid: yield* Deferred.await(pid) }
    })

    it.effect("client rule 9: a slow consumer has applied the whole replay at the response, and nothing later", () =>
      Effect.gen(function* () {
        const { connection } = yield* start
        const ticket = yield* version === 1
          ? connection.send("session/load", { sessionId: "old", ...place })
          : connection.send("session/resume", { sessionId: "old", ...place, replayFrom: { type: "start" } })
        yield* Effect.forkChild(Effect.andThen(ticket.result, connection.prompt(say("old", "later"))))

        let applied = ""
        let atResponse: string | undefined
        const apply = (event: Connection.Event) =>
          Effect.map(
            Effect.promise(() => new Promise(setImmediate)),
            () => {
              if (event._tag === "Response" && event.id === ticket.id) atResponse = applied
              applied += textOf([event])
            },
          )
        const consumer = yield* Effect.forkChild(
          Stream.runForEach(
            Stream.takeUntil(connection.events, (event) => textOf([event]) === "echo later"),
            apply,
          ),
        )
        yield* ticket.applied
        expect(atResponse).toBe(counted(replayLength))
        yield* Fiber.join(consumer)
        expect(applied).toBe(`${counted(replayLength)}echo later`)
      }),
    )

    it.effect("a permission answered much later, from another fiber, holds nothing else up", () =>
      Effect.gen(function* () {
        const { connection } = yield* start
        const asked = yield* Deferred.make<Connection.PermissionRequested>()
        const said = yield* Queue.unbounded<string>()
        const apply = (event: Connection.Event) =>
          event._tag === "PermissionRequested"
            ? Deferred.succeed(asked, event)
            : textOf([event])
              ? Queue.offer(said, textOf([event]))
              : Effect.void
        yield* Effect.forkChild(Stream.runForEach(connection.events, apply))
        yield* connection.send("session/prompt", say((yield* connection.newSession(place)).sessionId, "ask"))
        const { decision } = yield* Deferred.await(asked)

        const other = yield* connection.newSession(place)
        for (let n = 0; n < 50; n++) {
          yield* connection.prompt(say(other.sessionId, String(n)))
          expect(yield* Queue.take(said)).toBe(`echo ${n}`)
        }
        yield* Deferred.succeed(decision, { outcome: "selected", optionId: "yes" })
        expect(yield* Queue.take(said)).toBe("selected")
      }),
    )

    it.effect("closure fails every waiter", () =>
      Effect.gen(function* () {
        const { connection, pid } = yield* start
        const { sessionId } = yield* connection.newSession(place)
        process.kill(pid, "SIGSTOP")
        const ticket = yield* connection.send("session/prompt", say(sessionId, "ask"))
        const waits: Array<Effect.Effect<unknown, unknown>> = [
          ticket.applied,
          ticket.result,
          connection.newSession(place),
        ]
        const waiters = yield* Effect.forkChild(Effect.forEach(waits, Effect.flip, { concurrency: "unbounded" }), {
          startImmediately: true,
        })
        process.kill(pid, "SIGKILL")
        expect(yield* Fiber.join(waiters)).toMatchObject(
          waits.map(() => ({ _tag: "ConnectionClosed", signal: "SIGKILL" })),
        )
      }),
    )

    it.effect("closing the Scope leaves no process", () =>
      Effect.gen(function* () {
        const { pid } = yield* Effect.scoped(
          Effect.tap(start, ({ pid }) => Effect.sync(() => expect(isRunning(pid)).toBe(true))),
        )
        expect(isRunning(pid)).toBe(false)
      }),
    )
  })
})
