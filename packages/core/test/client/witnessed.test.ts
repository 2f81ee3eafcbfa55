/** Snapshots and the sandbox around the turns of a session that lasts. */
import { Client, Files, Policy, Supervisor } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { expect, it } from "@effect/vitest"
import { Effect, Exit, Fiber, Latch, Schedule, Scope, Stream } from "effect"
import { spawn } from "node:child_process"
import {
  closeSync,
  existsSync,
  globSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs"
import { join } from "node:path"
import { noBubblewrap } from "../fixtures/bubblewrap.ts"
import { onNode, workspace } from "../permission/harness.ts"
import { connected, eventsUntil, opened, versions } from "./harness.ts"

const writes = (cwd: string, ask = false) =>
  Sim.tool(
    { title: "Build", kind: "execute", input: { command: "make" }, ask },
    Effect.sync(() => writeFileSync(join(cwd, "a"), "new")),
  )

const witnessed = (cwd: string, script: Parameters<typeof opened>[0], supervisor?: Supervisor.Options) =>
  opened(script, { witness: { store: join(cwd, "../store") } }, { cwd, supervisor })

it.live("an unasked command that changes a file between turns fails the next one", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old" })
    const { sim, session } = yield* witnessed(cwd, {})
    yield* Effect.andThen(session.ask("1"), sim.perform(writes(cwd)))
    yield* eventsUntil(session, "ChangedWithoutPermission")
    expect(yield* Effect.flip(session.ask("2"))).toMatchObject({ _tag: "UnpermittedChange", paths: [join(cwd, "a")] })
    expect((yield* session.ask("3")).changes).toEqual([])
  }).pipe(onNode),
)

it.live("an allowed one does not, nor does what the user saves between turns", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old" })
    const { sim, session } = yield* witnessed(cwd, {}, { reviewer: () => Effect.succeed("allow") })
    yield* Effect.andThen(session.ask("1"), sim.perform(writes(cwd, true)))
    writeFileSync(join(cwd, "mine"), "")
    yield* sim.quiet
    for (const text of ["2", "3"]) expect((yield* session.ask(text)).changes).toEqual([])
  }).pipe(onNode),
)

it.live("a turn whose session is closed under it is still compared", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old" })
    const { session } = yield* witnessed(cwd, { prompt: Effect.all([writes(cwd), Sim.run("ls"), Sim.hang]) })
    const asking = yield* Effect.forkChild(Effect.flip(session.ask("1")))
    yield* Effect.andThen(eventsUntil(session, "PermissionDecided"), session.close)
    expect(yield* Fiber.join(asking)).toMatchObject({ _tag: "UnpermittedChange", paths: [join(cwd, "a")] })
  }).pipe(onNode),
)

it.live.skipIf(noBubblewrap)(
  "with bubblewrap, a denied file that the user has saved anew is hidden again in the next turn",
  () =>
    Effect.gen(function* () {
      const cwd = yield* workspace({ ".env": "OLD" })
      const scenario = { version: 1, adoptSessions: true, prompt: [{ readFile: ".env" }, { say: "read: {{result}}" }] }
      writeFileSync(join(cwd, "../agent.json"), JSON.stringify(scenario))
      const bin = join(import.meta.dirname, "../../../cli/src/bin.ts")
      const agent = `"${process.execPath}" --conditions=acp-effect-source "${bin}" sim "${cwd}/../agent.json"`
      const supervisor = Supervisor.layer({ policy: Policy.make({ rules: [Policy.deny({ paths: [".env"] })] }) })
      const client = yield* Effect.provide(Client.connect(agent, { witness: false, workspace: { cwd } }), supervisor)
      const session = yield* client.newSession({ cwd })
      expect((yield* session.ask("1")).text).toMatch(/^read: error/)
      writeFileSync(join(cwd, "saved"), "NEW")
      renameSync(join(cwd, "saved"), join(cwd, ".env"))
      expect((yield* session.ask("2")).text).toMatch(/^read: error/)
    }).pipe(onNode),
)

