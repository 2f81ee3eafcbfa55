import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Semaphore from "effect/Semaphore"
import { extname } from "node:path"
import * as Config from "../config/Config.ts"
import { makeConversation } from "../conversation/Conversation.ts"
import { formatOf, play, readTask, type Task, timeoutOf } from "../conversation/oneShot.ts"
import type { Person } from "../conversation/Person.ts"
import { Failure, report, usage } from "../Failure.ts"
import { canAskOn, stderr, stdout } from "../stdio.ts"
import { Stop } from "../Stop.ts"
import { personAt } from "../terminal/index.ts"
import { Screen } from "../terminal/Screen.ts"
import { pickWinner, waiting } from "../terminal/winner.ts"
import type { Flags, Invocation } from "../usage/parse.ts"
import { explained } from "../verdicts/failures.ts"
import { savePatch } from "../verdicts/patchFile.ts"
import { makeStaging, shortNameOf, stageJson } from "../verdicts/staging.ts"
import { waitingLine } from "../verdicts/wording.ts"
import { type Finish, Lanes, table } from "../views/lanes.ts"
import { writeResult } from "../views/result.ts"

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
const flagsFor = ({ session, record, patch, ...flags }: Flags, agent: string, name: string): Flags => {
  const own = (file: string) => `${file.slice(0, file.length - extname(file).length)}.${name}${extname(file)}`
  return {
    ...flags,
    agent,
    ...(session && { session: `${session}-${name}` }),
    ...(record && { record: own(record) }),
    ...(patch && { patch: own(patch) }),
  }
}

interface Entrant {
  readonly name: string
  readonly flags: Flags
  readonly config: Config.Config
  readonly stop: Stop
  readonly person: Person | undefined
}

/** One agent's turn and its check. Whatever goes wrong is its outcome, and its stage lasts as long as the Scope. */
const race = Effect.fnUntraced(function* ({ name, ...setup }: Entrant, { text, attachments }: Task, lanes: Lanes) {
  const { flags, config, stop } = setup
  const warn = (message: string) => lanes.note(name, message)
  const staging = yield* makeStaging(flags, config, warn)
  const conversation = makeConversation({ ...setup, view: lanes.view(name), staging: staging.open })
  const talk = Effect.flatMap(conversation.open, ({ session }) => conversation.ask(session, text, attachments))
  const summary = yield* play(conversation, stop, talk)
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
    finish = { ...finish, check: yield* stop.guard(explained(staged.stage.check(flags.check, staged.terms))) }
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
  return new Failure({ kind, message: "No agent finished its turn", hint })
}

/** `acpe compare`. */
export const compare = Effect.fnUntraced(function* (invocation: Invocation, stop: Stop) {
  const { flags, agents } = invocation
  if (agents.length < 2 || agents.length > maxAgents)
    return yield* usage(`compare takes 2 to ${maxAgents} agents`, "Repeat --agent, as in `-a claude -a codex`.")
  const config = yield* Config.load(flags)
  const format = formatOf(flags, config)
  const output = format === "pretty" && stdout.isTerminal ? stdout : stderr
  const screen = new Screen(output)
  const atTerminal = canAskOn(output) ? personAt(screen, config.cwd) : undefined
  if (atTerminal) yield* screen.holdKeyboard
  const reading = new Stop(stop)
  const task = yield* reading.guard(readTask(invocation, config, reading, atTerminal?.readPrompt))
  const timeout = yield* timeoutOf(flags, config)

  const inTurn = Semaphore.makeUnsafe(1)
  const person: Person | undefined = atTerminal && {
    review: (request) => inTurn.withPermit(atTerminal.review(request)),
    elicit: (question) => inTurn.withPermit(atTerminal.elicit(question)),
  }
  const names = namesOf(agents)
  const lanes = new Lanes(screen, names)
  const enter = (agent: string, at: number) => {
    const [name, own] = [names[at]!, new Stop(stop)]
    const entrant = { name, flags: flagsFor(flags, agent, name), config, stop: own, person }
    return Effect.andThen(own.after(timeout), race(entrant, task, lanes))
  }
  const all = yield* Effect.forEach(agents, enter, { concurrency: "unbounded" }).pipe(
    Effect.ensuring(Effect.sync(() => lanes.close())),
  )

  if (format !== "json") stdout.write(`${output === stdout ? "\n" : ""}${table(all, flags.check !== undefined)}`)
  else
    for (const { name, summary, stage, changes, check = null } of all)
      writeResult(summary, { name, stage: stageJson(stage, changes), check })
  const picked = yield* Effect.result(atTerminal ? stop.guard(pickWinner(screen, all)) : Effect.void)
  for (const { stage, changes } of format === "json" ? [] : yield* waiting(all))
    stderr.write(`acpe: ${waitingLine(stage, changes.files.length)}\n`)
  const failure = stop.reason ?? (Result.isFailure(picked) ? picked.failure : failureOf(all))
  if (failure) stderr.write(report(failure))
  return failure
}, Effect.scoped)
