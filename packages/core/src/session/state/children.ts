/** The child sessions of a family: who they are, and their states within one bound. */
import type { Change } from "./changes.ts"
import * as Fold from "./fold.ts"
import { condense, footprint } from "./footprint.ts"
import { factsBound } from "./history.ts"
import type { Foreground, Limits } from "./model.ts"
import { type SessionState, withStore } from "./state.ts"
import * as Table from "./table.ts"
import * as Tiers from "./tiers.ts"
import { weigh } from "./values.ts"

export interface Child {
  readonly parentId: string
  /** Where its next state goes on, so that positions stay unique. */
  readonly position: number
  /** It had unfinished tool calls when its state was dropped. */
  readonly lostCalls: boolean
}

export interface Children {
  /** Includes those that have not said what they are doing. */
  readonly running: Table.Table<Child>
  readonly finished: Table.Table<Child>
  readonly states: Table.Table<SessionState>
  readonly blank: SessionState
  /** The size that the states share. */
  readonly budget: number
  /** Room is made past this size. It is over the budget when facts alone fill that. */
  readonly shedAt: number
}

export const maxChildren = 20_000

const unbounded = { count: Infinity, size: Infinity }

export const make = (limits: Limits): Children => ({
  running: Table.make(unbounded),
  finished: Table.make(unbounded),
  states: Table.make(unbounded),
  // One busy child then loses its oldest items, before it has to lose them all.
  blank: Fold.make({ ...limits, size: limits.size / 2 }),
  budget: limits.size,
  shedAt: limits.size,
})

export const find = (self: Children, id: string): Child | undefined =>
  (Table.find(self.running, id) ?? Table.find(self.finished, id))?.value

export const stateOf = (self: Children, id: string): SessionState => {
  const state = Table.find(self.states, id)?.value
  if (state) return state
  const child = find(self, id)
  if (!child?.position) return self.blank
  const { position, lostCalls } = child
  const { bound } = self.blank.store.timeline
  return withStore(self.blank, {
    timeline: Table.make(bound, position),
    lostAnswer: position - 1,
    lostCall: lostCalls ? position - 1 : -1,
  })
}

const isFinished = (self: Children, id: string) => Table.find(self.finished, id) !== undefined

const putChild = (self: Children, id: string, child: Child, finished: boolean): Children => {
  const put = (table: Table.Table<Child>, wanted: boolean) =>
    wanted ? Table.set(table, id, child, weigh([id, child.parentId])) : Table.remove(table, id)
  return { ...self, running: put(self.running, !finished), finished: put(self.finished, finished) }
}

const putState = (self: Children, id: string, state: SessionState): Children => ({
  ...self,
  states: Table.set(self.states, id, state, footprint(state)),
})

const forgetOldest = (self: Children): Children => {
  const list = self.finished.count > 0 ? "finished" : "running"
  let { states } = self
  const bound = { count: self[list].count - 1, size: Infinity }
  const left = Table.trim(self[list], bound, ({ key }) => (states = Table.remove(states, key)))
  return { ...self, [list]: left, states }
}

const isCrowded = ({ running, finished }: Children) =>
  running.count + finished.count >= maxChildren || running.size + finished.size > factsBound.size

export const adopt = (previous: Children, id: string, parentId: string): Children => {
  if (find(previous, id)) return previous
  let self = makeRoom(previous)
  while (isCrowded(self)) self = forgetOldest(self)
  return putState(putChild(self, id, { parentId, position: 0, lostCalls: false }, false), id, self.blank)
}

/** Notes what a child is doing, by its own word or its parent's. */
export const report = (self: Children, id: string, { status }: Foreground): Children => {
  const child = find(self, id)
  return child ? putChild(self, id, child, status === "idle") : self
}

const hasUnfinished = ({ store }: SessionState) => Tiers.size(store.unfinished) > 0

const release = (self: Children, id: string, state: SessionState): Children => {
  const child = find(self, id)
  if (!child) return self
  const lostCalls = hasUnfinished(state) || state.store.lostCall >= 0
  const noted = putChild(self, id, { ...child, position: state.store.timeline.next, lostCalls }, isFinished(self, id))
  return { ...noted, states: Table.remove(self.states, id) }
}

/** Goes through the states until they fit: those of finished children, oldest first, and then the largest. */
const shed = (previous: Children, size: number, step: typeof release): Children => {
  if (previous.states.size <= size) return previous
  const rows = Table.rows(previous.states)
  const running = rows.filter(({ key }) => !isFinished(previous, key)).sort((a, b) => b.size - a.size)
  let self = previous
  for (const { key, value } of [...rows.filter(({ key }) => isFinished(previous, key)), ...running]) {
    if (self.states.size <= size) break
    self = step(self, key, value)
  }
  return self
}

/** Frees a quarter at a time, to keep the cost of looking through the states constant. */
const makeRoom = (previous: Children): Children => {
  if (previous.states.size <= previous.shedAt) return previous
  const { budget } = previous
  const ceiling = 0.75 * Math.max(budget, factsBound.size)
  let self = shed(previous, 0.75 * budget, (self, id, state) =>
    isFinished(self, id) && !hasUnfinished(state) ? release(self, id, state) : putState(self, id, condense(state)),
  )
  self = shed(self, ceiling, (self, id, state) => (hasUnfinished(state) ? self : release(self, id, state)))
  self = shed(self, ceiling, release)
  return { ...self, shedAt: Math.max(budget, self.states.size / 0.75) }
}

/** Room is made first, so that whoever sees the change can still look up what it changed. */
export const apply = (previous: Children, id: string, change: Change): Children => {
  const roomy = makeRoom(previous)
  const self = putState(roomy, id, Fold.apply(stateOf(roomy, id), change))
  return change._tag === "ForegroundChanged" ? report(self, id, change.foreground) : self
}