it.live.each(versions)("in v%d, a command inherits no answer from another call with its id", (protocol) =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old" })
    const call = (command: string, ask: boolean, work: Sim.Scenario = Effect.void) =>
      Sim.tool({ id: "same", title: command, kind: "execute", input: { command }, ask }, work)
    const write = Effect.sync(() => writeFileSync(join(cwd, "a"), crypto.randomUUID()))
    const swap = Sim.update({ sessionUpdate: "tool_call_update", toolCallId: "same", rawInput: { command: "make" } })
    const prompt = [
      Effect.andThen(call("ls", true), call("make", false, write)),
      Effect.andThen(call("make", false, write), call("ls", true)),
      call("ls", true, Effect.andThen(swap, write)),
    ]
    const { session } = yield* opened({ prompt }, { protocol, witness: { store: join(cwd, "../store") } }, { cwd })
    for (const _ of prompt)
      expect(yield* Effect.flip(session.ask("Go"))).toMatchObject({
        _tag: "UnpermittedChange",
        paths: [join(cwd, "a")],
      })
  }).pipe(onNode),
)

it.live.each(versions)("in v%d, a refused command stays refused when its id comes again", (protocol) =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old" })
    const call = (command: string) =>
      Sim.tool({ id: "same", title: command, kind: "execute", input: { command }, ask: true })
    const userSaves = Effect.sync(() => writeFileSync(join(cwd, "a"), "mine"))
    const prompt = Effect.all([call("make"), call("ls"), userSaves])
    const { session } = yield* opened({ prompt }, { protocol, witness: { store: join(cwd, "../store") } }, { cwd })
    expect(yield* session.ask("Go")).toMatchObject({ changes: [{ path: "a" }], changedFiles: [] })
  }).pipe(onNode),
)

it.live("sessions in one folder share snapshots, and none is given one from before its turn", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace()
    const prompt = ({ text }: { readonly text: string }) => Sim.edit(text, "new")
    const { client } = yield* connected({ prompt }, { witness: { store: join(cwd, "../store") } })
    const asks = Effect.fnUntraced(function* (name: string) {
      const session = yield* client.newSession({ cwd, supervisor: { mode: "allow-edits" } })
      for (const file of [`${name}1`, `${name}2`, `${name}3`])
        expect((yield* session.ask(file)).changedFiles).toEqual([join(cwd, file)])
    })
    yield* Effect.forEach(["a", "b", "c", "d"], asks, { concurrency: "unbounded" })
  }).pipe(onNode),
)

it.live("a workspace that is named at the start is read at once, and a turn still gets a snapshot of its own", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old" })
    const store = join(cwd, "../store")
    const { client } = yield* connected({}, { witness: { store }, workspace: { cwd } })
    const hasContent = Effect.sync(() => globSync("v1/*/objects/??/*", { cwd: store }).length > 0)
    yield* Effect.repeat(hasContent, { until: Boolean, schedule: Schedule.spaced(5) })
    writeFileSync(join(cwd, "a"), "saved before the prompt")
    const session = yield* client.newSession({ cwd })
    expect(yield* session.ask("Go")).toMatchObject({ changes: [], changesComplete: true })
    expect(globSync("v1/*", { cwd: store })).toHaveLength(1)
  }).pipe(onNode),
)

it.live.each(["the same session", "another session"])(
  "a command that was allowed excuses nothing in the next turn of %s",
  (whose) =>
    Effect.gen(function* () {
      const cwd = yield* workspace({ a: "old" })
      const build = (ask: boolean) =>
        Sim.tool(
          { title: "Build", kind: "execute", input: { command: "make" }, ask },
          Effect.sync(() => writeFileSync(join(cwd, "a"), crypto.randomUUID())),
        )
      const prompt = ({ text }: { readonly text: string }) => build(text === "ask")
      const { client } = yield* connected({ prompt }, { witness: { store: join(cwd, "../store") } })
      const open = client.newSession({ cwd, supervisor: { reviewer: () => Effect.succeed("allow") } })
      const first = yield* open
      const second = whose === "the same session" ? first : yield* open
      for (let round = 0; round < 5; round++) {
        yield* first.ask("ask")
        expect(yield* Effect.flip(second.ask("do"))).toMatchObject({
          _tag: "UnpermittedChange",
          paths: [join(cwd, "a")],
        })
      }
    }).pipe(onNode),
)

