/** The turn machine alone, under any order of inputs. It is internal, so this is the one test that reaches past the API. */
import { AgentError, ConnectionClosed, LoginRequired, SessionState, UnpermittedChange } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import type { Fault } from "../../src/session/errors.ts"
import type { Change } from "../../src/session/state/Change.ts"
import { type Answer, type Command, initial, type Input } from "../../src/session/turn/model.ts"
import { timers } from "../../src/session/turn/queries.ts"
import { step } from "../../src/session/turn/step.ts"
import { type Random, seeded } from "../connection/model/random.ts"

const sequences = 100_000

const error = new ConnectionClosed({ reason: "Exited", message: "gone", stderr: "" })
const refusals = [
  new AgentError({ method: "session/prompt", code: -32603, message: "no" }),
  new LoginRequired({ method: "session/prompt", message: "log in" }),
]
const faults = Array.from(
  { length: 64 },
  (_, at) => new UnpermittedChange({ toolCallId: `${at}`, title: "", paths: [] }),
)
const idle = { status: "idle", reported: "idle", stopReason: "end_turn" } as const
const foregrounds = [
  idle,
  { status: "running", reported: "running" },
  { status: "unknown", reported: "unknown" },
] as const

const check = (holds: boolean, rule: string) => {
  if (!holds) throw new Error(rule)
}

/** Stands in for the driver, and keeps count of what the machine has promised. */
class Bench {
  readonly log: Array<Input> = []
  turns = initial
  state = SessionState.make()
  submitted = 0
  raised = 0
  /** What each ended turn failed with, until its caller turns out not to have seen it. */
  readonly ended = new Map<number, ReadonlyArray<Fault>>()
  readonly abandoned = new Set<number>()
  /** The commands that are yet to be answered. */
  owed: Array<Extract<Command, { id: number }>> = []
  released = false
  finished = false

  take(input: Input): void {
    this.log.push(input)
    if (input._tag === "Abandoned") this.abandoned.add(input.id)
    const { turns, commands } = step(this.turns, input, this.state)
    this.turns = turns
    for (const command of commands) this.run(command)
    check(turns.open.length + this.ended.size === this.submitted, "a turn is open or has ended")
  }

  private run(command: Command): void {
    const { _tag } = command
    if (_tag === "Send" || _tag === "Cancel" || _tag === "Release")
      check(!this.released && !this.finished, "nothing is sent after a close")
    this.released ||= _tag === "Release"
    this.finished ||= _tag === "Finish"
    if (!("id" in command)) return
    check(!this.ended.has(command.id), "nothing is done for a turn that has ended")
    if (command._tag === "End") this.ended.set(command.id, command.faults)
    else if (_tag !== "Start" && _tag !== "Accept" && _tag !== "Continue") this.owed.push(command)
  }

  submit(inserts: boolean): void {
    this.take({ _tag: "Submitted", id: ++this.submitted, inserts })
  }

  fault(): Fault {
    return faults[this.raised++]!
  }

  change(change: Change): void {
    const before = this.state
    this.state = SessionState.apply(before, change)
    this.take({ _tag: "Changed", change, before })
  }

  /** Plays only what is certain to come: timers and comparisons. The agent, the login and half of the checks hang. */
  runOut(): void {
    for (let round = 0; round < 4; round++) {
      for (const due of timers(this.turns, this.state))
        if (due.timer === "grace") this.take({ _tag: "Expired", ...due })
      for (const { _tag, id } of this.owed.splice(0)) {
        if (_tag === "Compare") this.take({ _tag: "Compared", id, faults: [] })
        else if (_tag === "Conclude" && id % 2 === 0) this.take({ _tag: "Checked", id, more: true })
      }
    }
  }
}

const answerTo = (id: number, overlap: boolean, random: Random): Answer =>
  random.chance(0.25)
    ? { _tag: "Refused", error: random.pick(refusals) }
    : overlap
      ? { _tag: "Accepted", messageId: `m${id}` }
      : { _tag: "Stopped", outcome: { stopReason: "end_turn" } }

