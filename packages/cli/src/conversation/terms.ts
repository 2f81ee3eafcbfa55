import * as Effect from "effect/Effect"
import { type Config, folder, isUrl, setting } from "../config/Config.ts"
import { budgetOf, parseNumber } from "../config/numbers.ts"
import { resolvePermissions } from "../config/permissions.ts"
import { resolveSafeguards } from "../config/safeguards.ts"
import { sessionOptions } from "../config/sessionOptions.ts"
import { parseTime } from "../config/time.ts"
import { amend, Failure } from "../Failure.ts"
import type { Flags } from "../usage/parse.ts"
import { View } from "../views/View.ts"
import { chooseAgent } from "./agent.ts"
import type { Person } from "./Person.ts"
import { claimFor, type Thread } from "./thread.ts"

const readOutputSchema = (path: string) =>
  Effect.flatMap(
    Effect.promise(() => import("../config/outputSchema.ts")),
    (it) => it.readOutputSchema(path),
  )

/** Checks all that the user gave, before anything is started. */
export const resolveTerms = Effect.fnUntraced(function* (
  flags: Flags,
  config: Config,
  thread: Thread,
  person: Person | undefined,
) {
  const view = yield* View
  const { mode, policy, warnings } = yield* resolvePermissions(flags, config)
  for (const warning of warnings) view.warn(warning)
  const workspace = yield* sessionOptions(flags, config)
  const idle = yield* parseTime(flags["idle-timeout"] ?? setting(config, "idleTimeout"), "The idle timeout")
  const budget = yield* budgetOf(flags)
  const retries = (yield* parseNumber(flags, "retries")) ?? 0
  const output = flags["output-schema"] === undefined ? undefined : yield* readOutputSchema(flags["output-schema"])

  const claim = yield* claimFor(thread, flags, config.cwd)
  const earlier = claim?.earlier?.head
  const unsaved = (failure: Failure) =>
    thread._tag === "Agents"
      ? amend(failure, {
          message: `No conversation ${JSON.stringify(thread.sessionId)} is saved, and no agent is chosen to ask for it`,
        })
      : failure
  if (config.startedIn !== undefined) view.warn(`This conversation goes on in its own workspace, ${config.cwd}`)
  // An agent that started in the workspace has moved with it.
  const last = earlier && (earlier.agent.from === earlier.cwd ? { ...earlier.agent, from: config.cwd } : earlier.agent)
  const choice = yield* Effect.mapError(chooseAgent(flags, config, last, person), unsaved)
  if (!isUrl(choice.command)) yield* Effect.forEach([config.cwd, ...(workspace.additionalDirectories ?? [])], folder)
  if (earlier && earlier.agent.name !== choice.name) {
    const message = `The session ${JSON.stringify(earlier.name ?? claim.place.id)} belongs to another agent`
    return yield* new Failure({ kind: "session", message, hint: "Leave out --agent, or start another." })
  }
  const { safeguards, warnings: aboutSandbox } = yield* resolveSafeguards(flags, config, workspace, choice.command)
  for (const warning of aboutSandbox) view.warn(warning)
  const options = { ...workspace, budget, model: flags.model ?? choice.model, mode: flags.mode ?? choice.mode }
  return { mode, policy, options, idle, retries, output, claim, choice, safeguards }
})

export type Terms = Effect.Success<ReturnType<typeof resolveTerms>>
