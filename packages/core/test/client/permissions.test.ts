import { Elicitations, Files, SessionState, Supervisor, Terminals } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { describe, expect, it } from "@effect/vitest"
import { Effect, FileSystem, Layer, Stream } from "effect"
import { TestClock } from "effect/testing"
import { writeFileSync } from "node:fs"
import { isRunning } from "../fixtures/processes.ts"
import { workspace } from "../permission/harness.ts"
import { cwd, eventsUntil, opened, settle, versions } from "./harness.ts"

const manual = Effect.provide(Supervisor.layer({ reviewer: "manual" }))
const nextRequest = Supervisor.Supervisor.use(({ requests }) =>
  Effect.flatMap(Stream.runHead(requests), Effect.fromOption),
)
const pending = Supervisor.Supervisor.use((supervisor) => supervisor.pending)
const tool = (kind: string, ask = true) =>
  Effect.flatMap(Sim.tool({ title: "Work", kind, paths: ["a.txt"], ask }), (verdict) => Sim.say(`${verdict.kind} `))

describe.each(versions)("v%i", (protocol) => {
  it.effect("by default reads pass and all else is rejected, each with a decision before the turn's end", () =>
    Effect.gen(function* () {
      const { session } = yield* opened(Effect.all([tool("read"), tool("edit"), tool("execute")]), { protocol })
      expect((yield* session.ask("go")).text.split(/\s+/)).toEqual(["allow_once", "reject_once", "reject_once", ""])
      const decisions = (yield* eventsUntil(session, "TurnEnded")).filter((event) => event._tag === "PermissionDecided")
      expect(decisions.map(({ by }) => by._tag)).toEqual(["Mode", "Nobody", "Nobody"])
    }),
  )

  it.effect("client rule 28: a request is judged with its tool call folded in", () =>
    Effect.gen(function* () {
      const earlier = Sim.update({ sessionUpdate: "tool_call_update", toolCallId: "t", title: "Edit", kind: "edit" })
      const { session } = yield* opened(
        Effect.andThen(earlier, Sim.ask({ toolCall: { toolCallId: "t", locations: [{ path: "/work/a" }] } })),
        { protocol },
      )
      yield* session.prompt("go")
      expect(yield* nextRequest).toMatchObject({ kind: "edit", paths: [{ relative: "a" }] })
      expect(SessionState.toolCall(yield* session.state, "t")?.locations).toEqual([{ path: "/work/a" }])
    }).pipe(manual),
  )

  it.effect("idleness does not count while a person decides, and other sessions flow", () =>
    Effect.gen(function* () {
      const prompt = ({ text }: Sim.Turn) => (text === "edit" ? tool("edit") : Sim.say("other"))
      const { session, client } = yield* opened(prompt, { protocol, deadlines: { idle: "10 seconds" } })
      const turn = yield* session.prompt("edit")
      const { id } = yield* nextRequest
      yield* TestClock.adjust("2 minutes")
      expect((yield* (yield* client.newSession({ cwd })).ask("talk")).text).toBe("other")
      yield* Supervisor.Supervisor.use(({ answer }) => answer(id, "allow"))
      expect((yield* turn.settled).text).toBe("allow_once ")
    }).pipe(manual),
  )

  it.effect(
    `client rule ${23 + protocol}: a cancel takes the turn's question away, and the agent is answered cancelled`,
    () =>
      Effect.gen(function* () {
        const { session, sim } = yield* opened(tool("edit"), { protocol })
        yield* Effect.all([session.prompt("go"), nextRequest, session.cancel])
        const events = yield* eventsUntil(session, "TurnEnded")
        expect(events.filter((event) => event._tag === "PermissionDecided")).toMatchObject([{ verdict: "cancel" }])
        expect((yield* sim.waitFor("session/request_permission")).result).toEqual({ outcome: { outcome: "cancelled" } })
        expect(yield* pending).toEqual([])
      }).pipe(manual),
  )

  it.effect("an edit made without asking cancels the turn and fails it, naming the file", () =>
    Effect.gen(function* () {
      const { session, sim } = yield* opened(
        { prompt: [Effect.andThen(tool("edit", false), Sim.hang), tool("edit", false)] },
        { protocol },
      )
      for (let n = 0; n < 2; n++)
        expect((yield* Effect.flip(session.ask("go"))).message).toBe("The agent changed /work/a.txt without permission")
      yield* sim.waitFor("session/cancel")
    }),
  )

  it.effect("replayed edits are history, not violations", () =>
    Effect.gen(function* () {
      const { session, client } = yield* opened({ prompt: [tool("edit"), Sim.say("fine")] }, { protocol })
      expect((yield* session.ask("go")).changedFiles).toEqual(["/work/a.txt"])
      yield* session.close
      const again = yield* client.loadSession(session.id, { cwd })
      expect(yield* again.ask("more")).toMatchObject({ text: "fine", changedFiles: [] })
      expect((yield* eventsUntil(again, "TurnEnded")).map(({ _tag }) => _tag)).not.toContain("ChangedWithoutPermission")
    }).pipe(Effect.provide(Supervisor.layer({ reviewer: () => Effect.succeed("allow") }))),
  )

  it.effect("a form is answered later, through the same kind of list", () =>
    Effect.gen(function* () {
      const form = Sim.elicit({ message: "Name?", fields: { name: { type: "string" } }, required: ["name"] })
      const { session } = yield* opened(
        Effect.flatMap(form, (reply) => Sim.say(JSON.stringify(reply.content))),
        { protocol },
      )
      const { requests, answer } = yield* Elicitations.Elicitations
      const turn = yield* session.prompt("go")
      const { id } = yield* Effect.flatMap(Stream.runHead(requests), Effect.fromOption)
      yield* answer(id, { action: "accept", content: { name: "acp" } })
      expect((yield* turn.settled).text).toBe('{"name":"acp"}')
    }).pipe(Effect.provide(Elicitations.layer())),
  )

  it.effect("a cancel takes a child's question away too", () =>
    Effect.gen(function* () {
      const { session } = yield* opened(
        { prompt: Sim.subagent("Helper", tool("edit")), faults: { ignoreCancel: protocol === 1 } },
        { protocol },
      )
      yield* Effect.all([session.prompt("go"), nextRequest, session.cancel, settle])
      expect(yield* pending).toEqual([])
    }).pipe(manual),
  )
})

