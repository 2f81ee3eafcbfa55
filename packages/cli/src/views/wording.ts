/** The phrases that the formats for people share. Each is one harmless line. */
import {
  type Change,
  type Client,
  type Host,
  type PermissionRequest,
  type Session,
  SessionState,
  unifiedDiff,
} from "@acp-effect/core"
import { basename, resolve } from "node:path"
import { oneLine } from "../text.ts"

/** As much of a tool call as it takes to show it. */
export type Call = Pick<
  SessionState.ToolCall,
  "title" | "name" | "kind" | "status" | "locations" | "content" | "rawOutput"
>

export const nearby = (path: string, cwd: string): string =>
  path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path

export const listOf = (items: ReadonlyArray<string>, shown = 3): string =>
  items.slice(0, shown).join(", ") + (items.length > shown ? ` and ${items.length - shown} more` : "")

/** What a request would do, by what it names and not by its title, where it names anything. */
export const subjectOf = (
  { command, paths, kind, kinds, title, tool }: PermissionRequest.PermissionRequest,
  cwd: string,
): string => {
  if (tool !== undefined) return oneLine(`call ${tool}`)
  if (command !== undefined) return oneLine(`run ${command}`)
  if (paths.length === 0 || kind === "execute") return oneLine(title)
  const verb = kinds.find((it) => it === "delete" || it === "move") ?? (kind === "other" ? "use" : kind)
  return oneLine(`${verb} ${listOf(paths.map(({ path }) => nearby(path, cwd)))}`)
}

export const titleOf = (call: Call, cwd: string): string => {
  const title = oneLine(call.title ?? call.name ?? call.kind).replaceAll(`${cwd}/`, "")
  const unnamed = SessionState.pathsOf(call).filter((path) => path !== cwd && !title.includes(basename(path)))
  return unnamed.length === 0 ? title : `${title} (${oneLine(listOf(unnamed.map((path) => nearby(path, cwd))))})`
}

const verbs: Partial<Record<SessionState.ToolKind, string>> = { read: "Read", edit: "Edit", search: "Search" }

export const toolTitle = (call: Call, cwd: string): string => {
  const title = titleOf(call, cwd)
  if (call.kind === "execute" && !/^[A-Z$]/.test(title)) return `$ ${title}`
  // Some agents give only a file's name or a pattern.
  return verbs[call.kind] && !/^[A-Z][a-z]+( |$)/.test(title) ? `${verbs[call.kind]} ${title}` : title
}

export const maxDiffLength = 1 << 20

const unified = ({ patch, changes }: SessionState.Diff) =>
  patch?.text ??
  changes
    .map(({ path = "", oldText, newText = "", omitted }) =>
      omitted || (oldText ?? "").length + newText.length > maxDiffLength ? "" : unifiedDiff(path, oldText, newText),
    )
    .join("")

export const diffsOf = (call: Call): ReadonlyArray<string> =>
  call.content.flatMap((part) => (part.type === "diff" ? unified(part) || [] : []))

export const deciderOf = ({ by }: PermissionRequest.Decision): string => {
  switch (by._tag) {
    case "Rule":
      return oneLine(`rule: ${by.rule}`)
    case "Mode":
      return `${by.mode} mode`
    case "Grant":
      return "allowed earlier"
    case "Own":
      return "the agent's own notes"
    case "Always":
      return "your earlier answer"
    case "Person":
      return "your answer"
    case "Nobody":
      return "nobody to ask"
    case "Deadline":
      return "no answer in time"
    case "Overflow":
      return "too many questions at once"
    case "Cancelled":
    case "Closed":
      return "no longer asked"
    default:
      return oneLine(by.message)
  }
}

export const hostFailureOf = ({ action, subject, message }: Host.HostFailed, cwd: string): string =>
  `${oneLine(`${action} ${nearby(subject, cwd)}`)}: ${oneLine(message, 2000)}`

export const verdicts = { allow: "allowed", reject: "rejected", cancel: "withdrawn" }

export const noticeOf = ({ title, description }: SessionState.Notice): string =>
  oneLine(description ? `${title}: ${description}` : title, 2000)

export const asideOf = (event: Client.Event): string | undefined =>
  event._tag === "Diagnostic"
    ? oneLine(`${event.kind}: ${event.message}`)
    : event._tag === "Notification"
      ? oneLine(`notification: ${event.method}`)
      : undefined

/** Where the agent that has started is not as its user may expect. */
export const shortfallsOf = ({ sandbox: { status }, told }: Client.Service, cwd: string): ReadonlyArray<string> => {
  const withheld = (told?.withheld ?? []).map((path) => nearby(path, cwd))
  return [
    ...(status.problem === null ? [] : [`The sandbox cannot hold the policy: ${status.problem}`]),
    ...(withheld.length === 0
      ? []
      : [
          oneLine(
            `The agent is kept from ${listOf(withheld, 5)} until you have read that and run \`acpe trust\``,
            2000,
          ),
        ]),
  ]
}

/** The files that changed during a turn, from the workspace: those that may be the agent's work, and the rest. */
export const changedBy = (
  { changes, changedFiles }: Pick<Session.Output, "changes" | "changedFiles">,
  cwd: string,
): Record<"agent" | "others", ReadonlyArray<string>> => {
  const own = new Set(changedFiles.map((path) => resolve(cwd, path)))
  return {
    agent: changedFiles.map((path) => nearby(path, cwd)),
    others: changes.flatMap(({ path }) => (own.has(resolve(cwd, path)) ? [] : [path])),
  }
}

export const emptiness = "The agent ended the turn without a word or a tool call"

export const incompleteness = (problem: string): string =>
  oneLine(`The list of changes is incomplete, as it rests on the agent's word. ${problem}`, 2000)

export const statusOf = (call: Call): string => (SessionState.isOver(call) ? call.status : "not finished")

export const stepTitle = ({ call, by }: { readonly call: Call; readonly by: string }, cwd: string): string =>
  (by === "subagent" ? "↳ " : "") + toolTitle(call, cwd)

/** The blocks that a change adds to what the agent says. */
export const saidIn = (change: Change.Change): ReadonlyArray<SessionState.ContentBlock> => {
  if (change._tag === "MessageChunk") return change.role === "agent" ? [change.content] : []
  return (change._tag === "MessageUpserted" && change.role === "agent" && change.content) || []
}

export const mediaIn = (change: Change.Change) =>
  saidIn(change).find((block) => block.type === "image" || block.type === "audio")
