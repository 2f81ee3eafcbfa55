/** What a session is told of the policy. */
import * as Effect from "effect/Effect"
import type { Briefing, Job } from "../../agents/briefing.ts"
import type { Policy } from "../../permission/Policy.ts"
import { termsOf } from "../../permission/terms.ts"
import type { Capabilities } from "../../session/agentInfo.ts"
import type { Workspace } from "../../session/workspace.ts"

export const jobOf = ({ cwd, additionalDirectories = [], mcpServers }: Workspace, policy: Policy): Job => {
  const roots = [cwd, ...additionalDirectories]
  return { roots, terms: termsOf(policy, roots), hasMcpServers: mcpServers.length > 0 }
}

/** Instructions that the agent will not read by itself go in its system prompt, or else with its first prompt. */
export const briefSession = Effect.fnUntraced(function* (
  briefing: Briefing | undefined,
  job: Job,
  workspace: Workspace,
  capabilities: Capabilities,
  isNew: boolean,
) {
  if (briefing === undefined) return workspace
  const { meta, instructions } = yield* briefing.session(job, workspace._meta)
  const told: Workspace = { ...workspace, _meta: meta }
  if (instructions === undefined) return told
  if (!capabilities.systemPrompt) return isNew ? { ...told, preface: instructions } : told
  const { mode = "append", content = [] } = workspace.systemPrompt ?? {}
  const text = [...content.map((block) => block.text), instructions].join("\n\n")
  return { ...told, systemPrompt: { mode, content: [{ type: "text", text }] } } satisfies Workspace
})
