import { type Host, type PermissionRequest, SessionState } from "@acp-effect/core"
import { keepNewest } from "@acp-effect/core/plumbing"
import type { Call } from "./wording.ts"

const maxRemembered = 1000

export const remember = <A>(map: Map<string, A>, key: string, value: A): void =>
  keepNewest(map.set(key, value), maxRemembered)

/** A command that we run for the agent, as the tool call that the agent may never send. */
export const commandCall = (event: Host.TerminalStarted | Host.TerminalEnded): Call => {
  const exitCode = event._tag === "TerminalEnded" ? event.exitStatus?.exitCode : undefined
  const status = event._tag === "TerminalStarted" ? "in_progress" : exitCode === 0 ? "completed" : "failed"
  const content = [{ type: "terminal", terminalId: event.terminalId } as const]
  return { title: `$ ${event.command}`, kind: "execute", status, locations: [], content }
}

/** Whether a tool call of the agent's stands for that command. */
export const showsCommand = (
  { title, content }: Call,
  { terminalId, command }: Host.TerminalStarted | Host.TerminalEnded,
) => title === command || content.some((part) => part.type === "terminal" && part.terminalId === terminalId)

/** Finds the files that we write for the agent and whose diff nothing else has shown. */
export class UnseenWrites {
  private readonly announced = new Map<string, true>()
  private readonly allowed = new Map<string, string>()

  decided({ request: { source, paths, diffs }, verdict, by }: PermissionRequest.PermissionDecided): void {
    const [diff] = diffs
    if (verdict !== "allow" || diff === undefined) return
    for (const { path } of paths) {
      if (source === "agent") remember(this.announced, path, true)
      else if (by._tag === "Person" || (this.announced.delete(path) && by._tag === "Grant")) this.allowed.delete(path)
      else remember(this.allowed, path, diff.text)
    }
  }

  /** The write as a tool call, unless one that is under way has its diff. */
  written(path: string, running: ReadonlyArray<Call>): Call | undefined {
    const text = this.allowed.get(path)
    this.allowed.delete(path)
    const hasDiff = (call: Call) =>
      call.content.some(({ type }) => type === "diff") && SessionState.pathsOf(call).includes(path)
    if (text === undefined || running.some(hasDiff)) return undefined
    const content = [{ type: "diff", changes: [], patch: { format: "git_patch", text } } as const]
    return { title: `Write ${path}`, kind: "edit", status: "completed", locations: [], content }
  }
}
