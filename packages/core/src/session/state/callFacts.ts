import type { ToolCall } from "./model.ts"

export const isFinal = ({ status }: Pick<ToolCall, "status">): boolean =>
  status === "completed" || status === "failed" || status === "cancelled"

/** Whether the agent has ended the call. One that only the client has marked as cancelled may still go on. */
export const isOver = (call: Pick<ToolCall, "status"> & Partial<Pick<ToolCall, "cancelledLocally">>): boolean =>
  isFinal(call) && !call.cancelledLocally

export const changesFiles = ({ kind }: ToolCall): boolean => kind === "edit" || kind === "delete" || kind === "move"

/** The files that a call acts on by its diffs and locations, each once: both ends of a move, and the target of a copy. */
export const pathsOf = ({ content, locations }: Pick<ToolCall, "content" | "locations">): ReadonlyArray<string> => {
  const inDiffs = content
    .flatMap((part) => (part.type === "diff" ? part.changes : []))
    .flatMap(({ operation, oldPath, path }) => (operation === "copy" ? [path] : [oldPath, path]))
  return [...new Set([...inDiffs, ...locations.map(({ path }) => path)])].filter((path) => path !== undefined)
}

export const changedPaths = (call: ToolCall): ReadonlyArray<string> =>
  call.status === "completed" && changesFiles(call) ? pathsOf(call) : []
