import { Agent, Client, Supervisor, ConnectFailed, ConnectionClosed, Transport } from "@acp-effect/core"
import { withinRealTime } from "@acp-effect/core/plumbing"
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Console from "effect/Console"
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Random from "effect/Random"
import type * as Scope from "effect/Scope"
import * as Sink from "effect/Sink"
import * as Stdio from "effect/Stdio"
import * as Stream from "effect/Stream"
import { describe, fits, Journal, type Patience, type Pattern, type Sent } from "./agent/journal.ts"
import type { World } from "./agent/link.ts"
import { untilQuiet, watchingGit } from "./agent/quiet.ts"
import { sceneFor, serve as serveStreams } from "./agent/serve.ts"
import { type Peer, Stage } from "./agent/stage.ts"
import { Store } from "./agent/store.ts"
import type { ExpectationFailed, FileError } from "./errors.ts"
import { matches } from "./json.ts"
import type { Scenario, Script } from "./script.ts"

export type { Capability } from "./agent/capabilities.ts"
export type { Patience, Pattern, Sent } from "./agent/journal.ts"
export type { AuthMethod, ConfigOption, Faults, SavedSession, Script } from "./script.ts"

/** A simulated agent in memory, and a test's view of what the client does to it. */
export class SimAgent extends Context.Service<
  SimAgent,
  {
    /** What `layer` provides as the `Agent`. */
    readonly agent: Agent.Agent["Service"]
    /** A new connection, which lasts as long as the Scope. */
    readonly connect: Effect.Effect<Transport.Transport, never, Scope.Scope>
    /** Each connection so far, with the environment that the client asked for. */
    readonly connections: Effect.Effect<ReadonlyArray<{ readonly env: Agent.Environment; readonly open: boolean }>>
    /** What the client has sent, in order; all of it, or what fits the pattern. */
    readonly sent: (pattern?: Pattern) => Effect.Effect<ReadonlyArray<Sent>>
    /** The first such message, or the `count`th, whether it has come already or is yet to come. */
    readonly waitFor: (
      pattern: Pattern,
      options?: Patience & { readonly count?: number },
    ) => Effect.Effect<Sent, ExpectationFailed>
    /** Waits until the client has sent these in this order, whatever came between. */
    readonly expectOrder: (
      patterns: ReadonlyArray<Pattern>,
      patience?: Patience,
    ) => Effect.Effect<void, ExpectationFailed>
    /** Fails if the client has sent such a message. */
    readonly expectNone: (pattern: Pattern) => Effect.Effect<void, ExpectationFailed>
    /** Waits until each of the agent's requests has its answer, then fails if there are `problems`. */
    readonly verify: (patience?: Patience) => Effect.Effect<void, ExpectationFailed>
    /** Completes once nothing more can happen until the clock moves or the test acts. It cannot see sockets or processes. */
    readonly quiet: Effect.Effect<void>
    /** Invalid frames, second answers, unmet expectations and broken scenarios. They fail the Scope when it closes. */
    readonly problems: Effect.Effect<ReadonlyArray<string>>
    /** The latest lines of the conversation. */
    readonly transcript: Effect.Effect<string>
    /** Plays steps now, outside any turn, on the newest open connection and by default in the newest session. */
    readonly perform: <A, E>(steps: Effect.Effect<A, E, Stage>, sessionId?: string) => Effect.Effect<A, E>
    /** Ends every open connection as a dying process would. */
    readonly crash: (code?: number, stderr?: string) => Effect.Effect<void>
  }
>()("@acp-effect/testkit/SimAgent") {}

const makeWorld = Effect.fnUntraced(function* (input: Script | Scenario) {
  const script: Script = Effect.isEffect(input) || typeof input === "function" ? { prompt: input } : input
  const { seed } = script
  const sequence = (purpose: string) => Random.withSeed(Random.Random, `${purpose} ${seed}`)
  const random = seed === undefined ? undefined : { order: yield* sequence("order"), bytes: yield* sequence("bytes") }
  const pick: World["pick"] = (purpose, count) => Math.floor((random?.[purpose].nextDoubleUnsafe() ?? 0) * count)
  const world: World = { script, store: new Store(script), journal: new Journal(seed), pick, frames: 0 }
  return world
})

