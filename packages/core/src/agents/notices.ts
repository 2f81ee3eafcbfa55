import type { Dialect } from "./model.ts"

/** Reads a chunk that the agent's own program puts among the words of its model as a notice. */
export const asNotice =
  (pattern: RegExp, title: string): NonNullable<Dialect["update"]> =>
  (change) =>
    change._tag === "MessageChunk" &&
    change.role === "agent" &&
    change.content.type === "text" &&
    pattern.test(change.content.text)
      ? { _tag: "NoticeRaised", notice: { severity: "info", title: change.content.text.replace(pattern, title) } }
      : undefined
