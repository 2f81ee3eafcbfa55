import * as Body from "./body.ts"
import type * as Change from "./changes.ts"
import { keyOf, write } from "./history.ts"
import { close } from "./messages.ts"
import type { BackgroundWork, Limits, ToolCall, ToolContent } from "./model.ts"
import { type SessionState, withStore } from "./state.ts"
import * as Table from "./table.ts"
import { patched, patchedMeta, weigh } from "./values.ts"

/** A call and its size, which is kept up to date by difference so that an update never walks the whole call. */
interface Sized {
  readonly call: ToolCall
  readonly size: number
}

export const isFinal = ({ status }: ToolCall) => status === "completed" || status === "failed" || status === "cancelled"

export const find = ({ store }: SessionState, id: string): Sized | undefined => {
  const kept = Table.find(store.unfinished, id) ?? Table.find(store.justFinished, id)
  if (kept) return { call: kept.value, size: kept.size }
  const row = Table.find(store.timeline, keyOf("tool", id))
  return row?.value.item._tag === "ToolCall" ? { call: row.value.item, size: row.size } : undefined
}

export const unfinished = (state: SessionState): Array<ToolCall> =>
  Table.values(state.store.unfinished).filter((call) => !isFinal(call))

export const lists = (background: ReadonlyArray<BackgroundWork>, type: BackgroundWork["type"], id: string): boolean =>
  background.some((work) => work.type === type && "id" in work && work.id === id)

export const inBackground = (call: ToolCall, background: ReadonlyArray<BackgroundWork>): boolean =>
  lists(background, "tool_call", call.id) ||
  call.content.some((part) => part.type === "terminal" && lists(background, "terminal", part.terminalId))

const blank = (state: SessionState, id: string): Sized => {
  const call: ToolCall = {
    _tag: "ToolCall",
    id,
    position: state.store.timeline.next,
    title: undefined,
    name: undefined,
    kind: "other",
    status: "pending",
    cancelledLocally: false,
    locations: [],
    content: [],
    rawInput: undefined,
    rawOutput: undefined,
    cancellable: false,
    truncated: false,
    meta: undefined,
  }
  return { call, size: weigh(call) }
}

const amend = ({ call, size }: Sized, fields: Partial<ToolCall>): Sized => {
  let next = size
  for (const key of Object.keys(fields) as Array<keyof ToolCall>) {
    if (fields[key] !== call[key]) next += weigh(fields[key]) - weigh(call[key])
  }
  return { call: { ...call, ...fields }, size: next }
}

const dropContent = (self: Sized, limit: number, parts: number, droppable: (part: ToolContent) => boolean): Sized => {
  const { content } = self.call
  let { size } = self
  const spared: Array<ToolContent> = []
  let seen = 0
  for (const part of content) {
    if (size <= limit && spared.length + content.length - seen <= parts) break
    if (droppable(part)) size -= weigh(part)
    else spared.push(part)
    seen++
  }
  if (spared.length === seen) return self
  return { call: { ...self.call, content: spared.concat(content.slice(seen)), truncated: true }, size }
}

/** Drops what a call only displays before what a permission decision rests on. */
const fit = (self: Sized, { itemSize }: Limits, parts: number): Sized => {
  if (self.size <= itemSize && self.call.content.length <= parts) return self
  const clear = (sized: Sized, fields: Partial<ToolCall>) =>
    sized.size > itemSize ? amend(sized, { ...fields, truncated: true }) : sized
  let sized = clear(self, { rawOutput: undefined, meta: undefined })
  sized = dropContent(sized, itemSize, parts, (part) => part.type === "content")
  sized = dropContent(sized, itemSize, parts, () => true)
  sized = clear(sized, { rawInput: undefined })
  return clear(sized, { title: undefined, name: undefined, locations: [] })
}

const changedPaths = (call: ToolCall): Array<string> => {
  if (call.status !== "completed" || !(call.kind === "edit" || call.kind === "delete" || call.kind === "move"))
    return []
  const inDiffs = call.content
    .flatMap((part) => (part.type === "diff" ? part.changes : []))
    .flatMap(({ operation, oldPath, path }) => (operation === "copy" ? [path] : [oldPath, path]))
  return [...new Set([...inDiffs, ...call.locations.map(({ path }) => path)])].filter((path) => path !== undefined)
}

const put = (previous: SessionState, { call, size }: Sized): SessionState => {
  const state = write(previous, keyOf("tool", call.id), { item: call, body: Body.empty }, size)
  const { store } = state
  const finished = isFinal(call) && !call.cancelledLocally
  const keep = <A>(table: Table.Table<A>, wanted: boolean, key: string, value: A, weight: number) =>
    wanted ? Table.set(table, key, value, weight) : Table.remove(table, key)
  const paths = changedPaths(call)
  return withStore(state, {
    unfinished: keep(store.unfinished, !finished, call.id, call, size),
    justFinished: keep(store.justFinished, finished && call.position < store.timeline.first, call.id, call, size),
    edits: keep(store.edits, paths.length > 0, String(call.position), { position: call.position, paths }, weigh(paths)),
  })
}

export const change = (previous: SessionState, patch: Change.ToolCallChanged): SessionState => {
  const state = close(previous)
  const old = (patch.fresh ? undefined : find(state, patch.toolCallId)) ?? blank(state, patch.toolCallId)
  const { call } = old
  const next = amend(old, {
    title: patched(call.title, patch.title),
    name: patched(call.name, patch.name),
    kind: patched(call.kind, patch.kind, "other" as const),
    status: patched(call.status, patch.status, "pending" as const),
    cancelledLocally: call.cancelledLocally && patch.status === undefined,
    locations: patched(call.locations, patch.locations, []),
    content: patched(call.content, patch.content, []),
    rawInput: patched(call.rawInput, patch.rawInput),
    rawOutput: patched(call.rawOutput, patch.rawOutput),
    cancellable: patched(call.cancellable, patch.cancellable, false),
    meta: patchedMeta(call.meta, patch),
  })
  return put(state, fit(next, state.limits, Infinity))
}

export const chunk = (previous: SessionState, { toolCallId, content }: Change.ToolCallChunk): SessionState => {
  const state = close(previous)
  const { call, size } = find(state, toolCallId) ?? blank(state, toolCallId)
  const next = { call: { ...call, content: call.content.concat([content]) }, size: size + weigh(content) }
  return put(state, fit(next, state.limits, state.limits.parts))
}

export const markCancelled = (state: SessionState): SessionState =>
  Table.rows(state.store.unfinished)
    .filter(({ value: call }) => !isFinal(call) && !inBackground(call, state.foreground.background ?? []))
    .map(({ value: call, size }) => amend({ call, size }, { status: "cancelled", cancelledLocally: true }))
    .reduce((marked, sized) => put(marked, fit(sized, state.limits, Infinity)), state)