const check = (journal: Journal) =>
  Effect.suspend(() =>
    journal.problems.length === 0
      ? Effect.void
      : Effect.fail(journal.failure(["The simulated agent objects:", ...journal.problems].join("\n- "))),
  )

const isOnTestClock = (context: Context.Context<never>) =>
  Context.get(context, Clock.Clock) !== Context.get(Context.empty(), Clock.Clock)

const connectInMemory = Effect.fnUntraced(function* (world: World, number: number) {
  const { transport, peer: streams } = yield* Transport.memory
  let stderr = ""
  const keep = (text: string) => Effect.sync(() => void (stderr = (stderr + text).slice(-8192)))
  const { peer } = yield* serveStreams(world, number, { ...streams, stderr: keep }, 0)
  const exited = Deferred.await(peer.link.exitCode)
  // Whatever the client writes to an agent that has gone must not block it.
  yield* Effect.forkScoped(Effect.andThen(exited, Stream.run(streams.input, Sink.drain)))
  const closed = Effect.flatMap(exited, (exitCode) =>
    Effect.fail(
      new ConnectionClosed({ reason: "Exited", message: `The agent exited with code ${exitCode}`, exitCode, stderr }),
    ),
  )
  const patience =
    world.script.linger === undefined && isOnTestClock(yield* Effect.context())
      ? Effect.raceFirst(
          exited,
          untilQuiet(() => world.frames),
        )
      : withinRealTime(exited, "2 seconds")
  const ours: Transport.Transport = {
    send: transport.send,
    incoming: (limits) => Stream.concat(transport.incoming(limits), Stream.fromEffect(closed)),
    stop: Effect.andThen(patience, peer.link.exit(137)),
  }
  return { peer, transport: ours }
})

/** Starts a simulated agent. When the Scope closes, any `problems` fail it with an `ExpectationFailed` defect. */
export const make = Effect.fnUntraced(function* (script: Script | Scenario = {}) {
  const world = yield* makeWorld(script)
  const { journal, store } = world
  const context = yield* Effect.context<never>()
  const connections: Array<{ readonly env: Agent.Environment; readonly peer: Peer }> = []
  const isOpen = ({ link }: Peer) => !Deferred.isDoneUnsafe(link.exitCode)
  const load = yield* Effect.cached(store.load)
  let count = 0

  const connect = Effect.fnUntraced(
    function* (env: Agent.Environment) {
      yield* Effect.mapError(load, ({ message }) => new ConnectFailed({ message }))
      const { peer, transport } = yield* connectInMemory(world, ++count)
      connections.push({ env, peer })
      return transport
    },
    Effect.updateContext((own: Context.Context<Scope.Scope>) => Context.merge(context, own)),
  )

  // A terminal login succeeds if it is run with the arguments and the environment of an advertised method.
  const runInTerminal = (args: ReadonlyArray<string>, env: Agent.Environment) =>
    Effect.sync(() => {
      const known = world.script.authMethods?.some(({ terminal }) => terminal && matches({ args, env }, terminal))
      if (known) store.loggedIn = true
      return known ? 0 : 1
    })

  yield* Effect.addFinalizer((exit) => {
    const { seed, verify = true } = world.script
    // Past any test console: the seed is what makes this failure happen again.
    if (seed !== undefined && Exit.isFailure(exit) && !Cause.hasInterruptsOnly(exit.cause))
      Console.Console.defaultValue().error(`The simulated agent played with seed ${seed}`)
    return verify ? Effect.orDie(check(journal)) : Effect.void
  })

  const { platform, isRunning } = watchingGit(context)
  const quiet = untilQuiet(() => world.frames + journal.sent.length, isRunning)
  const name = world.script.name ?? "simulated-agent"
  return SimAgent.of({
    agent: { name, platform, connect, runInTerminal, quiet: isOnTestClock(context) ? quiet : undefined },
    quiet,
    connect: Effect.orDie(connect({})),
    connections: Effect.sync(() => connections.map(({ env, peer }) => ({ env, open: isOpen(peer) }))),
    sent: (pattern = () => true) => Effect.sync(() => journal.sent.filter(fits(pattern))),
    waitFor: (pattern, { count = 1, ...patience } = {}) =>
      journal.until(
        () => journal.sent.filter(fits(pattern))[count - 1],
        () => `the client to send ${describe(pattern)}${count > 1 ? ` ${count} times` : ""}`,
        patience,
      ),
    expectOrder: (patterns, patience) => {
      const missing = () =>
        journal.sent.reduce((rest, message) => (rest[0] && fits(rest[0])(message) ? rest.slice(1) : rest), patterns)
      const wanted = () =>
        `${patterns.map(describe).join(", then ")}; still missing: ${missing().map(describe).join(", ")}`
      return Effect.asVoid(journal.until(() => missing().length === 0 || undefined, wanted, patience))
    },
    expectNone: (pattern) =>
      Effect.suspend(() =>
        journal.sent.some(fits(pattern))
          ? Effect.fail(journal.failure(`The client sent ${describe(pattern)}, and should not have.`))
          : Effect.void,
      ),
    verify: (patience) => {
      const wanted = () => `an answer to ${[...journal.unanswered].map(({ label }) => label).join(", ")}`
      return Effect.andThen(
        journal.until(() => journal.unanswered.size === 0 || undefined, wanted, patience),
        check(journal),
      )
    },
    problems: Effect.sync(() => [...journal.problems]),
    transcript: Effect.sync(() => journal.transcript()),
    perform: (steps, sessionId) =>
      Effect.suspend(() => {
        const peer = connections.findLast(({ peer }) => isOpen(peer))?.peer
        if (!peer) return Effect.die(journal.failure("There is no open connection to perform on."))
        const scene = sceneFor(peer, { params: { sessionId } })
        return Effect.ensuring(Effect.provideService(steps, Stage, scene), scene.call.done.open)
      }),
    crash: (code = 1, stderr) =>
      Effect.forEach(connections, ({ peer }) => peer.link.exit(code, stderr), { discard: true }),
  })
})

