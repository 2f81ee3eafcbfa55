/** Runs every program in the manual. Where one names a real agent, a simulated one of that name is on `PATH`. */
import {
  Agent,
  Client,
  type Elicitations,
  type PermissionRequest,
  type Session,
  SessionState,
  Supervisor,
} from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { describe, expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Fiber, Layer, type Scope, Stream } from "effect"
import { execFileSync, spawn } from "node:child_process"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { afterAll, onTestFinished, vi } from "vitest"
import { pages, root } from "../scripts/manual.ts"

const blocks = pages.flatMap((page) => page.blocks)
const programs = blocks.filter(({ language }) => language === "ts")
const source = "--conditions=acp-effect-source"

// Under examples/, where the workspace's packages resolve as they do for a user.
const folder = join(import.meta.dirname, ".manual")
const fileOf = (name: string) => join(folder, `${name.replace(/\W/g, "-")}.ts`)
fs.mkdirSync(folder, { recursive: true })
for (const { name, code } of programs) fs.writeFileSync(fileOf(name), code)
afterAll(() => fs.rmSync(folder, { recursive: true }))

type Files = Readonly<Record<string, string>>

const put = (files: Files) => {
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(path), { recursive: true })
    fs.writeFileSync(path, text, { mode: 0o755 })
  }
}

const read = (path: string) => fs.readFileSync(path, "utf8")

const tools = ["node", "npm", "git", "sh", "cat", "grep", "mkdir", "find", "bwrap"].flatMap((name) => {
  const path = (process.env.PATH ?? "")
    .split(":")
    .map((it) => join(it, name))
    .find(fs.existsSync)
  return path ? [[name, path] as const] : []
})

/** Moves to an empty workspace and home, where each agent plays the steps. */
const enter = (steps: ReadonlyArray<object>, script: object = {}) => {
  const box = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "manual-")))
  const scenario = {
    version: 1,
    modes: ["auto", "default", "read-only", "careful"],
    adoptSessions: true,
    prompt: steps,
    ...script,
  }
  const acpe = `#!/bin/sh\nexec '${process.execPath}' ${source} '${root}/packages/cli/src/bin.ts'`
  const agents = ["claude-agent-acp", "codex-acp", "my-agent", "acme"].map((name) => [
    `${box}/bin/${name}`,
    `${acpe} sim ${box}/bin/scenario.json`,
  ])
  put({
    ...Object.fromEntries(agents),
    [`${box}/bin/acpe`]: `${acpe} "$@"`,
    [`${box}/bin/scenario.json`]: JSON.stringify(scenario),
  })
  put({
    [`${box}/work/notes.txt`]: "old\n",
    [`${box}/home/.gitconfig`]: "[user]\nname = Test\nemail = test@example.com\n",
  })
  // With no npx on the PATH, a real agent cannot be fetched in the place of one of these.
  for (const [name, path] of tools) fs.symlinkSync(path, `${box}/bin/${name}`)
  for (const name of ["XDG_STATE_HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"])
    vi.stubEnv(name, undefined)
  vi.stubEnv("HOME", `${box}/home`).stubEnv("PATH", `${box}/bin`)
  vi.stubEnv("npm_config_offline", "true").stubEnv("npm_config_cache", `${box}/npm`)
  process.chdir(`${box}/work`)
  onTestFinished(() => {
    process.chdir(root)
    vi.unstubAllEnvs().unstubAllGlobals()
    fs.rmSync(box, { recursive: true, force: true })
  })
}

const echo = [{ say: "You said: {{prompt}}" }]
const edits = [{ edit: { path: "notes.txt", text: "new\n" } }, { say: "{{result}}" }]
const passingTests = { "package.json": '{"scripts":{"test":"grep new notes.txt"}}' }

/** What a program's exports are used with here. The manual's own types are checked by `npm run check`. */
type Services = Scope.Scope | Client.Client | SimAgent.SimAgent | Supervisor.Supervisor | NodeServices.NodeServices
type Run<A = unknown> = Effect.Effect<A, Error, Services>
type Provides<S> = Layer.Layer<S, Error>

const checked = new Set<string>()

/** `declared` are the values that the program leaves to its reader. */
const load = <Exports>(name: string, declared: object = {}) => {
  checked.add(name)
  return Effect.promise(() => {
    for (const [key, value] of Object.entries(declared)) vi.stubGlobal(key, value)
    return import(fileOf(name)) as Promise<Exports>
  })
}

const check = <Exports>(
  name: string,
  test: (exports: Exports) => Effect.Effect<void, Error, Scope.Scope | NodeServices.NodeServices>,
  declared?: object,
) => {
  const loading = load<Exports>(name, declared)
  it.live(name, () => {
    enter(echo)
    // The default provider would keep the environment of the first test.
    const environment = ConfigProvider.layer(ConfigProvider.fromEnv())
    return Effect.provide(Effect.flatMap(loading, test), Layer.provideMerge(NodeServices.layer, environment))
  })
}