const answerOne = (bench: Bench, overlap: boolean, random: Random) => {
  const [command] = bench.owed.splice(random.below(bench.owed.length), 1)
  if (command === undefined) return
  const { _tag, id } = command
  if (_tag === "Prepare") bench.take({ _tag: "Prepared", id })
  else if (_tag === "Conclude") bench.take({ _tag: "Checked", id, more: random.chance(0.3) })
  else if (_tag === "Login") bench.take({ _tag: "LoginEnded", id, error: random.chance(0.3) ? refusals[0] : undefined })
  else if (_tag === "Compare") bench.take({ _tag: "Compared", id, faults: random.chance(0.2) ? [bench.fault()] : [] })
  else if (random.chance(0.4)) {
    bench.take({ _tag: "Written", id })
    bench.owed.push(command)
  } else bench.take({ _tag: "Answered", id, answer: answerTo(id, overlap, random) })
}

const anything = (bench: Bench, overlap: boolean, random: Random) => {
  const id = 1 + random.below(bench.submitted)
  const roll = random.below(100)
  if (roll < 3) bench.take({ _tag: "Objected", id })
  else if (roll < 45) answerOne(bench, overlap, random)
  else if (roll < 58 || bench.submitted === 0) bench.submit(random.chance(0.4))
  else if (roll < 66) bench.take({ _tag: "Connected", overlap })
  else if (roll < 70) bench.take({ _tag: "Cancelled", id: random.chance(0.7) ? id : undefined })
  else if (roll < 74)
    bench.take({ _tag: "Abandoned", id, unseen: bench.abandoned.has(id) ? [] : (bench.ended.get(id) ?? []) })
  else if (roll < 78) bench.take({ _tag: "Faulted", fault: bench.fault() })
  else if (roll < 82)
    bench.take({ _tag: "Expired", id, timer: random.pick(["silence", "doubt", "grace", "stuck"] as const) })
  else if (roll < 85) bench.take({ _tag: "Lost", error })
  else if (roll < 86) bench.take({ _tag: "CloseRequested" })
  else if (roll < 87) bench.take({ _tag: "Ended", error, now: random.chance(0.5) })
  else if (!overlap) answerOne(bench, overlap, random)
  else if (roll < 92) bench.change({ _tag: "MessageUpserted", role: "user", messageId: `m${id}`, content: [] })
  else bench.change({ _tag: "ForegroundChanged", foreground: random.pick(foregrounds) })
}

const endings: ReadonlyArray<Input> = [
  { _tag: "Cancelled" },
  { _tag: "CloseRequested" },
  { _tag: "Ended", error, now: false },
]

const play = (bench: Bench, random: Random, phasesAtTheEnd: Set<string>) => {
  const overlap = random.chance(0.5)
  if (random.chance(0.9)) bench.take({ _tag: "Connected", overlap })
  for (let left = random.below(48); left > 0; left--) anything(bench, overlap, random)

  const ending = random.pick(endings)
  for (const { phase } of bench.turns.open) phasesAtTheEnd.add(`${ending._tag} in ${phase._tag}`)
  bench.take(ending)
  bench.runOut()
  check(bench.turns.open.length === 0, "a cancel or a closure ends every turn in bounded time")
  check(ending._tag !== "Ended" || bench.finished, "a session that has ended finishes")

  bench.submit(false)
  const told = new Set([...bench.ended].flatMap(([id, its]) => (bench.abandoned.has(id) ? [] : its)))
  check(
    faults.slice(0, bench.raised).every((fault) => told.has(fault)),
    "a caller is told of every violation",
  )
}

it("every turn ends exactly once and no violation is lost, over 100,000 sequences of inputs", () => {
  const phasesAtTheEnd = new Set<string>()
  for (let seed = 0; seed < sequences; seed++) {
    const bench = new Bench()
    try {
      play(bench, seeded(seed), phasesAtTheEnd)
    } catch (cause) {
      const inputs = bench.log.map((input) => `${input._tag} ${"id" in input ? input.id : ""}`).join(", ")
      throw new Error(`Seed ${seed} breaks the rule that ${String(cause)}: ${inputs}`, { cause })
    }
  }
  // Each of the three endings has met each of the ten phases.
  expect(phasesAtTheEnd.size).toBe(30)
})
