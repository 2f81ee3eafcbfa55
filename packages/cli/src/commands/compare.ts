import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Semaphore from "effect/Semaphore"
import * as Config from "../config/Config.ts"
import { besides } from "../config/files.ts"
import { makeConversation, type Setup } from "../conversation/Conversation.ts"
import { Outcome } from "../conversation/Outcome.ts"
import { formatOf, play, readTask, timeoutOf, waitingForPrompt } from "../conversation/oneShot.ts"
import { around, type Person } from "../conversation/Person.ts"
import type { Message } from "../conversation/prompt.ts"
import { locateFrom } from "../conversation/thread.ts"
import { Failure, report, usage } from "../Failure.ts"
import { Stdio } from "../Stdio.ts"
import { Stop } from "../Stop.ts"
import { personAt } from "../terminal/index.ts"
import { Screen } from "../terminal/Screen.ts"
import { pickWinner, waiting } from "../terminal/winner.ts"
import type { Flags, Invocation } from "../usage/parse.ts"
import { explained } from "../verdicts/failures.ts"
import { savePatch } from "../verdicts/patchFile.ts"
import { makeStaging, shortNameOf, stageJson } from "../verdicts/staging.ts"
import { waitingLine } from "../verdicts/wording.ts"
import { resultLine } from "../views/json.ts"
import { type Finish, Lanes, table } from "../views/lanes.ts"
import { View } from "../views/View.ts"

const maxAgents = 16

/** Each is distinct, and fit for a file's name. */
const namesOf = (agents: ReadonlyArray<string>) => {
  const names: Array<string> = []
  for (const agent of agents) {
    const word =
      shortNameOf(agent)
        .replace(/[^\w.-]/g, "")
        .slice(0, 24) || "agent"
    let name = word
    for (let count = 2; names.includes(name); count++) name = `${word}-${count}`
    names.push(name)
  }
  return names
}

/** What the flags name once, each agent needs for itself. */
const flagsFor = ({ session, record, patch, ...flags }: Flags, agent: string, name: string): Flags => ({
  ...flags,
  agent,
  ...(session && { session: `${session}-${name}` }),
  ...(record && { record: besides(record, name) }),
  ...(patch && { patch: besides(patch, name) }),
})

/** One agent's turn and its check. Whatever goes wrong is its outcome, and its stage lasts as long as the Scope. */
const race = Effect.fnUntraced(function* (name: string, setup: Setup, message: Message, lanes: Lanes) {
  const { flags, config } = setup
  const stop = yield* Stop
  const warn = (message: string) => lanes.note(name, message)
  const staging = yield* makeStaging(flags, config, name)
  const conversation = yield* makeConversation({ ...setup, staging: staging.open })
  const talk = Effect.flatMap(conversation.open, ({ ask }) => ask(message))
  const summary = yield* play(conversation, talk)
  staging.noticeEscapes(summary)

  const staged = staging.current()
  let finish: Finish = { name, summary, stage: staged?.stage, changes: undefined, check: undefined }
  const judged = yield* Effect.gen(function* () {
    if (staged === undefined) return
    const changes = yield* explained(staged.stage.changes)
    finish = { ...finish, changes }
    if (flags.patch !== undefined) yield* savePatch(flags.patch, changes, warn)
    if (flags.check === undefined || stop.reason || (summary.failure && changes.files.length === 0)) return
    stop.phase = "the check"
    lanes.doing(name, "Running the check")
    const until = Effect.ignore(stop.guard(Effect.never))
    finish = { ...finish, check: yield* explained(staged.stage.check(flags.check, { ...staged.terms, until })) }
    if (stop.reason) return yield* stop.guard(Effect.never)
  }).pipe(Effect.result)
  if (Result.isFailure(judged))
    finish = { ...finish, summary: { ...summary, failure: summary.failure ?? judged.failure } }
  lanes.finished(finish)
  return finish
})