it.effect("client rule 24: a v1 request that crosses our cancel is cancelled too, whatever the mode", () =>
  Effect.gen(function* () {
    const { session } = yield* opened(Effect.andThen(Sim.awaitCancel, tool("edit")), { protocol: 1 })
    const turn = yield* session.prompt("go")
    yield* Effect.andThen(settle, turn.cancel)
    expect((yield* turn.settled).text).toBe("cancelled ")
  }).pipe(Effect.provide(Supervisor.layer({ mode: "allow-all" }))),
)

it.effect("client rule 25: a v2 cancel leaves the requests of background work open", () =>
  Effect.gen(function* () {
    const { session } = yield* opened(Effect.andThen(Sim.background({ title: "Job" }, Sim.ask({})), Sim.hang), {
      protocol: 2,
    })
    const turn = yield* session.prompt("go")
    const { id } = yield* nextRequest
    yield* Effect.all([turn.cancel, turn.settled, settle])
    expect(yield* pending).toMatchObject([{ id }])
  }).pipe(manual),
)

const hosting = Layer.provideMerge(
  Layer.mergeAll(Files.layer, Terminals.layer, Supervisor.layer({ mode: "allow-all" })),
  NodeServices.layer,
)

it.live("a file written through the client counts as changed, and a terminal dies with its session", () =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    const folder = yield* fs.realPath(yield* fs.makeTempDirectoryScoped())
    const prompt = Effect.gen(function* () {
      yield* Sim.writeFile("a.txt", "new")
      const terminal = (yield* Sim.request("terminal/create", { command: "echo $$; exec sleep 60" })) as {
        terminalId: string
      }
      const output = Effect.map(
        Sim.request("terminal/output", terminal),
        (result) => (result as { output: string }).output,
      )
      yield* Sim.say(yield* Effect.repeat(output, { until: (text) => text !== "" }))
    })
    const { session } = yield* opened(prompt, { protocol: 1 }, { cwd: folder })
    const { text, changedFiles } = yield* session.ask("go")
    expect([changedFiles, isRunning(text.trim())]).toEqual([[`${folder}/a.txt`], true])
    yield* session.close
    expect(isRunning(text.trim())).toBe(false)
  }).pipe(Effect.provide(hosting)),
)