/**
 * Stands in for the real agent under an unchanged application, and gives the test the `SimAgent`.
 *
 * ```ts
 * const ClientLive = Layer.provide(Client.layer(), SimAgent.layer(Sim.say("Hello")))
 * ```
 */
export const layer = (script?: Script | Scenario): Layer.Layer<Agent.Agent | SimAgent> =>
  Layer.effectContext(
    Effect.map(make(script), (sim) => Context.add(Context.make(SimAgent, sim), Agent.Agent, sim.agent)),
  )

/**
 * A client of a simulated agent, with its supervisor.
 *
 * ```ts
 * test.pipe(Effect.provide(SimAgent.layerClient(Sim.say("Hello"), { reviewer: "manual" })))
 * ```
 */
export const layerClient = (
  script?: Script | Scenario,
  supervisor?: Supervisor.Options,
  client?: Client.Options,
): Layer.Layer<Client.Client | SimAgent | Agent.Agent | Supervisor.Supervisor> =>
  Layer.provideMerge(Layer.orDie(Client.layer(client)), [layer(script), Supervisor.layer(supervisor)])

/** One connection to a new simulated agent, for `Connection.make`. */
export const transport = (script?: Script | Scenario): Effect.Effect<Transport.Transport, never, Scope.Scope> =>
  Effect.flatMap(make(script), (sim) => sim.connect)

/** Speaks on stdio until the client closes it or the script exits, and yields the exit code. Problems go to stderr. */
export const serve: (script?: Script | Scenario) => Effect.Effect<number, FileError, Stdio.Stdio> = Effect.fnUntraced(
  function* (script = {}) {
    const stdio = yield* Stdio.Stdio
    const world = yield* makeWorld(script)
    yield* world.store.load
    const stderr = (text: string) => Effect.ignore(Stream.run(Stream.succeed(text), stdio.stderr()))
    const code = yield* serveStreams(
      world,
      1,
      { input: stdio.stdin, output: stdio.stdout(), stderr },
      "500 millis",
    ).pipe(
      Effect.flatMap(({ finished }) => finished),
      Effect.scoped,
    )
    if (world.script.verify === false) return code
    return yield* check(world.journal).pipe(
      Effect.as(code),
      Effect.catch(({ message }) => Effect.as(stderr(`${message}\n`), code || 1)),
    )
  },
)
