/** Many fibers use one client at once, as a seed decides, and the agent's side of the wire is checked afterwards. */
import type { Client, Session } from "@acp-effect/core"
import { Sim, type SimAgent } from "@acp-effect/testkit"
import { expect, it } from "@effect/vitest"
import { Effect, Exit, Fiber, Schedule, Scope, Stream } from "effect"
import { TestClock } from "effect/testing"
import { type Random, seeded } from "../connection/model/random.ts"
import { connected, cwd, settle, versions } from "./harness.ts"

const seeds = Number(process.env.CROWDS ?? 60)

/** An answer in three parts, each of which names its prompt. One to a `slow` prompt goes on for a while after a cancel. */
const prompt = Effect.fnUntraced(function* ({ text }: { readonly text: string }) {
  if (text.startsWith("slow")) yield* Sim.ignoreCancel
  for (const part of [1, 2, 3]) yield* Effect.andThen(Sim.wait(10), Sim.say(`${text}.${part} `))
})

interface Place {
  readonly session: Session.Session
  /** Somebody has cancelled or closed it, or its agent has crashed, so any of its turns may be cut short. */
  disturbed: boolean
}

interface Crowd {
  readonly random: Random
  readonly sim: SimAgent.SimAgent["Service"]
  readonly client: Client.Service
  readonly places: Array<Place>
  readonly closed: Array<string>
  /** Prompts that were refused on the spot. */
  readonly refused: Array<string>
  readonly problems: Array<string>
  readonly reached: Set<string>
}

const judge = ({ problems, reached }: Crowd, place: Place, text: string, said: string, mayBeCut: boolean) => {
  const whole = `${text}.1 ${text}.2 ${text}.3`
  const answer = said.replace(/\s+/g, " ").trim()
  reached.add(answer === whole ? "whole" : "cut")
  if (!whole.startsWith(answer)) problems.push(`${text} was answered with "${answer}"`)
  else if (answer !== whole && !mayBeCut && !place.disturbed) problems.push(`${text} was cut short by another caller`)
}

const open = Effect.fnUntraced(function* (crowd: Crowd, scope: Scope.Scope) {
  const { random, client, closed, places, reached } = crowd
  const [id] = random.chance(0.6) ? closed.splice(0, 1) : []
  const again = random.pick([client.loadSession, client.resumeSession])
  const session = yield* Scope.provide(id === undefined ? client.newSession({ cwd }) : again(id, { cwd }), scope)
  if (id !== undefined) reached.add("reopened")
  places.push({ session, disturbed: false })
})

const act = Effect.fnUntraced(function* (crowd: Crowd, name: string, scope: Scope.Scope) {
  const { random, places, reached } = crowd
  const roll = random.below(100)
  if (places.length === 0 || roll < 8) return yield* open(crowd, scope)
  if (roll < 14) {
    const abandoned = yield* Effect.forkChild(Effect.scoped(crowd.client.newSession({ cwd })))
    for (let turns = random.below(12); turns > 0; turns--) yield* Effect.yieldNow
    return yield* Fiber.interrupt(abandoned)
  }
  const place = random.pick(places)
  const { session } = place
  const text = random.chance(0.3) ? `slow${name}` : name
  if (roll < 45) return judge(crowd, place, text, (yield* session.ask(text)).text, false)
  if (roll < 60) return yield* Effect.asVoid(Effect.timeoutOption(session.ask(text), random.below(40)))
  if (roll < 82) {
    const stopsEarly = random.chance(0.3)
    return yield* Stream.mkString(Stream.take(session.streamText(text), stopsEarly ? 1 : Infinity)).pipe(
      Effect.map((said) => judge(crowd, place, text, said, stopsEarly)),
      Effect.catchTag("ConsumerConflict", () =>
        Effect.sync(() => void (reached.add("refused"), crowd.refused.push(text))),
      ),
    )
  }
  if (roll >= 97) {
    for (const each of places) each.disturbed = true
    reached.add("crashed")
    return yield* crowd.sim.crash()
  }
  place.disturbed = true
  if (roll < 89) return yield* session.cancel
  places.splice(places.indexOf(place), 1)
  yield* Effect.ensuring(
    session.close,
    Effect.sync(() => crowd.closed.push(session.id)),
  )
})

/** What the agent was sent, against what it should have been. */
const checkWire = Effect.fnUntraced(function* ({ sim, refused, problems, reached }: Crowd) {
  const closed = new Set<unknown>()
  for (const { method, params } of yield* sim.sent()) {
    const { sessionId, prompt = [] } = (params ?? {}) as { sessionId?: string; prompt?: Array<{ text: string }> }
    if (method === "session/load" || method === "session/resume") closed.delete(sessionId)
    else if (closed.has(sessionId)) problems.push(`${method} was sent after the close of ${sessionId}`)
    if (method === "session/close") closed.add(sessionId)
    if (prompt.some(({ text }) => refused.includes(text))) problems.push("A refused prompt was sent")
  }
  // A crash takes the agent's open sessions with it.
  const opened = (yield* sim.sent("session/new")).length
  if (!reached.has("crashed") && closed.size !== opened) problems.push(`${opened - closed.size} sessions stayed open`)
})

const untilDone = Effect.fnUntraced(function* <A, E>(work: Effect.Effect<A, E>) {
  const fiber = yield* Effect.forkChild(work)
  for (let tick = 0; tick < 6000 && fiber.pollUnsafe() === undefined; tick++) {
    yield* settle
    yield* TestClock.adjust(7)
    // The end of a v1 replay is told by the wall clock.
    if (tick > 100) yield* TestClock.withLive(Effect.sleep(10))
  }
  return fiber.pollUnsafe()
})

const play = Effect.fnUntraced(function* (protocol: 1 | 2, seed: number) {
  const { sim, client } = yield* connected({ prompt, seed }, { protocol, reconnect: Schedule.forever })
  const lists = { places: [], closed: [], refused: [], problems: [] }
  const crowd: Crowd = { ...lists, random: seeded(seed), sim, client, reached: new Set() }
  const scope = yield* Scope.make()
  const caller = Effect.fnUntraced(function* (who: number) {
    for (let deed = 0; deed < 5; deed++) {
      yield* Effect.sleep(crowd.random.below(30))
      const exit = yield* Effect.exit(act(crowd, `p${who}x${deed}`, scope))
      if (Exit.hasDies(exit)) crowd.problems.push(String(exit))
    }
  })
  const all = Effect.forEach([1, 2, 3, 4, 5, 6], caller, { concurrency: "unbounded" })
  const exit = yield* untilDone(Effect.andThen(all, Scope.close(scope, Exit.void)))
  yield* settle
  yield* checkWire(crowd)
  expect({ seed, done: exit?._tag, problems: crowd.problems }).toEqual({ seed, done: "Success", problems: [] })
  return crowd.reached
}, Effect.scoped)

it.live.each(versions)(
  "v%d: answers are their own, callers do not harm each other, and what was opened is closed",
  (protocol) =>
    Effect.gen(function* () {
      const each = (seed: number) => Effect.provide(play(protocol, seed), TestClock.layer(), { local: true })
      const all = yield* Effect.forEach(Array(seeds).keys(), each, { concurrency: 20 })
      const reached = new Set(all.flatMap((it) => [...it]))
      expect([...reached].toSorted()).toEqual(["crashed", "cut", "refused", "reopened", "whole"])
    }),
  60_000 + seeds * 500,
)