it.live("a turn ends, with its changes, when its client's Scope closes under it", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old" })
    const scope = yield* Scope.make()
    const script = { prompt: Effect.all([writes(cwd, true), Sim.run("ls"), Sim.hang]) }
    const { client } = yield* Scope.provide(connected(script, { witness: { store: join(cwd, "../store") } }), scope)
    const session = yield* client.newSession({ cwd, supervisor: { mode: "allow-all" } })
    const turn = yield* session.prompt("1")
    yield* Effect.replicateEffect(eventsUntil(session, "PermissionDecided"), 2)
    yield* Scope.close(scope, Exit.void)
    expect(yield* Effect.flip(turn.settled)).toMatchObject({ _tag: "ConnectionClosed" })
    expect((yield* turn.report).changes).toEqual([{ path: "a", status: "modified" }])
  }).pipe(onNode),
)

it.live.each([
  ["echo new > a", true],
  ["git checkout -- a", true],
  ["git reset --hard", true],
  ["git tag v1", true],
  ["git add a", false],
  ["npm run format", false],
])("beside an allowed command, an unasked `%s` is blamed for what it points at: %s", ([command, isBlamed]) =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old", ".git/HEAD": "ref: refs/heads/main", ".git/refs/tags/v0": "0" })
    const file = join(cwd, command === "git tag v1" ? ".git/refs/tags/v1" : "a")
    const unasked = Sim.tool(
      { title: "Run", kind: "execute", input: { command } },
      Effect.sync(() => writeFileSync(file, "1")),
    )
    const prompt = Effect.andThen(
      Sim.tool({ title: "Test", kind: "execute", input: { command: "npm test" }, ask: true }),
      unasked,
    )
    const { session } = yield* witnessed(cwd, { prompt }, { reviewer: () => Effect.succeed("allow") })
    const blamed = Effect.match(session.ask("Go"), {
      onSuccess: () => [],
      onFailure: (it) => "paths" in it && it.paths,
    })
    expect(yield* blamed).toEqual(isBlamed ? [file] : [])
  }).pipe(onNode),
)

it.live.skipIf(noBubblewrap)(
  "with bubblewrap, a workspace that was replaced is closed again, and watched meanwhile",
  () =>
    Effect.gen(function* () {
      const cwd = yield* workspace({ a: "old" })
      const scenario = { version: 1, prompt: [{ edit: { path: "a", text: "agent", ask: false } }] }
      writeFileSync(join(cwd, "../agent.json"), JSON.stringify(scenario))
      const bin = join(import.meta.dirname, "../../../cli/src/bin.ts")
      const agent = `"${process.execPath}" --conditions=acp-effect-source "${bin}" sim "${cwd}/../agent.json"`
      const connecting = Client.connect(agent, { witness: { store: join(cwd, "../store") }, workspace: { cwd } })
      const client = yield* Effect.provide(connecting, Supervisor.layer({ mode: "read-only" }))
      const replace = Effect.sync(() => {
        renameSync(cwd, `${cwd}-${crypto.randomUUID()}`)
        mkdirSync(cwd)
        writeFileSync(join(cwd, "a"), "mine")
      })
      const session = yield* Effect.andThen(replace, client.newSession({ cwd }))
      yield* session.ask("1")
      expect(readFileSync(join(cwd, "a"), "utf8")).toBe("mine")
      // With a second session open, the agent cannot be started again.
      const second = yield* Effect.andThen(replace, client.newSession({ cwd }))
      expect(yield* Effect.flip(second.ask("2"))).toMatchObject({ _tag: "UnpermittedChange", paths: [join(cwd, "a")] })
    }).pipe(onNode),
)

it.live("notices that no turn can need are removed", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old", "../store/notices/1000-old": "{}" })
    const { session } = yield* witnessed(cwd, { prompt: writes(cwd, true) }, { mode: "allow-all" })
    yield* session.ask("Go")
    const isGone = Effect.sync(() => !existsSync(join(cwd, "../store/notices/1000-old")))
    expect(yield* Effect.repeat(isGone, { until: Boolean, schedule: Schedule.spaced(5), times: 2000 })).toBe(true)
  }).pipe(onNode),
)

