import * as Body from "./body.ts"
import type * as Change from "./changes.ts"
import { find, inResult, keyOf, withBody, write } from "./history.ts"
import type * as Model from "./model.ts"
import { type SessionState, withStore } from "./state.ts"
import { defined, patched, patchedMeta, weigh } from "./values.ts"

type Prose = Model.Message | Model.Compaction

const put = (state: SessionState, item: Prose, content: Body.Body): SessionState => {
  const body = Body.seal(content)
  const key = keyOf(item._tag === "Message" ? item.role : "compaction", item.id)
  return write(state, key, { item: withBody(item, body), body }, weigh({ ...item, content: [] }) + Body.size(body))
}

/** Writes the message being streamed into the timeline. */
export const close = (state: SessionState): SessionState =>
  state.open ? put({ ...state, open: undefined }, state.open.item, state.open.body) : state

const stored = <A extends Prose>(state: SessionState, key: string, blank: A) =>
  // A key's prefix fixes the type of its item.
  (find(state, key)?.value ?? { item: blank, body: Body.empty }) as { item: A; body: Body.Body }

const blankMessage = (state: SessionState, role: Model.Role, id: string): Model.Message => ({
  _tag: "Message",
  id,
  role,
  position: state.store.timeline.next,
  content: [],
  truncated: false,
})

const replaced = (state: SessionState, body: Body.Body, content: Change.MessageUpserted["content"]) =>
  content === undefined ? body : Body.from(content ?? [], state.limits)

export const syntheticId = (state: SessionState): string => `local-${state.store.timeline.next}`

const openMessage = (previous: SessionState, { role, messageId: id, fresh, synthetic }: Change.MessageChunk) => {
  const state = close(previous)
  const blank = blankMessage(state, role, id)
  const { item, body } = fresh ? { item: blank, body: Body.empty } : stored(state, keyOf(role, id), blank)
  const placed = put(state, item, Body.empty)
  const run = { ...(role === "thought" && placed.store.run), [role]: id }
  return { ...(synthetic ? withStore(placed, { run }) : placed), open: { item, body } }
}

export const chunk = (previous: SessionState, change: Change.MessageChunk): SessionState => {
  let state = previous
  let open = state.open
  if (!open || change.fresh || open.item.id !== change.messageId || open.item.role !== change.role) {
    const opened = openMessage(state, change)
    state = opened
    open = opened.open
  }
  // With no timeline to hold it, the text could never be read.
  if (state.limits.items === 0 && !inResult(state, open.item)) return state
  return { ...state, open: { item: open.item, body: Body.append(open.body, change.content, state.limits) } }
}

export const upsert = (previous: SessionState, change: Change.MessageUpserted): SessionState => {
  const state = close(previous)
  const { role, messageId } = change
  const { item, body } = stored(state, keyOf(role, messageId), blankMessage(state, role, messageId))
  const next = defined({
    ...item,
    senderSessionId: patched(item.senderSessionId, change.senderSessionId),
    senderMessageId: patched(item.senderMessageId, change.senderMessageId),
    recipientSessionId: patched(item.recipientSessionId, change.recipientSessionId),
    recipientMessageId: patched(item.recipientMessageId, change.recipientMessageId),
    meta: patchedMeta(item.meta, change),
  })
  return put(state, next, replaced(state, body, change.content))
}

export const recordPrompt = (previous: SessionState, content: ReadonlyArray<Model.ContentBlock>): SessionState => {
  const state = close(previous)
  const recorded = put(state, blankMessage(state, "user", syntheticId(state)), Body.from(content, state.limits))
  return withStore(recorded, { echo: { content, text: Body.textOf(content), matched: 0, messageId: undefined } })
}

export const echoPrompt = (state: SessionState, { length, messageId }: Change.PromptEchoed): SessionState => {
  const { echo } = state.store
  return echo ? withStore(state, { echo: { ...echo, matched: echo.matched + length, messageId } }) : state
}

const storedCompaction = (state: SessionState, id: string) =>
  stored<Model.Compaction>(state, keyOf("compaction", id), {
    _tag: "Compaction",
    id,
    position: state.store.timeline.next,
    status: "in_progress",
    content: [],
    truncated: false,
  })

export const compaction = (previous: SessionState, change: Change.CompactionChanged): SessionState => {
  const state = close(previous)
  const { item, body } = storedCompaction(state, change.compactionId)
  const next = defined({
    ...item,
    status: patched(item.status, change.status, "in_progress"),
    error: patched(item.error, change.error),
    meta: patchedMeta(item.meta, change),
  })
  return put(state, next, replaced(state, body, change.content))
}

export const compactionChunk = (previous: SessionState, id: string, block: Model.ContentBlock): SessionState => {
  const state = close(previous)
  const { item, body } = storedCompaction(state, id)
  return put(state, item, Body.append(body, block, state.limits))
}
