import type { SessionUpdate } from "../protocol/Protocol.ts"
import type { Merge } from "./queue/EntryList.ts"

// What a JavaScript engine spends to join two strings without copying them.
const joinBytes = 48

const hasOnly = (value: object, keys: ReadonlyArray<string>) => Object.keys(value).every((key) => keys.includes(key))

const plainChunk = (update: SessionUpdate) => {
  switch (update.sessionUpdate) {
    case "agent_message_chunk":
    case "agent_thought_chunk":
    case "user_message_chunk": {
      const { content } = update
      const plain = hasOnly(update, ["sessionUpdate", "messageId", "content"]) && hasOnly(content, ["type", "text"])
      return plain && content.type === "text" ? { update, text: content.text } : undefined
    }
    default:
      return undefined
  }
}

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

/** One update that folds to the same state as the two, if there is one. */
export const mergeUpdates: Merge<SessionUpdate> = (first, second) => {
  if (first.sessionUpdate !== second.sessionUpdate) return undefined
  if (supersedes(second, first)) return { event: second, bytes: (_, bytes) => bytes }
  const head = plainChunk(first)
  const tail = plainChunk(second)
  if (!head || !tail || head.update.messageId !== tail.update.messageId) return undefined
  return {
    event: { ...head.update, content: { type: "text", text: head.text + tail.text } },
    bytes: (bytes) => bytes + tail.text.length + joinBytes,
  }
}
