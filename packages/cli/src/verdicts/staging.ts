/** A stage for one conversation, which outlives the agent. */
import { type ChangeSet, type Policy, Profile, type Sandbox, Stage } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import { basename, resolve } from "node:path"
import { type Config, isUrl } from "../config/Config.ts"
import { digest } from "../config/files.ts"
import type { Staging } from "../conversation/Conversation.ts"
import type { Summary } from "../conversation/Outcome.ts"
import { usage } from "../Failure.ts"
import { exact } from "../text.ts"
import type { Flags } from "../usage/parse.ts"
import { listOf, nearby } from "../views/wording.ts"
import { explained } from "./failures.ts"
import { fileJson, totalsOf } from "./wording.ts"

/** A word for an agent, however it was given. */
export const shortNameOf = (agent: string): string => {
  if (isUrl(agent)) return URL.parse(agent)?.hostname ?? "remote"
  const [command = "", ...args] = agent.trim().split(/\s+/)
  return Profile.byCommand(command, args)?.names[0] ?? basename(command)
}

/** A stage, and the terms on which the agent works in it. */
export interface Staged {
  readonly stage: Stage.Stage
  readonly terms: Sandbox.Settings & { readonly policy: Policy.Policy }
}

export const makeStaging = Effect.fnUntraced(function* (
  flags: Flags,
  { cwd }: Config,
  warn: (message: string) => void,
) {
  const scope = yield* Effect.scope
  let staged: Staged | undefined

  const open: Staging = Effect.fnUntraced(function* ({ choice, policy, sandbox, ignore }) {
    if (isUrl(choice.command)) return yield* usage("An agent behind a URL cannot work in a stage")
    const making = Stage.make({
      cwd,
      label: shortNameOf(choice.name),
      // A conversation goes on in the stage that it has left waiting.
      name: flags.session && `session-${digest(flags.session.normalize()).slice(0, 8)}`,
      sandbox: sandbox.mode,
      protect: sandbox.protect,
      ignore,
    })
    const stage = yield* explained(Scope.provide(making, scope))
    staged = { stage, terms: { ...sandbox, policy } }
    if (stage.problem !== undefined)
      warn(
        `The stage is a copy at ${stage.cwd}, and nothing keeps the agent from the original, which is watched. ${stage.problem}`,
      )
    else if (flags["add-dir"]) warn("Only the workspace is staged, so the added folders are read-only")
    return stage
  })

  /** Says so if the real files changed too, which only happens without a sandbox. */
  const noticeEscapes = ({ changes }: Summary) => {
    if (staged?.stage.problem === undefined) return
    const { stage } = staged
    const files = changes.map(({ path }) => resolve(stage.cwd, path)).filter((it) => !it.startsWith(`${stage.cwd}/`))
    const names = exact(
      listOf(
        files.map((file) => nearby(file, stage.workspace)),
        20,
      ),
    )
    if (files.length > 0)
      warn(`Changed outside the stage during the turn: ${names}. See \`acpe diff 1\` and \`acpe undo 1\`.`)
  }

  return { open, noticeEscapes, current: () => staged }
})

/** The `stage` of a result in the JSON format: what waits, if anything does. */
export const stageJson = (stage: Stage.Stage | undefined, changes: ChangeSet.ChangeSet | undefined) =>
  stage && changes?.files.length
    ? {
        name: stage.name,
        cwd: stage.cwd,
        sandboxed: stage.problem === undefined,
        files: changes.files.map(fileJson),
        lines: totalsOf(changes.files),
        omitted: changes.omitted,
      }
    : null
