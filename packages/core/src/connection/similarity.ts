import type { SessionUpdate } from "../protocol/Protocol.ts"
import type { Received, Update } from "./events.ts"
import type { Similarity } from "../queue/entryList.ts"

// What a JavaScript engine spends to join two strings without copying them.
const joinBytes = 48

const hasOnly = (value: object, keys: ReadonlyArray<string>) => {
  for (const key in value) if (!keys.includes(key)) return false
  return true
}

const chunkKeys = ["sessionUpdate", "content", "messageId"]
const textKeys = ["type", "text"]

const isChunk = (update: SessionUpdate) =>
  update.sessionUpdate === "agent_message_chunk" ||
  update.sessionUpdate === "agent_thought_chunk" ||
  update.sessionUpdate === "user_message_chunk"

/** The text of a chunk that says nothing else. */
const bareText = (update: SessionUpdate) =>
  isChunk(update) && update.content.type === "text" && hasOnly(update, chunkKeys) && hasOnly(update.content, textKeys)
    ? update.content.text
    : undefined

const retext = <Chunk extends { readonly content: object }>(chunk: Chunk, text: string): Chunk => ({
  ...chunk,
  content: { ...chunk.content, text },
})

const supersedes = (second: SessionUpdate, first: SessionUpdate): boolean => {
  switch (first.sessionUpdate) {
    case "plan":
    case "available_commands_update":
    case "config_option_update":
    case "current_mode_update":
    case "prompt_suggestions_update":
      return true
    case "plan_update":
      return second.sessionUpdate === "plan_update" && second.plan.planId === first.plan.planId
    case "usage_update": {
      // A patch: what the second leaves out or clears could still depend on the first.
      const given = Object.entries(second).flatMap(([key, value]) => (value === null || key === "_meta" ? [] : [key]))
      return hasOnly(first, given)
    }
    default:
      return false
  }
}

/** How to tell and make similar events, given how to do so for all of an event but its update. */
export const similarity = <
  A extends { readonly _tag: string },
  U extends A & { readonly update: SessionUpdate },
>(around: {
  readonly isUpdate: (event: A) => event is U
  readonly same: (first: U, second: U) => boolean
  readonly rebuild: (model: U, update: SessionUpdate, text: string, bytes: number) => U
}): Similarity<A> => {
  const related = (first: A, second: A): readonly [SessionUpdate, SessionUpdate] | undefined =>
    around.isUpdate(first) &&
    around.isUpdate(second) &&
    first.update.sessionUpdate === second.update.sessionUpdate &&
    around.same(first, second)
      ? [first.update, second.update]
      : undefined
  const textAfter = (first: SessionUpdate, second: SessionUpdate) =>
    isChunk(first) && isChunk(second) && first.messageId === second.messageId && bareText(first) !== undefined
      ? bareText(second)
      : undefined
  const withText: Similarity<A>["withText"] = (model, text, bytes) =>
    around.isUpdate(model) && isChunk(model.update)
      ? around.rebuild(model, retext(model.update, text), text, bytes)
      : model
  return {
    withText,
    textAfter: (first, second) => {
      const updates = related(first, second)
      return updates && textAfter(...updates)
    },
    merge: (first, second) => {
      const updates = related(first.event, second.event)
      if (updates === undefined) return undefined
      if (supersedes(updates[1], updates[0])) return second
      const text = textAfter(...updates)
      if (text === undefined) return undefined
      const bytes = first.bytes + text.length + joinBytes
      return { event: withText(first.event, bareText(updates[0]) + text, bytes), bytes }
    },
  }
}

export const similarEvents = similarity<Received, Update>({
  isUpdate: (event) => event._tag === "Update",
  same: (first, second) => first.sessionId === second.sessionId,
  rebuild: (model, update, _, bytes) => ({ ...model, update, bytes }),
})
