/** One session with one agent, from start-up to shutdown: what `run`, `compare` and `chat` have in common. */
import { type Agent, type Client, type Session, SessionState, type Stage, Supervisor } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Ref from "effect/Ref"
import { sep } from "node:path"
import type { Config } from "../config/Config.ts"
import { filesInUse } from "../config/permissions.ts"
import { amend, explain, type Failure } from "../Failure.ts"
import { type Keeper, makeKeeper } from "../saved/Keeper.ts"
import { Stop } from "../Stop.ts"
import { plural } from "../text.ts"
import type { Flags } from "../usage/parse.ts"
import { Narrator } from "../views/Narrator.ts"
import { View } from "../views/View.ts"
import { shortfallsOf } from "../views/wording.ts"
import { aboutLogin, connect } from "./agent.ts"
import { makeAudience } from "./Audience.ts"
import { Exchange } from "./Exchange.ts"
import { awaitEarlierWork, openSession } from "./openSession.ts"
import { Outcome } from "./Outcome.ts"
import type { Person } from "./Person.ts"
import type { Message } from "./prompt.ts"
import { makeRetries } from "./retries.ts"
import { resolveTerms, type Terms } from "./terms.ts"
import type { Thread } from "./thread.ts"

/** Makes the stage, once all that the user gave has been checked. */
export type Staging = (terms: Terms) => Effect.Effect<Stage.Stage, Failure, Agent.Platform>

export interface Setup {
  readonly flags: Flags
  readonly config: Config
  readonly thread: Thread
  readonly person: Person | undefined
  readonly staging?: Staging
  readonly inChat?: boolean
}

/** How far the start has come. Each phase has all that the one before it had. */
interface Reached {
  readonly terms?: Terms
  readonly stage?: Stage.Stage | undefined
  readonly client?: Client.Service
  readonly session?: Session.Session
  readonly keeper?: Keeper | undefined
}

const cancelPatience = "2 seconds"

const notes = Effect.promise(() => import("../verdicts/notes.ts"))