/** None, if any agent has finished and passed the check. */
const failureOf = (all: ReadonlyArray<Finish>) => {
  const finished = all.filter(({ summary }) => summary.failure === undefined)
  if (finished.some(({ check }) => check === undefined || check.exitCode === 0)) return undefined
  if (finished.length > 0) return new Failure({ kind: "agent", message: "No agent passed the check" })
  const { kind = "agent", hint } = all[0]?.summary.failure ?? {}
  const anyEnded = all.some(({ summary }) => summary.stopReason === "end_turn")
  return new Failure({
    kind,
    message: anyEnded ? "No agent finished without a failure" : "No agent finished its turn",
    hint,
  })
}

/** `acpe compare`. */
export const compare = Effect.fnUntraced(function* (invocation: Invocation) {
  const [{ stdout, stderr }, stop] = [yield* Stdio, yield* Stop]
  const { flags, agents } = invocation
  if (agents.length < 2 || agents.length > maxAgents)
    return yield* usage(`compare takes 2 to ${maxAgents} agents`, "Repeat --agent, as in `-a claude -a codex`.")
  const config = yield* Config.load(flags)
  const format = formatOf(flags, config, stdout)
  const output = format === "pretty" && stdout.isTerminal ? stdout : stderr
  const screen = new Screen(output)
  const atTerminal = output.canAsk ? personAt(screen, config.cwd) : undefined
  if (atTerminal) yield* screen.holdKeyboard
  const names = namesOf(agents)
  const entrants = yield* Effect.forEach(agents, (agent, at) => {
    const own = flagsFor({ ...flags, cwd: config.cwd }, agent, names[at]!)
    return Effect.map(locateFrom(own, config), ({ thread }) => ({ name: names[at]!, flags: own, thread }))
  })
  const warn = (line: string) => stderr.write(`acpe: ${line}\n`)
  // The deadline holds for the wait for the prompt, and then for each agent on its own.
  const timeout = yield* timeoutOf(flags, config)
  const reading = Object.assign(stop.part(), { phase: waitingForPrompt })
  yield* reading.after(timeout)
  const unstarted = (failure: Failure) =>
    Effect.sync(() => {
      const summary = new Outcome().summarize({ failure, sessionId: undefined, agent: undefined }, config.cwd)
      for (const name of format === "json" ? names : [])
        stdout.writeObjects(resultLine(summary, { name, stage: null, check: null }))
    })
  const task = yield* Effect.tapError(reading.guard(readTask(invocation, atTerminal?.readPrompt, warn)), unstarted)

  const inTurn = Semaphore.makeUnsafe(1)
  const person: Person | undefined = atTerminal && around(atTerminal, (question) => inTurn.withPermit(question))
  const lanes = new Lanes(screen, names)
  const enter = ({ name, ...entrant }: (typeof entrants)[number]) => {
    const own = stop.part()
    return Effect.andThen(own.after(timeout), race(name, { ...entrant, config, person }, task, lanes)).pipe(
      Effect.provideService(Stop, own),
      Effect.provideService(View, lanes.view(name)),
    )
  }
  const all = yield* Effect.forEach(entrants, enter, { concurrency: "unbounded" }).pipe(
    Effect.ensuring(Effect.sync(() => lanes.close())),
  )

  if (format !== "json") stdout.write(`${output === stdout ? "\n" : ""}${table(all, flags.check !== undefined)}`)
  else
    for (const { name, summary, stage, changes, check = null } of all)
      stdout.writeObjects(resultLine(summary, { name, stage: stageJson(stage, changes), check }))
  const picked = yield* Effect.result(atTerminal ? stop.guard(pickWinner(screen, all)) : Effect.void)
  for (const { stage, changes } of format === "json" ? [] : yield* waiting(all))
    stderr.write(`acpe: ${waitingLine(stage, changes.files.length)}\n`)
  const failure = stop.reason ?? (Result.isFailure(picked) ? picked.failure : failureOf(all))
  if (failure) stderr.write(report(failure))
  return failure
}, Effect.scoped)
