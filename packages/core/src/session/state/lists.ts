import { detach } from "../../queue/detach.ts"
import type * as Change from "./changes.ts"
import type { Notice, Plan, Subagent } from "./model.ts"
import { type SessionState, withStore } from "./state.ts"
import * as Table from "./table.ts"
import { headOf } from "./text.ts"
import * as Tiers from "./tiers.ts"
import { defined, patched, patchedMeta, weigh } from "./values.ts"

const planKey = (id: string | undefined) => (id === undefined ? "" : `id:${id}`)

const clip = (plan: Plan, limit: number): Plan => {
  if (weigh(plan) <= limit) return plan
  if (plan.type === "markdown") return { ...plan, text: detach(plan.text.slice(0, limit)), truncated: true }
  if (plan.type === "unknown") return { ...plan, raw: null, truncated: true }
  let size = 0
  return { ...plan, entries: plan.entries.filter((entry) => (size += weigh(entry)) <= limit), truncated: true }
}

/** Plans are bounded one by one, so that a large version of one leaves no trace on the others once it is replaced. */
export const plan = (state: SessionState, next: Plan): SessionState => {
  const kept = clip(next, state.limits.listSize)
  return withStore(state, { plans: Table.set(state.store.plans, planKey(next.id), kept, weigh(kept)) })
}

export const removePlan = (state: SessionState, id: string): SessionState =>
  withStore(state, { plans: Table.remove(state.store.plans, planKey(id)) })

export const notice = (state: SessionState, next: Notice): SessionState => {
  const { notices } = state.store
  return withStore(state, { notices: Table.set(notices, String(notices.next), next, weigh(next)) })
}

export const cursor = (state: SessionState, patch: Change.CursorChanged): SessionState => {
  const old = Table.find(state.store.cursors, patch.cursorId)?.value
  const next = defined({
    id: patch.cursorId,
    anchor: old?.anchor ?? patch.anchor ?? undefined,
    forkable: patched(old?.forkable, patch.forkable) ?? false,
    meta: patchedMeta(old?.meta, patch),
  })
  return withStore(state, { cursors: Table.set(state.store.cursors, next.id, next, weigh(next)) })
}

export const isRunning = ({ foreground }: Subagent): boolean => foreground !== undefined && foreground.status !== "idle"

export const outlineOfRunning: Tiers.Reduce<Subagent> = ({ value: child }) => {
  if (!isRunning(child)) return undefined
  const value = defined({ ...child, title: headOf(child.title, 256), description: undefined, meta: undefined })
  return { value, size: weigh(value) }
}

const putSubagent = (state: SessionState, child: Subagent): SessionState =>
  withStore(state, {
    subagents: Tiers.set(state.store.subagents, child.sessionId, defined(child), weigh(child), outlineOfRunning),
  })

/** A child as it is known when nothing about its activity is current. */
export const dormant = (child: Subagent): Subagent => ({ ...child, foreground: undefined, cancellable: false })

export const subagent = (state: SessionState, patch: Change.SubagentChanged): SessionState => {
  const old = Tiers.find(state.store.subagents, patch.sessionId)?.value
  const child = {
    sessionId: patch.sessionId,
    title: patched(old?.title, patch.title),
    description: patched(old?.description, patch.description),
    cwd: patched(old?.cwd, patch.cwd),
    additionalDirectories: patched(old?.additionalDirectories, patch.additionalDirectories),
    foreground: patched(old?.foreground, patch.foreground),
    cancellable: patched(old?.cancellable, patch.cancellable) ?? false,
    meta: patchedMeta(old?.meta, patch),
  }
  return putSubagent(state, state.replay === "running" ? dormant(child) : child)
}

export const mapSubagents = (state: SessionState, f: (child: Subagent) => Subagent): SessionState =>
  Tiers.values(state.store.subagents).map(f).reduce(putSubagent, state)
