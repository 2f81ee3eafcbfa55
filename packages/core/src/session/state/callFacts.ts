import type { FileChange, ToolCall } from "./model.ts"

export const isFinal = ({ status }: Pick<ToolCall, "status">): boolean =>
  status === "completed" || status === "failed" || status === "cancelled"

/** Whether the agent has ended the call. One that only the client has marked as cancelled may still go on. */
export const isOver = (call: Pick<ToolCall, "status"> & Partial<Pick<ToolCall, "cancelledLocally">>): boolean =>
  isFinal(call) && !call.cancelledLocally

export const changesFiles = ({ kind }: ToolCall): boolean => kind === "edit" || kind === "delete" || kind === "move"

export const changesIn = (content: ToolCall["content"]): ReadonlyArray<FileChange> =>
  content.flatMap((part) => (part.type === "diff" ? part.changes : []))

/** Every file that changes name: where each was, and where it is. */
export const namedIn = (changes: ReadonlyArray<FileChange>): ReadonlyArray<string> =>
  changes.flatMap(({ oldPath, path }) => [oldPath, path]).filter((it): it is string => it !== undefined && it !== "")

/** The files that a call acts on by its diffs and locations, each once: both ends of a move, and the target of a copy. */
export const pathsOf = ({ content, locations }: Pick<ToolCall, "content" | "locations">): ReadonlyArray<string> => {
  const changes = changesIn(content).map((it) => (it.operation === "copy" ? { ...it, oldPath: "" } : it))
  return [...new Set([...namedIn(changes), ...locations.map(({ path }) => path)])]
}

export const changedPaths = (call: ToolCall): ReadonlyArray<string> =>
  call.status === "completed" && changesFiles(call) ? pathsOf(call) : []
