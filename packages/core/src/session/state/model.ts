import type * as V2 from "../../protocol/generated/V2.ts"
import type { RpcError } from "../../protocol/Protocol.ts"
import type { toolKinds } from "./toolKinds.ts"

/** Known values, with room for those that a later protocol revision adds. */
type Open<Known extends string> = Known | (string & {})

/** Text, an image, audio or a resource, as the agent sent it. */
export type ContentBlock = V2.ContentBlock

/** An entity's `_meta`. */
export type Meta = Readonly<Record<string, unknown>>

/** Who wrote a message; `session` is one between two sessions. Each role has its own id space. */
export type Role = "user" | "agent" | "thought" | "session"

interface Placed {
  /** The place in the timeline: unique within the session, and fixed at first sight. */
  readonly position: number
  /** Part of the item was dropped to keep within the limits. */
  readonly truncated: boolean
  readonly meta?: Meta | undefined
}

/** The two ends of a message between sessions. */
export interface Route {
  readonly senderSessionId?: string | undefined
  readonly senderMessageId?: string | undefined
  readonly recipientSessionId?: string | undefined
  readonly recipientMessageId?: string | undefined
}

/** A message or a thought. Adjacent text is joined into one block. */
export interface Message extends Placed, Route {
  readonly _tag: "Message"
  readonly id: string
  readonly role: Role
  readonly content: ReadonlyArray<ContentBlock>
}

/** The agent shortening its context; `content` is the summary. Earlier items stay. */
export interface Compaction extends Placed {
  readonly _tag: "Compaction"
  readonly id: string
  readonly status: Open<"in_progress" | "completed" | "failed" | "cancelled">
  readonly content: ReadonlyArray<ContentBlock>
  readonly error?: string | undefined
}

/** What a tool does. An unknown kind reads as `other`. */
export type ToolKind = (typeof toolKinds)[number]

/** An unknown status reads as `in_progress`. */
export type ToolStatus = "pending" | "in_progress" | "paused" | "completed" | "failed" | "cancelled"

/** A file that a tool call touches. */
export interface Location {
  readonly path: string
  readonly line?: number | undefined
}

/** One file's part in a diff. */
export interface FileChange {
  readonly operation: Open<"add" | "delete" | "modify" | "move" | "copy">
  /** Missing only from an unknown operation. */
  readonly path?: string | undefined
  /** The source of a move or copy. */
  readonly oldPath?: string | undefined
  /** From v1 agents. Often only the edited fragment, so never take it for the whole file. */
  readonly oldText?: string | undefined
  readonly newText?: string | undefined
  /** The two texts were too large to keep. */
  readonly omitted?: true | undefined
  readonly fileType?: string | undefined
  readonly mimeType?: string | undefined
}

/** Changes to files. `changes` is authoritative; `patch`, from v2 agents, may be absent or partial. */
export interface Diff {
  readonly type: "diff"
  readonly changes: ReadonlyArray<FileChange>
  readonly patch?: { readonly format: Open<"git_patch">; readonly text: string } | undefined
  /** The patch was too large to keep. */
  readonly omitted?: true | undefined
  readonly meta?: Meta | undefined
}

/** One piece of what a tool call shows. */
export type ToolContent =
  | { readonly type: "content"; readonly content: ContentBlock }
  | Diff
  | { readonly type: "terminal"; readonly terminalId: string }
  | { readonly type: "session"; readonly sessionId: string }
  | { readonly type: "unknown"; readonly raw: unknown }

/** A tool call merged with all its updates. A `truncated` one has lost text, but no path, operation or command. */
export interface ToolCall extends Placed {
  readonly _tag: "ToolCall"
  readonly id: string
  readonly title?: string | undefined
  readonly name?: string | undefined
  readonly kind: ToolKind
  readonly status: ToolStatus
  /** The `cancelled` status is the client's own mark. The agent's next status replaces it. */
  readonly cancelledLocally: boolean
  readonly locations: ReadonlyArray<Location>
  readonly content: ReadonlyArray<ToolContent>
  readonly rawInput?: unknown
  readonly rawOutput?: unknown
  /** Not even the paths and command could be kept, so nobody can judge the call. A request for it is refused. */
  readonly factsLost?: true | undefined
  readonly cancellable: boolean
}

/** An entry of the timeline. */
export type Item = Message | ToolCall | Compaction

/** How a terminal's command ended. Both fields may be missing. */
export interface Exit {
  readonly exitCode?: number | undefined
  readonly signal?: string | undefined
}

/** A terminal that the agent runs. */
export interface Terminal {
  readonly id: string
  readonly command?: string | undefined
  readonly cwd?: string | undefined
  readonly size?: { readonly cols: number; readonly rows: number } | undefined
  /** Decoded as UTF-8, control sequences included. */
  readonly output: string
  /** The start of the output was dropped. */
  readonly truncated: boolean
  /** Present once the agent has said that the command exited. */
  readonly exit?: Exit | undefined
  readonly cancellable: boolean
  readonly meta?: Meta | undefined
}

/** One step of a checklist. */
export interface PlanEntry {
  readonly content: string
  readonly priority: Open<"high" | "medium" | "low">
  readonly status: Open<"pending" | "in_progress" | "completed" | "cancelled">
}

/** A plan. The single checklist of v1 has no id. */
export type Plan = { readonly id?: string | undefined; readonly truncated?: true } & (
  | { readonly type: "items"; readonly entries: ReadonlyArray<PlanEntry> }
  | { readonly type: "markdown"; readonly text: string; readonly path?: string | undefined }
  | { readonly type: "unknown"; readonly raw: unknown }
)