const play = (steps: ReadonlyArray<object>) => {
  const file = "../bin/scenario.json"
  put({ [file]: JSON.stringify({ ...JSON.parse(read(file)), prompt: steps }) })
}

const open = Client.Client.use((client) => client.newSession())
const answer = (prompt = "hello") =>
  Effect.flatMap(open, (session) => Effect.map(session.ask(prompt), ({ text }) => text))
const under = <S>(agent: Parameters<typeof SimAgent.layer>[0], services: Provides<S>) =>
  Effect.provide(Layer.provideMerge(Client.layer(), [SimAgent.layer(agent), services]))
const simulated = (agent: Parameters<typeof SimAgent.layer>[0]) => under(agent, Supervisor.layer({}))
const editing = (path: string) => Effect.flatMap(Sim.edit(path, "new\n"), ({ allowed }) => Sim.say(`${allowed} `))

describe("modules", () => {
  check<{ program: Effect.Effect<Session.Settled, Error> }>("docs/library.md#connecting", ({ program }) =>
    Effect.gen(function* () {
      play(edits)
      expect([(yield* program).changes, read("notes.txt")]).toEqual([
        [{ path: "notes.txt", status: "modified" }],
        "new\n",
      ])
    }),
  )

  check<{ review: (session: Session.Session) => Run }>("docs/library.md#turns", ({ review }) =>
    Effect.gen(function* () {
      put({ "screenshot.png": "png", "src/main.ts": "code" })
      yield* review(yield* open)
      const prompt = [{ type: "text" }, { type: "image" }, { resource: { text: "code" } }]
      yield* (yield* SimAgent.SimAgent).waitFor({ method: "session/prompt", params: { prompt } })
    }).pipe(simulated(Sim.say("Fine"))),
  )

  const drawn: Array<string> = []
  const draw = (items: ReadonlyArray<SessionState.Item>, busy: boolean) =>
    Effect.sync(() => drawn.push(`${items.length} ${busy}`))
  check<{ render: (session: Session.Session) => Run }>(
    "docs/library.md#state-and-events",
    ({ render }) =>
      Effect.gen(function* () {
        const session = yield* open
        const rendering = yield* Effect.forkChild(render(session))
        yield* Effect.andThen(session.ask("hello"), session.close)
        yield* Fiber.join(rendering)
        expect(drawn.at(-1)).toBe("2 false")
      }).pipe(simulated(Sim.say("Fine"))),
    { draw },
  )

  const screen: Array<string> = []
  check<{ supervisor: Provides<Supervisor.Supervisor>; talk: (session: Session.Session) => Run }>(
    "docs/library.md#following-events",
    ({ supervisor, talk }) =>
      Effect.gen(function* () {
        yield* talk(yield* open)
        expect(screen.join()).toContain("PermissionAsked,question,")
      }).pipe(under(editing("notes.txt"), supervisor)),
    {
      print: (event: Session.Event) => Effect.sync(() => screen.push(event._tag)),
      question: () => Effect.sync(() => (screen.push("question"), "allow")),
    },
  )

  check<{ layer: Provides<Client.Client> }>("docs/library.md#login", ({ layer }) =>
    Effect.map(answer(), (text) => expect(text).toBe("In")).pipe(
      Effect.provide(
        Layer.provide(
          layer,
          SimAgent.layer({ loginRequired: true, authMethods: [{ id: "key" }], prompt: Sim.say("In") }),
        ),
      ),
    ),
  )

  check<{ askAgent: Run; answerAgent: Provides<Client.Client> }>(
    "docs/library.md#custom-methods",
    ({ askAgent, answerAgent }) => {
      const agent = SimAgent.layer({
        handlers: {
          "_acme/search": () => Effect.flatMap(Sim.request("_acme/search", { query: "back" }), Sim.respond),
        },
      })
      return Effect.map(askAgent, (found) => expect(found).toEqual({ hits: ["back"] })).pipe(
        Effect.provide(Layer.provideMerge(answerAgent, [agent, Supervisor.layer({})])),
      )
    },
  )

  check<{ program: Effect.Effect<Session.Settled, Error> }>("docs/library.md#pools-and-reconnecting", ({ program }) =>
    Effect.map(program, ({ text }) => expect(text).toBe("You said: Hello")),
  )

  const applied: Array<string> = []
  check<{ program: Effect.Effect<void, Error> }>(
    "docs/ordering.md#ordering-and-backpressure",
    ({ program }) => Effect.map(program, () => expect(applied).toContain("Response")),
    { apply: (event: { readonly _tag: string }) => Effect.sync(() => applied.push(event._tag)) },
  )

  check<{ supervisor: Provides<Supervisor.Supervisor> }>(
    "docs/permissions.md#permissions",
    ({ supervisor }) =>
      Effect.map(answer(), (text) => expect(text).toMatch(/true\s+false/)).pipe(
        under(Effect.andThen(editing("notes.txt"), editing("other.txt")), supervisor),
      ),
    { confirm: (_: string, diff: string) => Effect.succeed(diff.includes("-old")) },
  )

  check<{ supervisor: Provides<Supervisor.Supervisor> }>(
    "docs/permissions.md#rules",
    ({ supervisor }) =>
      Effect.map(answer(), (text) => expect(text).toMatch(/true\s+false/)).pipe(
        under(Effect.andThen(editing("src/a.ts"), editing("src/a.pem")), supervisor),
      ),
    { frozen: Effect.succeed(false) },
  )

  check<{ layer: Provides<Supervisor.Supervisor>; review: Run }>(
    "docs/permissions.md#deciding-later",
    ({ layer, review }) =>
      Effect.map(Effect.raceFirst(answer(), review), (text) => expect(text).toBe("true ")).pipe(
        under(editing("notes.txt"), layer),
      ),
    { show: () => Effect.succeed<PermissionRequest.Answer>("allow") },
  )

  check<{ elicitations: Provides<Elicitations.Elicitations> }>(
    "docs/permissions.md#elicitations",
    ({ elicitations }) => {
      const asks = Effect.flatMap(Sim.elicit({ message: "Name?", fields: { name: { type: "string" } } }), (it) =>
        Sim.say(JSON.stringify(it)),
      )
      return Effect.map(answer(), (text) => expect(text).toContain("Ada")).pipe(under(asks, elicitations))
    },
    { fillIn: () => Effect.succeed({ action: "accept", content: { name: "Ada" } }) },
  )

  check<{ review: Run<boolean> }>("docs/compose.md#an-agent-as-a-function", ({ review }) =>
    Effect.map(review, (approved) => expect(approved).toBe(true)).pipe(
      simulated(
        Effect.flatMap(
          Effect.andThen(Sim.tokens({ input: 9, output: 9 }), Sim.callTool("ticket", { id: 7 })),
          ({ output }) => Sim.say(JSON.stringify({ approved: String(output).includes("ticket 7"), remarks: "" })),
        ),
      ),
    ),
  )

  check<{
    onServer: (session: Session.Session) => Stream.Stream<string, Error>
    inBrowser: (lines: Stream.Stream<string, Error>) => Stream.Stream<SessionState.SessionState, Error>
  }>("docs/recipes.md#serve-sessions-to-a-browser", ({ onServer, inBrowser }) =>
    Effect.gen(function* () {
      const session = yield* open
      const isShown = (state: SessionState.SessionState) => SessionState.textSince(state, 0).text === "One two"
      const browser = yield* Effect.forkChild(Stream.runHead(Stream.filter(inBrowser(onServer(session)), isShown)), {
        startImmediately: true,
      })
      yield* session.ask("hello")
      expect((yield* Fiber.join(browser))._tag).toBe("Some")
    }).pipe(simulated(Effect.andThen(Sim.say("One "), Sim.say("two")))),
  )

  check<{ layer: Provides<Client.Client> }>("docs/agents.md#your-own-profile", ({ layer }) => {
    play([{ say: "{{config.mode}}" }])
    return Effect.provide(
      Effect.map(answer(), (text) => expect(text).toBe("careful")),
      layer,
    )
  })

  check<{ layerFor: (cwd: string) => Provides<Client.Client> }>("docs/safety.md#in-the-library", ({ layerFor }) => {
    play([{ say: "{{cwd}}" }])
    const agent = Layer.provide(Agent.layer("claude"), NodeServices.layer)
    return Effect.gen(function* () {
      const { sandbox } = yield* Client.Client
      expect([yield* answer(), sandbox.status.mode]).toEqual([process.cwd(), "auto"])
    }).pipe(Effect.provide(Layer.provide(layerFor(process.cwd()), agent)))
  })

  check<{ fix: (cwd: string) => Effect.Effect<void, Error>; takeBack: (cwd: string) => Effect.Effect<void, Error> }>(
    "docs/verdicts.md#in-the-library",
    ({ fix, takeBack }) =>
      Effect.gen(function* () {
        put(passingTests)
        play(edits)
        yield* Effect.provide(fix(process.cwd()), Agent.layer("claude"))
        expect(read("notes.txt")).toBe("new\n")
        yield* takeBack(process.cwd())
        expect(read("notes.txt")).toBe("old\n")
      }),
  )

  type Simulation = { agent: ReturnType<typeof SimAgent.layer> }
  check<Simulation>("docs/testing.md#scenarios", ({ agent }) =>
    Effect.map(answer(), (text) => expect(text).toBe("Built.")).pipe(
      Effect.provide(Layer.provide(Client.layer(), [agent, Supervisor.layer({ mode: "allow-all" })])),
    ),
  )

  check<Simulation>("docs/testing.md#the-agent", ({ agent }) =>
    Effect.match(open, { onSuccess: () => "", onFailure: ({ message }) => message }).pipe(
      Effect.map((message) => expect(message).toContain("Quota used up")),
      Effect.provide(Layer.provide(Client.layer(), agent)),
    ),
  )

  check<{ check: Run }>("docs/testing.md#assertions", (it) =>
    Effect.asVoid(Effect.andThen(answer(), it.check)).pipe(simulated(Sim.say("Fine"))),
  )

  check<Record<"recorded" | "replayed", Provides<Agent.Agent>>>(
    "docs/testing.md#record-and-replay",
    ({ recorded, replayed }) =>
      Effect.gen(function* () {
        const by = (agent: Provides<Agent.Agent>, prompt: string) =>
          Effect.provide(Effect.scoped(answer(prompt)), Layer.provide(Client.layer(), agent))
        expect([yield* by(recorded, "first"), yield* by(replayed, "second")]).toEqual([
          "You said: first",
          "You said: first",
        ])
      }),
  )

  check<Record<"onRunner" | "elsewhere", unknown>>("docs/durable.md#several-runners", (layers) =>
    // The tests of several runners start the same recipe against a server.
    Effect.sync(() => expect([layers.onRunner, layers.elsewhere].every(Layer.isLayer)).toBe(true)),
  )
})

