import { Sim, SimAgent } from "@acp-effect/testkit"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as TestClock from "effect/testing/TestClock"
import { get, label, simulate, versions } from "./bareClient.ts"

const asked = "session/request_permission"
const working = Effect.andThen(Sim.say("working"), Sim.hang)

describe.each(versions)("v%i", (version) => {
  it.effect("each prompt plays its scenario, and the last one repeats", () =>
    Effect.gen(function* () {
      const client = yield* simulate(
        { prompt: [Sim.say("first "), ({ text, number }) => Sim.say(`${text}${number} `)] },
        version,
      )
      for (const text of ["a", "b", "c"]) expect(yield* client.turn(text)).toBe("end_turn")
      expect(client.text()).toBe("first b2 c3 ")
    }),
  )

  it.effect("a turn can stop early or fail", () =>
    Effect.gen(function* () {
      const stop = Effect.andThen(Sim.tool({ title: "Try" }, Sim.stop("refusal")), Sim.say("never"))
      const client = yield* simulate(
        { prompt: [stop, Sim.fail("overloaded", { code: 529, data: { retry: true } })] },
        version,
      )
      expect(yield* client.turn()).toBe("refusal")
      expect(yield* client.turn()).toEqual({ code: 529, message: "overloaded", data: { retry: true } })
      expect(client.text()).toBe("")
    }),
  )

  it.effect("an hour's wait passes on the test clock", () =>
    Effect.gen(function* () {
      const client = yield* simulate(Effect.all([Sim.say("a"), Sim.wait("1 hour"), Sim.say("b")]), version)
      const ended = yield* client.begin()
      yield* client.next("agent_message_chunk")
      yield* TestClock.adjust("59 minutes")
      expect(client.text()).toBe("a")
      yield* TestClock.adjust("1 minute")
      expect(yield* ended).toBe("end_turn")
      expect(client.text()).toBe("ab")
    }),
  )

  it.effect("a cancel interrupts the scenario, unless that waits for it", () =>
    Effect.gen(function* () {
      const client = yield* simulate(
        { prompt: [working, Effect.all([Sim.awaitCancel, Sim.say(" anyway"), Sim.stop()])] },
        version,
      )
      for (const stopReason of ["cancelled", "end_turn"]) {
        const ended = yield* client.begin()
        yield* client.cancel
        expect(yield* ended).toBe(stopReason)
      }
      expect(client.text()).toBe("working anyway")
    }),
  )

  it.effect("only v2 withdraws a permission request on cancel", () =>
    Effect.gen(function* () {
      const client = yield* simulate(Sim.run("rm -r build"), version)
      const ended = yield* client.begin()
      const { id } = yield* client.next(asked)
      yield* client.cancel
      expect(yield* ended).toBe("cancelled")
      const withdrawn = client.frames.filter(({ method }) => method === "$/cancel_request")
      expect(withdrawn.map(({ params }) => params?.requestId)).toEqual(version === 2 ? [id] : [])
      yield* client.send({ id, result: { outcome: { outcome: "cancelled" } } })
      yield* client.sim.verify()
    }),
  )

  it.effect.each([
    ["allow_once", "new\n"],
    ["reject_once", "old\n"],
  ] as const)("an edit answered %s", ([kind, content]) =>
    Effect.gen(function* () {
      const fs = yield* FileSystem.FileSystem
      const cwd = yield* fs.makeTempDirectoryScoped()
      yield* fs.writeFileString(`${cwd}/a.txt`, "old\n")
      const client = yield* simulate(
        Effect.flatMap(Sim.edit("a.txt", "new\n"), (verdict) => Sim.say(verdict.kind)),
        version,
        { cwd },
      )
      const ended = yield* client.begin()
      const request = yield* client.next(asked)
      expect(JSON.stringify(request)).toContain(version === 1 ? '"oldText":"old\\n"' : "-old\\n+new\\n")
      yield* client.choose(request, kind)
      yield* ended
      expect(client.text()).toBe(kind)
      expect(yield* fs.readFileString(`${cwd}/a.txt`)).toBe(content)
    }).pipe(Effect.provide(NodeFileSystem.layer)),
  )

  it.effect("a subagent can be cancelled alone", () =>
    Effect.gen(function* () {
      const scenario = Effect.andThen(Sim.subagent("Helper", working), Sim.say(" parent"))
      const client = yield* simulate(scenario, version, { capabilities: version === 1 ? { subagents: {} } : {} })
      const ended = yield* client.begin()
      const sessionId = get(yield* client.next("agent_message_chunk"), "params.sessionId")
      expect(sessionId).toBe(get(yield* client.next("subagent_update"), "params.update.sessionId"))
      yield* client.send({ method: "session/cancel", params: { sessionId } })
      expect(yield* ended).toBe("end_turn")
      expect(JSON.stringify(yield* client.next("idle"))).toContain("cancelled")
      expect(client.text()).toBe("working parent")
    }),
  )

  it.effect("nothing is elicited from a client that did not offer it", () =>
    Effect.gen(function* () {
      const visit = Sim.elicit({ message: "Sign in", url: "https://example.com" })
      const client = yield* simulate(
        Effect.flatMap(visit, ({ action }) => Sim.say(action)),
        version,
      )
      yield* client.turn()
      expect(client.text()).toBe("unsupported")
    }),
  )
})