/** Something that the user can invoke. Only type `command` is a slash command. */
export interface Command {
  readonly type: Open<"command" | "skill">
  readonly name: string
  readonly description: string
  /** What to type after the name. */
  readonly hint?: string | undefined
  readonly path?: string | undefined
}

/** One value of a select option. */
export interface Choice {
  readonly value: string
  readonly name: string
  readonly description?: string | undefined
  readonly group?: { readonly id: string; readonly name: string } | undefined
}

/** A setting of the session: a config option, or v1's modes or models. */
export type ConfigOption = {
  readonly id: string
  readonly name: string
  readonly description?: string | undefined
  readonly category?: Open<"mode" | "model" | "model_config" | "speed" | "thought_level"> | undefined
  /** The method that changes it. */
  readonly setWith: "session/set_config_option" | "session/set_mode" | "session/set_model"
} & (
  | { readonly type: "select"; readonly value: string; readonly choices: ReadonlyArray<Choice> }
  | { readonly type: "boolean"; readonly value: boolean }
)

/** The context window now, and the session's cost so far. The cost already includes child sessions. */
export interface Usage {
  readonly used?: number | undefined
  readonly size?: number | undefined
  readonly cost?: { readonly amount: number; readonly currency: string } | undefined
}

/** The tokens that a stretch of work took. */
export interface TokenUsage {
  readonly totalTokens: number
  readonly inputTokens: number
  readonly outputTokens: number
  readonly thoughtTokens?: number | null | undefined
  readonly cachedReadTokens?: number | null | undefined
  readonly cachedWriteTokens?: number | null | undefined
  /** The agent counted only some of the work's calls to its model. */
  readonly partial?: true | undefined
}

/** A message for the user that is no part of the conversation. Severity `error` fails nothing. */
export interface Notice {
  readonly severity: Open<"info" | "warning" | "error">
  readonly title: string
  readonly description?: string | undefined
}

/** Work that outlives the foreground. An `unknown` item counts as running. */
export type BackgroundWork =
  | { readonly type: "terminal" | "tool_call" | "subagent"; readonly id: string }
  | { readonly type: "unknown"; readonly raw: unknown }

/** Why work stopped. */
export type StopReason = Open<"end_turn" | "max_tokens" | "max_turn_requests" | "refusal" | "cancelled" | "error">

/** How the latest work ended, as far as is known. */
export interface Outcome {
  readonly stopReason?: StopReason | undefined
  readonly usage?: TokenUsage | undefined
  readonly error?: RpcError | undefined
}

/** What a session is doing: a snapshot, never the result of a particular prompt. */
export interface Foreground extends Outcome {
  /** `unknown` is neither idle nor confirmed activity: an unrecognised state, or one that was lost from sight. */
  readonly status: "idle" | "running" | "requires_action" | "unknown"
  /** The agent's own word for its state. Missing when the client inferred the status from its turns. */
  readonly reported?: string | undefined
  /** Missing when not reported, which is not the same as none. */
  readonly background?: ReadonlyArray<BackgroundWork> | undefined
}

/** A child session. Its own updates fold into a state of their own. */
export interface Subagent {
  readonly sessionId: string
  readonly title?: string | undefined
  readonly description?: string | undefined
  /** When missing, the parent's applies. So too for `additionalDirectories`. */
  readonly cwd?: string | undefined
  readonly additionalDirectories?: ReadonlyArray<string> | undefined
  readonly foreground?: Foreground | undefined
  readonly cancellable: boolean
  readonly meta?: Meta | undefined
}

/** A point in the conversation that the agent can return to. */
export interface Cursor {
  readonly id: string
  /** `id` names the message, tool call or compaction that `type` says. */
  readonly anchor?:
    | { readonly type: string; readonly id?: string | undefined; readonly position?: string | undefined }
    | undefined
  readonly forkable: boolean
  readonly meta?: Meta | undefined
}

/** A prompt that the agent proposes. */
export interface Suggestion {
  readonly prompt: ReadonlyArray<ContentBlock>
}

/**
 * What a state retains. Sizes count characters, plus a small charge for each object. The oldest goes first. What a
 * decision or the latest result rests on outlasts these limits.
 */
export interface Limits {
  /** Timeline items. Default 10,000. */
  readonly items: number
  /** Size of the timeline, not counting the message being streamed. All child sessions share as much again. Default 16 Mi. */
  readonly size: number
  /** Size of one message, summary or tool call. Default 8 Mi. */
  readonly itemSize: number
  /** Separate pieces of content streamed into one item; adjacent text of a message is one piece. Default 4,096. */
  readonly parts: number
  /** Unfinished tool calls kept whole outside the timeline. Older ones lose their text. Default 1,000. */
  readonly unfinishedToolCalls: number
  /** Completed tool calls of earlier turns whose changed files are remembered. Default 10,000. */
  readonly edits: number
  /** Default 256. */
  readonly terminals: number
  /** Output of one terminal; all terminals together get eight times as much. Default 1 Mi. */
  readonly terminalSize: number
  /** Default 100. */
  readonly notices: number
  /** Default 16. */
  readonly plans: number
  /** A running one past this loses only its text. Default 1,000. */
  readonly subagents: number
  /** Default 10,000. */
  readonly cursors: number
  /** Size of one plan, and of each of the lists of edits, notices, subagents and cursors. Default 2 Mi. */
  readonly listSize: number
}