it.live("streamed text ends with its turn's work, though the next answer comes while the disk is compared", () =>
  Effect.gen(function* () {
    const go = Latch.makeUnsafe()
    const prompt = ({ text }: Sim.Turn) => Effect.andThen(Sim.say(text), go.await)
    const { sim, session } = yield* witnessed(yield* workspace({ a: "" }), { versions: [2], prompt })
    const streamed = yield* Effect.forkChild(Stream.mkString(session.streamText("A")))
    yield* sim.waitFor("session/prompt")
    const next = yield* session.prompt("B")
    yield* Effect.andThen(sim.quiet, go.open)
    expect([yield* Fiber.join(streamed), (yield* next.settled).text]).toEqual(["A", "B"])
  }).pipe(onNode),
)

it.effect("the simulated agent is not quiet while a snapshot is being taken", () =>
  Effect.gen(function* () {
    const { sim, session } = yield* witnessed(yield* workspace({ a: "" }), { prompt: Sim.wait("1 minute") })
    yield* Effect.andThen(Effect.forkChild(session.ask("1")), sim.quiet)
    expect(yield* sim.sent("session/prompt")).toHaveLength(1)
  }).pipe(onNode),
)

it.live.each(["the agent's own", "ours"])("a save that makes %s write fail is not the agent's work", (whose) =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old" })
    const file = join(cwd, "a")
    const reviewer = () => Effect.sync(() => (writeFileSync(file, "mine"), "allow" as const))
    const prompt =
      whose === "ours"
        ? Effect.ignore(Sim.writeFile(file, "new"))
        : Sim.tool({ title: "Edit", kind: "edit", paths: [file], ask: true }, Sim.fail("It has changed"))
    const { session } = yield* witnessed(cwd, { versions: [1], prompt }, { reviewer })
    expect(yield* session.ask("Go")).toMatchObject({ changes: [{ path: "a" }], changedFiles: [] })
  }).pipe(Effect.provide(Files.layer), onNode),
)

it.live("an allowed edit does not excuse an unasked deletion of that file", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old" })
    const remove = Effect.sync(() => rmSync(join(cwd, "a")))
    const unasked = Sim.tool({ title: "Remove", kind: "execute", input: { command: "rm a" } }, remove)
    const prompt = Effect.andThen(Sim.edit("a", "new"), unasked)
    const { session } = yield* witnessed(cwd, { prompt }, { mode: "allow-edits" })
    expect(yield* Effect.flip(session.ask("Go"))).toMatchObject({ title: "Remove", paths: [join(cwd, "a")] })
  }).pipe(onNode),
)

it.live.each([
  ["node --version && date", false],
  ["echo $PATH | tr : ' '", false],
  ["find . -name '*.js' | xargs wc -l", false],
  ["git -C $PWD status", false],
  ["date > $LOG", true],
  ["echo $(make)", true],
  ["ls | xargs sed -n 1p", true],
] as const)("an unasked `%s` is blamed for what the user saves: %s", ([command, isBlamed]) =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old" })
    const userSaves = Effect.sync(() => writeFileSync(join(cwd, "a"), "mine"))
    const { session } = yield* witnessed(cwd, {
      prompt: Sim.tool({ title: "Run", kind: "execute", input: { command } }, userSaves),
    })
    expect(yield* Effect.isFailure(session.ask("Go"))).toBe(isBlamed)
  }).pipe(onNode),
)

it.live.skipIf(process.platform !== "linux")("the log of the user's own server is not laid to a command", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old", "dev.log": "" })
    const log = openSync(join(cwd, "dev.log"), "a")
    const server = spawn("sleep", ["60"], { stdio: ["ignore", log, "ignore"] })
    closeSync(log)
    yield* Effect.addFinalizer(() => Effect.sync(() => server.kill()))
    const prompt = Effect.andThen(
      writes(cwd, true),
      Effect.sync(() => writeFileSync(join(cwd, "dev.log"), "GET /")),
    )
    const { session } = yield* witnessed(cwd, { prompt }, { mode: "allow-all" })
    expect(yield* session.ask("Go")).toMatchObject({ changes: [{}, {}], changedFiles: [join(cwd, "a")] })
  }).pipe(onNode),
)
