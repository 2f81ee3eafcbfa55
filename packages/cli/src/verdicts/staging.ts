/** A stage for one conversation, which outlives the agent. */
import { type ChangeSet, type Policy, Profile, type Sandbox, Stage } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import { basename, parse, resolve } from "node:path"
import { type Config, isUrl } from "../config/Config.ts"
import type { Staging } from "../conversation/Conversation.ts"
import type { Summary } from "../conversation/Outcome.ts"
import { usage } from "../Failure.ts"
import { exact } from "../text.ts"
import { Stop } from "../Stop.ts"
import type { Flags } from "../usage/parse.ts"
import { View } from "../views/View.ts"
import { listOf, nearby } from "../views/wording.ts"
import { explained } from "./failures.ts"
import { fileJson, totalsOf } from "./wording.ts"

const interpreter = /^(node|npx|bunx?|tsx|python[\d.]*|uvx|(ba)?sh)$/

/** A word for an agent, however it was given. */
export const shortNameOf = (agent: string): string => {
  if (isUrl(agent)) return URL.parse(agent)?.hostname ?? "remote"
  const [command = "", ...args] = agent.trim().split(/\s+/)
  const script = interpreter.test(basename(command)) ? args.find((arg) => !arg.startsWith("-")) : undefined
  return Profile.byCommand(command, args)?.names[0] ?? (script ? parse(script).name : basename(command))
}

/** A stage, and the terms on which the agent works in it. */
export interface Staged {
  readonly stage: Stage.Stage
  readonly terms: Sandbox.Settings & { readonly policy: Policy.Policy }
}

export const makeStaging = Effect.fnUntraced(function* (flags: Flags, { cwd }: Config, label?: string) {
  const [scope, stop, view] = [yield* Effect.scope, yield* Stop, yield* View]
  const warn = (message: string) => view.warn(message)
  let staged: Staged | undefined

  const open: Staging = Effect.fnUntraced(function* ({ choice, policy, claim, safeguards: { sandbox, witness } }) {
    if (isUrl(choice.command)) return yield* usage("An agent behind a URL cannot work in a stage")
    stop.phase = "the making of the stage"
    view.busy("Making the stage")
    const making = Stage.make({
      cwd,
      label: label ?? shortNameOf(choice.name),
      // A conversation goes on in the stage that it has left waiting.
      name: claim?.earlier?.head.stage,
      sandbox: sandbox.mode,
      protect: sandbox.protect,
      ignore: witness?.ignore,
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