export const makeConversation = Effect.fnUntraced(function* ({
  flags,
  config,
  thread,
  person,
  staging,
  inChat,
}: Setup) {
  const [view, stop] = [yield* View, yield* Stop]
  const audience = yield* makeAudience(person, flags.verbose === true)
  const exchange = new Exchange()
  const reached = yield* Ref.make<Reached>({})
  const outcome = yield* Ref.make(new Outcome())
  const reach = (more: Reached) => Ref.update(reached, (it) => ({ ...it, ...more }))

  const observe = (events: ReadonlyArray<Session.Event>) => {
    for (const event of events) {
      if (event._tag === "Update") continue
      Ref.getUnsafe(outcome).observe(event)
      if (event._tag === "TurnEnded") exchange.ended()
      // The session's own queue has given up, so no `TurnEnded` will come through it.
      if (event._tag === "Closed" && (event.error.reason === "Overflow" || event.error.reason === "SpillFailed"))
        stop.request(explain(event.error))
    }
  }

  const onAside = (client: Client.Service) => (event: Client.Event) => {
    const { kind, message } = event._tag === "Diagnostic" ? event : { kind: undefined, message: "" }
    if (kind === "unsupervised") Ref.getUnsafe(outcome).unsupervised()
    return audience.show(() => {
      if (kind === "unsupervised") view.warn(`${message}, and was refused`)
      else if (kind !== "unconfined") view.aside(event)
      // The sandbox's own problem is among the shortfalls at the start.
      else if (message !== client.sandbox.status.problem) view.warn(message)
    })
  }

  const summarize = Effect.fnUntraced(function* (failure: Failure | undefined) {
    const { stage, client, session } = yield* Ref.get(reached)
    const known = { failure, sessionId: session?.id, agent: client?.info }
    return (yield* Ref.get(outcome)).summarize(known, stage?.cwd ?? config.cwd, session && (yield* session.state))
  })

  const open = Effect.gen(function* () {
    const terms = yield* resolveTerms(flags, config, thread, person)
    const { mode, policy, choice, claim, safeguards, output } = terms
    const earlier = claim?.earlier?.head
    const retries = yield* makeRetries(terms.retries)
    if (!staging && earlier?.stage) yield* (yield* notes).warnOfStage(config.cwd, earlier.stage)
    const stage = staging && (yield* staging(terms))
    const cwd = stage?.cwd ?? config.cwd
    yield* reach({ terms, stage })

    stop.phase = "initialize"
    view.busy("Starting the agent")
    const services = yield* audience.services(
      (reviewer) => (stage?.supervisor ?? Supervisor.make)({ policy, protect: filesInUse(flags, config), reviewer }),
      exchange.cancelled,
    )
    const launch = { choice, flags, cwd, onStderr: audience.log.add }
    const connecting = connect(launch, { deadlines: { idle: terms.idle }, ...safeguards, stage })
    const client = yield* retries.around(Effect.provideContext(connecting, services))
    yield* reach({ client })
    yield* audience.consume(client.events, onAside(client))

    const session = yield* retries.around(openSession(client, { ...terms.options, cwd }, thread, claim))
    const about = {
      cwd: config.cwd,
      agent: { name: choice.name, from: choice.from },
      ...(stage && { stage: stage.name }),
    }
    const keeper =
      claim && !flags["no-save"] ? yield* makeKeeper(claim, about, session, thread._tag === "Agents") : undefined
    yield* reach({ session, keeper })
    const resumed = earlier !== undefined || thread._tag === "Agents"
    const names = { id: session.id, savedAs: keeper?.place.id, name: earlier?.name ?? claim?.name }
    view.opened({
      ...names,
      resumed,
      latest: flags.continue && earlier?.title,
      cwd,
      mode,
      client,
      state: yield* session.state,
    })
    for (const warning of shortfallsOf(client, cwd)) view.warn(warning)
    const narrator = new Narrator(session.id)
    const tell = Effect.fnUntraced(function* (events: ReadonlyArray<Session.Event>) {
      const beats = events.map(narrator.next)
      yield* audience.show(() => view.show(beats, narrator.running), events)
      if (keeper) yield* keeper.observe(beats)
      observe(events)
    })
    yield* audience.consume(session.batches, tell)
    yield* awaitEarlierWork(session)

    /** Whether the session has had a turn, which the user may have undone since. */
    const hasPast = yield* Ref.make(resumed)
    const send = ({ text, attachments }: Message, note?: string) => {
      const input = [...(note ? [`${note}\n\n`] : []), ...(text === "" ? [] : [text]), ...attachments]
      return Effect.mapError(exchange.add(output ? session.prompt(input, { output }) : session.prompt(input)), explain)
    }

    /** Plays one turn. Ask `conclude` how it went. */
    const ask = Effect.fnUntraced(function* (message: Message) {
      stop.phase = "session/prompt"
      exchange.begin()
      ;(yield* Ref.get(outcome)).prompted(SessionState.position(yield* session.state))
      if (keeper) yield* keeper.turnStarted(message)
      view.busy("Working")
      // Before one of the agent's commands it would hide the command, and after it would pass for an argument.
      const mayTell = (yield* Ref.getAndSet(hasPast, true)) && !message.text.startsWith("/")
      const note = mayTell ? yield* (yield* notes).noteFor(config.cwd, session.id) : undefined
      while (true) {
        const turn = yield* send(message, note?.text)
        yield* exchange.shown
        if (note && (yield* Effect.isSuccess(turn.accepted))) yield* note.delivered
        if (terms.retries === 0 || exchange.isCancelled) return
        const { failure, untouched } = yield* summarize(undefined)
        if (!failure || !untouched) return
        if (!(yield* Effect.raceFirst(retries.backOff(failure), Effect.as(exchange.cancelled, false)))) return
        const position = SessionState.position(yield* session.state)
        // The agent may have woken during the wait.
        if (!(yield* summarize(undefined)).untouched) return
        yield* Ref.update(outcome, (it) => it.again(position))
      }
    })

    /** Only in version 2 can running work take another prompt. */
    const canInsert = () => client.info.protocolVersion === 2 && exchange.isUnderWay && !exchange.isCancelled
    const insert = (message: Message) => Effect.andThen(send(message), keeper?.inserted(message) ?? Effect.void)

    /** The thread on which another conversation would go on from here. */
    const sequel = Effect.gen(function* (): Effect.fn.Return<Thread> {
      if (keeper && (yield* keeper.exists)) return { _tag: "Saved", key: keeper.place.key }
      return !earlier && (yield* Ref.get(hasPast)) && !keeper ? { _tag: "Agents", sessionId: session.id } : thread
    })

    return { client, session, terms, exchange, ask, canInsert, insert, sequel, hasPast: Ref.get(hasPast) }
  })

  const cancel = Effect.suspend(() => {
    if (exchange.isUnderWay) view.busy("Cancelling")
    return exchange.cancel
  })

  /** Cancels what is under way, lets the agent go, and shows what it says as it leaves. False if output was lost. */
  const close = Effect.gen(function* () {
    const { client, session } = yield* Ref.get(reached)
    yield* cancel
    if (exchange.isUnderWay) yield* Effect.raceAllFirst([exchange.settled, stop.insisted, Effect.sleep(cancelPatience)])
    stop.phase = "shutdown, while writing the output"
    const background = session && (yield* session.state).foreground.background
    if (background?.length) view.warn(`Stopping the agent's ${plural(background.length, "background task")}`)
    if (client) yield* client.close
    return yield* audience.finished
  })

  const startAfresh = Effect.suspend(() => Ref.set(outcome, new Outcome()))

  const advise = (failure: Failure, canUndo: boolean, { terms, client }: Reached) => {
    if (canUndo) {
      const name = (command: string) => (inChat ? `/${command}` : `\`acpe ${command}\``)
      const where = config.cwd === process.cwd() || inChat ? "" : "With the same --cwd, "
      return amend(failure, {
        hint: `${where}${name("diff")} shows what the turn changed, and ${name("undo")} takes it back.`,
      })
    }
    if (failure.kind !== "agent" && failure.kind !== "timeout")
      return terms ? aboutLogin(failure, terms.choice, client?.profile) : failure
    return amend(failure, { stderr: flags.verbose ? undefined : failure.stderr || audience.log.tail })
  }

  /** Sums up what has happened since it was last called, and notes it in the saved conversation. */
  const conclude = Effect.fnUntraced(function* (known: Failure | undefined) {
    const [summary, now, { wasPrompted, unpermitted }] = [
      yield* summarize(known),
      yield* Ref.get(reached),
      yield* Ref.get(outcome),
    ]
    yield* startAfresh
    if (now.keeper && wasPrompted) yield* now.keeper.turnEnded(summary)
    const isInside = summary.changedFiles.some((file) => file.startsWith(`${config.cwd}${sep}`))
    const canUndo = unpermitted !== undefined && !now.stage && summary.changesComplete && isInside
    return { ...summary, failure: summary.failure && advise(summary.failure, canUndo, now) }
  })

  return { open, cancel, close, conclude, startAfresh, alone: audience.alone }
})

export type Conversation = Effect.Success<ReturnType<typeof makeConversation>>

/** A conversation whose session is open. */
export type Talk = Effect.Success<Conversation["open"]>
