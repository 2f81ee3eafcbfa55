/** One session with one agent, from start-up to shutdown: what `run` and `chat` have in common. */
import {
  type Agent,
  type Client,
  Elicitations,
  Files,
  Floor,
  type Policy,
  type Sandbox,
  type Session,
  SessionState,
  type Stage,
  Supervisor,
  Terminals,
} from "@acp-effect/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import * as Stream from "effect/Stream"
import { type Config, setting } from "../config/Config.ts"
import { filesInUse, resolvePermissions } from "../config/permissions.ts"
import { resolveSafeguards } from "../config/safeguards.ts"
import { sessionOptions } from "../config/sessionOptions.ts"
import { parseTime } from "../config/time.ts"
import { amend, exitCodeOf, explain, Failure, usage } from "../Failure.ts"
import type { Claim } from "../saved/store.ts"
import { drained } from "../stdio.ts"
import type { Stop } from "../Stop.ts"
import { plural } from "../text.ts"
import type { Flags } from "../usage/parse.ts"
import type { View } from "../views/View.ts"
import { shortfallsOf } from "../views/wording.ts"
import { type Choice, chooseAgent, connect, type Named } from "./agent.ts"
import { AgentLog } from "./AgentLog.ts"
import { Objections } from "./Objections.ts"
import { Outcome } from "./Outcome.ts"
import type { Person } from "./Person.ts"
import type { Attachments } from "./prompt.ts"

/** Makes the stage, once all that the user gave has been checked. */
export type Staging = (terms: {
  readonly choice: Choice
  readonly policy: Policy.Policy
  readonly sandbox: Sandbox.Settings
  readonly ignore: ReadonlyArray<string> | undefined
}) => Effect.Effect<Stage.Stage, Failure, Agent.Platform>

export interface Setup {
  readonly flags: Flags
  readonly config: Config
  readonly stop: Stop
  readonly view: View
  readonly person: Person | undefined
  readonly staging?: Staging
  readonly inChat?: boolean
}

const cancelPatience = "2 seconds"

const claimName = (cwd: string, name: string) =>
  Effect.flatMap(
    Effect.promise(() => import("../saved/store.ts")),
    ({ claim }) => claim(cwd, name),
  )

const noteFor = (cwd: string, sessionId: string) =>
  Effect.flatMap(
    Effect.promise(() => import("../verdicts/notes.ts")),
    (notes) => notes.noteFor(cwd, sessionId),
  )

const openSession = (client: Client.Service, options: Session.Options, claim: Claim | undefined, stop: Stop) => {
  const { load, resume } = client.info.capabilities
  if (claim && !load && !resume) {
    const message = "The agent can neither resume nor load a session, so --session cannot work with it"
    return Effect.fail(claim.earlier ? new Failure({ kind: "session", message }) : usage(message))
  }
  stop.phase = !claim?.earlier ? "session/new" : resume ? "session/resume" : "session/load"
  if (!claim?.earlier) return Effect.mapError(client.newSession(options), explain)
  return Effect.mapError(client.resumeSession(claim.earlier.sessionId, options), (error) =>
    error._tag === "ResumeFailed" ? amend(explain(error), { hint: claim.hint }) : explain(error),
  )
}

const isBusy = ({ foreground }: SessionState.SessionState) =>
  foreground.reported !== undefined && foreground.status !== "idle"

