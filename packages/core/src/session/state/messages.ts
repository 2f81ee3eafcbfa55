import * as Body from "./body.ts"
import type * as Change from "./changes.ts"
import { find, inResult, keyOf, withBody, write } from "./history.ts"
import type * as Model from "./model.ts"
import { type Draft, draftOf, type SessionState, type Store, withParts, withStore } from "./state.ts"
import { defined, patched, patchedMeta, weigh } from "./values.ts"

type Prose = Model.Message | Model.Compaction

const place = (store: Draft, state: SessionState, item: Prose, content: Body.Body): void => {
  const body = Body.seal(content)
  const key = keyOf(item._tag === "Message" ? item.role : "compaction", item.id)
  const bare = item.content.length === 0 ? item : withBody(item, Body.empty)
  const whole = body === Body.empty && !item.truncated ? bare : withBody(item, body)
  write(store, state, key, { item: whole, body }, weigh(bare) + Body.size(body))
}

/** A draft of the store, with the message being streamed written into the timeline. */
export const closedStore = (state: SessionState): Draft => {
  const store = draftOf(state.store)
  if (state.open) place(store, state, state.open.item, state.open.body)
  return store
}

export const close = (state: SessionState): SessionState =>
  state.open ? withParts(state, undefined, closedStore(state)) : state

const put = (state: SessionState, item: Prose, content: Body.Body): SessionState => {
  const store = draftOf(state.store)
  place(store, state, item, content)
  return withParts(state, state.open, store)
}

const stored = <A extends Prose>(store: Store, key: string, blank: A) =>
  // A key's prefix fixes the type of its item.
  (find(store, key)?.value ?? { item: blank, body: Body.empty }) as { item: A; body: Body.Body }

const blankMessage = (store: Store, role: Model.Role, id: string): Model.Message => ({
  _tag: "Message",
  id,
  role,
  position: store.timeline.next,
  content: [],
  truncated: false,
})

const replaced = (state: SessionState, body: Body.Body, content: Change.MessageUpserted["content"]) =>
  content === undefined ? body : Body.from(content ?? [], state.limits)

export const syntheticId = (state: SessionState): string => `local-${state.store.timeline.next}`

/** A thought leaves the other roles' messages open. */
const runOf = (role: Model.Role, id: string, run: Store["run"]): Store["run"] =>
  role === "agent" ? { agent: id } : role === "thought" ? Object.assign({}, run, { thought: id }) : { [role]: id }

export const chunk = (state: SessionState, change: Change.MessageChunk): SessionState => {
  const { role, messageId: id, fresh } = change
  let { open, store } = state
  if (!open || fresh || open.item.id !== id || open.item.role !== role) {
    const draft = closedStore(state)
    const blank = blankMessage(draft, role, id)
    const isNew = fresh || (change.synthetic && id === syntheticId(state))
    open = isNew ? { item: blank, body: Body.empty } : stored(draft, keyOf(role, id), blank)
    place(draft, state, open.item, Body.empty)
    if (change.synthetic) draft.run = runOf(role, id, draft.run)
    store = draft
  }
  // With no timeline to hold it, the text could never be read.
  if (state.limits.items === 0 && !inResult(store, open.item))
    return store === state.store ? state : withParts(state, open, store)
  return withParts(state, { item: open.item, body: Body.append(open.body, change.content, state.limits) }, store)
}

export const upsert = (previous: SessionState, change: Change.MessageUpserted): SessionState => {
  const state = close(previous)
  const { role, messageId } = change
  const { item, body } = stored(state.store, keyOf(role, messageId), blankMessage(state.store, role, messageId))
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
  const recorded = put(state, blankMessage(state.store, "user", syntheticId(state)), Body.from(content, state.limits))
  return withStore(recorded, { echo: { content, text: Body.textOf(content), matched: 0, messageId: undefined } })
}

export const echoPrompt = (state: SessionState, { length, messageId }: Change.PromptEchoed): SessionState => {
  const { echo } = state.store
  return echo ? withStore(state, { echo: { ...echo, matched: echo.matched + length, messageId } }) : state
}

const storedCompaction = (state: SessionState, id: string) =>
  stored<Model.Compaction>(state.store, keyOf("compaction", id), {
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
