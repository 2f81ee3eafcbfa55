/** A session and its child sessions, at any depth. However many children there are, they share one `size` limit. */
import { changedPaths } from "./callFacts.ts"
import type { Change, SubagentChanged } from "./changes.ts"
import * as Children from "./children.ts"
import { factsBound } from "./history.ts"
import * as SessionState from "./SessionState.ts"
import * as Table from "./table.ts"
import { weigh } from "./values.ts"

/** The states of a session and its descendants. It is immutable, and read by this module's queries. */
export interface Family {
  readonly rootId: string
  /** @internal */
  readonly root: SessionState.SessionState
  /** @internal */
  readonly children: Children.Children
  /** @internal The children's changed files in order of completion, which outlast the children's states. */
  readonly edits: Table.Table<ReadonlyArray<string>>
}

/** A moment in a family's life. It is plain JSON. */
export interface Mark {
  /** The root's `SessionState.position`. */
  readonly position: number
  /** How many edits the children had completed. */
  readonly edits: number
}

/** How many children are known at once. Past that the oldest finished one is forgotten, or else the oldest running one. */
export const maxChildren: number = Children.maxChildren

/** A session about which nothing is known yet, with no children. */
export const make = (rootId: string, options?: SessionState.Options): Family => {
  const root = SessionState.make(options)
  return { rootId, root, children: Children.make(root.limits), edits: Table.make(factsBound) }
}

/** The session's own state. */
export const root = (family: Family): SessionState.SessionState => family.root

/** The state of the session or of a descendant. It is empty for an unknown one, and for one that had to give way. */
export const stateOf = (family: Family, sessionId: string): SessionState.SessionState =>
  sessionId === family.rootId ? family.root : Children.stateOf(family.children, sessionId)

/** Whether this is the session or a descendant that was announced, with or without a state. */
export const has = (family: Family, sessionId: string): boolean =>
  sessionId === family.rootId || Children.find(family.children, sessionId) !== undefined

/** The session that first announced a child. */
export const parentOf = (family: Family, sessionId: string): string | undefined =>
  Children.find(family.children, sessionId)?.parentId

/** The descendants that still have a state. */
export const children = (family: Family): ReadonlyArray<string> =>
  Table.rows(family.children.states).map(({ key }) => key)

const announce = (family: Family, parentId: string, { sessionId, foreground }: SubagentChanged): Family => {
  if (sessionId === family.rootId) return family
  const adopted = Children.adopt(family.children, sessionId, parentId)
  return { ...family, children: foreground ? Children.report(adopted, sessionId, foreground) : adopted }
}

const noteEdit = (family: Family, sessionId: string, toolCallId: string): Family => {
  const call = SessionState.toolCall(stateOf(family, sessionId), toolCallId)
  if (!call) return family
  const key = `${call.position} ${sessionId}`
  const paths = changedPaths(call)
  const { edits } = family
  return {
    ...family,
    edits: paths.length > 0 ? Table.set(edits, key, paths, weigh([key, paths])) : Table.remove(edits, key),
  }
}

const applyToRoot = (family: Family, change: Change): Family => {
  const { rootId, children, edits } = family
  const root = SessionState.apply(family.root, change)
  if (change._tag === "ReplayStarted")
    return { rootId, root, children: Children.make(root.limits), edits: Table.clear(edits) }
  return { rootId, root, children, edits }
}

const applyToChild = (family: Family, sessionId: string, change: Change): Family => {
  const next = { ...family, children: Children.apply(family.children, sessionId, change) }
  return change._tag === "ToolCallChanged" || change._tag === "ToolCallChunk"
    ? noteEdit(next, sessionId, change.toolCallId)
    : next
}

/**
 * The family after a change to one member; a change to any other session is ignored. `SubagentChanged` adopts a child,
 * and `ReplayStarted` on the root forgets them all. No change is passed on from one member to another.
 */
export const apply = (family: Family, sessionId: string, change: Change): Family => {
  if (!has(family, sessionId)) return family
  const next = sessionId === family.rootId ? applyToRoot(family, change) : applyToChild(family, sessionId, change)
  return change._tag === "SubagentChanged" ? announce(next, sessionId, change) : next
}

/** Note it before a turn, and pass it to `changedFilesSince`. */
export const mark = (family: Family): Mark => ({
  position: SessionState.position(family.root),
  edits: family.edits.next,
})

/** The files that the session and then its descendants have changed since a mark, each once. */
export const changedFilesSince = (family: Family, since: Mark): ReadonlyArray<string> => [
  ...new Set([
    ...SessionState.changedFilesSince(family.root, since.position),
    ...Table.rows(family.edits, since.edits).flatMap(({ value }) => value),
  ]),
]