describe("tests", async () => {
  for (const name of ["docs/testing.md#a-first-test", "docs/recipes.md#test-an-application"])
    await Effect.runPromise(load(name))
})

describe("scripts", () => {
  const argsOf = (name: string) => (checked.add(name), [source, fileOf(name)])
  const run = (args: ReadonlyArray<string>) => execFileSync(process.execPath, args, { encoding: "utf8" })

  it.each([argsOf("README.md#acp-effect"), argsOf("docs/recipes.md#call-it-from-async-code")])("%s %s", (...args) => {
    enter(echo)
    expect(run(args)).toBe("You said: What does this project do?\n")
  })

  const [runner, approver] = [argsOf("docs/durable.md#a-workflow"), argsOf("docs/durable.md#verdicts-and-the-list")]
  it("a durable run waits for the verdict of a second process", { timeout: 120_000 }, async () => {
    enter(edits)
    put({ ...passingTests, ".gitignore": "runs.db*" })
    const running = spawn(process.execPath, runner, { stdio: "ignore" })
    onTestFinished(() => void running.kill("SIGKILL"))
    await expect
      .poll(() => fs.existsSync("runs.db") && run(approver), { timeout: 90_000, interval: 1000 })
      .toContain("+new")
    await expect.poll(() => read("notes.txt"), { timeout: 20_000 }).toBe("new\n")
  })
})

