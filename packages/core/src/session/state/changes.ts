import type * as Model from "./model.ts"

/** An omitted field keeps what is there, `null` clears it, and a value replaces it whole. */
export type Patch<A> = { readonly [K in keyof A]?: A[K] | null | undefined }

/** A patch of an entity's `meta`: merged by key, where a `null` key is deleted, unless `replaceMeta` is set. */
export interface MetaPatch {
  readonly meta?: Model.Meta | null | undefined
  readonly replaceMeta?: true | undefined
}

/** One more block of a message. An unseen id starts one. */
export interface MessageChunk {
  readonly _tag: "MessageChunk"
  readonly role: Model.Role
  readonly messageId: string
  readonly content: Model.ContentBlock
  /** The agent gave no id, so this one is the client's. */
  readonly synthetic?: true | undefined
  /** The id belonged to a message of an earlier turn; this starts another. */
  readonly fresh?: true | undefined
}

/** A message created or patched. `content` replaces all content so far. */
export interface MessageUpserted extends MetaPatch, Patch<Model.Route & Pick<Model.Message, "content">> {
  readonly _tag: "MessageUpserted"
  readonly role: Model.Role
  readonly messageId: string
}

type ToolField = "title" | "name" | "kind" | "status" | "locations" | "content" | "rawInput" | "rawOutput"

/** A tool call created or patched. */
export interface ToolCallChanged extends MetaPatch, Patch<Pick<Model.ToolCall, ToolField | "cancellable">> {
  readonly _tag: "ToolCallChanged"
  readonly toolCallId: string
  /** What its command has printed since, and how it ended, from a v1 agent that says so in `_meta`. */
  readonly terminal?: ReadonlyArray<TerminalChunk | TerminalChanged> | undefined
  /** The id belonged to a call that has ended, or to one of an earlier turn; this starts another. */
  readonly fresh?: true | undefined
}

/** One more piece of a tool call's content. */
export interface ToolCallChunk {
  readonly _tag: "ToolCallChunk"
  readonly toolCallId: string
  readonly content: Model.ToolContent
}

/** Decoded terminal output, and the bytes of a last character that is not complete yet. */
export interface Output {
  readonly text: string
  readonly partial: ReadonlyArray<number>
}

/** A terminal created or patched. `output` replaces all output so far. */
export interface TerminalChanged
  extends MetaPatch, Patch<Pick<Model.Terminal, "command" | "cwd" | "size" | "exit" | "cancellable">> {
  readonly _tag: "TerminalChanged"
  readonly terminalId: string
  readonly output?: Output | null | undefined
}

/** More output of a terminal. */
export interface TerminalChunk extends Output {
  readonly _tag: "TerminalChunk"
  readonly terminalId: string
}

/** A compaction created or patched. `content` replaces the summary so far. */
export interface CompactionChanged extends MetaPatch, Patch<Pick<Model.Compaction, "status" | "content" | "error">> {
  readonly _tag: "CompactionChanged"
  readonly compactionId: string
}

/** A child session announced or patched. */
export interface SubagentChanged extends MetaPatch, Patch<Omit<Model.Subagent, "sessionId" | "meta">> {
  readonly _tag: "SubagentChanged"
  readonly sessionId: string
}

/** A cursor created or patched. Its first anchor is final. */
export interface CursorChanged extends MetaPatch, Patch<Pick<Model.Cursor, "anchor" | "forkable">> {
  readonly _tag: "CursorChanged"
  readonly cursorId: string
}

/** The session's title or time stamp, from an update or from the response to `session/set_title`. */
export interface InfoChanged extends MetaPatch, Patch<{ title: string; updatedAt: string }> {
  readonly _tag: "InfoChanged"
}

/** Part of the recorded prompt, sent back by a v1 agent. It is in the timeline already, so there is nothing to show. */
export interface PromptEchoed {
  readonly _tag: "PromptEchoed"
  readonly messageId?: string | undefined
  /** How many characters of the prompt's text this covers. */
  readonly length: number
}

/** What the agent's updates and responses mean. */
export type FromAgent =
  | MessageChunk
  | MessageUpserted
  | PromptEchoed
  | ToolCallChanged
  | ToolCallChunk
  | TerminalChanged
  | TerminalChunk
  | CompactionChanged
  | { readonly _tag: "CompactionChunk"; readonly compactionId: string; readonly content: Model.ContentBlock }
  | SubagentChanged
  | CursorChanged
  | InfoChanged
  | { readonly _tag: "PlanChanged"; readonly plan: Model.Plan }
  | { readonly _tag: "PlanRemoved"; readonly planId: string }
  | { readonly _tag: "ForegroundChanged"; readonly foreground: Model.Foreground }
  | { readonly _tag: "CommandsChanged"; readonly commands: ReadonlyArray<Model.Command> }
  | { readonly _tag: "SuggestionsChanged"; readonly suggestions: ReadonlyArray<Model.Suggestion> }
  /** The whole list of config options. */
  | { readonly _tag: "OptionsChanged"; readonly options: ReadonlyArray<Model.ConfigOption> }
  /** v1's modes or models, which show as an option unless a config option covers them. */
  | { readonly _tag: "LegacyOptionOffered"; readonly option: Model.ConfigOption }
  /** From an update, or once `session/set_mode` has succeeded. */
  | { readonly _tag: "ModeChanged"; readonly modeId: string }
  /** Once `session/set_model` has succeeded. */
  | { readonly _tag: "ModelChanged"; readonly modelId: string }
  | ({ readonly _tag: "UsageChanged" } & Patch<Model.Usage>)
  | { readonly _tag: "NoticeRaised"; readonly notice: Model.Notice }
  /** v2's marker; in v1, the response to `session/load`. */
  | { readonly _tag: "ReplayCompleted" }
  /** An update of a kind that this version does not define. It changes nothing. */
  | { readonly _tag: "Unknown"; readonly update: unknown }

/** What the client itself does or finds. */
export type FromClient =
  /** A v1 prompt as sent, after `TurnStarted`. A v2 agent echoes every prompt, so there it needs no recording. */
  | { readonly _tag: "PromptRecorded"; readonly content: ReadonlyArray<Model.ContentBlock> }
  /** Like `TurnEnded`, it ends an id-less message, and sets the foreground unless the agent reports that itself. */
  | { readonly _tag: "TurnStarted" }
  | ({ readonly _tag: "TurnEnded" } & Model.Outcome)
  /** Marks unfinished tool calls as cancelled, sparing background work. */
  | { readonly _tag: "CancelRequested" }
  /** On sending a load, or a resume with replay: the conversation and its children are rebuilt from nothing. */
  | { readonly _tag: "ReplayStarted" }
  /** On sending a resume without replay: children lose their state and capabilities. */
  | { readonly _tag: "Resumed" }
  /** Activity becomes `unknown`, and a replay under way `truncated`. No outcome is invented. */
  | { readonly _tag: "ConnectionLost" }

/** One step of a session, the same for both protocol versions. It is plain JSON. */
export type Change = FromAgent | FromClient
