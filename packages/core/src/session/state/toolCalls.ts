import * as Equal from "effect/Equal"
import * as Predicate from "effect/Predicate"
import * as Body from "./body.ts"
import { changedPaths, isFinal, isOver } from "./callFacts.ts"
import { amend, fit, outline, type Sized } from "./callSize.ts"
import type * as Change from "./changes.ts"
import { keyOf, outlineOfEdit, write } from "./history.ts"
import { closedStore } from "./messages.ts"
import type { BackgroundWork, ToolCall } from "./model.ts"
import { type Draft, draftOf, type SessionState, type Store, withParts, withStore } from "./state.ts"
import * as Table from "./table.ts"
import * as Tiers from "./tiers.ts"
import { defined, patched, patchedMeta, weigh } from "./values.ts"

/** The call whole if that is still held anywhere, or else its outline. */
const findIn = (store: Store, id: string): Sized | undefined => {
  const kept = Table.find(store.unfinished.whole, id) ?? Table.find(store.finished.whole, id)
  if (kept) return kept
  const row = Table.find(store.timeline, keyOf("tool", id))
  if (row?.value.item._tag === "ToolCall") return { value: row.value.item, size: row.size }
  return Table.find(store.unfinished.rest, id) ?? Table.find(store.finished.rest, id)
}

export const find = (state: SessionState, id: string): Sized | undefined => findIn(state.store, id)

const open = (state: SessionState): Array<Sized> =>
  Tiers.values(state.store.unfinished)
    .flatMap((call) => (isFinal(call) ? [] : (find(state, call.id) ?? [])))
    .sort((a, b) => a.value.position - b.value.position)

export const unfinished = (state: SessionState): Array<ToolCall> => open(state).map(({ value }) => value)

export const lists = (background: ReadonlyArray<BackgroundWork>, type: BackgroundWork["type"], id: string): boolean =>
  background.some((work) => work.type === type && "id" in work && work.id === id)

export const inBackground = (call: ToolCall, background: ReadonlyArray<BackgroundWork>): boolean =>
  lists(background, "tool_call", call.id) ||
  call.content.some((part) => part.type === "terminal" && lists(background, "terminal", part.terminalId))

/** Once a turn has lost unfinished calls, an unknown one that does not say what it acts on may be one of them. */
const blank = (store: Store, id: string, described: boolean): Sized => {
  const { lostCall, resultStart = 0 } = store
  const call: ToolCall = {
    _tag: "ToolCall",
    id,
    position: store.timeline.next,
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
  const sized = { value: call, size: weigh(call) }
  return lostCall >= resultStart && !described ? amend(sized, { truncated: true, factsLost: true }) : sized
}

export const condense = (state: SessionState): SessionState => {
  let { lostCall } = state.store
  const lose = ({ value }: Table.Row<ToolCall>) => (lostCall = Math.max(lostCall, value.position))
  const unfinished = Tiers.condense(state.store.unfinished, outline, lose)
  return withStore(state, { unfinished, lostCall })
}

const put = (store: Draft, state: SessionState, { value: call, size }: Sized): void => {
  const { id, position } = call
  write(store, state, keyOf("tool", id), { item: call, body: Body.empty }, size)
  const { unfinished, finished, edits } = store
  const over = isOver(call)
  const paths = changedPaths(call)
  const lose = ({ value }: Table.Row<ToolCall>) => (store.lostCall = Math.max(store.lostCall, value.position))
  store.unfinished = over ? Tiers.remove(unfinished, id) : Tiers.set(unfinished, id, call, size, outline, lose)
  store.finished =
    over && position < store.timeline.first
      ? Tiers.set(finished, id, call, size, outlineOfEdit)
      : Tiers.remove(finished, id)
  store.edits =
    paths.length > 0
      ? Table.set(edits, String(position), { position, paths }, weigh(paths))
      : Table.remove(edits, String(position))
}

export const hasEnded = (state: SessionState, id: string): boolean => {
  const call = find(state, id)?.value
  return call !== undefined && isOver(call)
}

const identity = ["title", "kind", "status", "locations", "rawInput"] as const

/** A call that is announced. Agents use an id again, and the new call must inherit nothing, a permission least of all. */
export const announced = (state: SessionState, patch: Change.ToolCallChanged): Change.ToolCallChanged => {
  const old = find(state, patch.toolCallId)?.value
  if (old === undefined) return patch
  const repeats = () =>
    patch.status !== undefined &&
    identity.every((key) => patch[key] === undefined || Equal.equals(patch[key], old[key]))
  return old.position < state.store.turnStart || (isOver(old) && !repeats()) ? { ...patch, fresh: true } : patch
}

/** The call in a permission request, which often says less than the updates before it did. */
export const asked = (state: SessionState, patch: Change.ToolCallChanged): Change.ToolCallChanged => {
  if (hasEnded(state, patch.toolCallId)) return { ...patch, fresh: true }
  const [before, now] = [find(state, patch.toolCallId)?.value.rawInput, patch.rawInput]
  const same =
    Predicate.isObject(before) && Predicate.isObject(now) && "command" in now && before.command === now.command
  return defined({ ...patch, content: unlessEmpty(patch.content), ...(same && { rawInput: { ...before, ...now } }) })
}

/** Agents fill in the fields that they have nothing new for, which must not erase what a call acts on. */
const unlessEmpty = <A>(field: A): A | undefined =>
  Predicate.isObjectOrArray(field) && Object.keys(field).length === 0 ? undefined : field

export const change = (state: SessionState, patch: Change.ToolCallChanged): SessionState => {
  const store = closedStore(state)
  const described = patch.kind !== undefined && (patch.locations ?? patch.content ?? patch.rawInput) !== undefined
  const old = (patch.fresh ? undefined : findIn(store, patch.toolCallId)) ?? blank(store, patch.toolCallId, described)
  const call = old.value
  const next = amend(old, {
    title: patched(call.title, patch.title),
    name: patched(call.name, patch.name),
    kind: patched(call.kind, patch.kind, "other" as const),
    status: patched(call.status, patch.status, "pending" as const),
    cancelledLocally: call.cancelledLocally && patch.status === undefined,
    locations: patched(call.locations, unlessEmpty(patch.locations), []),
    content: patched(call.content, patch.content, []),
    rawInput: patched(call.rawInput, call.rawInput === undefined ? patch.rawInput : unlessEmpty(patch.rawInput)),
    rawOutput: patched(call.rawOutput, patch.rawOutput),
    cancellable: patched(call.cancellable, patch.cancellable, false),
    meta: patchedMeta(call.meta, patch),
  })
  put(store, state, fit(next, state.limits.itemSize))
  return withParts(state, undefined, store)
}

export const chunk = (state: SessionState, { toolCallId, content }: Change.ToolCallChunk): SessionState => {
  const store = closedStore(state)
  const { value: call, size } = findIn(store, toolCallId) ?? blank(store, toolCallId, false)
  const next = { value: { ...call, content: call.content.concat([content]) }, size: size + weigh(content) }
  put(store, state, fit(next, state.limits.itemSize, state.limits.parts))
  return withParts(state, undefined, store)
}

export const markCancelled = (state: SessionState): SessionState => {
  const calls = open(state).filter(({ value: call }) => !inBackground(call, state.foreground.background ?? []))
  if (calls.length === 0) return state
  const store = draftOf(state.store)
  for (const call of calls)
    put(store, state, fit(amend(call, { status: "cancelled", cancelledLocally: true }), state.limits.itemSize))
  return withParts(state, state.open, store)
}
