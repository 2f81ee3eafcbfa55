/** A person's "always". An agent would save it for good, or take it for a wider mode, so it is kept here. */
import { isChanging, isLooking, type PermissionRequest } from "./model.ts"

type Verdict = "allow" | "reject"

const maxRemembered = 4096
const maxKeyLength = 16 * 1024

/** What "always" covers: doing the same to these files, this command in this folder, or this very call. */
export const scopeOf = ({ kinds, command, paths }: PermissionRequest): "files" | "command" | "call" =>
  kinds.every((kind) => isChanging(kind) || isLooking(kind)) && command === undefined && paths.length > 0
    ? "files"
    : kinds.every((kind) => kind === "execute") && command !== undefined
      ? "command"
      : "call"

const keysOf = (request: PermissionRequest): ReadonlyArray<string> => {
  const { kinds, paths, command, cwd, env, tool, title, input, content, diffs } = request
  const files = paths.map(({ path }) => path)
  const parts = {
    files: () => kinds.flatMap((kind) => files.map((file) => [kind, file])),
    command: () => [[command, cwd, env]],
    call: () => [[kinds, files, command, cwd, env, tool, title, input, content, diffs]],
  }[scopeOf(request)]()
  return parts.map((part) => JSON.stringify(part))
}

/** One person's answers in one session. What does not fit is asked again. */
export const makeAlways = () => {
  const answers = new Map<string, Verdict>()
  return {
    remember: (request: PermissionRequest, verdict: Verdict) => {
      for (const key of keysOf(request))
        if (key.length <= maxKeyLength && answers.size < maxRemembered) answers.set(key, verdict)
    },
    recall: (request: PermissionRequest): Verdict | undefined => {
      if (answers.size === 0) return undefined
      const given = keysOf(request).map((key) => answers.get(key))
      return given.includes("reject") ? "reject" : given.includes(undefined) ? undefined : "allow"
    },
  }
}

export type Always = ReturnType<typeof makeAlways>