describe("recipes for the shell", () => {
  const shell = (line: string) =>
    execFileSync("sh", ["-ec", line], { encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] })
  const follow = (anchor: string) => shell(blocks.find(({ name }) => name === `docs/recipes.md#${anchor}`)!.code)

  it("reviews a pull request", () => {
    enter([{ if: { prompt: "+new", steps: [{ say: '{"approved": true, "remarks": "Fine"}' }] } }])
    shell(
      "git init -q; git add .; git commit -qm one; git update-ref refs/remotes/origin/main HEAD; echo new > notes.txt; git commit -qam two",
    )
    follow("review-a-pull-request-in-ci")
    expect(read("review.json")).toBe('{"approved":true,"remarks":"Fine"}\n')
  })

  it("leaves a patch", () => {
    enter([...edits, { run: { command: "npm test" } }, { say: "Done" }])
    put(passingTests)
    expect([follow("fix-something-and-leave-a-patch"), read("notes.txt")]).toEqual([
      expect.stringContaining("1 file changed"),
      "old\n",
    ])
  })

  it("keeps a secret", () => {
    enter([
      { ask: { toolCall: { toolCallId: "read", kind: "read", locations: [{ path: "{{cwd}}/.env" }] } } },
      { say: "It was {{result}}" },
    ])
    put({ ".env": "KEY=1" })
    expect(follow("keep-secrets-from-an-agent")).toMatch(/Reading denied files[^]*It was reject/)
  })

  it("adds an agent", () => {
    enter([{ say: "In the mode {{config.mode}}" }])
    expect(follow("add-your-own-agent")).toContain("In the mode careful")
  })
})

it("leaves out no program", () => expect([...checked].toSorted()).toEqual(programs.map(({ name }) => name).toSorted()))