describe("v2 alone", () => {
  it.effect("a prompt during work is held, and a cancel refuses it", () =>
    Effect.gen(function* () {
      const client = yield* simulate({ prompt: [working, Sim.say("second")] }, 2)
      const ended = yield* client.begin()
      const withdrawn = yield* client.prompt()
      const held = yield* client.prompt()
      yield* client.send({ method: "$/cancel_request", params: { requestId: withdrawn.id } })
      expect(label(yield* withdrawn.response)).toBe("error -32800")
      yield* client.cancel
      expect(label(yield* held.response)).toBe("error -32800")
      expect(yield* ended).toBe("cancelled")
      expect(client.text()).toBe("working")
    }),
  )

  it.effect.each([
    [
      "hold",
      "user_message result running agent_message_chunk idle user_message result running agent_message_chunk idle",
    ],
    ["insert", "user_message result running user_message result agent_message_chunk agent_message_chunk idle"],
  ] as const)("whileBusy: %s", ([whileBusy, order]) =>
    Effect.gen(function* () {
      const client = yield* simulate(
        { whileBusy, prompt: [Effect.andThen(Sim.wait("1 minute"), Sim.say("a")), Sim.say("b")] },
        2,
      )
      yield* client.prompt()
      yield* client.prompt()
      yield* client.sim.waitFor("session/prompt", { count: 2 })
      yield* TestClock.adjust("1 minute")
      yield* client.next("idle", whileBusy === "hold" ? 2 : 1)
      expect(client.labels().slice(2).join(" ")).toBe(order)
    }),
  )

  it.effect("a retry with the same idempotency key does no work twice", () =>
    Effect.gen(function* () {
      const client = yield* simulate({ prompt: Sim.say("once"), verify: false }, 2)
      const submit = (text: string) =>
        Effect.flatMap(client.prompt(text, { idempotencyKey: "k" }), ({ response }) => response)
      expect((yield* submit("a")).result).toEqual((yield* submit("a")).result)
      expect(label(yield* submit("b"))).toBe("error -32602")
      expect(client.text()).toBe("once")
      expect(yield* client.sim.problems).toEqual([expect.stringContaining("idempotency key k")])
    }),
  )

  it.effect("a tool call and a terminal can be cancelled while they run, and only then", () =>
    Effect.gen(function* () {
      const scenario = Effect.all([
        Sim.tool({ id: "slow", title: "Slow", cancellable: true }, Sim.hang),
        Sim.run("watch", { ask: false, during: Sim.hang }),
      ])
      const { sessionId, ...client } = yield* simulate(scenario, 2)
      const ended = yield* client.begin()
      yield* client.next("tool_call_update", 2)
      expect(label(yield* client.call("tool_call/cancel", { sessionId, toolCallId: "slow" }))).toBe("result")
      const terminalId = get(yield* client.next("terminal_update"), "params.update.terminalId")
      expect(get(yield* client.next("tool_call_update", 3), "params.update.status")).toBe("cancelled")
      expect(label(yield* client.call("tool_call/cancel", { sessionId, toolCallId: "slow" }))).toBe("error -32602")
      yield* client.call("terminal/cancel", { sessionId, terminalId })
      expect(yield* ended).toBe("end_turn")
      expect(get(yield* client.next("terminal_update", 2), "params.update.exitStatus")).toEqual({ signal: "SIGTERM" })
    }),
  )

  it.effect("background work is listed, and outlives a cancel with its question still open", () =>
    Effect.gen(function* () {
      const scenario = Effect.andThen(
        Sim.background({ id: "job", title: "Job" }, Sim.ask({ command: "deploy" })),
        Sim.hang,
      )
      const client = yield* simulate(scenario, 2)
      const ended = yield* client.begin()
      const request = yield* client.next(asked)
      yield* client.cancel
      yield* ended
      expect(get(yield* client.next("idle"), "params.update.background")).toEqual([
        { type: "tool_call", toolCallId: "job" },
      ])
      yield* client.choose(request, "allow_once")
      expect(get(yield* client.next("idle", 2), "params.update.background")).toEqual([])
      expect(client.labels()).not.toContain("$/cancel_request")
    }),
  )

  it.effect("closing a session ends its work before the answer", () =>
    Effect.gen(function* () {
      const script: SimAgent.Script = {
        prompt: Effect.all([Sim.background({ title: "Job" }, Sim.hang), Sim.ignoreCancel, working]),
      }
      const client = yield* simulate(script, 2)
      yield* client.prompt()
      yield* client.next("agent_message_chunk")
      yield* client.call("session/close", { sessionId: client.sessionId })
      expect(client.labels().slice(-3)).toEqual(["tool_call_update", "idle", "result"])
    }),
  )
})