it.live("a write that the agent does not wait for lands before its turn ends", () =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    const folder = yield* fs.realPath(yield* fs.makeTempDirectoryScoped())
    const write = ({ sessionId }: Sim.Turn) =>
      Sim.send({
        id: "w",
        method: "fs/write_text_file",
        params: { sessionId, path: `${folder}/a.txt`, content: "new" },
      })
    const { session } = yield* opened(write, { protocol: 1 }, { cwd: folder })
    expect((yield* session.ask("go")).changedFiles).toEqual([`${folder}/a.txt`])
    expect(yield* fs.readFileString(`${folder}/a.txt`)).toBe("new")
  }).pipe(Effect.provide(hosting)),
)

it.live.each(["read-only", "allow-all"] as const)(
  "what one turn was allowed and did not use is judged anew in the next (%s)",
  (mode) =>
    Effect.gen(function* () {
      const folder = yield* workspace({ a: "old" })
      const call = { title: "Edit", kind: "edit", input: { path: `${folder}/a` } } as const
      const prompt = [Sim.tool({ ...call, ask: true }), Effect.ignore(Sim.writeFile("a", "new"))]
      const answers: Array<"allow"> = ["allow"]
      const supervisor = { reviewer: () => Effect.sync(() => answers.pop() ?? "reject") }
      const { session } = yield* opened({ prompt }, { protocol: 1 }, { cwd: folder, supervisor })
      yield* Effect.andThen(
        session.ask("1"),
        mode === "read-only" ? Effect.provide(session.ask("2"), Supervisor.layer({ mode })) : session.ask("2"),
      )
      expect(yield* (yield* FileSystem.FileSystem).readFileString(`${folder}/a`)).toBe("old")
    }).pipe(Effect.provide(hosting)),
)

it.live("an edit that one turn was allowed does not excuse an unasked one in the next", () =>
  Effect.gen(function* () {
    const folder = yield* workspace({ a: "old" })
    const call = { title: "Edit", kind: "edit", input: { path: `${folder}/a` } } as const
    const { session } = yield* opened(
      {
        prompt: [
          Sim.tool({ ...call, ask: true }),
          Sim.tool(
            call,
            Effect.sync(() => writeFileSync(`${folder}/a`, "new")),
          ),
        ],
      },
      {},
      { cwd: folder },
    )
    yield* session.ask("1")
    const second = Effect.provide(session.ask("2"), Supervisor.layer({ mode: "read-only" }))
    expect(yield* Effect.flip(second)).toMatchObject({ _tag: "UnpermittedChange", paths: [`${folder}/a`] })
  }).pipe(Effect.provide(hosting)),
)

it.effect.each(versions)("a cancel takes the turn's form with it (v%i)", (protocol) =>
  Effect.gen(function* () {
    const desk = yield* Elicitations.make()
    const form = Sim.elicit({ message: "Deploy?", fields: { sure: { type: "boolean" } } })
    const { sim, session } = yield* Effect.provideService(opened(form, { protocol }), Elicitations.Elicitations, desk)
    const turn = yield* session.prompt("go")
    yield* Effect.all([Stream.runHead(desk.requests), turn.cancel, turn.settled, sim.quiet])
    expect(yield* desk.pending).toEqual([])
  }),
)