export const makeConversation = ({ flags, config, stop, view, person: atTerminal, staging, inChat }: Setup) => {
  const floor = new Floor()
  // It completes once the output has taken it, which is how a slow reader slows the agent.
  const show = (write: () => void, events?: ReadonlyArray<Session.Event>) =>
    Effect.andThen(floor.show(Effect.sync(write), events), drained)
  const onNewLine = Effect.sync(() => view.endLine())
  const person: Person | undefined = atTerminal && {
    review: (request) => Effect.andThen(onNewLine, atTerminal.review(request)),
    elicit: (question) => Effect.andThen(onNewLine, atTerminal.elicit(question)),
  }
  const turnOver = Latch.makeUnsafe(true)
  const cancelled = Latch.makeUnsafe()
  const consumers: Array<Fiber.Fiber<unknown>> = []
  let outcome = new Outcome()
  let agent: Named | undefined
  let claim: Claim | undefined
  let client: Client.Service | undefined
  let session: Session.Session | undefined
  let turn: Session.Turn | undefined
  let unlogged = false
  let stage: Stage.Stage | undefined
  /** Whether the session has had a turn, which the user may have undone since. */
  let hasPast = false
  let unpermitted = false
  const log = new AgentLog(flags.verbose ? (lines) => show(() => view.agentStderr(lines)) : undefined)
  const objections = new Objections(floor, config.cwd, () => {
    if (turn === undefined) view.warn("No turn is under way, so the reason was not sent")
    return turn !== undefined
  })

  const services = Effect.fnUntraced(function* (policy: Policy.Policy) {
    const supervisor = yield* (stage?.supervisor ?? Supervisor.make)({
      policy,
      protect: filesInUse(flags, config),
      reviewer: person && ((request) => objections.review(person, request)),
    })
    const context = Context.make(Supervisor.Supervisor, supervisor).pipe(
      Context.add(Files.Files, yield* Files.make()),
      Context.add(Terminals.Terminals, yield* Terminals.make()),
    )
    if (person === undefined) return context
    const dismissed = Effect.as(cancelled.await, { action: "cancel" } as const)
    const elicitations = yield* Elicitations.make({
      handler: (question) => Effect.raceFirst(dismissed, floor.ask(person.elicit(question))),
    })
    return Context.add(context, Elicitations.Elicitations, elicitations)
  })

  const consume = <A, E>(stream: Stream.Stream<A, E>, handle: (item: A) => Effect.Effect<void>) =>
    Stream.runForEach(stream, handle).pipe(
      Effect.orDie,
      Effect.tapDefect((defect) =>
        Effect.sync(() =>
          stop.request(new Failure({ kind: "internal", message: `Cannot show the output: ${String(defect)}` })),
        ),
      ),
      Effect.forkScoped({ startImmediately: true }),
      Effect.map((fiber) => void consumers.push(fiber)),
    )

  const onEvents = (events: ReadonlyArray<Session.Event>) =>
    Effect.flatMap(
      show(() => view.show(events), events),
      () => {
        let [ended, objected] = [false, false]
        for (const event of events) {
          if (event._tag === "Update") continue
          outcome.observe(event)
          // The session's own queue has given up, so no `TurnEnded` will come through it.
          if (event._tag === "Closed" && (event.error.reason === "Overflow" || event.error.reason === "SpillFailed"))
            stop.request(explain(event.error))
          unpermitted ||= event._tag === "ChangedWithoutPermission"
          ended ||= event._tag === "TurnEnded"
          objected ||= objections.endsTurn(event)
        }
        return ended ? Effect.asVoid(turnOver.open) : objected && turn ? turn.cancel : Effect.void
      },
    )

  const onAside = (event: Client.Event) => {
    if (event._tag === "Diagnostic" && event.kind === "unconfined") return Effect.void
    const unsupervised = event._tag === "Diagnostic" && event.kind === "unsupervised"
    if (unsupervised) outcome.unsupervised()
    return show(() => (unsupervised ? view.warn(`${event.message}, and was refused`) : view.aside(event)))
  }

  /** Checks all that the user gave, and only then starts the agent. */
  const open = Effect.gen(function* () {
    const { mode, policy, warnings } = yield* resolvePermissions(flags, config)
    for (const warning of warnings) view.warn(warning)
    const options = yield* sessionOptions(flags, config)
    const idle = yield* parseTime(flags["idle-timeout"] ?? setting(config, "idleTimeout"), "The idle timeout")
    claim = flags.session === undefined ? undefined : yield* claimName(config.cwd, flags.session)
    const saved = claim?.earlier?.agent
    const choice = yield* chooseAgent(flags, config, saved)
    if (saved && saved.name !== choice.name) {
      const message = `The session ${JSON.stringify(flags.session)} belongs to another agent`
      return yield* new Failure({ kind: "session", message, hint: "Leave out --agent, or choose another name." })
    }
    agent = { name: choice.name, from: choice.from }
    const { safeguards, warnings: aboutSandbox } = yield* resolveSafeguards(flags, config, options, choice.command)
    for (const warning of aboutSandbox) view.warn(warning)

    if (staging) {
      stop.phase = "the making of the stage"
      view.busy("Making the stage")
      stage = yield* staging({ choice, policy, sandbox: safeguards.sandbox, ignore: safeguards.witness?.ignore })
    }
    const cwd = stage?.cwd ?? config.cwd
    hasPast = saved !== undefined

    stop.phase = "initialize"
    view.busy("Starting the agent")
    const connecting = connect({ choice, flags, cwd, onStderr: log.add }, { deadlines: { idle }, ...safeguards, stage })
    client = yield* Effect.provideContext(connecting, yield* services(policy))
    yield* consume(client.events, onAside)
    const settings = { model: flags.model ?? choice.model, mode: flags.mode ?? choice.mode }
    const opened = (session = yield* openSession(client, { ...options, ...settings, cwd }, claim, stop))
    const state = yield* opened.state
    view.opened({ id: opened.id, name: flags.session, resumed: saved !== undefined, cwd, mode, client, state })
    for (const warning of shortfallsOf(client, cwd)) view.warn(warning)
    yield* consume(opened.batches, onEvents)
    if (isBusy(state)) {
      stop.phase = "the session's earlier work"
      view.busy("Waiting for earlier work")
      yield* Stream.runDrain(Stream.takeWhile(opened.changes, isBusy))
    }
    return { client, session: opened }
  })

  /** Plays one turn, and those that the user's objections add. Ask `conclude` how it went. */
  const ask = Effect.fnUntraced(function* (to: Session.Session, text: string, attachments: Attachments) {
    stop.phase = "session/prompt"
    outcome.from = SessionState.position(yield* to.state)
    if (claim && agent) yield* claim.turnStarted({ agent, sessionId: to.id }, text)
    unlogged = true
    view.busy("Working")
    // Before one of the agent's commands it would hide the command, and after it would pass for an argument.
    const note = hasPast && !text.startsWith("/") ? yield* noteFor(config.cwd, to.id) : undefined
    hasPast = true
    for (
      let prompt = [...(note ? [`${note.text}\n\n`] : []), text, ...attachments];
      prompt.length > 0;
      prompt = objections.take()
    ) {
      turnOver.closeUnsafe()
      // Awaiting `turn.settled` would tell the connection to read on, however slow the output is.
      turn = yield* Effect.mapError(to.prompt(prompt), explain)
      if (cancelled.isOpen()) yield* turn.cancel
      yield* turnOver.await
      if (note && (yield* Effect.isSuccess(turn.accepted))) yield* note.delivered
      turn = undefined
      cancelled.closeUnsafe()
    }
  })

  const cancel = Effect.suspend(() => {
    objections.take()
    cancelled.openUnsafe()
    if (turn === undefined) return Effect.void
    view.busy("Cancelling")
    return turn.cancel
  })

  /** Cancels what is under way, lets the agent go, and shows what it says as it leaves. False if output was lost. */
  const close = Effect.gen(function* () {
    yield* cancel
    if (turn) yield* Effect.raceAllFirst([Effect.ignore(turn.settled), stop.insisted, Effect.sleep(cancelPatience)])
    stop.phase = "shutdown, while writing the output"
    const background = session && (yield* session.state).foreground.background
    if (background?.length) view.warn(`Stopping the agent's ${plural(background.length, "background task")}`)
    if (client) yield* client.close
    return yield* stop.briefly(Effect.andThen(Fiber.awaitAll(consumers), log.flush))
  })

  const startAfresh = () => {
    outcome = new Outcome()
    unpermitted = false
  }

  /** Sums up what has happened since it was last called, and notes it in the saved session. */
  const conclude = Effect.fnUntraced(function* (known: Failure | undefined) {
    const state = session && (yield* session.state)
    const summary = outcome.summarize(
      { failure: known, sessionId: session?.id, agent: client?.info },
      stage?.cwd ?? config.cwd,
      state,
    )
    const canUndo = unpermitted && stage === undefined && summary.changesComplete && summary.changedFiles.length > 0
    startAfresh()
    const { failure } = summary
    if (claim && unlogged) {
      const refused = summary.text === "" && (failure?.kind === "login" || failure?.kind === "usage")
      const logged = refused ? claim.turnRefused() : claim.turnEnded(summary.text, exitCodeOf(failure))
      yield* Effect.catch(logged, ({ message }) => Effect.sync(() => view.warn(message)))
    }
    unlogged = false
    if (failure && canUndo) {
      const name = (command: string) => (inChat ? `/${command}` : `\`acpe ${command}\``)
      const where = flags.cwd === undefined || inChat ? "" : "With the same --cwd, "
      const hint = `${where}${name("diff")} shows what the turn changed, and ${name("undo")} takes it back.`
      return { ...summary, failure: amend(failure, { hint }) }
    }
    if (failure?.kind !== "agent" && failure?.kind !== "timeout") return summary
    return { ...summary, failure: amend(failure, { stderr: flags.verbose ? undefined : failure.stderr || log.tail }) }
  })

  /** Keeps the agent off the screen while the person is asked something of ours. */
  const alone = <A, E, R>(question: Effect.Effect<A, E, R>) => floor.ask(Effect.andThen(onNewLine, question))

  return { open, ask, cancel, close, conclude, startAfresh, alone }
}

export type Conversation = ReturnType<typeof makeConversation>
